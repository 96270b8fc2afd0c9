// What prove and verify do about work that is too large for a file or for the time.
#include <filesystem>

#include "cli/save_proofs.h"
#include "cli/time_forecast.h"
#include "fleet/record_file.h"
#include "tests/cli/run.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

TEST(SaveProofs, SpreadsMoreThanAFileMayHoldOverFilesThatCanBeRead) {
  const TempDir dir;
  const ProofsFile file = {"k", "h", 1, 0, {{1, 1.0}, {2, 1.1}, {3, 1.2}, {4, 1.3}}};
  ASSERT_OK_AND_ASSIGN(const auto paths, cli::SaveProofs(dir.Path("p.json"), file, 3));
  ASSERT_THAT(paths, ElementsAre(dir.Path("p.json"), dir.Path("p.part2.json")));
  EXPECT_EQ(ReadProofsFile(paths[0]).value().proofs.size(), 3);
  EXPECT_THAT(ReadProofsFile(paths[1]).value().proofs, ElementsAre(file.proofs[3]));
  EXPECT_EQ(cli::SaveProofs(dir.Path("p.json"), file, 4).value().size(), 1);
}

TEST(Prove, SavesItsProofsElsewhereIfItsOutputFailsAtTheEnd) {
  const TempDir dir;
  std::filesystem::create_directory(dir.Path("tmp"));
  const ProgramResult result = RunProgram({"spherepow", "prove", "--round", "examples/tiny.json",
                                           "--count", "200", "--out", "/dev/full"},
                                          {{"TMPDIR", dir.Path("tmp")}});
  const std::filesystem::directory_iterator saved(dir.Path("tmp"));
  ASSERT_NE(saved, std::filesystem::directory_iterator()) << result.err;
  EXPECT_THAT(result, Refuses(3, saved->path().string()));
  EXPECT_FALSE(ReadProofsFile(saved->path()).value().proofs.empty());
}

TEST(RecordFile, NeverReplacesTheRecordOfARunThatOverlapped) {
  const TempDir dir;
  ASSERT_OK_AND_ASSIGN(auto first, fleet::RecordFile::Create(dir.Path("r.json")));
  ASSERT_OK_AND_ASSIGN(auto second, fleet::RecordFile::Create(dir.Path("r.json")));
  for (const std::string epochs : {"1", "2"}) {
    ASSERT_OK(first.Save("first " + epochs));
    ASSERT_OK(second.Save("second " + epochs));
  }
  EXPECT_EQ(dir.Read("r.json"), "first 2");
  EXPECT_EQ(dir.Read(std::filesystem::path(second.path()).filename().string()), "second 2");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir.Path("")), {}), 2);
}

TEST(RecordFile, ACheckpointGoesToAFileButNotToADevice) {
  const TempDir dir;
  ASSERT_OK_AND_ASSIGN(auto file, fleet::RecordFile::Create(dir.Path("r.json")));
  ASSERT_OK(file.Checkpoint("so far"));
  EXPECT_EQ(dir.Read("r.json"), "so far");
  ASSERT_OK_AND_ASSIGN(auto device, fleet::RecordFile::Create("/dev/full"));
  EXPECT_OK(device.Checkpoint("so far"));
  EXPECT_FALSE(device.Save("whole").ok());
}

TEST(TimeForecast, WarnsOnceAfterTheFirstBatchOfWorkThatWillBeLate) {
  const auto at = [](int seconds) { return absl::FromUnixSeconds(seconds); };
  cli::TimeForecast late(at(60), absl::Seconds(60));
  EXPECT_FALSE(late.Note(at(10), 0, 200));
  EXPECT_FALSE(late.Note(at(14), 0, 200));
  EXPECT_THAT(late.Note(at(15), 5, 200),
              Optional(HasSubstr("about 210 s, and --timeout is 60. Give --timeout 262, or "
                                 "--sample 40,")));
  EXPECT_FALSE(late.Note(at(20), 10, 200));

  cli::TimeForecast timely(at(60), absl::Seconds(60));
  for (int second = 10; second < 60; ++second) {
    EXPECT_FALSE(timely.Note(at(second), (second - 10) / 8 * 8, 48)) << second;
  }
}

TEST(Status, ShowsAVerifierToo) {
  ASSERT_OK_AND_ASSIGN(const auto service, ServiceProcess::Start({"spherepow-verifier"}));
  const ProgramResult result = Spherepow({"status", "--json", "--server", service.address()});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(JsonLines(result).at(0).Get<std::string>("service").value(), "verifier");
  EXPECT_TRUE(JsonLines(result).at(0).Get<bool>("ready").value());
}

}  // namespace
}  // namespace spherepow::testing
