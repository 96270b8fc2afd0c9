// These templates read and write signed files. Each struct lists its fields once, and reading,
// writing and signing all use that list, so no field can go unsigned.
//
// The list is a function ForEachField(object, visit) in the struct's namespace. That function calls
// visit(key, member) for each member. The function may look at visit.format to skip members that an
// older format lacks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/json.h"
#include "common/files/json_writer.h"

namespace spherepow::fleet {

inline constexpr int64_t kMaxRecordBytes = 2'000'000'000;

// Is<Kind> matches both Kind and const Kind, so that one ForEachField serves reading and writing.
template <typename T, typename Kind>
concept Is = std::is_same_v<std::remove_const_t<T>, Kind>;

// Stored<T> says how a member of type T is written and read. To store a type in another way,
// specialise Stored with the same two functions.
template <typename T>
struct Stored {
  static const T& Write(const T& value, int64_t /*format*/) { return value; }
  static const T& Write(T&& temporary, int64_t /*format*/) = delete;

  static absl::Status Read(const Json& json, T& value, int64_t /*format*/) {
    SP_ASSIGN_OR_RETURN(value, json.As<T>());
    return absl::OkStatus();
  }
};

struct FieldWriter {
  template <typename T>
  void operator()(const char* key, const T& value) {
    json.Add(key, Stored<T>::Write(value, format));
  }

  // An optional field without a value is left out.
  template <typename T>
  void operator()(const char* key, const std::optional<T>& value) {
    if (value) (*this)(key, *value);
  }

  // Limit writes a number that may be infinite. Infinity is stored as null.
  void Limit(const char* key, double value) { json.Add(key, value); }

  // Fixed writes a field that has the same value in every file of one format. The struct needs no
  // member for such a field.
  void Fixed(const char* key, const auto& value) { json.Add(key, value); }

  // Derived writes nothing. It is for a member that the file's format does not store. When the file
  // is read, FieldReader::Derived sets the member to `value`.
  void Derived(const auto& /*member*/, const auto& /*value*/) {}

  int64_t format = 0;
  JsonObject json = {};
};

template <typename T>
JsonObject FieldsToJson(const T& object, int64_t format) {
  FieldWriter writer = {format};
  ForEachField(object, writer);
  return std::move(writer.json);
}

struct FieldReader {
  // ReadObject fills `object` from `json`, and refuses unknown keys. `others` lists extra keys to
  // allow, because the caller reads them itself.
  template <typename T>
  static absl::Status ReadObject(const Json& json, T& object, int64_t format,
                                 std::vector<std::string> others = {}) {
    if (!json.is_object()) return json.MustBe("an object");
    FieldReader reader = {format, json, std::move(others)};
    ForEachField(object, reader);
    for (const std::string& key : json.keys()) {
      if (std::ranges::find(reader.known, key) == reader.known.end()) {
        return absl::InvalidArgumentError(
            absl::StrCat(reader.Path(Quoted(key)), " is not a key of format ", format));
      }
    }
    return reader.status;
  }

  template <typename T>
  void operator()(const char* key, T& value) {
    known.emplace_back(key);
    const std::optional<Json> member = json.Find(key);
    status.Update(member ? Stored<T>::Read(*member, value, format)
                         : absl::InvalidArgumentError(Path(key) + " is missing"));
  }

  template <typename T>
  void operator()(const char* key, std::optional<T>& value) {
    known.emplace_back(key);
    if (json.Find(key)) (*this)(key, value.emplace());
  }

  void Limit(const char* key, double& value) {
    std::optional<double> finite;
    (*this)(key, finite);
    value = finite.value_or(std::numeric_limits<double>::infinity());
  }

  template <typename T>
  void Fixed(const char* key, const T& value) {
    T found = value;
    (*this)(key, found);
    if (found != value) status.Update(json.Find(key)->MustBe(ToJson(value)));
  }

  void Derived(auto& member, const auto& value) { member = value; }

  std::string Path(const std::string& key) const {
    return json.path().empty() ? key : absl::StrCat(json.path(), ".", key);
  }

  int64_t format;
  const Json& json;
  std::vector<std::string> known;
  absl::Status status = {};
};

// This specialisation stores a list of strings, or of structs that have a ForEachField.
template <typename T>
struct Stored<std::vector<T>> {
  static auto Write(const std::vector<T>& list, int64_t format) {
    if constexpr (std::is_same_v<T, std::string>) {
      return list;
    } else {
      std::vector<JsonObject> objects;
      objects.reserve(list.size());
      for (const T& item : list) objects.push_back(FieldsToJson(item, format));
      return objects;
    }
  }

  static absl::Status Read(const Json& json, std::vector<T>& list, int64_t format) {
    SP_ASSIGN_OR_RETURN(const std::vector<Json> items, json.As<std::vector<Json>>());
    for (const Json& item : items) {
      if constexpr (std::is_same_v<T, std::string>) {
        SP_ASSIGN_OR_RETURN(list.emplace_back(), item.As<std::string>());
      } else {
        SP_RETURN_IF_ERROR(FieldReader::ReadObject(item, list.emplace_back(), format));
      }
    }
    return absl::OkStatus();
  }
};

// StoredByName stores an enumeration's value as its name. The values must run from 0 to `last`.
template <typename Enum, auto name, Enum last>
struct StoredByName {
  static std::string Write(Enum value, int64_t /*format*/) { return name(value); }

  static absl::Status Read(const Json& json, Enum& value, int64_t /*format*/) {
    std::string names;
    for (int number = 0; number <= static_cast<int>(last); ++number) {
      value = static_cast<Enum>(number);
      if (json.As<std::string>().value_or("") == name(value)) return absl::OkStatus();
      absl::StrAppend(&names, number == 0 ? "" : ", ", name(value));
    }
    return json.MustBe("one of " + names);
  }
};

// SignedMembers returns a file's JSON without its last member, the signature. These are the bytes
// that are signed.
template <typename File>
JsonObject SignedMembers(const File& file, int64_t format) {
  FieldWriter writer = {format};
  writer.json.Add("format", format);
  ForEachField(file, writer);
  return std::move(writer.json);
}

// ReadSignedFile reads a file whose format is from 1 to `newest`, and sets `format`. It refuses an
// unknown key, since the signature does not cover such a key.
template <typename File>
absl::Status ReadSignedFile(const Json& json, int64_t newest, File& file, int64_t& format) {
  SP_ASSIGN_OR_RETURN(format, json.Get<int64_t>("format"));
  SP_RETURN_IF_ERROR(CheckRange("format", format, 1, newest));
  SP_ASSIGN_OR_RETURN(file.signature, json.Get<std::string>("signature"));
  return FieldReader::ReadObject(json, file, format, {"format", "signature"});
}

}  // namespace spherepow::fleet
