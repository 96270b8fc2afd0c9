#include "prover/identity.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <set>

#include "absl/log/absl_log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/columns.h"
#include "common/base/status_macros.h"
#include "common/files/text_file.h"
#include "common/protocol/sample.h"
#include "common/protocol/sha256.h"

namespace spherepow {

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name = {};
  return gethostname(name.data(), name.size()) == 0 ? Legible(name.data()) : "";
}

std::string MachineMark(const std::string& root) {
  namespace fs = std::filesystem;
  std::set<std::string> parts;  // Their order must not depend on the cards' names.
  const auto add = [&](const fs::path& file) {
    parts.insert(ReadFile(file, 1 << 16).value_or(""));
  };
  add(root + "/proc/sys/kernel/hostname");
  add(root + "/etc/machine-id");
  std::error_code ignored;
  for (const fs::directory_entry& card : fs::directory_iterator(root + "/sys/class/net", ignored)) {
    // A virtual interface, such as a container's, has no device, and a new address at each start.
    if (fs::exists(card.path() / "device", ignored)) add(card.path() / "address");
  }
  return absl::StrJoin(parts, " ");
}

absl::StatusOr<std::string> ProverId(const std::string& folder, const std::string& machine) {
  SP_ASSIGN_OR_RETURN(std::string fresh, FreshSeed());
  if (folder.empty()) return fresh;
  const std::string path = folder + "/identity";
  struct stat file = {};
  absl::Status written;
  if (stat(path.c_str(), &file) != 0) {
    written = CheckWritable(path);
    if (written.ok()) written = WriteFileAtomically(path, fresh + "\n");
  }
  const absl::StatusOr<std::string> text = written.ok() ? ReadFile(path, 4096) : written;
  if (!text.ok() || stat(path.c_str(), &file) != 0) {
    ABSL_LOG(WARNING) << "this prover's id will not last beyond this run: "
                      << InFile("identity file", path, text.status()).message();
    return fresh;
  }
  // A copy of the file has another inode. A snapshot keeps that, but is at another path or machine.
  std::error_code ignored;
  const std::string place = std::filesystem::canonical(path, ignored);
  return Hex(Sha256(absl::StrCat(*text, file.st_ino, place, machine))).substr(0, fresh.size());
}

}  // namespace spherepow
