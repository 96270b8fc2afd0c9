#include "common/files/json_writer.h"

#include <cmath>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace spherepow {

std::string ToJson(std::string_view text) {
  const bool utf8 = IsUtf8(text);
  std::string json = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '"' || byte == '\\') {
      json.append({'\\', text[i]});
    } else if (byte < 0x20 || byte == 0x7f) {
      absl::StrAppendFormat(&json, "\\u%04x", byte);
    } else if (byte >= 0x80 && !utf8) {
      json += "\\ufffd";
    } else if (byte == 0xc2 && static_cast<uint8_t>(text[i + 1]) < 0xa0) {
      // U+0080 to U+009F, which terminals obey as they do escape codes.
      absl::StrAppendFormat(&json, "\\u%04x", static_cast<uint8_t>(text[++i]));
    } else {
      json += text[i];
    }
  }
  return json + '"';
}

std::string ToJson(double number) {
  if (!std::isfinite(number)) return "null";
  std::string json = ShortestDecimal(number);
  // Read as an integer, -0 would lose its sign.
  if (json.find_first_of(".e") == std::string::npos) json += ".0";
  return json;
}

std::string ToJson(const JsonObject& object) { return object.ToString(); }

}  // namespace spherepow
