#include "common/options/command_line.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdlib>
#include <cstring>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/arithmetic/id.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "common/files/json.h"
#include "common/files/spelling.h"
#include "common/files/text_file.h"
#include "common/options/exit_status.h"

namespace spherepow {
namespace {

// Each Convert returns what the text should have been, or null if it was. CLI11's own conversions
// would read 010 as octal.

template <std::integral T>
const char* Convert(const std::string& text, T& value) {
  if (absl::SimpleAtoi(text, &value)) return nullptr;
  return sizeof(T) == 8 ? "a whole number of 64 bits" : "a whole number of 32 bits";
}

const char* Convert(const std::string& text, double& value) {
  return absl::SimpleAtod(text, &value) && std::isfinite(value) ? nullptr : "a number";
}

const char* Convert(const std::string& text, std::string& value) {
  value = text;
  return nullptr;
}

template <typename T>
const char* Convert(const std::string& text, std::optional<T>& value) {
  return Convert(text, value.emplace());
}

const char* ConvertSize(const std::string& text, int64_t& bytes) {
  static constexpr char kExpected[] = "a size such as 4GB or 512MiB";
  const size_t end = std::min(text.find_first_not_of("0123456789. "), text.size());
  std::string unit = "1" + text.substr(end);  // CLI11 takes no fraction, so it gets only the unit.
  try {
    CLI::AsSizeValue(/*kb_is_1000=*/true)(unit);
  } catch (const CLI::ValidationError&) {
    return kExpected;
  }
  double number = 0;
  double factor = 0;
  if (Convert(text.substr(0, end), number) != nullptr || Convert(unit, factor) != nullptr ||
      number * factor >= 0x1p62) {
    return kExpected;
  }
  bytes = static_cast<int64_t>(std::ceil(number * factor));
  return nullptr;
}

// Abseil also reads "inf", which is no time that a user can wait for.
bool ParseTime(const std::string& text, absl::Duration& time) {
  return absl::ParseDuration(absl::StripAsciiWhitespace(text), &time) &&
         absl::AbsDuration(time) != absl::InfiniteDuration();
}

const char* ConvertSeconds(const std::string& name, const std::string& text, SecondsRange range,
                           absl::Duration& time) {
  double seconds = 0;
  if (Convert(text, seconds) == nullptr) {
    time = absl::Seconds(seconds);
  } else if (ParseTime(text, time)) {
    seconds = absl::ToDoubleSeconds(time);
  } else {
    return "a number of seconds, or a time such as 90s, 15m or 2h";
  }
  if (seconds >= range.least && seconds <= range.most) return nullptr;
  std::string allowed = range.least == kAboveZero.least
                            ? "above 0"
                            : "at least " + absl::FormatDuration(absl::Seconds(range.least));
  if (std::isfinite(range.most)) {
    allowed += " and at most " + absl::FormatDuration(absl::Seconds(range.most));
  }
  throw CLI::ValidationError(std::string(OutOfRange(name, Printable(text), allowed).message()));
}

// An option with one value, of which `convert` is as above.
CLI::Option* AddValue(CLI::App& app, const std::string& name, const std::string& help,
                      const char* value_name,
                      const std::function<const char*(const std::string&)>& convert) {
  const auto store = [=](const CLI::results_t& texts) {
    const std::string& text = texts.front();  // CLI11 puts a mark of its own behind "{}".
    const char* expected = convert(text);
    if (expected == nullptr) return true;
    throw CLI::ValidationError(
        absl::StrCat(name, " is ", QuotedWithoutSecrets(text), "; it must be ", expected));
  };
  return app.add_option(name, CLI::callback_t(store), help)->type_name(value_name)->take_last();
}

template <typename T>
Option WithDefault(CLI::Option* option, const T& value) {
  if constexpr (requires { absl::AlphaNum(value); }) {
    if (value != T{}) option->default_str(absl::StrCat(value));
  }
  return Option(option);
}

// What the help calls a value.
template <typename T>
constexpr const char* kValueName = std::is_same_v<T, double> ? "X"
                                   : std::is_integral_v<T>   ? "N"
                                                             : "TEXT";
template <typename T>
constexpr const char* kValueName<std::optional<T>> = kValueName<T>;

// An example whose line is too long goes on in the next, as in a shell.
void ShowExample(CLI::App& app, const std::string& example) {
  constexpr size_t kColumns = 78;
  std::string footer = "Example:";
  for (const std::string_view command : absl::StrSplit(example, '\n')) {
    const char* before = "\n  ";
    for (const std::string_view piece : absl::StrSplit(command, " --")) {
      const bool fits = footer.size() - footer.rfind('\n') + piece.size() + 3 <= kColumns;
      absl::StrAppend(&footer, *before == ' ' && !fits ? " \\\n    --" : before, piece);
      before = " --";
    }
  }
  app.footer(footer);
}

// CLI11 would read "[[aa]]" as its escape for "[a]", so text of that form is escaped first.
std::string Escaped(const std::string& text) {
  if (!text.starts_with("[[") || !text.ends_with("]]")) return text;
  std::string doubled;
  for (const char c : text) doubled.append(2, c);
  return doubled;
}

// The arguments as CLI11 wants them, last first. It would take "--name=" for "--name", and the next
// argument for its value.
std::vector<std::string> Arguments(const CLI::App& app, int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  const CLI::App* scope = &app;
  for (int i = 1; i < argc; ++i) {
    const std::string text = argv[i];
    const std::string name = text.substr(0, text.find('='));
    if (const CLI::App* command = scope->get_subcommand_no_throw(text)) scope = command;
    const CLI::Option* option = name.starts_with("--") ? scope->get_option_no_throw(name) : nullptr;
    if (option == nullptr || option->get_expected_min() == 0 || (name == text && i + 1 == argc)) {
      arguments.push_back(text);
      continue;
    }
    arguments.push_back(name);
    arguments.push_back(Escaped(name == text ? argv[++i] : text.substr(name.size() + 1)));
  }
  std::ranges::reverse(arguments);
  return arguments;
}

// The long names of the options of `app`, without their dashes.
std::vector<std::string_view> OptionNames(const CLI::App& app) {
  std::vector<std::string_view> names;
  for (const CLI::Option* option : app.get_options()) names.emplace_back(option->get_single_name());
  return names;
}

// What is wrong with the first argument that nothing took, or else empty. It leaves out a value,
// which may be a secret.
std::string ExplainUnknownArgument(const CLI::App& app) {
  const CLI::App& scope = app.remaining().empty() && !app.get_subcommands().empty()
                              ? *app.get_subcommands().front()
                              : app;
  if (scope.remaining().empty()) return "";
  const std::string name = scope.remaining().front().substr(0, scope.remaining().front().find('='));
  const bool is_option = name.starts_with('-');
  std::vector<std::string_view> known = OptionNames(scope);
  if (!is_option) {
    known.clear();
    for (const CLI::App* command : scope.get_subcommands({}))
      known.emplace_back(command->get_name());
    if (known.empty() || !scope.get_subcommands().empty())
      return QuotedWithoutSecrets(name) + " is not expected here";
  }
  const auto meant = LikelyMeaning(name, known, {3, 6, 11});
  return absl::StrCat(
      name, is_option ? " is not an option" : " is not a command",
      meant ? absl::StrCat("; did you mean ", is_option ? "--" : "", *meant, "?") : "");
}

// A config file is one JSON object, whose keys are the options' names with - or _.
class JsonConfig final : public CLI::Config {
 public:
  JsonConfig(const CLI::App& app, std::vector<std::string>& warnings)
      : app_(app), warnings_(warnings) {}

