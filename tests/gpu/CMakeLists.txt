spherepow_test(gpu_layout SOURCES layout_test.cc DEPS spherepow_gpu_engine CUDA::cudart_static)
