#include "common/protocol/sha256.h"

#include <openssl/evp.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/escaping.h"

namespace spherepow {

Digest Sha256(std::span<const std::byte> bytes) {
  // Fetched once: looking it up costs more than hashing a seed.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  Digest digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, algorithm, nullptr) != 1) {
    // No input can cause this, and going on would give wrong distances.
    std::fputs("OpenSSL cannot compute SHA-256\n", stderr);
    std::abort();
  }
  return digest;
}

std::string Hex(const Digest& digest) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

}  // namespace spherepow
