#include "fleet/ssh/launch.h"

#include <poll.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/clock.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/protocol/sample.h"
#include "common/rpc/stdio_link.h"

namespace spherepow::fleet::ssh {
namespace {

// The host's `sh` reads this script from its input. The braces make it read all before it runs any,
// so what follows on that input is left to `head` and to the prover. Hosts may share a home folder,
// so each unpacks under a name of its own, and renames the whole.
//
// If only our end of an earlier link broke, its prover still runs for up to 25 s, and would slow
// the new prover down. The script finds that prover by a variable in its environment, and ends it.
constexpr char kScript[] = R"sh({
say() { printf '\n%s%s\n' @MARK@ "$*"; }
libraries='$ORIGIN':${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64:/usr/local/cuda/lib64
runs() { LD_LIBRARY_PATH=$libraries "$1/spherepow-prover" --help 2>&1 >/dev/null </dev/null; }
fail() { rm -rf "$part"; say "$@"; exit 1; }
say machine "$(uname -sm)"
[ "$(uname -sm)" = @MACHINE@ ] || exit 1
umask 077
base=@FOLDER@
case $base in
  '') base=${XDG_CACHE_HOME:-$HOME/.cache}/spherepow ;;
  '~/'*) base=$HOME/${base#??} ;;
  [!/]*) base=./$base ;;
esac
folder=$base/prover-@ID@
part=$base/part-@TOKEN@
[ ! -d "$folder" ] || runs "$folder" >/dev/null || rm -rf "$folder"
if [ ! -d "$folder" ]; then
  for tool in head tar; do command -v $tool >/dev/null || fail lacks $tool; done
  why=$(mkdir -p "$part" 2>&1) || fail unwritable "$why"
  if command -v gzip >/dev/null; then say send gzip; z=z; else say send plain; z=; fi
  read -r size
  why=$(head -c "$size" | { tar -x${z}omf - -C "$part" 2>&1 && cat >/dev/null; }) ||
    fail unwritable "$why"
  [ -x "$part/spherepow-prover" ] || fail noexec "$base"
  why=$(runs "$part") || fail unfit "$why"
  [ -d "$folder" ] || mv "$part" "$folder"
  rm -rf "$part" "$folder/part-@TOKEN@"
fi
@AGAIN@ && for old in $(grep -ls PROVER_OF_DIALER=@DIALER@ /proc/[0-9]*/environ); do
  old=${old#/proc/}
  kill -9 "${old%/environ}" 2>/dev/null
done
say starting
export PROVER_OF_DIALER=@DIALER@ LD_LIBRARY_PATH="$libraries"
exec "$folder/spherepow-prover" --stdio --log-level warning
exit 1
}
)sh";

constexpr size_t kLongestHostText = 400;
constexpr size_t kMostWarnings = 16;
constexpr int kLoginAttempts = 4;
// A host that is slower than this to log in lets the next one begin.
constexpr absl::Duration kLongestTurn = absl::Seconds(3);

std::string InSingleQuotes(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string Bounded(std::string_view text) { return Printable(text.substr(0, kLongestHostText)); }

bool Mentions(const Shell& shell, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return absl::StrContains(shell.errors(), phrase); });
}

absl::Status Obstacle(const auto&... words) {
  return absl::FailedPreconditionError(absl::StrCat(words...));
}

// The phrases are OpenSSH's, which exits with 255 for every failure of its own.
absl::Status WhyNoLogin(const Shell& shell) {
  const std::string said = LastWords(shell);
  const int exit_status = shell.exit_status().value_or(0);
  if (exit_status == 126 || exit_status == 127) return Obstacle("ssh could not be run: ", said);
  if (exit_status != 255) return absl::UnavailableError("it gave us no shell: " + said);
  if (Mentions(shell, {"HOST IDENTIFICATION HAS CHANGED"})) {
    return Obstacle("its host key has changed; if you expected that, remove the old one with ",
                    "`ssh-keygen -R`. ssh says: ", said);
  }
  if (Mentions(shell, {"Host key verification failed"})) {
    return Obstacle("its host key is unknown; log in once with ssh to check it, or give ",
                    "--ssh 'ssh -o StrictHostKeyChecking=accept-new'. ssh says: ", said);
  }
  if (Mentions(shell, {"Permission denied (", "Too many authentication failures"})) {
    return Obstacle("it refused our key; check the user, and load the key with ssh-add or give ",
                    "--ssh 'ssh -i KEY'. ssh says: ", said);
  }
  if (Mentions(shell, {"connect to host", "Could not resolve", "Connection ", "open failed"})) {
    return absl::UnavailableError("ssh cannot reach it: " + said);
  }
  return Obstacle("ssh failed: ", said);
}

