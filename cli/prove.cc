#include "absl/log/absl_log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/save_proofs.h"
#include "common/api/collect.h"
#include "common/api/prover_client.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/proofs_file.h"
#include "common/options/logging.h"
#include "common/options/signals.h"
#include "common/rpc/client_options.h"
#include "common/tuning/engine_options.h"
#include "prover/prover.h"

namespace spherepow::cli {
namespace {

std::string ProgressLine(const RoundStatus& status) {
  if (status.phase == Phase::kLoading) return "loading " + DescribeShape(status.round.shape);
  return absl::StrFormat("%s: %d%s nonces, %d proofs, %.1f nonces/s", PhaseName(status.phase),
                         status.split_nonces_checked,
                         status.split.limit ? absl::StrCat(" of ", *status.split.limit) : "",
                         status.proofs, status.nonces_per_second);
}

class ProveCommand final : public Command {
 public:
  Help help() const override {
    return {"prove", "Search a round's nonces and save the proofs",
            "spherepow prove --round examples/tiny.json --count 2000 --out proofs.json\n"
            "spherepow prove --round round.json --seconds 60 --out proofs.json --server "
            "127.0.0.1:7460"};
  }

  void AddOptions(Options options) override {
    AddRoundOption(options, &round_path_);
    options.Add("--count", &count_, "Check exactly this node's first N nonces");
    options.AddSeconds("--seconds", &duration_, "Or search for so long, once the model is loaded",
                       kAboveZero);
    options.Add("--out", &out_path_, "The proofs file to write").Value("FILE").Required();
    options.Add("--node-id", &node_id_,
                "In place of the round file's node_id, or else the server's or 0");
    options.Add("--node-count", &node_count_, "Likewise for node_count, or else 1");
    engine_options_.AddTo(options);
    options.Add("--recheck", &recheck_, "Compute every proof twice");
    options.Add("--allow-inexact", &local_.allow_inexact,
                "Take the torch engine, and mark its proofs as inexact");
    options.Add("--data-dir", &local_.data_dir, "Keep a journal there, from which a rerun resumes")
        .Value("DIR");
    AddClientOptions(options, &client_);
    options.AddSeconds("--reconnect-seconds", &reconnect_patience_,
                       "How long to wait for a lost server");
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    SP_RETURN_IF_ERROR(CheckUsage());
    SP_ASSIGN_OR_RETURN(const RoundFile file, ReadRoundFile(round_path_));
    const NodeNonces node = {node_id_.value_or(file.node_id.value_or(0)),
                             node_count_.value_or(file.node_count.value_or(1))};
    StartRequest request = {file.round, file.arithmetic, {node, count_}};
    request.own_node = !node_id_ && !node_count_ && !file.node_id && !file.node_count;
    request.recheck = recheck_;
    SP_RETURN_IF_ERROR(ValidateSplit(request.split));
    if (count_ && request.split.size() < *count_) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--count is ", *count_, "; this node has only ", request.split.size(), " nonces"));
    }
    SP_RETURN_IF_ERROR(CheckOutPath(out_path_, {round_path_}));
    SP_RETURN_IF_ERROR(StartLogging({.level = "warning"}));
    SP_ASSIGN_OR_RETURN(const auto prover, client_.server.empty() ? OpenLocalProver(file.round)
                                                                  : ConnectToProver(client_));
    const Collection found = Collect(*prover, request);
    if (!found.status.ok() && found.proofs.empty()) return found.status;

    ProofsFile proofs = ProofsFile::ForRound(file.round, found.arithmetic);
    proofs.node_id = found.node.node_id;
    proofs.proofs = found.proofs;
    SP_ASSIGN_OR_RETURN(const auto files, SaveProofs(out_path_, std::move(proofs)));
    if (!found.status.ok()) {
      return absl::AbortedError(absl::StrCat(found.status.message(), "; the ", found.proofs.size(),
                                             " proofs so far are in ", ListFiles(files)));
    }
    JsonObject json;
    json.Add("checked", found.checked)
        .Add("proofs", found.proofs.size())
        .Add("nonces_per_second", found.nonces_per_second)
        .Add("files", files);
    // A server may recheck without being asked, so we cannot say that it has not.
    if (client_.server.empty() || recheck_) json.Add("rechecked", recheck_);
    output.Print(json, absl::StrFormat("checked %d nonces at %.1f nonces/s; %d proofs are in %s",
                                       found.checked, found.nonces_per_second, found.proofs.size(),
                                       ListFiles(files)));
    return kExitSuccess;
  }

 private:
  absl::Status CheckUsage() const {
    if (count_.has_value() == duration_.has_value()) {
      return absl::InvalidArgumentError("give either --count or --seconds");
    }
    SP_RETURN_IF_ERROR(CheckAtLeast("--count", count_.value_or(1), 1));
    if (client_.server.empty() && (client_.tls.enabled() || !client_.server_name.empty())) {
      return absl::InvalidArgumentError("the TLS options need --server");
    }
    if (!client_.server.empty() &&
        (engine_options_.given() || local_.allow_inexact || !local_.data_dir.empty())) {
      return absl::InvalidArgumentError(
          "with --server, the engine's options, --allow-inexact and --data-dir belong "
          "to spherepow-prover");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<ProverApi>> OpenLocalProver(const Round& round) {
    SP_RETURN_IF_ERROR(engine_options_.MakeEngineFor(ModelSpec::ForRound(round)).status());
    SP_ASSIGN_OR_RETURN(const auto engines, engine_options_.MakeEngines());
    local_.load = engine_options_.load;
    return Prover::Open(engines, local_);
  }

  Collection Collect(ProverApi& prover, const StartRequest& request) const {
    Progress progress;
    std::string problem;
    CollectOptions options;
    if (duration_) options.duration = *duration_;
    options.reconnect_patience =
        client_.server.empty() ? absl::ZeroDuration() : reconnect_patience_;
    options.connect_patience = std::min(options.connect_patience, options.reconnect_patience);
    options.interrupted = [] { return interrupted.load(); };
    options.on_progress = [&](const RoundStatus& status) {
      if (std::exchange(problem, status.problem).empty() && status.phase == Phase::kPaused) {
        progress.Clear();
        ABSL_LOG(WARNING) << "the round is paused: " << problem;
      }
      progress.Show(ProgressLine(status));
    };
    options.on_outage = [&](const absl::Status& why) {
      progress.Clear();
      ABSL_LOG(WARNING) << why.message() << "; reconnecting";
    };
    CatchInterrupts();
    return CollectProofs(prover, request, options);
  }

  std::string round_path_;
  std::string out_path_;
  std::optional<int64_t> count_;
  std::optional<absl::Duration> duration_;
  std::optional<int64_t> node_id_;
  std::optional<int64_t> node_count_;
  absl::Duration reconnect_patience_ = CollectOptions().reconnect_patience;
  bool recheck_ = false;
  EngineOptions engine_options_;
  ProverOptions local_;
  ClientOptions client_;
};

}  // namespace

std::unique_ptr<Command> MakeProveCommand() { return std::make_unique<ProveCommand>(); }

}  // namespace spherepow::cli
