#include "common/protocol/round.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow {

std::string ProfileName(Profile profile) {
  return profile == Profile::kSealed ? "sealed" : "gonka";
}

absl::StatusOr<Profile> ParseProfile(std::string_view name) {
  for (const Profile profile : {Profile::kGonka, Profile::kSealed}) {
    if (name == ProfileName(profile)) return profile;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("profile is ", Quoted(name), "; it must be gonka or sealed"));
}

absl::Status ValidateText(const char* field, std::string_view text) {
  if (text.empty() || text.size() > kMaxTextBytes) {
    return absl::InvalidArgumentError(absl::StrFormat("%s has %d bytes; it must have from 1 to %d",
                                                      field, text.size(), kMaxTextBytes));
  }
  if (!IsUtf8(text)) {
    return absl::InvalidArgumentError(
        absl::StrCat(field, " is ", Quoted(text), "; it must be UTF-8"));
  }
  return absl::OkStatus();
}

absl::Status ValidateRound(const Round& round) {
  SP_RETURN_IF_ERROR(ValidateText("block_hash", round.block_hash));
  SP_RETURN_IF_ERROR(ValidateText("public_key", round.public_key));
  if (round.block_height < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("block_height is ", round.block_height, "; it must not be negative"));
  }
  if (!(round.r_target > 0 && round.r_target <= 2)) {
    return absl::InvalidArgumentError(absl::StrCat("r_target is ", ShortestDecimal(round.r_target),
                                                   "; it must be above 0 and at most 2"));
  }
  return ValidateShape(round.shape);
}

}  // namespace spherepow
