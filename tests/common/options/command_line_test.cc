#include <gmock/gmock.h>

#include <cstdlib>

#include "common/options/command_line.h"
#include "tests/support/process.h"

namespace spherepow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

class Settings : public ::testing::Test {
 protected:
  void TearDown() override { unsetenv("SPHEREPOW_TEST_COUNT"); }

  // The error, or nothing.
  std::string Parse(std::vector<const char*> arguments, const std::string& config = "{}") {
    CommandLine line("program", "", "");
    line.options().Add("--test-count", &count_, "");
    line.options().Add("--test-flag", &flag_, "");
    line.options().Add("--test-names", &names_, "");
    line.options().AddBytes("--test-size", &size_, "");
    line.options().AddSeconds("--test-wait", &wait_, "", kAboveZero);
    line.options().AddSeconds("--test-limit", &limit_, "", {0, 3600});
    line.options().AddTimeWithUnit("--test-every", &every_, "");
    line.options().Add("--test-text", &text_, "");
    line.ReadEnvironmentAndConfig();
    const std::string path = dir_.Write("config.json", config);
    arguments.insert(arguments.begin(), {"program", "--config", path.c_str()});
    ::testing::internal::CaptureStderr();
    const std::optional<int> exit_status =
        line.Parse(static_cast<int>(arguments.size()), arguments.data());
    const std::string error = ::testing::internal::GetCapturedStderr();
    warnings_ = line.warnings();
    EXPECT_EQ(exit_status.value_or(2), 2);
    return exit_status ? error : "";
  }

  TempDir dir_;
  int64_t count_ = 0;
  bool flag_ = false;
  std::vector<std::string> names_;
  int64_t size_ = 0;
  std::string text_ = "unset";
  absl::Duration wait_ = absl::Seconds(1);
  std::optional<absl::Duration> limit_;
  std::optional<absl::Duration> every_;
  std::vector<std::string> warnings_;
};

TEST_F(Settings, TheLastOfARepeatedFlagHolds) {
  ASSERT_EQ(Parse({"--test-count", "1", "--test-count=2"}), "");
  EXPECT_EQ(count_, 2);
}

TEST_F(Settings, FlagsOverrideVariablesWhichOverrideTheFile) {
  const std::string config =
      "\ufeff{\"test_count\": 1.0,\r\n\"test-flag\": true, \"test-names\": [\"a\", \"b\"], "
      "\"note\": 1}";
  ASSERT_EQ(Parse({}, config), "");
  EXPECT_EQ(count_, 1);
  EXPECT_TRUE(flag_);
  EXPECT_THAT(names_, ElementsAre("a", "b"));
  setenv("SPHEREPOW_TEST_COUNT", "2", 1);
  ASSERT_EQ(Parse({}, config), "");
  EXPECT_EQ(count_, 2);
  ASSERT_EQ(Parse({"--test-count", "010", "--test-flag=false"}, config), "");
  EXPECT_EQ(count_, 10);
  EXPECT_FALSE(flag_);
}

TEST_F(Settings, BadValuesAndKeysAreRefusedByName) {
  EXPECT_THAT(Parse({}, R"({"test_cuont": 1})"), HasSubstr("did you mean test-count?"));
  EXPECT_THAT(Parse({}, R"({"test_count": 1, "test-count": 1})"), HasSubstr("given twice"));
  EXPECT_THAT(Parse({}, R"({"test_count": 1.5})"), HasSubstr("--test-count is \"1.5\""));
  EXPECT_THAT(Parse({}, R"({"test_count": [1, 2]})"), HasSubstr("--test-count"));
  EXPECT_THAT(Parse({}, R"({"test_flag": "perhaps"})"), HasSubstr("--test-flag"));
  EXPECT_THAT(Parse({}, "{\"test_count\": 1,\n}"), HasSubstr("line 2"));
  EXPECT_THAT(Parse({"--test-wait", "0"}), HasSubstr("test-wait is 0; it must be above 0"));
  setenv("SPHEREPOW_TEST_COUNT", "many", 1);
  EXPECT_THAT(Parse({}), HasSubstr("--test-count is \"many\""));
}

TEST_F(Settings, ATimeHasAUnitOrElseIsInSeconds) {
  for (const auto& [text, seconds] : {std::pair{"90", 90.0},
                                      {"90s", 90},
                                      {"15m", 900},
                                      {"2h", 7200},
                                      {"1h30m", 5400},
                                      {"250ms", 0.25}}) {
    ASSERT_EQ(Parse({"--test-wait", text}), "");
    EXPECT_EQ(wait_, absl::Seconds(seconds)) << text;
  }
  EXPECT_EQ(limit_, std::nullopt);
  setenv("SPHEREPOW_TEST_WAIT", "3m", 1);
  EXPECT_EQ(Parse({}, R"({"test-limit": "1h"})"), "");
  unsetenv("SPHEREPOW_TEST_WAIT");
  EXPECT_EQ(wait_, absl::Minutes(3));
  EXPECT_EQ(limit_, absl::Hours(1));
}

