// This header declares functions that nvcc provides but Clang's CUDA headers lack. Only
// scripts/tidy.py uses this header.
#pragma once

template <typename T>
__attribute__((device)) void __stcs(T* target, T value);  // NOLINT(bugprone-reserved-identifier)
