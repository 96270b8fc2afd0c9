#include "common/files/text_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/text.h"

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

std::string LastError() { return std::generic_category().message(errno); }

absl::Status Unreadable() { return absl::InvalidArgumentError("cannot read it: " + LastError()); }

absl::Status Unwritable(absl::StatusCode code, const std::string& path, const std::string& why) {
  return {code, absl::StrCat("cannot write ", Quoted(path), ": ", why)};
}

bool IsPipeOrDevice(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// The absolute path that writing to `path` would reach.
fs::path Destination(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute : resolved;
}

absl::Status NotText(std::string_view before, const char* what) {
  return absl::InvalidArgumentError(absl::StrFormat("line %d has %s; save the file as UTF-8",
                                                    std::ranges::count(before, '\n') + 1, what));
}

struct Encoding {
  size_t width;
  bool big_endian;

  uint32_t Unit(std::string_view bytes, size_t at) const {
    uint32_t unit = 0;
    for (size_t i = 0; i < width; ++i) {
      unit = unit << 8 | static_cast<uint8_t>(bytes[at + (big_endian ? i : width - 1 - i)]);
    }
    return unit;
  }
};

void AppendUtf8(uint32_t code, std::string& text) {
  constexpr std::array<uint32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(kLeads[trailing] | code >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 63));
}

absl::StatusOr<std::string> FromWide(std::string_view bytes, Encoding encoding) {
  std::string text;
  size_t at = 0;
  for (; at + encoding.width <= bytes.size(); at += encoding.width) {
    uint32_t code = encoding.Unit(bytes, at);
    if (encoding.width == 2 && code >> 10 == 0x36 && at + 4 <= bytes.size() &&
        encoding.Unit(bytes, at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (encoding.Unit(bytes, at) & 0x3ff));
    }
    if (code > 0x10ffff || code >> 11 == 0x1b) return NotText(text, "a broken character");
    AppendUtf8(code, text);
  }
  if (at != bytes.size()) return NotText(text, "a character that is cut off");
  return text;
}

absl::StatusOr<std::string> ToUtf8(std::string bytes) {
  for (const Encoding encoding : {Encoding{4, false}, {4, true}, {2, false}, {2, true}}) {
    if (bytes.size() < encoding.width) continue;
    const uint32_t first = encoding.Unit(bytes, 0);
    if (first == 0xfeff || (first > 0 && first < 0x80)) return FromWide(bytes, encoding);
  }
  return bytes;
}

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

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  absl::StatusOr<std::string> text = ToUtf8(std::move(bytes));
  if (!text.ok()) return text;
  // A tool that adds a mark without looking leaves two.
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  size_t marks = 0;
  while (std::string_view(*text).substr(marks).starts_with(kMark)) marks += kMark.size();
  text->erase(0, marks);

  const std::string_view all = *text;
  for (size_t start = 0; start < all.size();) {
    const std::string_view line = all.substr(start, all.find('\n', start) - start);
    if (line.find('\0') != std::string_view::npos || !IsUtf8(line)) {
      return NotText(all.substr(0, start), "bytes that are not UTF-8 text");
    }
    start += line.size() + 1;
  }
  return text;
}

absl::Status CheckWritable(const std::string& path) {
  constexpr auto kCode = absl::StatusCode::kInvalidArgument;
  if (path.empty()) return Unwritable(kCode, path, "the name is empty");
  const fs::path destination = Destination(path);
  if (std::error_code ignored; fs::is_directory(path, ignored) || !destination.has_filename()) {
    return Unwritable(kCode, path, "it names a folder");
  }
  const fs::path needed = IsPipeOrDevice(path) ? fs::path(path) : destination.parent_path() / ".";
  if (access(needed.c_str(), W_OK) != 0) return Unwritable(kCode, path, LastError());
  return absl::OkStatus();
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents) {
  const auto failure = [&] {
    return Unwritable(absl::StatusCode::kUnavailable, path, LastError());
  };
  if (IsPipeOrDevice(path)) {
    const Descriptor file(path, O_WRONLY);
    return file.ok() && file.Write(contents) ? absl::OkStatus() : failure();
  }
  const fs::path destination = Destination(path);
  const fs::path draft =
      destination.parent_path() / absl::StrFormat(".spherepow-%08x.tmp", std::random_device()());
  const Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.ok()) return failure();
  if (struct stat old = {}; stat(destination.c_str(), &old) == 0) {
    fchmod(file.get(), old.st_mode & 0777);
  }
  if (!file.Write(contents) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), destination.c_str()) != 0) {
    absl::Status status = failure();
    unlink(draft.c_str());
    return status;
  }
  // Not every file system can sync a folder, and the file is complete either way.
  if (const Descriptor folder(destination.parent_path(), O_RDONLY); folder.ok()) {
    fsync(folder.get());
  }
  return absl::OkStatus();
}

absl::Status InFile(const char* kind, const std::string& path, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(kind, " ", Quoted(path), ": ", status.message())};
}

}  // namespace spherepow
