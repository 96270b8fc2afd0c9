// These are GoogleTest assertions for absl::Status and absl::StatusOr.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "common/base/status_macros.h"

namespace spherepow::testing {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Fails matches an error that has `code`, and whose message contains `text`. For example:
// EXPECT_THAT(result, Fails(absl::StatusCode::kInvalidArgument, "params.dim"));
MATCHER_P2(Fails, code, text, "") {
  *result_listener << "whose status is " << StatusOf(arg);
  return StatusOf(arg).code() == code &&
         std::string(StatusOf(arg).message()).find(text) != std::string::npos;
}

}  // namespace spherepow::testing

#define EXPECT_OK(...) EXPECT_EQ(::spherepow::testing::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) ASSERT_EQ(::spherepow::testing::StatusOf(__VA_ARGS__), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, ...)             \
  auto SP_JOIN(sp_result_, __LINE__) = (__VA_ARGS__); \
  ASSERT_OK(SP_JOIN(sp_result_, __LINE__));           \
  target = *std::move(SP_JOIN(sp_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
