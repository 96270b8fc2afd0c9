spherepow_library(protocol
  SOURCES pass_rate.cc proofs.cc round.cc seeds.cc sha256.cc shape.cc stream.cc tensors.cc
  DEPS spherepow_base
  PRIVATE_DEPS OpenSSL::Crypto)
