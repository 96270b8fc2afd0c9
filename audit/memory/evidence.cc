#include "audit/memory/evidence.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/escaping.h"
#include "audit/memory/fields.h"

namespace spherepow::audit {

double MemorySeconds(const fleet::Terms& terms, absl::Duration round_trip) {
  // With 40 round trips, one costs 2.5%. The limit keeps a host from filling the record with links.
  const double for_distance =
      std::min({std::floor(40 * absl::ToDoubleSeconds(round_trip)), terms.seconds, 15.0});
  return std::clamp(std::max(terms.seconds / 4, for_distance), 1.0, 30.0);
}

// An honest card may be a little faster than it reported, so it may walk an eighth more links than
// the window should hold.
MemoryTerms::MemoryTerms(const fleet::Terms& terms, double window_seconds)
    : seconds(window_seconds),
      grace_seconds(seconds * std::min(terms.grace_seconds / terms.seconds, 1.0)),
      links(std::llround(1.125 * seconds / memory::kLinkSeconds)),
      sample_size(std::max<int64_t>(300, terms.sample_size * 3 / 4)) {}

memory::Plan PlanOf(const MemoryTerms& terms, const Chain& chain) {
  memory::Plan plan = {Sha256(chain.data_seed), Sha256(chain.chain_seed), terms.links, {}};
  for (const DataSet& set : chain.data_sets) {
    if (set.items != 0) plan.cards.push_back({set.items, set.quota});
  }
  return plan;
}

const char* ObstacleName(Obstacle obstacle) {
  constexpr const char* kNames[] = {"none", "not_asked", "occupied", "no_room", "fault", "other"};
  return kNames[static_cast<int>(obstacle)];
}

}  // namespace spherepow::audit

namespace spherepow::fleet {
namespace {

constexpr size_t kCountBytes = 2;
constexpr size_t kNonceBytes = 3;
constexpr size_t kDigestBytes = 8;
static_assert(memory::kMostProofs < 1 << 8 * kCountBytes &&
              memory::kMostNonces <= 1 << 8 * kNonceBytes);

void AppendNumber(uint64_t number, size_t size, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), size);
}

uint64_t TakeNumber(size_t size, std::string_view& bytes) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), size);
  bytes.remove_prefix(size);
  return number;
}

std::optional<memory::Link> UnpackLink(std::string_view bytes) {
  memory::Link link;
  while (bytes.size() >= kCountBytes) {
    const uint64_t count = TakeNumber(kCountBytes, bytes);
    if (bytes.size() < count * (kNonceBytes + kDigestBytes)) return std::nullopt;
    for (memory::WalkProof& proof : link.emplace_back(count)) {
      proof.nonce = TakeNumber(kNonceBytes, bytes);
      proof.digest = TakeNumber(kDigestBytes, bytes);
    }
  }
  return bytes.empty() ? std::optional(std::move(link)) : std::nullopt;
}

}  // namespace

std::vector<std::string> Stored<std::vector<memory::Link>>::Write(
    const std::vector<memory::Link>& links, int64_t) {
  std::vector<std::string> texts;
  for (const memory::Link& link : links) {
    std::string bytes;
    for (const std::vector<memory::WalkProof>& proofs : link) {
      AppendNumber(proofs.size(), kCountBytes, bytes);
      for (const auto& [nonce, digest] : proofs) {
        AppendNumber(nonce, kNonceBytes, bytes);
        AppendNumber(digest, kDigestBytes, bytes);
      }
    }
    texts.push_back(absl::Base64Escape(bytes));
  }
  return texts;
}

absl::Status Stored<std::vector<memory::Link>>::Read(const Json& json,
                                                     std::vector<memory::Link>& links, int64_t) {
  SP_ASSIGN_OR_RETURN(const std::vector<Json> items, json.As<std::vector<Json>>());
  for (const Json& item : items) {
    SP_ASSIGN_OR_RETURN(const std::string text, item.As<std::string>());
    std::string bytes;
    std::optional<memory::Link> link =
        absl::Base64Unescape(text, &bytes) ? UnpackLink(bytes) : std::nullopt;
    if (!link) return item.MustBe("base64 of each card's proofs in a link");
    links.push_back(*std::move(link));
  }
  return absl::OkStatus();
}

JsonObject Stored<audit::MemoryWindow>::Write(const audit::MemoryWindow& window, int64_t format) {
  return FieldsToJson(window, format);
}

absl::Status Stored<audit::MemoryWindow>::Read(const Json& json, audit::MemoryWindow& window,
                                               int64_t format) {
  return FieldReader::ReadObject(json, window, format);
}

}  // namespace spherepow::fleet
