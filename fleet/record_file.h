// The file of a signed record. Its disk space is reserved in advance, so that a full disk does not
// lose the record.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spherepow::fleet {

// RoomForEntry returns how many bytes one participant needs in a record. A proof takes 22 bytes.
constexpr int64_t RoomForEntry(int64_t proofs) { return 4000 + 22 * proofs; }

// WithTime adds the current time to a path, in UTC: "audit.json" becomes
// "audit-20270131-235959.123.json". The path of a pipe or a device file is returned unchanged.
std::string WithTime(const std::string& path);

// SaveAndPrint runs `save` and then `print`, and makes sure that trouble in one cannot prevent the
// other. If `save` has not ended after two seconds, as on a disk that hangs, `print` runs anyway
// with `saved` set to false. If standard output is a closed pipe, SIGPIPE ends the process only
// after `save` is done.
absl::Status SaveAndPrint(const std::function<absl::Status()>& save,
                          const std::function<void(bool saved)>& print);

class RecordFile {
 public:
  // Create fails if `path` cannot be written, or if a non-empty file is already there.
  static absl::StatusOr<RecordFile> Create(const std::string& path);

  // Reserve holds `bytes` of disk space until the next Save. Call Reserve before starting the work
  // that the record will describe.
  absl::Status Reserve(int64_t bytes);

  // Save frees the reserved space and writes `text` with WriteFileAtomically. If another file has
  // appeared at the path since Create, Save warns and writes to WithTime(path) instead.
  absl::Status Save(std::string_view text);

  // Checkpoint saves a record that is still growing, and then reserves space for the next version.
  // If the path is a pipe or a device file, Checkpoint does nothing, because such a file must
  // receive only the final record.
  absl::Status Checkpoint(std::string_view text);

  const std::string& path() const { return path_; }

 private:
  explicit RecordFile(std::string path) : path_(std::move(path)) {}

  std::string path_;
  std::shared_ptr<std::FILE> room_;
  int64_t reserved_bytes_ = 0;
  bool saved_ = false;
};

}  // namespace spherepow::fleet