  std::string to_config(const CLI::App*, bool, bool, std::string) const override { return ""; }

  std::vector<CLI::ConfigItem> from_config(std::istream& /*unbounded*/) const override {
    const std::string path = app_.get_config_ptr()->results().back();
    const absl::StatusOr<std::vector<CLI::ConfigItem>> read = Read(path);
    if (read.ok()) return *read;
    throw CLI::ConfigError(std::string(InFile("config file", path, read.status()).message()));
  }

 private:
  absl::StatusOr<std::vector<CLI::ConfigItem>> Read(const std::string& path) const {
    constexpr int64_t kMaxBytes = 1'000'000;
    SP_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path, kMaxBytes));
    SP_ASSIGN_OR_RETURN(const Json config, Json::Parse(std::move(bytes)));
    std::vector<CLI::ConfigItem> found;
    std::set<std::string> seen;
    for (const std::string& key : config.keys()) {
      const std::optional<Json> value = config.Find(key);
      if (!value) continue;
      CLI::ConfigItem item;
      item.name = absl::StrReplaceAll(key, {{"_", "-"}});
      const CLI::Option* option = app_.get_option_no_throw("--" + item.name);
      if (option == nullptr || option->get_envname().empty() || !option->get_configurable()) {
        SP_RETURN_IF_ERROR(NoteUnknown(key, value->path()));
        continue;
      }
      if (!seen.insert(item.name).second) {
        return absl::InvalidArgumentError(item.name + " is given twice");
      }
      SP_ASSIGN_OR_RETURN(item.inputs, Texts(*value));
      if (item.inputs.size() > 1 && option->get_expected_max() <= 1) {
        return absl::InvalidArgumentError(option->get_name() + " takes one value, not a list");
      }
      // CLI11 would let the file override a variable.
      const char* variable = std::getenv(option->get_envname().c_str());
      if (!item.inputs.empty() && (variable == nullptr || *variable == '\0')) found.push_back(item);
    }
    return found;
  }

