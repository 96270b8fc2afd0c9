spherepow_library(protocol
  SOURCES difficulty.cc proofs.cc round.cc seeds.cc sha256.cc shape.cc stream.cc tensors.cc
  DEPS spherepow_base
  PRIVATE_DEPS OpenSSL::Crypto)
