// A writer of JSON. A number that it writes reads back with the same bits. Text is always quoted
// and escaped, so it cannot be mistaken for other JSON.
#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace spherepow {

class JsonObject;

// This ToJson escapes control characters, so its result is safe for a terminal too. If the text is
// not UTF-8, each byte outside ASCII is written as U+FFFD.
std::string ToJson(std::string_view text);
// This ToJson writes the shortest decimal that reads back as the same number. It writes null for
// NaN and the infinities.
std::string ToJson(double number);
std::string ToJson(const JsonObject& object);

template <std::integral T>
std::string ToJson(T value) {
  if constexpr (std::same_as<T, bool>) return value ? "true" : "false";
  return std::to_string(value);
}

template <std::ranges::range List>
  requires(!std::convertible_to<const List&, std::string_view>)
std::string ToJson(const List& list) {
  std::string json = "[";
  for (const auto& item : list) json.append(json.size() > 1 ? "," : "").append(ToJson(item));
  json += ']';
  return json;
}

// A JsonObject is written on one line, with its members in the order in which they were added.
class JsonObject {
 public:
  template <typename T>
  JsonObject& Add(std::string_view key, const T& value) {
    members_.append(members_.empty() ? "" : ",").append(ToJson(key)).append(":");
    members_.append(ToJson(value));
    return *this;
  }

  // An unset value is left out.
  template <typename T>
  JsonObject& Add(std::string_view key, const std::optional<T>& value) {
    return value ? Add(key, *value) : *this;
  }

  std::string ToString() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace spherepow
