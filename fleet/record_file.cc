#include "fleet/record_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/warning.h"
#include "common/files/text_file.h"

namespace spherepow::fleet {

namespace fs = std::filesystem;

std::string WithTime(const std::string& path) {
  if (IsPipeOrDevice(path)) return path;
  fs::path stamped = path;
  const std::string time = absl::FormatTime("-%Y%m%d-%H%M%E3S", absl::Now(), absl::UTCTimeZone());
  return stamped.replace_filename(stamped.stem().string() + time + stamped.extension().string());
}

absl::Status SaveAndPrint(const std::function<absl::Status()>& save,
                          const std::function<void(bool saved)>& print) {
  sigset_t pipe;
  sigset_t before;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, &before);
  std::future<absl::Status> saving = std::async(std::launch::async, save);
  print(saving.wait_for(std::chrono::seconds(2)) == std::future_status::ready);
  absl::Status status = saving.get();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

absl::StatusOr<RecordFile> RecordFile::Create(const std::string& path) {
  std::error_code absent;
  if (fs::file_size(path, absent) > 0 && !absent) {
    return absl::InvalidArgumentError(
        absl::StrCat("--record ", Quoted(path), " exists, and a record is never overwritten"));
  }
  SP_RETURN_IF_ERROR(CheckWritable(path));
  return RecordFile(path);
}

absl::Status RecordFile::Reserve(int64_t bytes) {
  room_.reset();
  reserved_bytes_ = bytes;
  if (IsPipeOrDevice(path_)) return absl::OkStatus();
  std::error_code ignored;
  std::string name = fs::weakly_canonical(fs::absolute(path_), ignored).parent_path() / ".XXXXXX";
  const int descriptor = mkstemp(name.data());
  int error = errno;
  if (descriptor >= 0) {
    unlink(name.c_str());
    room_.reset(fdopen(descriptor, "w"), std::fclose);
    error = posix_fallocate(descriptor, 0, bytes);
  }
  if (error == 0) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("cannot write ", HumanBytes(bytes), " to ",
                                             Quoted(path_), ": ",
                                             std::generic_category().message(error)));
}

absl::Status RecordFile::Save(std::string_view text) {
  room_.reset();
  if (saved_) return WriteFileAtomically(path_, text);
  const std::string wanted = path_;
  absl::Status status = WriteFileAtomically(path_, text, Replace::kOnlyAnEmptyFile);
  while (absl::IsAlreadyExists(status)) {
    path_ = WithTime(wanted);
    status = WriteFileAtomically(path_, text, Replace::kOnlyAnEmptyFile);
  }
  saved_ = status.ok();
  if (saved_ && path_ != wanted) {
    Warn(absl::StrCat(Quoted(wanted), " is taken by now, so the record is ", Quoted(path_)));
  }
  return status;
}

absl::Status RecordFile::Checkpoint(std::string_view text) {
  if (IsPipeOrDevice(path_)) return absl::OkStatus();
  SP_RETURN_IF_ERROR(Save(text));
  return Reserve(std::max(reserved_bytes_, 2 * std::ssize(text)));
}

}  // namespace spherepow::fleet
