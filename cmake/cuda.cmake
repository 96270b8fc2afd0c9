# Enables CUDA when it is wanted and a compiler is found, and sets SPHEREPOW_HAS_CUDA.
set(SPHEREPOW_HAS_CUDA OFF)
set(SPHEREPOW_CUDA_ARCHITECTURES "80-real;90-real;80-virtual" CACHE STRING
  "Targets of the portable kernels. The PTX is what GPUs after Hopper run")

if(SPHEREPOW_CUDA)
  # Otherwise a compiler that was missing once would never be looked for again.
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_ARCHITECTURES ${SPHEREPOW_CUDA_ARCHITECTURES})
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_STANDARD_REQUIRED ON)
    # nvcc defines no macro for these, so the source cannot refuse them as it does the host's.
    string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
    set(flags "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${build_type}}")
    if("${flags} $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}" MATCHES
        "fast.math|(ftz|fmad)[= ]true|prec-(div|sqrt)[= ]false")
      message(FATAL_ERROR "spherepow's arithmetic is exact and cannot be built with fast-math")
    endif()
    # Spec §1: no contraction on the device or in nvcc's host code.
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off,-Wall,-Wextra>")
    set(SPHEREPOW_HAS_CUDA ON)
  else()
    message(NOTICE "No working CUDA compiler found: building without the cuda and hopper engines")
  endif()
endif()
