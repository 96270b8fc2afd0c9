// This header declares what nvcc has and Clang's CUDA headers lack. Only scripts/tidy.py includes
// it.
#pragma once

template <typename T>
__attribute__((device)) void __stcs(T* target, T value);  // NOLINT(bugprone-reserved-identifier)
