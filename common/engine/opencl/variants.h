// The OpenCL kernels can be compiled in several variants, which all give the same results. This
// header lists the variants, and provides the kernels' source. No variant depends on the shape, so
// a process compiles only once for a device.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "common/backend/opencl/devices.h"

namespace spherepow::opencl {

// The ways to multiply codes, in the order in which they are tried. The first two are matrix
// instructions (kernels/matrix_units.cl). The others compute the dot product of two vectors of four
// codes each (kernels/dot.cl).
inline constexpr std::array<const char*, 6> kDots = {"mfma", "mma",     "amd",
                                                     "dp4a", "khronos", "plain"};

// A MatrixUnit is a vendor's matrix instruction.
struct MatrixUnit {
  const char* name;
  // Only the matrix product uses the unit. The other kernels use the dot product named here.
  const char* dot;
  int64_t lanes;  // How many work-items run the instruction together.
};
inline constexpr MatrixUnit kMfma = {"mfma", "amd", 64};
inline constexpr MatrixUnit kMma = {"mma", "dp4a", 32};

// A Tile is the block of a matrix product that one work-group computes: `rows` × `outputs` sums.
struct Tile {
  int64_t rows;
  int64_t outputs;
  int64_t depth;  // How many codes of each row the work-group holds at a time.
  // One work-item computes `item_rows` × `item_outputs` of the tile's sums.
  int64_t item_rows;
  int64_t item_outputs = 8;
  // The product's kernel is kernels/matrix_product.cl if `unit` is set, and kernels/product.cl
  // otherwise.
  const MatrixUnit* unit = nullptr;

  constexpr int64_t items() const { return rows / item_rows * (outputs / item_outputs); }
  int64_t local_bytes() const { return 2 * (unit != nullptr ? rows : rows + outputs) * depth; }
  std::string name() const;  // The name looks like "128x128x32/8".
};

struct Variant {
  std::string dot;  // The entry of kDots that is used for dot products.
  Tile tile;
  // Tests can put OpenCL C 3.0 source here, to emulate the tile's matrix instruction.
  std::string emulation = {};

  // The name is one of kDots.
  std::string name() const { return tile.unit != nullptr ? tile.unit->name : dot; }
  // Describe returns text such as "mma matrix instructions" or "dp4a dot products".
  std::string Describe() const;
};

// DotsFor returns the entries of kDots that may work on the device, fastest first. The last is
// "plain".
std::vector<std::string> DotsFor(const Device& device);

// VariantsFor returns the variants that multiply with `dot`, which is one of kDots. There is one
// variant for each tile that fits the device's limits, and the default variant comes first. The
// list is empty if no tile fits.
std::vector<Variant> VariantsFor(const Device& device, const std::string& dot);

// GroupSize returns the number of work-items in a work-group, for every kernel but the product.
// Call GroupSize only for a device that at least one Tile fits.
int64_t GroupSize(const Device& device);

// LanguageFor returns the version of OpenCL C that the kernels need for `dot`. The "khronos" dot
// product is available only in versions later than 1.2.
inline const char* LanguageFor(const std::string& dot) {
  return dot == "khronos" ? "CL3.0" : "CL1.2";
}
inline const char* ProductLanguage(const Variant& variant) {
  return variant.emulation.empty() ? LanguageFor(variant.dot) : "CL3.0";
}

// CommonSource returns what every program starts with: the constants, the arithmetic and the dot
// product.
std::string CommonSource(const Device& device, const std::string& dot);
std::string ProductSource(const Device& device, const Variant& variant);
// StepsSource returns the source of all kernels but the product.
std::string StepsSource(const Device& device, const std::string& dot);

}  // namespace spherepow::opencl