  absl::Status NoteUnknown(const std::string& key, const std::string& shown) const {
    std::vector<std::string_view> names = OptionNames(app_);
    std::erase_if(
        names, [](auto name) { return name == "help" || name == "version" || name == "config"; });
    if (const auto meant = LikelyMeaning(key, names, {5, 8, 11})) {
      return absl::InvalidArgumentError(
          absl::StrCat(shown, " is not an option; did you mean ", *meant, "?"));
    }
    warnings_.push_back("the config file's " + shown + " is not an option, and is ignored");
    return absl::OkStatus();
  }

  static absl::StatusOr<std::vector<std::string>> Texts(const Json& value) {
    std::vector<std::string> texts;
    for (const Json& item : value.As<std::vector<Json>>().value_or(std::vector{value})) {
      if (const auto text = item.As<std::string>(); text.ok()) {
        texts.push_back(Escaped(*text));
      } else if (const auto flag = item.As<bool>(); flag.ok()) {
        texts.emplace_back(*flag ? "true" : "false");
      } else if (const auto integer = item.As<int64_t>(); integer.ok()) {
        texts.push_back(absl::StrCat(*integer));
      } else if (const auto number = item.As<double>(); number.ok()) {
        texts.push_back(ShortestDecimal(*number));
      } else {
        return item.MustBe("text, a number, true or false");
      }
    }
    return texts;
  }

  const CLI::App& app_;
  std::vector<std::string>& warnings_;
};

// Gives each option its variable, which the help leaves out.
void NameVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    const std::string name = absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}});
    option->envname("SPHEREPOW_" + absl::AsciiStrToUpper(name));
  }
}

// The help of an option shows its value's name, its default and whether it is required.
class Formatter final : public CLI::Formatter {
 public:
  Formatter() {
    column_width(28);
    right_column_width(52);
    long_option_alignment_ratio(0.25);
    enable_footer_formatting(false);  // Keeps an example's lines as they are.
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_items_expected_max() == 0) return "";
    const std::string initial = option->get_default_str();
    return absl::StrCat(" ", option->get_type_name(), initial.empty() ? "" : " [" + initial + "]",
                        option->get_expected_max() > 1 ? " ..." : "",
                        option->get_required() ? " REQUIRED" : "");
  }
};

}  // namespace

Option Option::Required() { return Option(option_->required()); }

Option Option::Once() {
  return Option(option_->multi_option_policy(CLI::MultiOptionPolicy::Throw));
}

Option Option::Value(const std::string& name) { return Option(option_->type_name(name)); }

template <typename T>
Option Options::Add(const std::string& name, T* target, const std::string& help) {
  if constexpr (std::is_same_v<T, bool>) {
    return Option(app_->add_flag(name, *target, help)->group(group_));
  } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
    const auto store = [target](const CLI::results_t& texts) {
      *target = texts;
      if (texts == CLI::results_t{"{}", "%%"}) target->pop_back();  // CLI11's own mark.
      return true;
    };
    return Option(app_->add_option(name, CLI::callback_t(store), help)
                      ->type_name("TEXT")
                      ->expected(1, CLI::detail::expected_max_vector_size)
                      ->allow_extra_args()
                      ->delimiter(',')
                      ->group(group_));
  } else {
    const auto convert = [target](const std::string& text) { return Convert(text, *target); };
    return WithDefault(AddValue(*app_, name, help, kValueName<T>, convert)->group(group_), *target);
  }
}

#define SP_OPTION_TYPE(T) \
  template Option Options::Add(const std::string&, std::add_pointer_t<T>, const std::string&)
SP_OPTION_TYPE(bool);
SP_OPTION_TYPE(int);
SP_OPTION_TYPE(int64_t);
SP_OPTION_TYPE(double);
SP_OPTION_TYPE(std::string);
SP_OPTION_TYPE(std::optional<int64_t>);
SP_OPTION_TYPE(std::optional<double>);
SP_OPTION_TYPE(std::optional<std::string>);
SP_OPTION_TYPE(std::vector<std::string>);
#undef SP_OPTION_TYPE

