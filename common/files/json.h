// A JSON reader that tolerates what editors and scripts write, such as UTF-16 or quoted numbers.
// Its errors name the field.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace spherepow {

inline constexpr int64_t kMaxJsonDepth = 32;
inline constexpr int64_t kMaxJsonValues = 8'000'000;

// A Json is one value of a parsed document, together with the path to that value. A Json keeps the
// document alive, and is cheap to copy. Every error is InvalidArgument.
class Json {
 public:
  // Parse reads a document in any encoding that DecodeText accepts. The document must be an object.
  // Parse refuses a repeated key, a list of more than kMaxProofs entries, and a document that
  // exceeds kMaxJsonDepth or kMaxJsonValues.
  static absl::StatusOr<Json> Parse(std::string bytes);

  // The path to this value, such as `params.dim` or `dist[3]`. It is empty for the whole document.
  const std::string& path() const { return path_; }

  bool is_object() const;
  bool is_list() const;
  bool is_string() const;

  // An object's keys, sorted. Any other value has no keys.
  std::vector<std::string> keys() const;

  // Find returns an object's member, if it is there. A member that is null counts as absent.
  std::optional<Json> Find(std::string_view key) const;

  // As converts this value. T is bool, int64_t, double, std::string, or a vector of int64_t, double
  // or Json. Numbers and booleans may be in quotes. An integer may be written as 10.0 or 1e3 if it
  // is below 2^53.
  template <typename T>
  absl::StatusOr<T> As() const;

  // This Get reads a required member. If T is a vector, null is read as an empty list, because Go
  // writes an empty list as null.
  template <typename T>
  absl::StatusOr<T> Get(std::string_view key) const;

  // This Get reads an optional member, and returns `otherwise` if the member is absent.
  template <typename T>
  absl::StatusOr<T> Get(std::string_view key, T otherwise) const {
    const std::optional<Json> member = Find(key);
    if (member) return member->As<T>();
    return otherwise;
  }

  // CheckSpelling returns an error if one of this object's keys looks like a misspelling of a key
  // in `known`.
  absl::Status CheckSpelling(std::span<const std::string_view> known) const;

  // MustBe returns the error "{path} is {value}; it must be {expected}".
  absl::Status MustBe(std::string_view expected) const;

 private:
  // `node` points to an nlohmann::json, whose header is too slow to include here.
  Json(std::shared_ptr<const void> node, std::string path)
      : node_(std::move(node)), path_(std::move(path)) {}

  std::shared_ptr<const void> node_;
  std::string path_;
};

}  // namespace spherepow
