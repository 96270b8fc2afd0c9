// Aligned memory on the host.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>

namespace spherepow::cpu {

// A buffer holds `size` uninitialised values, and starts on a cache line. The constructor may throw
// std::bad_alloc.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(int64_t size) : size_(size) {
    constexpr size_t kHugePage = 2 << 20;
    const size_t bytes = size * sizeof(T);
    const bool huge = bytes >= kHugePage;
    void* memory = nullptr;
    if (posix_memalign(&memory, huge ? kHugePage : 64, bytes) != 0) throw std::bad_alloc();
    // Huge pages save TLB misses on scattered reads. It is harmless if the system refuses them.
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    data_.reset(static_cast<T*>(memory));
  }

  static Buffer Zeros(int64_t size) {
    Buffer buffer(size);
    std::memset(buffer.data(), 0, size * sizeof(T));
    return buffer;
  }

  T* data() const { return data_.get(); }
  std::span<T> span() const { return {data(), static_cast<size_t>(size_)}; }

 private:
  struct Free {
    void operator()(T* memory) const { std::free(memory); }
  };

  std::unique_ptr<T, Free> data_;
  int64_t size_ = 0;
};

}  // namespace spherepow::cpu
