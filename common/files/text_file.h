// These functions read text in any Unicode encoding, and write files so that none is left half
// written.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace spherepow {

// ReadFile returns the bytes of a file or a pipe. It returns InvalidArgument if the file cannot be
// read, or is larger than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t max_bytes);

// DecodeText converts UTF-8, UTF-16 or UTF-32 into UTF-8 without a byte-order mark. If the input
// has no such mark, its first two characters must be ASCII. For an invalid character, the error is
// InvalidArgument and names the line.
absl::StatusOr<std::string> DecodeText(std::string_view bytes);

// IsPipeOrDevice returns true for a path such as /dev/stdout, whose contents cannot be replaced.
bool IsPipeOrDevice(const std::string& path);

// Call CheckWritable before long work, to learn early whether the result can be saved. It returns
// InvalidArgument if WriteFileAtomically is sure to fail, and Unavailable if the disk is already
// full.
absl::Status CheckWritable(const std::string& path);

// Replace says whether a write may replace an existing file. With kOnlyAnEmptyFile, the write fails
// with AlreadyExists if the existing file is not empty.
enum class Replace { kAnyFile, kOnlyAnEmptyFile };

// WriteFileAtomically writes a file so that `path` holds either its old contents or all of
// `contents`, even after a failure or a crash. It follows symbolic links, and writes directly to a
// pipe or a device. On a full disk it warns, and waits until there is room or the program is
// interrupted.
absl::Status WriteFileAtomically(const std::string& path, std::string_view contents,
                                 Replace replace = Replace::kAnyFile);

// InFile puts `kind` and the path before the message of `status`, as in `round file "a.json": `.
absl::Status InFile(const char* kind, const std::string& path, const absl::Status& status);

// ParseFile reads a file and parses its bytes. An error names the file.
template <typename T>
absl::StatusOr<T> ParseFile(const char* kind, const std::string& path, int64_t max_bytes,
                            absl::StatusOr<T> (*parse)(std::string)) {
  absl::StatusOr<std::string> bytes = ReadFile(path, max_bytes);
  absl::StatusOr<T> parsed = bytes.ok() ? parse(*std::move(bytes)) : bytes.status();
  if (!parsed.ok()) return InFile(kind, path, parsed.status());
  return parsed;
}

}  // namespace spherepow