// Takes one host through the script.
class Launcher {
 public:
  Launcher(Setup& setup, const Address& address, const Caller& caller, int cancel,
           const std::function<void(std::string)>& show)
      : setup_(setup), address_(address), caller_(caller), cancel_(cancel), show_(show) {}

  absl::StatusOr<Launched> Run() {
    SP_ASSIGN_OR_RETURN(Answer answer, LogIn());
    if (answer.word != "machine") return Refusal(answer);
    if (answer.detail != setup_.machine) {
      return Obstacle("it has another processor or system: it is ", Quoted(answer.detail),
                      ", and our prover is for ", setup_.machine);
    }
    SP_ASSIGN_OR_RETURN(answer, Next());
    if (answer.word == "send") {
      SP_RETURN_IF_ERROR(Upload(/*compressed=*/answer.detail == "gzip"));
      SP_ASSIGN_OR_RETURN(answer, Next());
    }
    if (answer.word != "starting") return Refusal(answer);
    Begin(Step::kStart, "starting the prover");
    std::vector<std::string> warnings;
    while (true) {
      SP_ASSIGN_OR_RETURN(answer, Next());
      if (answer.word == "ready") return Launched{std::move(shell_), std::move(warnings)};
      if (answer.word != "warning") return Refusal(answer);
      if (warnings.size() < kMostWarnings) warnings.push_back(answer.detail);
    }
  }

 private:
  enum class Step { kLogin, kUpload, kStart };

  struct Answer {
    std::string word;
    std::string detail;  // It is safe to print.
  };

  void Begin(Step step, std::string description) {
    step_ = step;
    deadline_ = RealClock().Now() + setup_.options.timeout;
    show_(std::move(description));
  }

  // Waits, unless the launch is cancelled.
  absl::Status Pause(int milliseconds) const {
    pollfd cancel = {cancel_, POLLIN, 0};
    return poll(&cancel, 1, milliseconds) > 0 ? absl::CancelledError() : absl::OkStatus();
  }

  absl::StatusOr<Answer> LogIn() {
    for (int attempt = 1;; ++attempt) {
      show_("waiting to log in");
      while (!setup_.login_turns.try_acquire()) SP_RETURN_IF_ERROR(Pause(20));
      const absl::Status sent = SendScript();
      setup_.login_turns.release();
      SP_RETURN_IF_ERROR(sent);
      absl::StatusOr<Answer> answer = Next();
      // A busy sshd drops connections at random.
      const bool dropped = absl::IsUnavailable(answer.status()) && shell_->exit_status() == 255 &&
                           Mentions(*shell_, {"Connection closed by", "Connection reset by"}) &&
                           !Mentions(*shell_, {"open failed"});
      if (!dropped || attempt == kLoginAttempts) return answer;
      SP_RETURN_IF_ERROR(Pause(250 << attempt));
    }
  }

  absl::Status SendScript() {
    Begin(Step::kLogin, "logging in");
    const absl::StatusOr<std::string> token = FreshSeed();
    if (!token.ok()) return Obstacle(token.status().message());
    SP_ASSIGN_OR_RETURN(shell_, Shell::Start(setup_.options, address_, cancel_));
    const std::string script =
        absl::StrReplaceAll(kScript, {{"@MARK@", InSingleQuotes(kLinkMark)},
                                      {"@MACHINE@", InSingleQuotes(setup_.machine)},
                                      {"@FOLDER@", InSingleQuotes(setup_.options.folder)},
                                      {"@ID@", setup_.id},
                                      {"@DIALER@", caller_.id},
                                      {"@AGAIN@", caller_.has_launched ? "true" : "false"},
                                      {"@TOKEN@", *token}});
    // A failure of either shows again in the wait for the first answer.
    shell_->Write(script, deadline_).IgnoreError();
    shell_->AwaitOutput(std::min(deadline_, RealClock().Now() + kLongestTurn)).IgnoreError();
    return absl::OkStatus();
  }

