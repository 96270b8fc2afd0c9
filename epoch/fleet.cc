#include "epoch/fleet.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/files/json.h"
#include "common/files/text_file.h"
#include "common/protocol/round.h"
#include "common/service/endpoint.h"

namespace spherepow::epoch {
namespace {

constexpr int64_t kMaxFleetFileBytes = 64'000'000;

absl::Status CheckObject(const Json& json, std::initializer_list<std::string_view> keys) {
  return json.is_object() ? json.CheckSpelling(keys) : json.MustBe("an object");
}

absl::StatusOr<std::vector<Json>> ReadList(const Json& json, const char* key) {
  SP_ASSIGN_OR_RETURN(std::vector<Json> list, json.Get<std::vector<Json>>(key));
  if (!list.empty()) return list;
  return absl::InvalidArgumentError(absl::StrCat(json.path(), json.path().empty() ? "" : ".", key,
                                                 " is empty; it must have at least one entry"));
}

class FleetReader {
 public:
  absl::StatusOr<Participant> ReadParticipant(const Json& json) {
    SP_RETURN_IF_ERROR(CheckObject(json, {"public_key", "provers", "count"}));
    Participant participant;
    SP_ASSIGN_OR_RETURN(participant.public_key, json.Get<std::string>("public_key"));
    const Json key = *json.Find("public_key");
    SP_RETURN_IF_ERROR(ValidateText(key.path().c_str(), participant.public_key));
    if (!keys_.insert(participant.public_key).second) {
      return key.MustBe("listed once, with all its provers");
    }
    SP_ASSIGN_OR_RETURN(const std::vector<Json> provers, ReadList(json, "provers"));
    for (const Json& prover : provers) {
      SP_ASSIGN_OR_RETURN(participant.provers.emplace_back(), ReadAddress(prover));
    }
    if (const std::optional<Json> count = json.Find("count")) {
      SP_ASSIGN_OR_RETURN(participant.count, count->As<int64_t>());
      if (*participant.count < 1) return count->MustBe("at least 1");
    }
    return participant;
  }

  absl::StatusOr<Voter> ReadVoter(const Json& json) {
    Voter voter;
    if (!json.is_string()) {
      SP_RETURN_IF_ERROR(CheckObject(json, {"address", "weight", "calls"}));
      SP_RETURN_IF_ERROR(json.Get<std::string>("address").status());
      SP_ASSIGN_OR_RETURN(voter.weight, json.Get("weight", voter.weight));
      if (voter.weight < 1 || voter.weight > kMaxVerifierWeight) {
        return json.Find("weight")->MustBe(absl::StrCat("from 1 to ", kMaxVerifierWeight));
      }
      SP_ASSIGN_OR_RETURN(voter.calls, json.Get("calls", voter.calls));
      if (voter.calls < 1) return json.Find("calls")->MustBe("at least 1");
    }
    SP_ASSIGN_OR_RETURN(voter.address, ReadAddress(json.Find("address").value_or(json)));
    return voter;
  }

 private:
  // A prover runs one round at a time, and a verifier listed twice would vote twice.
  absl::StatusOr<std::string> ReadAddress(const Json& json) {
    SP_ASSIGN_OR_RETURN(std::string address, json.As<std::string>());
    SP_ASSIGN_OR_RETURN(const HostPort parsed, ParseHostPort(json.path(), address));
    if (!addresses_.insert(absl::AsciiStrToLower(parsed.ToString())).second) {
      return json.MustBe("listed once");
    }
    return address;
  }

  std::set<std::string> keys_;
  std::set<std::string> addresses_;
};

}  // namespace

absl::StatusOr<Fleet> ParseFleetFile(std::string bytes) {
  SP_ASSIGN_OR_RETURN(const Json json, Json::Parse(std::move(bytes)));
  SP_RETURN_IF_ERROR(CheckObject(json, {"participants", "verifiers"}));
  SP_ASSIGN_OR_RETURN(const std::vector<Json> participants, ReadList(json, "participants"));
  SP_ASSIGN_OR_RETURN(const std::vector<Json> verifiers, ReadList(json, "verifiers"));
  FleetReader reader;
  Fleet fleet;
  for (const Json& participant : participants) {
    SP_ASSIGN_OR_RETURN(fleet.participants.emplace_back(), reader.ReadParticipant(participant));
  }
  for (const Json& verifier : verifiers) {
    SP_ASSIGN_OR_RETURN(fleet.verifiers.emplace_back(), reader.ReadVoter(verifier));
  }
  return fleet;
}

absl::StatusOr<Fleet> ReadFleetFile(const std::string& path) {
  return ParseFile("fleet file", path, kMaxFleetFileBytes, ParseFleetFile);
}

}  // namespace spherepow::epoch
