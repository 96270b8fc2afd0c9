// Errors that name the field at fault, and range checks whose error messages all have the same
// form.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace spherepow {

// BadField returns InvalidArgument with `message`. The status's payload names the field, so that
// programs need not read the text. `field` is a path in a gRPC message, such as "distances[3]".
absl::Status BadField(std::string_view field, std::string_view message);
// FaultyField returns the field that BadField put in `status`, or an empty string if there is none.
std::string FaultyField(const absl::Status& status);
// InField returns `status` with `parent` put before its field's name. For example, "r_target"
// becomes "round.r_target".
absl::Status InField(std::string_view parent, const absl::Status& status);

// OutOfRange returns a BadField error, such as "threads is -1; it must be from 0 to 4096".
template <typename T>
absl::Status OutOfRange(std::string_view name, const T& value, std::string_view allowed) {
  if constexpr (std::is_floating_point_v<T>) {
    return OutOfRange(name, ShortestDecimal(value), allowed);
  } else {
    return BadField(name, absl::StrCat(name, " is ", value, "; it must be ", allowed));
  }
}

// The next three functions check that a value is in a range. Each of them refuses NaN.
template <typename T>
absl::Status CheckRange(std::string_view name, T value, std::type_identity_t<T> least,
                        std::type_identity_t<T> most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return OutOfRange(name, value, absl::StrCat("from ", least, " to ", most));
}

template <typename T>
absl::Status CheckAtLeast(std::string_view name, T value, std::type_identity_t<T> least) {
  if (value >= least) return absl::OkStatus();
  return OutOfRange(name, value, absl::StrCat("at least ", least));
}

template <typename T>
absl::Status CheckPositive(std::string_view name, T value, std::type_identity_t<T> most) {
  if (value > T{} && value <= most) return absl::OkStatus();
  return OutOfRange(name, value, absl::StrCat("above 0 and at most ", most));
}

}  // namespace spherepow