Option Options::AddBytes(const std::string& name, int64_t* target, const std::string& help) {
  const auto convert = [target](const std::string& text) { return ConvertSize(text, *target); };
  return WithDefault(AddValue(*app_, name, help, "SIZE", convert)->group(group_), *target);
}

Option Options::AddSeconds(const std::string& name, absl::Duration* target, const std::string& help,
                           SecondsRange range) {
  const auto convert = [=](const std::string& text) {
    return ConvertSeconds(name, text, range, *target);
  };
  CLI::Option* option = AddValue(*app_, name, help, "TIME", convert)->group(group_);
  return WithDefault(option, *target == absl::ZeroDuration() ? "" : absl::FormatDuration(*target));
}

Option Options::AddSeconds(const std::string& name, std::optional<absl::Duration>* target,
                           const std::string& help, SecondsRange range) {
  const auto convert = [=](const std::string& text) {
    return ConvertSeconds(name, text, range, target->emplace());
  };
  return Option(AddValue(*app_, name, help, "TIME", convert)->group(group_));
}

Option Options::AddTimeWithUnit(const std::string& name, std::optional<absl::Duration>* target,
                                const std::string& help) {
  const auto convert = [target](const std::string& text) -> const char* {
    if (!ParseTime(text, target->emplace())) return "a time with its unit, such as 90s, 15m or 2h";
    return **target > absl::ZeroDuration() ? nullptr : "a time above 0, such as 90s, 15m or 2h";
  };
  return Option(AddValue(*app_, name, help, "TIME", convert)->group(group_));
}

bool Options::Given(const std::string& name) const { return app_->count(name) > 0; }

CommandLine::CommandLine(const std::string& program, const std::string& summary,
                         const std::string& example, const EngineLister& engines)
    : app_(std::make_unique<CLI::App>(summary, program)) {
  app_->formatter(std::make_shared<Formatter>());
  ShowExample(*app_, example);
  const auto version = [program, engines] {
    return absl::StrCat(program, " ", Version(), "\narithmetic: ", kArithmeticId,
                        "\nengines: ", engines ? engines() : "none");
  };
  app_->set_version_flag("--version", version,
                         "Print the version, the arithmetic's id and the engines");
}

CommandLine::~CommandLine() = default;

Options CommandLine::AddCommand(const std::string& name, const std::string& summary,
                                const std::string& example) {
  app_->require_subcommand(0, 1);
  CLI::App* command = app_->add_subcommand(name, summary)->group("Commands");
  ShowExample(*command, example);
  return Options(command);
}

void CommandLine::ReadEnvironmentAndConfig() {
  // CLI11 would pass over a file that is missing, if a variable named it.
  const auto check_readable = [](const std::string& path) {
    if (path.empty() || (access(path.c_str(), R_OK) == 0 && CLI::ExistingFile(path).empty())) {
      return std::string();
    }
    const char* why =
        CLI::ExistingDirectory(path).empty() ? "it is a folder" : std::strerror(errno);
    return absl::StrCat("cannot read ", QuotedWithoutSecrets(path), ": ", why);
  };
  app_->config_formatter(std::make_shared<JsonConfig>(*app_, warnings_));
  app_->set_config("--config", "",
                   "A JSON file of these options. Flags override it, and so do variables such as "
                   "SPHEREPOW_LISTEN")
      ->type_name("FILE")
      ->take_last()
      ->check(check_readable);
}

std::optional<int> CommandLine::Parse(int argc, const char* const* argv) {
  if (app_->get_config_ptr() != nullptr) NameVariables(*app_);
  std::string error;
  try {
    app_->parse(Arguments(*app_, argc, argv));
    if (app_->get_require_subcommand_max() == 0 || !command().empty()) return std::nullopt;
    absl::FPrintF(stderr, "%s", app_->help());
    return kExitBadInput;
  } catch (const CLI::Success& done) {
    return app_->exit(done);
  } catch (const CLI::Error& failure) {
    error = ExplainUnknownArgument(*app_);
    if (error.empty()) error = failure.what();
  }
  // CLI11 starts some of its messages with a name of its own accord.
  const std::string prefix = (command().empty() ? app_->get_name() : command()) + ": ";
  if (error.starts_with(prefix)) error.erase(0, prefix.size());
  const std::string name = absl::StrCat(app_->get_name(), command().empty() ? "" : " ", command());
  return ReportAndExitStatus(name.c_str(),
                             absl::InvalidArgumentError(absl::StrCat(error, " (see --help)")));
}

std::string CommandLine::command() const {
  const std::vector<CLI::App*> given = app_->get_subcommands();
  return given.empty() ? "" : given.front()->get_name();
}

}  // namespace spherepow
