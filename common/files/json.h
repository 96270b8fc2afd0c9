// JSON as people save it, read with errors that name the field.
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

// One value of a parsed document, which it keeps alive, and the path to it. Cheap to copy. Every
// error is InvalidArgument.
class Json {
 public:
  // Takes any encoding that DecodeText does. Refuses a repeated key, a list of over kMaxProofs
  // entries and the limits above. The document must be an object.
  static absl::StatusOr<Json> Parse(std::string bytes);

  // Such as `params.dim` or `dist[3]`; empty for the document.
  const std::string& path() const { return path_; }

  bool is_object() const;
  bool is_list() const;
  bool is_string() const;

  // An object's keys, sorted; none for any other value.
  std::vector<std::string> keys() const;

  // An object's member. One that is null counts as absent.
  std::optional<Json> Find(std::string_view key) const;

  // T is bool, int64_t, double, std::string, or a vector of int64_t, double or Json. Numbers and
  // booleans may be in quotes. An integer may be written as 10.0 or 1e3 if it is below 2^53.
  template <typename T>
  absl::StatusOr<T> As() const;

  // A member that must be there. A list may be null, which is how Go writes an empty one.
  template <typename T>
  absl::StatusOr<T> Get(std::string_view key) const;

  // A member that may be absent.
  template <typename T>
  absl::StatusOr<T> Get(std::string_view key, T otherwise) const {
    const std::optional<Json> member = Find(key);
    if (member) return member->As<T>();
    return otherwise;
  }

  // Refuses a key that looks like a misspelling of a known one.
  absl::Status CheckSpelling(std::span<const std::string_view> known) const;

  // "{path} is {value}; it must be {expected}".
  absl::Status MustBe(std::string_view expected) const;

 private:
  // `node` points to an nlohmann::json, whose header is too slow to include here.
  Json(std::shared_ptr<const void> node, std::string path)
      : node_(std::move(node)), path_(std::move(path)) {}

  std::shared_ptr<const void> node_;
  std::string path_;
};

}  // namespace spherepow
