#include "common/files/text_file.h"

#include <fcntl.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/base/interrupted.h"
#include "common/base/text.h"
#include "common/base/warning.h"

namespace spherepow {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags) : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (ok()) close(fd_);
  }

  bool ok() const { return fd_ >= 0; }
  int get() const { return fd_; }

  bool Write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(fd_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes.remove_prefix(written);
    }
    return true;
  }

 private:
  int fd_;
};

std::string Describe(int error) { return std::generic_category().message(error); }

absl::Status Unreadable() {
  return absl::InvalidArgumentError("cannot read it: " + Describe(errno));
}

absl::Status Unwritable(absl::StatusCode code, const std::string& path, const std::string& why) {
  return {code, absl::StrCat("cannot write ", QuotedWithoutSecrets(path), ": ", why)};
}

// The absolute path that writing to `path` would reach.
fs::path Destination(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute : resolved;
}

// Returns errno, which is EEXIST for a file that it may not replace.
int Rename(const fs::path& draft, const fs::path& destination, Replace replace) {
  std::optional<Descriptor> folder;
  if (replace == Replace::kOnlyAnEmptyFile) {
    // One process looks at a time, but a program that keeps the folder locked costs just a second.
    folder.emplace(destination.parent_path(), O_RDONLY);
    for (int tries = 0; tries < 100 && flock(folder->get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
      if (errno != EWOULDBLOCK) break;
      absl::SleepFor(absl::Milliseconds(10));
    }
    if (struct stat old = {}; stat(destination.c_str(), &old) == 0 && old.st_size > 0)
      return EEXIST;
  }
  return rename(draft.c_str(), destination.c_str()) == 0 ? 0 : errno;
}

// Writes and syncs a draft, and with `keep` gives it the name `destination`. Returns errno.
int WriteDraft(const fs::path& destination, std::string_view contents,
               std::optional<Replace> keep) {
  const fs::path draft =
      destination.parent_path() / absl::StrFormat(".spherepow-%08x.tmp", std::random_device()());
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.ok()) return errno;
  if (struct stat old = {}; stat(destination.c_str(), &old) == 0) {
    fchmod(file.get(), old.st_mode & 0777);
  }
  int error = file.Write(contents) && fsync(file.get()) == 0 ? 0 : errno;
  if (error == 0 && keep) error = Rename(draft, destination, *keep);
  if (error != 0 || !keep) unlink(draft.c_str());
  return error;
}

bool IsWantOfRoom(int error) { return error == ENOSPC || error == EDQUOT; }

// Where RapidJSON writes its UTF-8.
struct TextSink {
  using Ch = char;
  void Put(char byte) { text += byte; }

  std::string text;
};

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, int64_t max_bytes) {
  const Descriptor file(path, O_RDONLY);
  struct stat facts = {};
  if (!file.ok() || fstat(file.get(), &facts) != 0) return Unreadable();
  const auto too_large = [&] {
    return absl::InvalidArgumentError("its size is over the limit of " + HumanBytes(max_bytes));
  };
  if (facts.st_size > max_bytes) return too_large();
  std::string bytes;
  bytes.reserve(facts.st_size);
  std::array<char, 65536> block{};
  while (true) {
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return Unreadable();
    if (std::ssize(bytes) + count > max_bytes) return too_large();
    if (count > 0) bytes.append(block.data(), count);
  }
}

absl::StatusOr<std::string> DecodeText(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> units(memory);
  TextSink sink;
  sink.text.reserve(bytes.size());
  // The stream reads one unit ahead, and gives zeros past its end.
  while (units.Peek() != 0 || memory.Tell() < bytes.size()) {
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    if (Transcoder::Transcode(units, sink)) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("line %d has a broken character; save the file as UTF-8",
                        std::ranges::count(sink.text, '\n') + 1));
  }
  return std::move(sink.text);
}

bool IsPipeOrDevice(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

absl::Status CheckWritable(const std::string& path) {
  constexpr auto kCode = absl::StatusCode::kInvalidArgument;
  if (path.empty()) return Unwritable(kCode, path, "the name is empty");
  const fs::path destination = Destination(path);
  if (std::error_code ignored; fs::is_directory(path, ignored) || !destination.has_filename()) {
    return Unwritable(kCode, path, "it names a folder");
  }
  const fs::path needed = IsPipeOrDevice(path) ? fs::path(path) : destination.parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) return Unwritable(kCode, path, Describe(errno));
  const int error =
      IsPipeOrDevice(path) ? 0 : WriteDraft(destination, "room", /*keep=*/std::nullopt);
  return error == 0 ? absl::OkStatus()
                    : Unwritable(absl::StatusCode::kUnavailable, path, Describe(error));
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents,
                                 Replace replace) {
  const auto failure = [&](int error) {
    using enum absl::StatusCode;
    return Unwritable(error == EEXIST ? kAlreadyExists : kUnavailable, path, Describe(error));
  };
  if (IsPipeOrDevice(path)) {
    const Descriptor file(path, O_WRONLY);
    return file.ok() && file.Write(contents) ? absl::OkStatus() : failure(errno);
  }
  const fs::path destination = Destination(path);
  int error = WriteDraft(destination, contents, replace);
  if (IsWantOfRoom(error) && !interrupted) {
    Warn(absl::StrCat(failure(error).message(), "; waiting for ", HumanBytes(std::ssize(contents)),
                      " of room"));
  }
  while (IsWantOfRoom(error) && !interrupted) {
    absl::SleepFor(absl::Milliseconds(250));
    error = WriteDraft(destination, contents, replace);
  }
  if (error != 0) return failure(error);
  // Not every file system can sync a folder, and the file is complete either way.
  if (const Descriptor folder(destination.parent_path(), O_RDONLY); folder.ok()) {
    fsync(folder.get());
  }
  return absl::OkStatus();
}

absl::Status InFile(const char* kind, const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(kind, " ", QuotedWithoutSecrets(path), ": ", status.message())};
}

}  // namespace spherepow
