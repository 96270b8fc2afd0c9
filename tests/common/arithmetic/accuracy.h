// MeasureError measures how far the functions of docs/arithmetic.md are from the true mathematical
// values.
#pragma once

#include <cstdint>

#include "tests/common/arithmetic/cases.h"

namespace spherepow::sweep {

struct WorstError {
  double error = 0;
  uint32_t at = 0;  // This is the number of the test case that has the error.
};

// MeasureError returns the largest error over the inputs CasesOf(function, full). It gets the true
// values from the platform's math library, in a more precise type. How the error is measured
// depends on the function:
// - For kToFloat, kToHalf and kToCode, the error is 1 if any result is wrong, and otherwise 0.
// - For kSigmoid, kSinCos and kSoftmaxCurve, the error is the absolute difference. kSoftmaxCurve is
//   measured only from 0 to 1.
// - For kExp and kLog, the error is measured in ulps (units in the last place).
WorstError MeasureError(Function function, bool full);

}  // namespace spherepow::sweep
