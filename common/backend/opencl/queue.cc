#include "common/backend/opencl/queue.h"

#include <algorithm>

#include "common/base/status_macros.h"

namespace spherepow::opencl {

cl_int Argument::Set(cl_kernel kernel, cl_uint index) const {
  const auto set = [&](const auto& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    return Cl().clSetKernelArg(kernel, index, sizeof value, static_cast<const void*>(&value));
  };
  return std::visit(set, value_);
}

absl::StatusOr<Queue> Queue::Open(Context& context) {
  SP_ASSIGN_OR_RETURN(cl_context handle, context.Open());
  cl_int code = CL_SUCCESS;
  Queue queue(handle, Cl().clCreateCommandQueue(handle, context.device().handle,
                                                CL_QUEUE_PROFILING_ENABLE, &code));
  SP_RETURN_IF_ERROR(ToStatus(code, "opening a queue"));
  return queue;
}

bool Queue::Check(cl_int code, std::string_view what) {
  status_.Update(ToStatus(code, what));
  return status_.ok();
}

absl::Status Queue::Allocate(std::span<Buffer* const> buffers) {
  for (Buffer* buffer : buffers) {
    cl_int code = CL_SUCCESS;
    buffer->memory.reset(
        Cl().clCreateBuffer(context_, CL_MEM_READ_WRITE, buffer->bytes, nullptr, &code));
    // Drivers find the memory only at its first use, which must not be in the middle of a round.
    const uint32_t zero = 0;
    // NVIDIA's driver hangs or fails on a fill that reaches beyond a buffer's first 2 GiB. So only
    // the first piece is filled, and the others are copies of it.
    constexpr int64_t kPiece = 1 << 30;
    cl_mem memory = buffer->memory.get();
    for (int64_t first = 0; code == CL_SUCCESS && first < buffer->bytes; first += kPiece) {
      const int64_t bytes = std::min(kPiece, buffer->bytes - first);
      code = first == 0 ? Cl().clEnqueueFillBuffer(queue_.get(), memory, &zero, sizeof zero, first,
                                                   bytes, 0, nullptr, nullptr)
                        : Cl().clEnqueueCopyBuffer(queue_.get(), memory, memory, 0, first, bytes, 0,
                                                   nullptr, nullptr);
    }
    if (code == CL_OUT_OF_RESOURCES) code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (!Check(code, "allocating memory")) break;
  }
  return Finish();
}

void Queue::Launch(const char* label, const Program& program, const std::string& kernel,
                   int64_t items, absl::Span<const Argument> arguments) {
  if (!status_.ok()) return;
  Owned<cl_kernel>& object = kernels_[kernel];
  cl_int code = CL_SUCCESS;
  if (!object) object.reset(Cl().clCreateKernel(program.handle, kernel.c_str(), &code));
  if (!Check(code, kernel)) return;
  cl_uint index = 0;
  for (const Argument& argument : arguments) {
    if (!Check(argument.Set(object.get(), index++), kernel)) return;
  }
  const size_t group_size = program.group_size;
  const size_t size = RoundUp(items, program.group_size);
  cl_event event = nullptr;
  Check(Cl().clEnqueueNDRangeKernel(queue_.get(), object.get(), 1, nullptr, &size, &group_size, 0,
                                    nullptr, times_ != nullptr ? &event : nullptr),
        kernel);
  if (event != nullptr) timed_.emplace_back(label, Owned<cl_event>(event));
}

absl::Status Queue::Write(std::span<const std::byte> bytes, const Buffer& to, int64_t offset) {
  SP_RETURN_IF_ERROR(status_);
  Check(Cl().clEnqueueWriteBuffer(queue_.get(), to.memory.get(), CL_TRUE, offset, bytes.size(),
                                  bytes.data(), 0, nullptr, nullptr),
        "writing to the device");
  return status_;
}

absl::Status Queue::Read(const Buffer& from, std::span<std::byte> bytes) {
  SP_RETURN_IF_ERROR(status_);
  Check(Cl().clEnqueueReadBuffer(queue_.get(), from.memory.get(), CL_TRUE, 0, bytes.size(),
                                 bytes.data(), 0, nullptr, nullptr),
        "reading from the device");
  return status_;
}

absl::Status Queue::KeepPace() {
  SP_RETURN_IF_ERROR(status_);
  cl_event mark = nullptr;
  Check(Cl().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &mark), "marking the work");
  Check(Cl().clFlush(queue_.get()), "starting the work");
  if (cl_event previous = previous_mark_.get()) {
    Check(Cl().clWaitForEvents(1, &previous), "waiting for the device");
  }
  previous_mark_.reset(mark);
  return status_;
}

absl::Status Queue::Finish() {
  Check(Cl().clFinish(queue_.get()), "waiting for the device");
  for (const auto& [label, event] : std::exchange(timed_, {})) {
    const auto nanoseconds = [this, handle = event.get()](cl_profiling_info moment) {
      int64_t time = 0;
      Check(Cl().clGetEventProfilingInfo(handle, moment, sizeof time, &time, nullptr), "timing");
      return time;
    };
    const int64_t time =
        nanoseconds(CL_PROFILING_COMMAND_END) - nanoseconds(CL_PROFILING_COMMAND_START);
    (*times_)[label] += 1e-9 * static_cast<double>(time);
  }
  return status_;
}

}  // namespace spherepow::opencl
