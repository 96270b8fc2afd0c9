spherepow_library(gpu_engine SOURCES without_cuda.cc DEPS spherepow_engine)
