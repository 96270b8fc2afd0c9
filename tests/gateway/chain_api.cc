#include "tests/gateway/chain_api.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace spherepow::testing {
namespace {

// Go uses an exponent only for very small and very large numbers, and writes 10.0 as 10.
std::string GoNumber(double value) {
  std::array<char, 64> text;
  const bool plain = value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e21);
  char* end = std::to_chars(text.begin(), text.end(), value,
                            plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  return absl::StrReplaceAll(std::string(text.begin(), end), {{"e-0", "e-"}});
}

// Go writes a list that was never appended to as null.
template <typename Write>
std::string GoList(const std::vector<Proof>& proofs, Write write) {
  const auto append = [&](std::string* out, const Proof& proof) { out->append(write(proof)); };
  return proofs.empty() ? "null" : "[" + absl::StrJoin(proofs, ",", append) + "]";
}

}  // namespace

std::string GoInit(const RoundFile& init) {
  const Round& round = init.round;
  const Shape& shape = round.shape;
  return absl::StrFormat(
      R"({"block_hash":%s,"block_height":%d,"public_key":%s,"batch_size":100,"r_target":%s,)"
      R"("fraud_threshold":%s,"node_id":%d,"node_count":%d,"url":%s,)"
      R"("params":{"dim":%d,"n_layers":%d,"n_heads":%d,"n_kv_heads":%d,"vocab_size":%d,)"
      R"("ffn_dim_multiplier":%s,"multiple_of":%d,"norm_eps":%s,"rope_theta":%s,)"
      R"("use_scaled_rope":%v,"seq_len":%d}})",
      ToJson(round.block_hash), round.block_height, ToJson(round.public_key),
      GoNumber(round.r_target), GoNumber(init.fraud_threshold), init.node_id.value_or(-1),
      init.node_count.value_or(-1), ToJson(init.url), shape.dim, shape.n_layers, shape.n_heads,
      shape.n_kv_heads, shape.vocab_size, GoNumber(shape.ffn_dim_multiplier), shape.multiple_of,
      GoNumber(shape.norm_eps), GoNumber(shape.rope_theta), shape.use_scaled_rope, shape.seq_len);
}

std::string GoBatch(const ProofsFile& batch) {
  return absl::StrFormat(
      R"({"public_key":%s,"block_hash":%s,"block_height":%d,"nonces":%s,"dist":%s,"node_id":%d})",
      ToJson(batch.public_key), ToJson(batch.block_hash), batch.block_height,
      GoList(batch.proofs, [](const Proof& proof) { return absl::StrCat(proof.nonce); }),
      GoList(batch.proofs, [](const Proof& proof) { return GoNumber(proof.distance); }),
      batch.node_id);
}

ProofsFile BatchFor(const RoundFile& init, std::string public_key, std::vector<Proof> proofs) {
  return {.public_key = std::move(public_key),
          .block_hash = init.round.block_hash,
          .block_height = init.round.block_height,
          .proofs = std::move(proofs)};
}

// A GET needs 200, and a POST only a reply.
class GoClient::Sequence {
 public:
  explicit Sequence(const GoClient& client) : client_(client) {}

  std::string Ask(const std::string& path, const char* key) {
    const HttpReply reply = client_.Get("/" + path);
    Note(path, reply.code == 200);
    return failed_ ? "" : Json::Parse(reply.body).value().Get<std::string>(key).value();
  }
  void Post(const std::string& path, const std::string& body = "") {
    if (!failed_) Note(path, client_.Post("/" + path, body).code != 0);
  }
  void Note(const std::string& call, bool ok) {
    calls_.push_back(call);
    failed_ |= !ok;
  }
  std::string ToString() const { return absl::StrJoin(calls_, " ") + (failed_ ? " failed" : ""); }

 private:
  const GoClient& client_;
  std::vector<std::string> calls_;
  bool failed_ = false;
};

HttpReply GoClient::Get(const std::string& path) const { return Send("GET", "/api/v1" + path, ""); }

HttpReply GoClient::Post(const std::string& path, const std::string& body) const {
  return Send("POST", "/api/v1" + path, body);
}