TEST_F(Settings, ABadTimeIsRefusedWithAnExample) {
  for (const std::string text : {"", "soon", "2d", "inf", "-inf", "nan", "m"}) {
    EXPECT_THAT(Parse({"--test-wait", text.c_str()}),
                HasSubstr("--test-wait is \"" + text +
                          "\"; it must be a number of seconds, or a time such as 90s"));
  }
  EXPECT_THAT(Parse({"--test-wait=-1m"}), HasSubstr("--test-wait is -1m; it must be above 0"));
  EXPECT_THAT(Parse({"--test-limit", "61m"}), HasSubstr("at least 0 and at most 1h"));
}

TEST_F(Settings, ATimeThatNeedsItsUnitRefusesABareNumber) {
  ASSERT_EQ(Parse({"--test-every", "15m"}), "");
  EXPECT_EQ(every_, absl::Minutes(15));
  EXPECT_THAT(Parse({"--test-every", "15"}),
              HasSubstr("--test-every is \"15\"; it must be a time with its unit, such as 90s"));
  for (const char* text : {"0", "0s", "-1h", "inf"}) {
    EXPECT_THAT(Parse({"--test-every", text}), HasSubstr("such as 90s")) << text;
  }
}

TEST_F(Settings, AnUnknownKeyGetsAWarningWithoutItsValue) {
  ASSERT_EQ(Parse({}, R"({"permitted-names": ["a"], "useSSL": true, "test-wait": 0.25})"), "");
  EXPECT_THAT(warnings_, ElementsAre(EndsWith("permitted-names is not an option, and is ignored"),
                                     EndsWith("useSSL is not an option, and is ignored")));
  EXPECT_EQ(wait_, absl::Milliseconds(250));
}

TEST_F(Settings, AConfigFileThatIsMissingOrEndlessIsRefused) {
  EXPECT_THAT(Parse({"--config", "absent.json"}), HasSubstr("No such file"));
  EXPECT_THAT(Parse({"--config", "/dev/zero"}), HasSubstr("limit"));
}

TEST_F(Settings, AnEmptyValueIsAnEmptyValue) {
  ASSERT_EQ(Parse({"--test-text=", "--test-flag"}), "");
  EXPECT_EQ(text_, "");
  EXPECT_TRUE(flag_);
  EXPECT_THAT(Parse({"--test-count=", "7"}), HasSubstr("\"7\" is not expected"));
  EXPECT_THAT(Parse({"--test-count="}), HasSubstr("--test-count is \"\""));
}

TEST_F(Settings, TextPassesUnchanged) {
  for (const std::string text :
       {"{}", "%%", "[a,b]", "[[aa]]", "[[]]", "--", "++", "--test-count=", " a=b "}) {
    ASSERT_EQ(Parse({"--test-text", text.c_str()}), "");
    EXPECT_EQ(text_, text);
    ASSERT_EQ(Parse({("--test-text=" + text).c_str()}), "");
    EXPECT_EQ(text_, text);
    ASSERT_EQ(Parse({}, R"({"test-text": ")" + text + "\"}"), "");
    EXPECT_EQ(text_, text);
  }
  ASSERT_EQ(Parse({"--test-names", "{}"}), "");
  EXPECT_THAT(names_, ElementsAre("{}"));
  ASSERT_EQ(Parse({"--test-names=a,b", "--test-names", "%%", "c"}), "");
  EXPECT_THAT(names_, ElementsAre("a", "b", "%%", "c"));
}

TEST_F(Settings, SizesTakeDecimalAndBinaryUnits) {
  for (const auto& [text, bytes] : {std::pair<const char*, int64_t>{"123", 123},
                                    {"4GB", 4'000'000'000},
                                    {"1.5 g", 1'500'000'000},
                                    {"512MiB", 512 << 20},
                                    {"2Gi", int64_t{2} << 30}}) {
    EXPECT_EQ(Parse({"--test-size", text}), "");
    EXPECT_EQ(size_, bytes) << text;
  }
  for (const char* text : {"-1", "GB", "4 apples", "4GiBs", "99999999TB"}) {
    EXPECT_THAT(Parse({"--test-size", text}), HasSubstr("must be a size")) << text;
  }
}

}  // namespace
}  // namespace spherepow::testing
