// The clients against real servers on loopback.
#include <grpcpp/channel.h>

#include <filesystem>

#include "common/api/convert.h"
#include "common/api/prover_client.h"
#include "common/api/verifier_client.h"
#include "common/base/version.h"
#include "common/files/text_file.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "prover/identity.h"
#include "prover/journal_trees.h"
#include "prover/service.h"
#include "spherepow/v1/prover.grpc.pb.h"
#include "spherepow/v1/verifier.grpc.pb.h"
#include "tests/prover/harness.h"
#include "tests/verifier/served_rig.h"

namespace spherepow::testing {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

struct ServedProver {
  const std::shared_ptr<FakeEngine> engine = FakeEngine::Make({});
  const std::unique_ptr<Prover> prover = OpenProver({engine});
  const std::shared_ptr<grpc::Service> service = MakeProverService(*prover);
  const std::unique_ptr<Server> server = Server::Start({}, *service).value();
};

TEST(Clients, SayWhichServiceTheyFoundInPlaceOfTheirOwn) {
  const ServedProver prover;
  const ServedRig verifier;
  EXPECT_THAT(Await(ConnectToProver({verifier.server->address()}).value()->BeginGetStatus("")),
              Fails(StatusCode::kUnimplemented, "is a spherepow verifier, not a prover"));
  EXPECT_THAT(
      Await(VerifierClient::Create({prover.server->address()}).value().BeginGetStatus(kPatience)),
      Fails(StatusCode::kUnimplemented, "is a spherepow prover, not a verifier"));
  EXPECT_OK(Await(verifier.Connect().BeginGetStatus(kPatience)));
}

TEST(Clients, LearnTheProversHostNameAndVersion) {
  const ServedProver served;
  const ProverStatus status =
      Await(ConnectToProver({served.server->address()}).value()->BeginGetStatus("")).value();
  EXPECT_EQ(status.hostname + "\n", ReadFile("/proc/sys/kernel/hostname", 1000).value());
  EXPECT_EQ(status.version, Version());
}

TEST(Clients, AskForARecheckAndHearOfItsFailureInTheStream) {
  const ServedProver served;
  const auto client = ConnectToProver({served.server->address()}).value();
  served.engine->SetFault(Fault::kRareWrongBit);
  const std::string id =
      Await(client->BeginStart({.round = TestRound(), .recheck = true})).value().id;
  RoundStatus last;
  ASSERT_OK(Stream(*client, {id}, [&](const ProofUpdate& update) {
    last = update.status;
    return absl::OkStatus();
  }));
  EXPECT_THAT(last.faults[0], HasSubstr("on a recheck"));
}

// Sends five messages of a stream at once.
class Hasty final : public v1::ProverService::Service {
  grpc::Status StreamProofs(grpc::ServerContext*, const v1::StreamProofsRequest*,
                            grpc::ServerWriter<v1::StreamProofsResponse>* writer) override {
    for (int i = 0; i < 5; ++i) writer->Write({});
    return grpc::Status::OK;
  }
};

TEST(Clients, NoteWhenAMessageArrivedAndNotWhenItWasPolled) {
  Hasty service;
  const auto server = Server::Start({}, service).value();
  const auto client = ConnectToProver({server->address()}).value();
  // The pause grows until the machine is quick enough to receive the stream within it.
  absl::Duration pause = absl::Milliseconds(50);
  for (int early = 0; early < 5; pause *= 2) {
    ASSERT_LT(pause, absl::Seconds(20));
    const Call<StreamReply> stream = client->BeginStream({"round"});
    absl::SleepFor(pause);
    const absl::Time polled = RealClock().Now();
    early = 0;
    for (int i = 0; i < 5; ++i) early += *Await(stream).value()->arrival < polled ? 1 : 0;
  }
}

TEST(ProverId, KeepsAStartFromAnotherProver) {
  const ServedProver served;
  const auto client = ConnectToProver({served.server->address()}).value();
  StartRequest request = FirstNonces(1);
  request.prover_id = ServedProver().prover->GetStatus("").value().prover_id;
  EXPECT_THAT(Await(client->BeginStart(request)),
              Fails(StatusCode::kFailedPrecondition, "this prover is"));
  ASSERT_OK_AND_ASSIGN(const ProverStatus status, Await(client->BeginGetStatus("")));
  EXPECT_FALSE(status.round);
  EXPECT_THAT(status.address, HasSubstr(served.server->address()));
  request.prover_id = status.prover_id;
  EXPECT_EQ(Await(client->BeginStart(request)).value().prover_id, status.prover_id);
}

TEST(ProverId, SurvivesARestartAndDiffersInACopyOfTheFolder) {
  const TempDir files;
  const auto id_in = [&](const char* folder) {
    ProverOptions options = TestOptions();
    options.data_dir = files.Path(folder);
    return OpenProver({FakeEngine::Make({})}, options)->GetStatus("").value().prover_id;
  };
  const std::string id = id_in("a");
  EXPECT_EQ(id_in("a"), id);
  EXPECT_NE(id_in("b"), id);
  std::filesystem::copy(files.Path("a"), files.Path("copy"));
  EXPECT_NE(id_in("copy"), id);
}

TEST(ProverId, DiffersInACloneThatKeepsTheInode) {
  namespace fs = std::filesystem;
  const TempDir files;
  for (const char* folder :
       {"a", "snapshot", "proc/sys/kernel", "sys/class/net/eth0/device", "sys/class/net/veth1"}) {
    fs::create_directories(files.Path(folder));
  }
  const auto id_in = [&](const char* folder) {
    return ProverId(files.Path(folder), MachineMark(files.Path(""))).value();
  };
  std::string id = id_in("a");
  fs::create_hard_link(files.Path("a/identity"), files.Path("snapshot/identity"));
  EXPECT_NE(id_in("snapshot"), id);
  files.Write("sys/class/net/veth1/address", "02:00:00:00:00:01");
  EXPECT_EQ(id_in("a/../a"), id);
  for (const char* mark : {"sys/class/net/eth0/address", "proc/sys/kernel/hostname"}) {
    files.Write(mark, mark);
    const std::string before = std::exchange(id, id_in("a"));
    EXPECT_NE(id, before) << mark;
  }
}

// Answers GetStatus with so many bytes.
class Bloated final : public v1::ProverService::Service {
 public:
  Bloated(size_t bytes, grpc_compression_algorithm packing) : bytes_(bytes), packing_(packing) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest*,
                         v1::GetStatusResponse* reply) override {
    context->set_compression_algorithm(packing_);
    reply->set_version(std::string(bytes_, 'x'));
    return grpc::Status::OK;
  }

