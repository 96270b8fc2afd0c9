// These functions open a service's SQLite file. Only one process at a time may hold the file. A
// file that is damaged, or has a newer format, is refused.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/store/database.h"

namespace spherepow {

struct StoredFormat {
  const char* kind;  // What messages call the file, such as "journal".
  const char* file_name;
  int32_t application_id;
  const char* tables;  // The statements that create the tables of version 1.
  // The migrations in order: the first turns version 1 into version 2, the second turns 2 into 3,
  // and so on.
  std::span<const char* const> migrations = {};

  int64_t version() const { return 1 + std::ssize(migrations); }
};

struct StoredFile {
  std::string path;
  Database database;
};

using DatabaseStep = std::function<absl::Status(Database&)>;

// OpenStoredFile opens the file in `folder`, and locks the file until the database is destroyed.
// OpenStoredFile makes the folder if necessary, and creates the format's tables in a new file. For
// an existing file it checks the version and structure, migrates the file, and then calls
// `read_and_check`. A refused file is left as it is. Errors name the file. With an empty `folder`
// the database is in memory.
absl::StatusOr<StoredFile> OpenStoredFile(const std::string& folder, const StoredFormat& format,
                                          const DatabaseStep& read_and_check);

// KeepReserve sets some disk space aside for the file at `path`, if the disk has room. The reserve
// lets SQLite delete rows on a full disk. Even a deletion needs space, because SQLite first saves
// the old pages in case it must roll back. No transaction may be open during the call.
void KeepReserve(const std::string& path);

// RowChecksum returns the CRC-32C of `text`. Rows need a checksum because SQLite checks only the
// file's structure, and would not notice a wrong bit in a value.
int64_t RowChecksum(std::string_view text);

}  // namespace spherepow
