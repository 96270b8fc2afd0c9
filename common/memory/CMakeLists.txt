# Only a path's own file is built with its instruction set, so one binary runs on any CPU.
set(paths cpu/portable.cc)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND paths cpu/avx2.cc cpu/avx512.cc)
  set_source_files_properties(cpu/avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(cpu/avx512.cc PROPERTIES COMPILE_OPTIONS -mavx512f)
endif()

spherepow_library(walks
  SOURCES cpu/cpu_walker.cc reference.cc walker.cc ${paths}
  DEPS spherepow_backend)
# GCC's AddressSanitizer moves frames to the heap, where it does not align them for a walk's state.
target_compile_options(spherepow_walks PRIVATE $<$<CONFIG:Sanitize>:--param=asan-use-after-return=0>)

spherepow_library(memory GLUE
  SOURCES chain.cc checker.cc measurement.cc plan.cc recheck.cc selftest.cc walkers.cc
  DEPS spherepow_protocol spherepow_walks)

if(SPHEREPOW_HAS_CUDA)
  spherepow_library(walk_kernels SOURCES cuda/kernels.cu DEPS CUDA::cudart_static)
  target_sources(spherepow_memory PRIVATE cuda/cuda_walker.cc)
  target_link_libraries(spherepow_memory PRIVATE spherepow_walk_kernels)
  target_compile_definitions(spherepow_memory PRIVATE SPHEREPOW_HAS_CUDA)
  if(SPHEREPOW_TOOLS)
    spherepow_library(cheat_kernel SOURCES cuda/cheat_kernel.cu DEPS CUDA::cudart_static)
    add_executable(cheat_bench cuda/cheat_bench.cc)
    target_link_libraries(cheat_bench PRIVATE
      spherepow_cheat_kernel spherepow_memory spherepow_walk_kernels)
  endif()
endif()

if(SPHEREPOW_OPENCL_HEADERS)
  # The programs carry the kernels' source, with the mark that lets a compiler's log name the file.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS opencl/walk.cl)
  file(READ opencl/walk.cl text)
  file(CONFIGURE OUTPUT walk.inc @ONLY
    CONTENT "constexpr char kWalkSource[] = R\"source(#line 1 \"walk.cl\"\n@text@)source\";\n")
  target_sources(spherepow_memory PRIVATE opencl/opencl_walker.cc)
  target_include_directories(spherepow_memory SYSTEM PRIVATE ${SPHEREPOW_OPENCL_HEADERS})
  target_include_directories(spherepow_memory PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(spherepow_memory PRIVATE SPHEREPOW_HAS_OPENCL)
endif()