HttpReply GoClient::Send(const std::string& method, const std::string& target,
                         const std::string& body) const {
  return Exchange(
      node_,
      absl::StrCat(method, " ", segment_, target, " HTTP/1.1\r\nHost: ", node_.address(),
                   "\r\nUser-Agent: Go-http-client/1.1\r\n",
                   method == "POST" ? absl::StrCat("Content-Length: ", body.size(), "\r\n") : "",
                   "Accept-Encoding: gzip\r\n\r\n", body));
}

std::string GoClient::RunGenerate(const RoundFile& init) const {
  Sequence calls(*this);
  const std::string state = calls.Ask("state", "state");
  if (state == "POW" && calls.Ask("pow/status", "status") == "GENERATING") return calls.ToString();
  if (state != "STOPPED") calls.Post("stop");
  calls.Post("pow/init/generate", GoInit(init));
  return calls.ToString();
}

std::string GoClient::RunValidate(const RoundFile& init) const {
  Sequence calls(*this);
  const std::string state = calls.Ask("state", "state");
  if (state == "POW" && calls.Ask("pow/status", "status") == "VALIDATING") return calls.ToString();
  if (state != "STOPPED" && state != "POW") calls.Post("stop");
  calls.Post("pow/init/validate", GoInit(init));
  return calls.ToString();
}

std::string GoClient::RunInference() const {
  Sequence calls(*this);
  if (calls.Ask("state", "state") == "INFERENCE") {
    calls.Note("health", Send("GET", "/health", "").code == 200);
    return calls.ToString();
  }
  calls.Post("stop");
  calls.Post("inference/up",
             R"({"model":"Qwen/QwQ-32B","dtype":"float16","additional_args":null})");
  return calls.ToString();
}

void Receiver::Listen(const TlsOptions& tls) {
  const auto answer = [this](const Received& request) {
    // The judged address is derived from the key.
    const std::string key = ParseProofsFile(request.body).value().public_key;
    const int status = std::ranges::all_of(key, absl::ascii_isxdigit) ? status_.load() : 500;
    return Answer{status, status == 200 ? "" : R"({"error":"broadcast failed"})"};
  };
  server_.emplace(port_, answer, tls);
}

std::string Receiver::url(const std::string& scheme) const {
  return absl::StrCat(scheme, "://", port_.address(), "/v1/poc-batches");
}

std::vector<std::string> Receiver::Acknowledged(const std::string& kind) const {
  std::vector<std::string> bodies;
  for (const Received& request : received()) {
    if (request.status == 200 && request.line == "POST /v1/poc-batches/" + kind) {
      ABSL_CHECK(request.head.find("Content-Type: application/json\r\n") != std::string::npos);
      bodies.push_back(request.body);
    }
  }
  return bodies;
}

std::vector<ProofsFile> Receiver::batches() const {
  std::vector<ProofsFile> batches;
  for (const std::string& body : Acknowledged("generated")) {
    batches.push_back(ParseProofsFile(body).value());
  }
  return batches;
}

std::vector<Proof> Receiver::proofs(int64_t height) const {
  std::vector<Proof> proofs;
  for (const ProofsFile& batch : batches()) {
    if (batch.block_height != height) continue;
    proofs.insert(proofs.end(), batch.proofs.begin(), batch.proofs.end());
  }
  std::ranges::sort(proofs, {}, &Proof::nonce);
  return proofs;
}

std::vector<ValidatedBatch> Receiver::verdicts() const {
  std::vector<ValidatedBatch> verdicts;
  for (const std::string& body : Acknowledged("validated")) {
    const Json json = Json::Parse(body).value();
    verdicts.push_back(
        {ProofsFromJson(json).value(), json.Get<std::vector<double>>("received_dist").value(),
         json.Get<double>("r_target").value(), json.Get<double>("fraud_threshold").value(),
         json.Get<int64_t>("n_invalid").value(), json.Get<double>("probability_honest").value(),
         json.Get<bool>("fraud_detected").value()});
  }
  return verdicts;
}

}  // namespace spherepow::testing
