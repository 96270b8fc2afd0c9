// The `cpu` engine has one version of its kernels for each instruction set. Such a version is
// called a path. A PathTest runs once for each path, and skips the paths that this CPU cannot run.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/engine/cpu/built_paths.h"
#include "common/engine/cpu/cpu_engine.h"
#include "common/engine/cpu/products.h"
#include "tests/support/status.h"

namespace spherepow::testing {

// FirstMismatch returns the index of the first difference, or −1 if the vectors are equal.
template <typename T>
int64_t FirstMismatch(const std::vector<T>& a, const std::vector<T>& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

class PathTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (const cpu::BuiltPath& path : cpu::BuiltPaths()) {
      if (GetParam() == path.kernels->name && path.supported) kernels_ = path.kernels;
    }
    if (kernels_ == nullptr) GTEST_SKIP() << "this CPU lacks " << GetParam();
  }

  // ToCodePanels takes a matrix of 8-bit values with `width` columns. It pads and reorders the
  // matrix into "panels", the layout that this path's matrix product reads.
  std::vector<int8_t> ToCodePanels(const std::vector<int8_t>& rows, int64_t width) const {
    const int64_t count = std::ssize(rows) / width;
    const int64_t lanes = kernels_->lanes;
    const auto mask = static_cast<int8_t>(kernels_->code_mask);
    std::vector<int8_t> bytes(4 * cpu::PanelQuads(width, count), mask);
    for (int64_t row = 0; row < count; ++row) {
      int8_t* lane = &bytes[4 * cpu::PanelPlace(row, 0, cpu::PanelQuads(width, 1), lanes)];
      for (int64_t i = 0; i < width; ++i) lane[i / 4 * 4 * lanes + i % 4] ^= rows[row * width + i];
    }
    return bytes;
  }

  const cpu::Kernels* kernels_ = nullptr;
};

inline std::vector<std::string> PathNames() {
  std::vector<std::string> names;
  for (const cpu::BuiltPath& path : cpu::BuiltPaths()) names.emplace_back(path.kernels->name);
  return names;
}

}  // namespace spherepow::testing
