// The variants in which the kernels can be compiled, and their source. No variant changes the
// results. None depends on the shape either, so a process compiles only once for a device.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "common/backend/opencl/devices.h"

namespace spherepow::opencl {

// The ways to multiply codes, in the order in which they are tried. The first two are matrix
// instructions (kernels/matrix_units.cl), and the others four-way dot products (kernels/dot.cl).
inline constexpr std::array<const char*, 6> kDots = {"mfma", "mma",     "amd",
                                                     "dp4a", "khronos", "plain"};

// A MatrixUnit is a vendor's matrix instruction.
struct MatrixUnit {
  const char* name;
  // The dot product that is used with this unit, in all kernels but the matrix product.
  const char* dot;
  int64_t lanes;  // How many work-items run the instruction together.
};
inline constexpr MatrixUnit kMfma = {"mfma", "amd", 64};
inline constexpr MatrixUnit kMma = {"mma", "dp4a", 32};

// A Tile is the sums that one work-group of a product computes.
struct Tile {
  int64_t rows;
  int64_t outputs;
  int64_t depth;  // How many codes of each row the work-group holds at a time.
  // A work-item has the sums of this many rows and outputs.
  int64_t item_rows;
  int64_t item_outputs = 8;
  // If a unit is set, the product comes from kernels/matrix_product.cl. Otherwise it comes from
  // kernels/product.cl.
  const MatrixUnit* unit = nullptr;

  constexpr int64_t items() const { return rows / item_rows * (outputs / item_outputs); }
  int64_t local_bytes() const { return 2 * (unit != nullptr ? rows : rows + outputs) * depth; }
  std::string name() const;  // The name looks like "128x128x32/8".
};

struct Variant {
  std::string dot;  // The name of a four-way dot product.
  Tile tile;
  // Tests can put OpenCL C 3.0 source here, which stands in for the tile's matrix instruction.
  std::string emulation = {};

  // The name is one of kDots.
  std::string name() const { return tile.unit != nullptr ? tile.unit->name : dot; }
  // Describe returns text such as "mma matrix instructions" or "dp4a dot products".
  std::string Describe() const;
};

// DotsFor returns the entries of kDots that may work on the device, fastest first. The last is
// "plain".
std::vector<std::string> DotsFor(const Device& device);

// VariantsFor returns a variant of `dot` for each tile that fits the device's limits, with the
// default first. `dot` is one of kDots. The list is empty if no tile fits.
std::vector<Variant> VariantsFor(const Device& device, const std::string& dot);

// GroupSize returns the number of work-items in a work-group, for every kernel but the product. At
// least one tile must fit the device.
int64_t GroupSize(const Device& device);

// LanguageFor returns the version of OpenCL C to compile as. Compilers declare Khronos' dot
// products only after 1.2.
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