  absl::Status Ask() {
    const auto server = Server::Start({}, *this).value();
    return Await(ConnectToProver({server->address()}).value()->BeginGetStatus("")).status();
  }

 private:
  const size_t bytes_;
  const grpc_compression_algorithm packing_;
};

TEST(Clients, RefuseAReplyThatIsTooLargeOrPacked) {
  EXPECT_OK(Bloated(200'000, GRPC_COMPRESS_NONE).Ask());
  EXPECT_THAT(Bloated(2'000'000, GRPC_COMPRESS_NONE).Ask(),
              Fails(StatusCode::kResourceExhausted, "larger than max"));
  EXPECT_FALSE(Bloated(2'000'000, GRPC_COMPRESS_GZIP).Ask().ok());
}

// Answers GetStatus with what a test has set.
struct ScriptedHost final : v1::ProverService::Service {
  grpc::Status GetStatus(grpc::ServerContext*, const v1::GetStatusRequest*,
                         v1::GetStatusResponse* response) override {
    *response = reply;
    return error;
  }

  // A stream sends the reply's round three times.
  grpc::Status StreamProofs(grpc::ServerContext*, const v1::StreamProofsRequest*,
                            grpc::ServerWriter<v1::StreamProofsResponse>* writer) override {
    v1::StreamProofsResponse message;
    *message.mutable_status() = reply.status();
    for (int i = 0; i < 3; ++i) writer->Write(message);
    return error;
  }

  absl::Status AskForStream() {
    const auto server = Server::Start({}, *this).value();
    return StreamAll(*ConnectToProver({server->address()}).value(), {"id"}).status();
  }

  absl::StatusOr<ProverStatus> Ask() {
    const auto server = Server::Start({}, *this).value();
    return Await(ConnectToProver({server->address()}).value()->BeginGetStatus(""));
  }

  v1::GetStatusResponse reply;
  grpc::Status error;
};

TEST(Clients, RefuseAStatusWithMoreDevicesOrRangesThanAnyProverHas) {
  ScriptedHost host;
  for (int i = 0; i < 256; ++i) host.reply.add_devices();
  for (int i = 0; i < 1000; ++i) host.reply.mutable_status()->add_finished_ranges();
  EXPECT_OK(host.Ask());
  host.reply.mutable_status()->add_finished_ranges();
  EXPECT_THAT(host.Ask(), Fails(StatusCode::kDataLoss, "finished_ranges has 1001 entries"));
  host.reply.clear_status();
  while (host.reply.devices_size() < 130'000) host.reply.add_devices();
  EXPECT_THAT(host.Ask(), Fails(StatusCode::kDataLoss, "devices has 130000 entries"));
}

TEST(Clients, CleanAndBoundAHostsTextButLeaveTheRoundAsItIs) {
  ScriptedHost host;
  const Round round = TestRound("line\n" + std::string(4000, 'h'));
  *host.reply.mutable_status()->mutable_round() = ToProto(round, "\a");
  host.reply.set_prover_id(std::string(100'000, '\x1b'));
  v1::DeviceStatus& device = *host.reply.add_devices();
  device.set_hardware("Intel® Arc™");
  device.mutable_reported()->set_name("H100\x1b[2J");
  for (int i = 0; i < 5000; ++i) device.mutable_problem()->append("é");
  ASSERT_OK_AND_ASSIGN(const ProverStatus status, host.Ask());
  EXPECT_EQ(status.round->round, round);
  EXPECT_EQ(status.round->arithmetic, R"(\x07)");
  EXPECT_EQ(status.prover_id.size(), 2000);
  EXPECT_EQ(status.devices[0].hardware, "Intel® Arc™");
  EXPECT_EQ(status.devices[0].reported->name, R"(H100\x1b[2J)");
  EXPECT_EQ(status.devices[0].problem, device.problem().substr(0, 1996) + "...");

  host.error = {grpc::INTERNAL, "\xff\x1b[2J" + std::string(5000, 'x')};
  const absl::Status error = host.Ask().status();
  EXPECT_THAT(error, Fails(StatusCode::kInternal, R"(\xff\x1b[2Jx)"));
  EXPECT_LT(error.message().size(), 2100);
}

TEST(Clients, RefuseAReplyThatDoesNotParse) {
  ScriptedHost host;
  EXPECT_OK(host.AskForStream());
  host.reply.mutable_status()->set_problem("\xff");
  EXPECT_THAT(host.Ask(), Fails(StatusCode::kDataLoss, "cannot parse"));
  EXPECT_THAT(host.AskForStream(), Fails(StatusCode::kDataLoss, "cannot parse"));
}

std::string RefusedField(const grpc::Status& status) {
  google::rpc::Status details;
  google::rpc::BadRequest bad_request;
  const bool has_field = details.ParseFromString(status.error_details()) &&
                         details.details_size() == 1 && details.details(0).UnpackTo(&bad_request);
  return has_field ? bad_request.field_violations(0).field() : "none in " + status.error_message();
}

TEST(ErrorDetails, NameTheFieldOfAVerification) {
  const ServedRig served;
  const auto stub = v1::VerifierService::NewStub(MakeChannel({served.server->address()}).value());
  using Request = v1::VerifyRequest;
  const std::pair<const char*, void (*)(Request&)> cases[] = {
      {"round.block_hash", [](Request& r) { r.mutable_round()->clear_block_hash(); }},
      {"round.r_target", [](Request& r) { r.mutable_round()->set_r_target(3); }},
      {"round.preset", [](Request& r) { r.mutable_round()->set_preset("huge"); }},
      {"round.params.dim", [](Request& r) { r.mutable_round()->mutable_params(); }},
      {"round.profile", [](Request& r) { r.mutable_round()->set_profile(v1::Profile{7}); }},
      {"round.profile", [](Request& r) { r.mutable_round()->clear_profile(); }},
      {"proofs.nonces", [](Request& r) { r.clear_proofs(); }},
      {"proofs.distances[0]", [](Request& r) { r.mutable_proofs()->set_distances(0, -1); }},
      {"proofs.distances[1]", [](Request& r) { r.mutable_proofs()->add_nonces(2); }},
      {"proofs.round_digest", [](Request& r) { r.mutable_proofs()->set_round_digest("0"); }},
      {"proofs.arithmetic_id",
       [](Request& r) { r.mutable_proofs()->set_arithmetic_id("inexact"); }},
      {"proofs.arithmetic_id",
       [](Request& r) {
         r.mutable_round()->set_arithmetic_id("int8-v1");
         r.mutable_proofs()->set_arithmetic_id("int9");
       }},
      {"round.arithmetic_id",
       [](Request& r) {
         r.mutable_round()->set_arithmetic_id("int9");
         r.mutable_proofs()->set_arithmetic_id("int8-v1");
       }},
      {"round.arithmetic_id", [](Request& r) { r.mutable_round()->set_arithmetic_id("inexact"); }},
      {"sample_size", [](Request& r) { r.set_sample_size(-1); }},
      {"fraud_threshold", [](Request& r) { r.set_fraud_threshold(2); }}};
  for (const auto& [field, spoil] : cases) {
    Request request;
    request.mutable_round()->set_block_hash("h");
    request.mutable_round()->set_public_key("k");
    request.mutable_round()->set_r_target(1.4);
    request.mutable_round()->set_profile(v1::PROFILE_GONKA);
    request.mutable_proofs()->add_nonces(1);
    request.mutable_proofs()->add_distances(1);
    spoil(request);
    grpc::ClientContext context;
    v1::VerifyResponse reply;
    EXPECT_EQ(RefusedField(stub->Verify(&context, request, &reply)), field);
  }
}

TEST(JournalTrees, ARootStillOpensAfterTheRoundWentOnAndTheProverRestarted) {
  const TempDir folder;
  ProverOptions options = TestOptions();
  options.data_dir = folder.Path("data");
  auto prover = OpenProver({FakeEngine::Make({.batch_size = 500})}, options);
  StartRequest start = FirstNonces(20'000);  // That gives more proofs than one update holds.
  start.round.profile = Profile::kSealed;
  ASSERT_OK_AND_ASSIGN(const std::vector<Proof> leaves, Prove(*prover, start));
  const std::string id = Current(*prover).id;
  ASSERT_OK_AND_ASSIGN(const TreeHead head, JournalTrees(*prover).Commit(id, {}));
  EXPECT_EQ(head, CommitTo(start.round, leaves));

  start.split.limit = 21'000;
  ASSERT_OK(Prove(*prover, start));
  ASSERT_OK(Prove(*prover, FirstNonces(10, "a later round")));
  prover.reset();
  prover = OpenProver({FakeEngine::Make({})}, options);
  JournalTrees trees(*prover);
  EXPECT_EQ(trees.Open(id, head, "seed", 200, {}).value(),
            OpenPlaces(leaves, DrawPlaces(head, "seed", 200).value()));
  EXPECT_GT(trees.Commit(id, {}).value().count, head.count);

  for (const int64_t count : {int64_t{0}, head.count + 1, INT64_MAX}) {
    EXPECT_THAT(trees.Open(id, {head.root, count}, "seed", 200, {}),
                Fails(StatusCode::kInvalidArgument, "head is not that of this round"));
  }
  EXPECT_THAT(trees.Open(id, head, "", 200, {}), Fails(StatusCode::kInvalidArgument, "seed"));
  EXPECT_THAT(trees.Commit("other", {}), Fails(StatusCode::kNotFound, "other"));
  EXPECT_THAT(trees.Commit(Current(*prover).id, {}), Fails(StatusCode::kInvalidArgument, "sealed"));
}

TEST(ErrorDetails, NameTheFieldOfAStart) {
  const ServedProver served;
  v1::StartRoundRequest request;
  request.mutable_round()->set_block_hash("h");
  request.mutable_round()->set_public_key("k");
  request.mutable_round()->set_r_target(1.4);
  request.mutable_round()->set_profile(v1::PROFILE_GONKA);
  request.mutable_split()->set_node_count(-1);
  grpc::ClientContext context;
  v1::StartRoundResponse reply;
  const auto stub = v1::ProverService::NewStub(MakeChannel({served.server->address()}).value());
  EXPECT_EQ(RefusedField(stub->StartRound(&context, request, &reply)), "split.node_count");
}

}  // namespace
}  // namespace spherepow::testing
