#include "tests/support/repeatable_seed.h"

#include <gtest/gtest.h>

#include <functional>
#include <mutex>
#include <unordered_map>

#include "absl/strings/str_cat.h"

namespace spherepow::testing {

uint64_t RepeatableSeed(const std::string& text) {
  static std::mutex mutex;
  static const ::testing::TestInfo* owner = nullptr;
  static std::unordered_map<std::string, uint64_t> seeds;

  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  const std::scoped_lock lock(mutex);
  if (test != owner) seeds.clear();
  owner = test;
  const auto [entry, is_new] = seeds.try_emplace(text);
  if (is_new) {
    entry->second = std::hash<std::string>()(
        absl::StrCat(test->test_suite_name(), ".", test->name(), " ", seeds.size()));
  }
  return entry->second;
}

}  // namespace spherepow::testing
