// The floating-point environment that the arithmetic needs (docs/arithmetic.md §1).
#pragma once

#include <cfenv>

namespace spherepow {

// While a ScopedFloatEnvironment exists, its thread rounds to nearest even and keeps subnormals,
// whatever the host program had set. Every entry point of the arithmetic creates a
// ScopedFloatEnvironment, and so does every worker thread.
class ScopedFloatEnvironment {
 public:
  ScopedFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~ScopedFloatEnvironment() { std::fesetenv(&saved_); }
  ScopedFloatEnvironment(const ScopedFloatEnvironment&) = delete;
  ScopedFloatEnvironment& operator=(const ScopedFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace spherepow
