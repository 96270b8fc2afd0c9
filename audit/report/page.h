// The frame of an audit's report: its style, and the text that is the same for every audit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spherepow::audit {

// Escaped makes text safe to use in HTML, as the content of an element or of a quoted attribute.
std::string Escaped(std::string_view text);

// PageParts are the parts that differ from one report to another. The strings are HTML.
struct PageParts {
  std::string time;
  std::string results;
  std::string terms;
  std::string hosts;
  int64_t sample_size;
  double grace_percent;
  bool has_cards;   // `has_cards` is false only for a record of format 1.
  bool has_memory;  // Whether any prover was asked to prove its memory.
  bool is_burn_in;
  std::string replay_command;
  std::string small_print;
};

// FillPage puts the parts into the frame, and returns the whole page.
std::string FillPage(const PageParts& parts);

}  // namespace spherepow::audit
