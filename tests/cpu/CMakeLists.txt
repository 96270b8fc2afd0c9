spherepow_test(cpu
  SOURCES engine_test.cc kernels_test.cc torch_test.cc
  DEPS spherepow_cpu_engine spherepow_torch_engine spherepow_engine_harness)
set_source_files_properties(torch_test.cc PROPERTIES
  COMPILE_DEFINITIONS SPHEREPOW_BUILDS_TORCH=$<BOOL:${SPHEREPOW_TORCH}>)
