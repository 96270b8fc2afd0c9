// ECDSA over secp256k1 with SHA-256, from OpenSSL. Signatures are DER, in hexadecimal.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

struct evp_pkey_st;

namespace spherepow::fleet {

class PublicKey {
 public:
  // `hex_or_path` is either a key in hexadecimal (a curve point, compressed or not) or the path of
  // a file. The file may hold a key in hexadecimal, or a PEM public key. Anything else gives
  // InvalidArgument.
  static absl::StatusOr<PublicKey> Load(const std::string& hex_or_path);

  // Hex returns the compressed point, as 66 lower-case hexadecimal digits.
  std::string Hex() const;
  bool HasSigned(std::string_view message, std::string_view signature) const;

 private:
  friend class SigningKey;

  explicit PublicKey(std::shared_ptr<evp_pkey_st> key) : key_(std::move(key)) {}
  static absl::StatusOr<PublicKey> Parse(std::string text);

  std::shared_ptr<evp_pkey_st> key_;
};

class SigningKey {
 public:
  static absl::StatusOr<SigningKey> Generate();
  // Load reads a PEM file that has no password. Anything else gives InvalidArgument.
  static absl::StatusOr<SigningKey> Load(const std::string& path);

  PublicKey public_key() const { return PublicKey(key_); }
  // Sign returns a signature in the "low s" form of ECDSA. HasSigned accepts the "high s" form too.
  absl::StatusOr<std::string> Sign(std::string_view message) const;

 private:
  explicit SigningKey(std::shared_ptr<evp_pkey_st> key) : key_(std::move(key)) {}
  static absl::StatusOr<SigningKey> Parse(std::string text);

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace spherepow::fleet
