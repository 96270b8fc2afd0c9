// The part of scripts/quickstart that follows the build.
#include <filesystem>
#include <fstream>

#include "tests/support/process.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

// Whether any process has `text` in its command line.
bool AnyProcessMentions(const std::string& text) {
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    std::string line;
    std::getline(std::ifstream(entry.path() / "cmdline"), line);
    if (line.find(text) != std::string::npos) return true;
  }
  return false;
}

TEST(Demo, ShowsAnHonestAndAFraudVerdictAndLeavesNothingBehind) {
  const TempDir folder;
  const std::string scratch = folder.Path("scratch");
  fs::create_directory(scratch);
  // Through a link, so that the services' command lines can be told from other tests'.
  const std::string bin = folder.Path("bin");
  fs::create_directory_symlink(fs::read_symlink("/proc/self/exe").parent_path() / "../bin", bin);

  const ProgramResult result = RunProgram({"scripts/demo", bin}, {{"TMPDIR", scratch}});
  ASSERT_EQ(result.exit_code, 0) << result.out << result.err;
  const size_t change = result.out.find("== Changing one bit");
  ASSERT_NE(change, std::string::npos);
  EXPECT_THAT(result.out.substr(0, change), HasSubstr("\nhonest"));
  EXPECT_THAT(result.out.substr(change), HasSubstr("\nfraud"));
  EXPECT_TRUE(fs::is_empty(scratch));
  EXPECT_FALSE(AnyProcessMentions(bin));
}

}  // namespace
}  // namespace spherepow::testing
