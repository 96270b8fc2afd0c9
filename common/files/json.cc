#include "common/files/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/spelling.h"
#include "common/files/text_file.h"
#include "common/protocol/proofs.h"

namespace spherepow {
namespace {

using Node = nlohmann::json;

const Node& NodeOf(const std::shared_ptr<const void>& node) {
  return *static_cast<const Node*>(node.get());
}

std::string MemberPath(const std::string& parent, std::string_view key) {
  const bool plain = !key.empty() && key.size() <= 64 && std::ranges::all_of(key, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
  return absl::StrCat(parent, parent.empty() ? "" : ".", plain ? std::string(key) : Quoted(key));
}

std::string ItemPath(const std::string& parent, size_t index) {
  return absl::StrCat(parent, "[", index, "]");
}

// Builds the document from the parser's events, and stops at a repeated key or a limit.
class Builder final : public nlohmann::json_sax<Node> {
 public:
  Builder(std::string_view text, Node& root) : text_(text), root_(root) {}

  const std::string& error() const { return error_; }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override { return Add(value); }
  bool number_float(double value, const std::string&) override { return Add(value); }
  bool string(std::string& value) override { return Add(std::move(value)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return Add(Node::object()); }
  bool start_array(size_t) override { return Add(Node::array()); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& key) override {
    open_.back().key = key;
    return !open_.back().node->contains(key) || Fail(Path() + " is given twice");
  }

  bool parse_error(size_t position, const std::string& token, const Node::exception&) override {
    // The library's own message is not used, since it holds the caller's text unescaped.
    const std::string_view before = text_.substr(0, std::max<size_t>(position, 1) - 1);
    const std::string path = Path();
    const std::string where = absl::StrCat("line ", std::ranges::count(before, '\n') + 1,
                                           path.empty() ? "" : ", at ", path, ": ");
    if (position > text_.size()) return Fail(where + "the JSON is cut off");
    const char found = text_[before.size()];
    const size_t last = before.find_last_not_of(" \t\r\n");
    if ((found == '}' || found == ']') && last != std::string_view::npos && before[last] == ',') {
      return Fail(where + "JSON allows no comma before " + found);
    }
    if (found == '/' || found == '#') return Fail(where + "JSON allows no comments");
    if (const std::string_view rest = text_.substr(before.size());
        rest.starts_with("NaN") || rest.starts_with("Inf")) {
      return Fail(where + "a number must be finite, not NaN or Infinity");
    }
    if (open_.empty() && values_ > 0) return Fail(where + "there is more text after the JSON");
    const size_t start = before.size() - std::min({before.size(), token.size(), size_t{12}});
    return Fail(where + "this is not valid JSON, near " + Quoted(text_.substr(start, 24)));
  }

 private:
  struct Level {
    Node* node;                           // Stays put, since nothing is added beside an open node.
    std::optional<std::string> key = {};  // Of the member being read.
  };

  // Of the value being read.
  std::string Path() const {
    std::string path;
    for (const Level& level : open_) {
      if (level.node->is_array()) {
        path = ItemPath(path, level.node->size() - (&level == &open_.back() ? 0 : 1));
      } else if (level.key) {
        path = MemberPath(path, *level.key);
      }
    }
    return path;
  }

  bool Fail(std::string error) {
    error_ = std::move(error);
    return false;
  }

  bool Add(Node value) {
    if (++values_ > kMaxJsonValues) {
      return Fail(absl::StrCat("the JSON has more values than the limit of ", kMaxJsonValues));
    }
    Node* place = &root_;
    if (!open_.empty()) {
      Node& parent = *open_.back().node;
      if (parent.size() == kMaxProofs) {
        return Fail(absl::StrCat(Path(), " is past the limit of ", kMaxProofs, " entries"));
      }
      place = parent.is_array() ? &parent.emplace_back() : &parent[*open_.back().key];
    }
    *place = std::move(value);
    if (!place->is_structured()) return EndValue();
    if (open_.size() == kMaxJsonDepth) {
      return Fail(absl::StrCat("the JSON's depth is over the limit of ", kMaxJsonDepth));
    }
    open_.push_back({place});
    return true;
  }

  bool Close() {
    open_.pop_back();
    return EndValue();
  }

  bool EndValue() {
    if (!open_.empty()) open_.back().key.reset();
    return true;
  }

  std::string_view text_;
  Node& root_;
  std::vector<Level> open_;
  int64_t values_ = 0;
  std::string error_;
};

// Each Convert returns what the node should have been, or null if it was.

const char* Convert(const Node& node, bool& value) {
  value = node == true || node == "true";
  return value || node == false || node == "false" ? nullptr : "true or false";
}

const char* Convert(const Node& node, std::string& value) {
  if (!node.is_string()) return "text in quotes";
  value = node.get<std::string>();
  return nullptr;
}

const char* Convert(const Node& node, double& value) {
  if (node.is_number()) {
    value = node.get<double>();
    return nullptr;
  }
  return node.is_string() && absl::SimpleAtod(node.get_ref<const std::string&>(), &value)
             ? nullptr
             : "a number";
}

const char* Convert(const Node& node, int64_t& value) {
  static constexpr char kExpected[] = "a whole number of 64 bits, with all its digits";
  if (node.is_number_integer()) {
    value = node.get<int64_t>();
    return node.is_number_unsigned() && value < 0 ? kExpected : nullptr;
  }
  if (node.is_string() && absl::SimpleAtoi(node.get_ref<const std::string&>(), &value)) {
    return nullptr;
  }
  double number = 0;
  if (Convert(node, number) != nullptr || !(std::abs(number) < 0x1p53) ||
      number != std::trunc(number)) {
    return kExpected;
  }
  value = static_cast<int64_t>(number);
  return nullptr;
}

std::string Describe(const Node& node) {
  if (node.is_string()) return Quoted(node.get_ref<const std::string&>());
  if (node.is_structured()) return node.is_array() ? "a list" : "an object";
  if (node.is_boolean()) return node == true ? "true" : "false";
  if (node.is_number_float()) return ShortestDecimal(node.get<double>());
  if (node.is_number_unsigned()) return absl::StrCat(node.get<uint64_t>());
  return node.is_null() ? "null" : absl::StrCat(node.get<int64_t>());
}

template <typename T>
constexpr bool kIsList = false;
template <typename T>
constexpr bool kIsList<std::vector<T>> = true;

}  // namespace

absl::StatusOr<Json> Json::Parse(std::string bytes) {
  SP_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(bytes)));
  if (absl::StripAsciiWhitespace(text).empty()) {
    return absl::InvalidArgumentError("it is empty; it must hold a JSON object");
  }
  const auto root = std::make_shared<Node>();
  Builder builder(text, *root);
  if (!Node::sax_parse(text, &builder)) return absl::InvalidArgumentError(builder.error());
  Json document(root, "");
  if (!document.is_object()) return document.MustBe("an object");
  return document;
}

bool Json::is_object() const { return NodeOf(node_).is_object(); }
bool Json::is_list() const { return NodeOf(node_).is_array(); }
bool Json::is_string() const { return NodeOf(node_).is_string(); }

std::vector<std::string> Json::keys() const {
  std::vector<std::string> keys;
  if (!is_object()) return keys;
  for (const auto& member : NodeOf(node_).get_ref<const Node::object_t&>()) {
    keys.push_back(member.first);
  }
  return keys;
}

std::optional<Json> Json::Find(std::string_view key) const {
  const Node& node = NodeOf(node_);
  const auto member = node.find(key);
  if (member == node.end() || member->is_null()) return std::nullopt;
  return Json({node_, &*member}, MemberPath(path_, key));
}

template <typename T>
absl::StatusOr<T> Json::As() const {
  const Node& node = NodeOf(node_);
  T value{};
  if constexpr (kIsList<T>) {
    if (!node.is_array()) return MustBe("a list");
    value.reserve(node.size());
    for (size_t i = 0; i < node.size(); ++i) {
      const auto item = [&] { return Json({node_, &node[i]}, ItemPath(path_, i)); };
      if constexpr (std::is_same_v<T, std::vector<Json>>) {
        value.push_back(item());
      } else if (const char* expected = Convert(node[i], value.emplace_back())) {
        return item().MustBe(expected);
      }
    }
  } else if (const char* expected = Convert(node, value)) {
    return MustBe(expected);
  }
  return value;
}

template <typename T>
absl::StatusOr<T> Json::Get(std::string_view key) const {
  if (const std::optional<Json> member = Find(key)) return member->As<T>();
  if (kIsList<T> && NodeOf(node_).contains(key)) return T{};
  return absl::InvalidArgumentError(MemberPath(path_, key) + " is missing");
}

#define SP_JSON_READS(T)                          \
  template absl::StatusOr<T> Json::As<T>() const; \
  template absl::StatusOr<T> Json::Get<T>(std::string_view) const
SP_JSON_READS(bool);
SP_JSON_READS(int64_t);
SP_JSON_READS(double);
SP_JSON_READS(std::string);
SP_JSON_READS(std::vector<int64_t>);
SP_JSON_READS(std::vector<double>);
SP_JSON_READS(std::vector<Json>);
#undef SP_JSON_READS

absl::Status Json::CheckSpelling(std::span<const std::string_view> known) const {
  for (const std::string& key : keys()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    if (const auto meant = LikelyMeaning(key, known)) {
      return absl::InvalidArgumentError(absl::StrCat(
          MemberPath(path_, key), " is not a known key; did you mean ", std::string(*meant), "?"));
    }
  }
  return absl::OkStatus();
}

absl::Status Json::MustBe(std::string_view expected) const {
  return absl::InvalidArgumentError(absl::StrCat(path_.empty() ? "the JSON" : path_, " is ",
                                                 Describe(NodeOf(node_)), "; it must be ",
                                                 std::string(expected)));
}

}  // namespace spherepow
