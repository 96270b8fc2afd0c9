// check_proofs ROUND PROOFS judges a file of proofs in its own process, as a chain node would.
#include <spherepow/verifier.h>

#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

namespace {

bool Read(const char* path, std::string& contents) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf())) {
    std::cerr << path << " is empty or cannot be read\n";
    return false;
  }
  contents = bytes.str();
  return true;
}

void PrintAndFree(std::ostream& out, char* text) {
  out << (text != nullptr ? text : "out of memory") << '\n';
  spherepow_free(text);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: check_proofs ROUND PROOFS\n";
    return SPHEREPOW_BAD_INPUT;
  }
  std::string round;
  std::string proofs;
  if (!Read(argv[1], round) || !Read(argv[2], proofs)) return SPHEREPOW_BAD_INPUT;

  // A node would keep one verifier for its whole life.
  char* text = nullptr;
  spherepow_verifier* verifier = spherepow_verifier_create(nullptr, &text);
  if (verifier == nullptr) {
    PrintAndFree(std::cerr, text);
    return SPHEREPOW_COULD_NOT_VERIFY;
  }
  const spherepow_outcome outcome =
      spherepow_verify(verifier, round.data(), round.size(), proofs.data(), proofs.size(),
                       R"({"sample": 200})", &text);
  PrintAndFree(outcome <= SPHEREPOW_FRAUD ? std::cout : std::cerr, text);
  spherepow_verifier_destroy(verifier);
  return outcome;
}
