# Only a path's own file is built with its instruction set, so one binary runs on any CPU.
set(paths paths/portable.cc)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND paths paths/avx2.cc paths/avx512.cc)
  set_source_files_properties(paths/avx2.cc PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  set_source_files_properties(paths/avx512.cc PROPERTIES COMPILE_OPTIONS
    "-mfma;-mf16c;-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vnni;-mamx-tile;-mamx-int8")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND paths paths/neon.cc)
  set_source_files_properties(paths/neon.cc PROPERTIES COMPILE_OPTIONS -march=armv8.2-a+dotprod)
endif()

spherepow_library(cpu_engine
  SOURCES cpu_engine.cc forward.cc machine.cc pool.cc products.cc weights.cc workers.cc ${paths}
  DEPS spherepow_engine absl::function_ref Threads::Threads)
