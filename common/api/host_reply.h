// These functions make a host's reply safe to convert, keep and show. A host is not trusted.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace spherepow {

// CleanedText cuts `text` to at most 2000 bytes, and escapes control characters and broken UTF-8.
// An honest host's text stays as it is, in any writing system.
std::string CleanedText(std::string_view text);

// CleanReply cleans the texts in `reply`. It leaves a round's block hash and public key unchanged,
// because every byte of them matters. It returns InvalidArgument if a repeated field of strings or
// of messages has more elements than an honest host could send.
absl::Status CleanReply(google::protobuf::Message& reply);

}  // namespace spherepow