  absl::Status Upload(bool compressed) {
    constexpr size_t kPieceBytes = 1 << 20;
    std::string plain;
    if (!compressed) {
      SP_ASSIGN_OR_RETURN(plain, Gunzip(setup_.archive));
    }
    const std::string_view bytes = compressed ? setup_.archive : plain;
    absl::Status status = shell_->Write(absl::StrCat(bytes.size(), "\n"), deadline_);
    for (size_t sent = 0; status.ok() && sent < bytes.size(); sent += kPieceBytes) {
      Begin(Step::kUpload, absl::StrCat("uploading the prover, ", 100 * sent / bytes.size(),
                                        "% of ", bytes.size() / 1'000'000, " MB"));
      status = shell_->Write(bytes.substr(sent, kPieceBytes), deadline_);
    }
    Begin(Step::kUpload, "unpacking the prover");
    // A script that has given up has said why.
    return status.ok() || absl::IsAborted(status) ? absl::OkStatus() : Explain(status);
  }

  // Skips all lines but the script's and the prover's, such as a banner.
  absl::StatusOr<Answer> Next() {
    while (true) {
      const absl::StatusOr<std::string> line = shell_->ReadLine(deadline_);
      if (!line.ok()) return Explain(line.status());
      if (!line->starts_with(kLinkMark)) continue;
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(line->substr(kLinkMark.size()), absl::MaxSplits(' ', 1));
      return Answer{parts.first, Bounded(parts.second)};
    }
  }

  // Explains a failure of the shell.
  absl::Status Explain(const absl::Status& status) const {
    if (absl::IsCancelled(status)) return status;
    if (absl::IsResourceExhausted(status)) {
      return absl::UnavailableError("it answers with garbage, or without end");
    }
    if (absl::IsDeadlineExceeded(status)) {
      const std::string limit = " within --ssh-timeout, " + FormatDuration(setup_.options.timeout);
      // Our own uplink may be what is slow.
      if (step_ == Step::kUpload) return Obstacle("the upload did not advance", limit);
      if (step_ == Step::kStart) return Obstacle("our prover did not start there", limit);
      return absl::UnavailableError("it gave us no shell" + limit);
    }
    if (step_ == Step::kLogin) return WhyNoLogin(*shell_);
    if (step_ == Step::kUpload || shell_->exit_status() == 255) {
      return absl::UnavailableError("the link ended: " + LastWords(*shell_));
    }
    return Obstacle("our prover did not start there: ", LastWords(*shell_));
  }

  static absl::Status Refusal(const Answer& answer) {
    constexpr char kRemedy[] = "; name another folder with --ssh-folder";
    const auto& [word, detail] = answer;
    if (word == "lacks") return Obstacle("it lacks the program ", detail);
    if (word == "noexec") return Obstacle(detail, " is on a disk that is mounted noexec", kRemedy);
    if (word == "unfit") {
      return Obstacle("our prover, which needs glibc 2.28, cannot run there: ", detail);
    }
    if (word != "unwritable") return absl::UnavailableError("it answers with garbage");
    const bool full = absl::StrContains(detail, "No space left") ||
                      absl::StrContains(detail, "quota exceeded") ||
                      absl::StrContains(detail, "Wrote only");
    return Obstacle(full ? "its disk is full: " : "the prover cannot be unpacked there: ", detail,
                    kRemedy);
  }

  Setup& setup_;
  const Address& address_;
  const Caller& caller_;
  const int cancel_;
  const std::function<void(std::string)>& show_;
  std::unique_ptr<Shell> shell_;
  Step step_ = Step::kLogin;
  absl::Time deadline_;
};

}  // namespace

absl::StatusOr<Launched> Launch(Setup& setup, const Address& address, const Caller& caller,
                                int cancel, const std::function<void(std::string)>& show) {
  return Launcher(setup, address, caller, cancel, show).Run();
}

std::string LastWords(const Shell& shell) {
  constexpr int kLines = 3;
  const std::vector<std::string_view> lines =
      absl::StrSplit(shell.errors(), absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  if (lines.empty()) {
    return shell.exit_status() ? absl::StrCat("the exit status is ", *shell.exit_status())
                               : "the host closed it";
  }
  const std::string text = absl::StrJoin(
      lines.end() - std::min<ptrdiff_t>(std::ssize(lines), kLines), lines.end(), " / ");
  return Printable(text.substr(text.size() - std::min(text.size(), kLongestHostText)));
}

}  // namespace spherepow::fleet::ssh
