#include <initializer_list>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/local_verifier.h"
#include "cli/progress.h"
#include "cli/sample_option.h"
#include "cli/save_proofs.h"
#include "cli/starting_service.h"
#include "cli/time_forecast.h"
#include "cli/verdict_text.h"
#include "common/api/verifier_client.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/warning.h"
#include "common/files/proofs_file.h"
#include "common/files/round_file.h"
#include "common/files/text_file.h"
#include "common/options/logging.h"
#include "common/rpc/client_options.h"
#include "common/tuning/engine_options.h"
#include "verifier/documents.h"

namespace spherepow::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  Help help() const override {
    return {"verify", "Judge proofs or their openings: exit status 0 if honest, and 1 if fraud",
            "spherepow verify --round examples/tiny.json --proofs proofs.json\n"
            "spherepow verify --round examples/tiny.json --root HEX --count 328 --seed 5be1 "
            "--openings openings.json\n"
            "spherepow verify --fraud-proof fraud.json"};
  }

  void AddOptions(Options options) override {
    options_ = options;
    options.Add("--round", &round_path_, "The round's JSON file").Value("FILE");
    options.Add("--proofs", &proofs_path_, "The proofs' JSON file").Value("FILE").Once();
    options.Add("--openings", &openings_path_, "Or a file from `spherepow open`").Value("FILE");
    options.Add("--fraud-proof", &fraud_proof_path_, "Or a proof of fraud, which holds its round")
        .Value("FILE");
    options.Add("--root", &root_, "The root that the chain holds for these openings").Value("HEX");
    options.Add("--count", &count_, "The count that it holds with that root");
    options
        .Add("--out", &out_path_,
             "Where a proof of fraud goes if --openings has one; by default fraud-ROOT.json")
        .Value("FILE");
    options.Add("--rule", &rule_, "exact, the default, or statistical for proofs from Gonka's node")
        .Value("RULE");
    sample_.AddTo(options, "How many distinct proofs to check, or all");
    options.Add("--seed", &seed_,
                "Seeds the sample: the chain's for --openings, and else by default a fresh one. "
                "The prover must not know it in advance");
    options.Add("--distances", &want_distances_, "Also print every recomputed distance");
    options.AddSeconds("--timeout", &timeout_, "Give up after this long", kAboveZero);
    engine_options_.AddTo(options);
    AddClientOptions(options, &client_);
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    absl::StatusOr<ExitStatus> result = Verify(output);
    if (options_->Given("--openings") && IsBadOpenings(result.status())) {
      output.Print(
          JsonObject().Add("verdict", "bad openings").Add("reason", result.status().message()), "");
    }
    return result;
  }

 private:
  absl::StatusOr<ExitStatus> Verify(const Output& output) const {
    const absl::Duration timeout = timeout_.value_or(absl::InfiniteDuration());
    SP_ASSIGN_OR_RETURN(const VerifyRequest request, ReadRequest());
    const absl::StatusOr<Verdict> verdict =
        client_.server.empty() ? VerifyHere(request, timeout) : AskServer(request, timeout);
    if (absl::IsInvalidArgument(verdict.status())) return verdict.status();
    if (!verdict.ok()) {
      return absl::UnavailableError(absl::StrCat("could not verify: ", verdict.status().message()));
    }
    JsonObject json = VerdictToJson(request, *verdict);
    std::string text = VerdictToText(request, *verdict);
    if (verdict->fraud_proof && options_->Given("--openings")) {
      SaveFraudProof(request, *verdict, json, text);
    }
    output.Print(json, text);
    return verdict->fraud ? kExitFraud : kExitSuccess;
  }

  // Refuses the first of `options` that was given, if `wanted` is false, or else the first that was
  // not.
  absl::Status CheckGiven(const char* with, bool wanted,
                          std::initializer_list<const char*> options) const {
    for (const char* option : options) {
      if (options_->Given(option) == wanted) continue;
      return absl::InvalidArgumentError(
          absl::StrCat(with, wanted ? " needs " : " does not go with ", option));
    }
    return absl::OkStatus();
  }

  absl::Status CheckUsage() const {
    if (options_->Given("--fraud-proof")) {
      if (root_ || count_)
        SP_RETURN_IF_ERROR(CheckGiven("--fraud-proof", true, {"--root", "--count"}));
      return CheckGiven("--fraud-proof", false,
                        {"--proofs", "--openings", "--seed", "--sample", "--out"});
    }
    if (options_->Given("--openings")) {
      SP_RETURN_IF_ERROR(CheckGiven("--openings", false, {"--proofs"}));
      SP_RETURN_IF_ERROR(
          CheckGiven("--openings", true, {"--round", "--root", "--count", "--seed"}));
      return out_path_ ? CheckOutPath(*out_path_, {round_path_, openings_path_}) : absl::OkStatus();
    }
    if (!options_->Given("--proofs")) {
      return absl::InvalidArgumentError("give --proofs, --openings or --fraud-proof");
    }
    SP_RETURN_IF_ERROR(CheckGiven("--proofs", true, {"--round"}));
    return CheckGiven("--proofs", false, {"--root", "--count", "--out"});
  }

  absl::StatusOr<VerifyRequest> ReadRequest() const {
    SP_RETURN_IF_ERROR(CheckUsage());
    VerifyRequest request;
    SP_ASSIGN_OR_RETURN(request.rule, ParseRule("--rule", rule_.value_or("exact")));
    request.rule_is_assumed = !rule_;
    SP_ASSIGN_OR_RETURN(request.sample_size, sample_.Size());
    if (request.sample_size == kWholeBatch) request.selection = Selection::kAll;
    if (seed_) SP_RETURN_IF_ERROR(ValidateText("--seed", *seed_));
    request.seed = seed_.value_or("");
    request.want_distances = want_distances_;
    SP_RETURN_IF_ERROR(options_->Given("--proofs") ? ReadProofs(request) : ReadOpenings(request));
    return request;
  }

  // Reads an openings file, or the one opening of a proof of fraud.
  absl::Status ReadOpenings(VerifyRequest& request) const {
    std::optional<TreeHead> head;
    if (root_) {
      SP_ASSIGN_OR_RETURN(const Digest root, ParseDigest("--root", *root_));
      head = {root, *count_};
    }
    if (options_->Given("--openings")) {
      SP_ASSIGN_OR_RETURN(const RoundFile round, ReadRoundFile(round_path_));
      absl::StatusOr<std::string> bytes = ReadFile(openings_path_, kMaxOpeningsFileBytes);
      SP_RETURN_IF_ERROR(InFile("openings file", openings_path_, bytes.status()));
      SP_ASSIGN_OR_RETURN(OpeningsFile openings, ParseParticipantsOpenings(*std::move(bytes)));
      return FillRequest(round, *head, std::move(openings), request);
    }
    SP_ASSIGN_OR_RETURN(FraudProofFile proof, ReadFraudProofFile(fraud_proof_path_));
    if (options_->Given("--round")) {
      SP_ASSIGN_OR_RETURN(proof.round, ReadRoundFile(round_path_));
    }
    return FillRequest(std::move(proof), head, request);
  }

  absl::Status ReadProofs(VerifyRequest& request) const {
    SP_ASSIGN_OR_RETURN(const RoundFile round, ReadRoundFile(round_path_));
    SP_ASSIGN_OR_RETURN(ProofsFile proofs, ReadProofsFile(proofs_path_));
    const bool shape_assumed = !proofs.shape && round.round.shape == Shape();
    SP_RETURN_IF_ERROR(FillRequest(round, std::move(proofs), request));
    if (shape_assumed) {
      absl::FPrintF(stderr, "assuming the shape nodedefault, as for a round without params\n");
    }
    return absl::OkStatus();
  }

  // Adds where the proof went to `json` and `text`. A disk's trouble does not hold up the verdict.
  void SaveFraudProof(const VerifyRequest& request, const Verdict& verdict, JsonObject& json,
                      std::string& text) const {
    const std::string path =
        out_path_.value_or("fraud-" + Hex(request.head->root).substr(0, 16) + ".json");
    const std::string proof = FraudProofToJson(request, verdict).ToString();
    absl::Status saved = CheckWritable(path);
    if (saved.ok()) saved = WriteFileAtomically(path, proof + '\n');
    if (saved.ok()) {
      json.Add("fraud_proof_file", path);
      text += "\nanyone can check this with: spherepow verify --fraud-proof " + ListFiles({path});
    } else {
      Warn(absl::StrCat(saved.message(), "; --json prints the proof of fraud"));
    }
  }

  absl::StatusOr<Verdict> VerifyHere(const VerifyRequest& request, absl::Duration timeout) const {
    if (client_.tls.enabled() || !client_.server_name.empty()) {
      return absl::InvalidArgumentError("the --tls options need --server");
    }
    const absl::Time deadline = RealClock().Now() + timeout;
    SP_ASSIGN_OR_RETURN(const auto engines, engine_options_.MakeEngines());
    SP_RETURN_IF_ERROR(ValidateVerifyRequest(request));
    Progress progress;

    progress.Show("loading " + DescribeShape(request.round.shape));
    SP_RETURN_IF_ERROR(StartLogging({.level = "warning"}));
    SP_ASSIGN_OR_RETURN(const auto verifier,
                        OpenLocalVerifier(engines, engine_options_, {.devices = {.log = true}}));
    TimeForecast forecast(deadline, timeout);
    const auto show = [&](int64_t done, int64_t total) {
      if (verifier->stats().devices.front().loads == 0) return;
      if (const auto warning = forecast.Note(RealClock().Now(), done, total)) {
        progress.Clear();
        absl::FPrintF(stderr, "warning: %s\n", *warning);
      }
      progress.Count("recomputed", done, total);
    };
    return verifier->Verify(request, {.deadline = deadline, .progress = show});
  }

  absl::StatusOr<Verdict> AskServer(const VerifyRequest& request, absl::Duration timeout) const {
    if (engine_options_.given()) {
      return absl::InvalidArgumentError(
          "--engine, --device, --threads, --batch and --memory-limit do not go with --server: the "
          "server has its own");
    }
    SP_ASSIGN_OR_RETURN(const VerifierClient client, VerifierClient::Create(client_));
    Progress progress;
    progress.Show("waiting for the verifier");
    const absl::Time deadline = RealClock().Now() + timeout;
    return CallStartingService([&] { return client.Verify(request, deadline - RealClock().Now()); },
                               deadline);
  }

  std::string round_path_;
  std::string proofs_path_;
  std::string openings_path_;
  std::string fraud_proof_path_;
  std::optional<std::string> root_;
  std::optional<int64_t> count_;
  std::optional<std::string> out_path_;
  std::optional<std::string> rule_;
  SampleOption sample_;
  std::optional<std::string> seed_;
  bool want_distances_ = false;
  std::optional<absl::Duration> timeout_;
  EngineOptions engine_options_;
  ClientOptions client_;
  std::optional<Options> options_;
};

}  // namespace

std::unique_ptr<Command> MakeVerifyCommand() { return std::make_unique<VerifyCommand>(); }

}  // namespace spherepow::cli
