# Enables CUDA when it is wanted and a compiler is found, and sets SPHEREPOW_HAS_CUDA.
set(SPHEREPOW_HAS_CUDA OFF)
set(SPHEREPOW_CUDA_ARCHITECTURES "80-real;90-real;80-virtual" CACHE STRING
  "Targets of the portable kernels. The PTX is what GPUs after Hopper run")

if(SPHEREPOW_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_ARCHITECTURES ${SPHEREPOW_CUDA_ARCHITECTURES})
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_STANDARD_REQUIRED ON)
    # Spec §1: no contraction on the device or in nvcc's host code.
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off,-Wall,-Wextra>")
    set(SPHEREPOW_HAS_CUDA ON)
  else()
    message(NOTICE "No CUDA compiler found: building without the cuda and hopper engines")
  endif()
endif()
