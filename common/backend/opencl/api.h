// OpenCL's functions, and smart pointers that free OpenCL's objects. The functions come from a
// loader library that is opened at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"

namespace spherepow::opencl {

#define SP_OPENCL_FUNCTIONS(F)   \
  F(clBuildProgram)              \
  F(clCreateBuffer)              \
  F(clCreateCommandQueue)        \
  F(clCreateContext)             \
  F(clCreateKernel)              \
  F(clCreateProgramWithSource)   \
  F(clEnqueueCopyBuffer)         \
  F(clEnqueueFillBuffer)         \
  F(clEnqueueMarkerWithWaitList) \
  F(clEnqueueNDRangeKernel)      \
  F(clEnqueueReadBuffer)         \
  F(clEnqueueWriteBuffer)        \
  F(clFinish)                    \
  F(clFlush)                     \
  F(clGetDeviceIDs)              \
  F(clGetDeviceInfo)             \
  F(clGetEventProfilingInfo)     \
  F(clGetPlatformIDs)            \
  F(clGetProgramBuildInfo)       \
  F(clReleaseCommandQueue)       \
  F(clReleaseContext)            \
  F(clReleaseEvent)              \
  F(clReleaseKernel)             \
  F(clReleaseMemObject)          \
  F(clReleaseProgram)            \
  F(clSetKernelArg)              \
  F(clWaitForEvents)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define SP_OPENCL_MEMBER(name) decltype(&::name) name = nullptr;
  SP_OPENCL_FUNCTIONS(SP_OPENCL_MEMBER)
#undef SP_OPENCL_MEMBER
};

// The first call of OpenLoader opens the loader library, which then stays open. If the library
// cannot be opened, the error is InvalidArgument and says why.
absl::Status OpenLoader();

// Cl returns OpenCL's functions. OpenLoader must have succeeded first.
const Api& Cl();

// ToStatus turns most errors into Internal, and a lack of memory into ResourceExhausted. `what`
// says in the message what was being done.
absl::Status ToStatus(cl_int code, std::string_view what);

// ReadText returns the text that `query` supplies. `query` takes the same last three arguments as
// OpenCL's clGet…Info calls: a buffer's size, the buffer, and a pointer that receives the size
// needed.
template <typename Query>
std::string ReadText(const Query& query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size + 1, '\0');
  query(size, text.data(), nullptr);
  text.resize(text.find('\0'));
  return text;
}

struct Release {
  void operator()(cl_command_queue queue) const { Cl().clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { Cl().clReleaseContext(context); }
  void operator()(cl_event event) const { Cl().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { Cl().clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { Cl().clReleaseMemObject(memory); }
  void operator()(cl_program program) const { Cl().clReleaseProgram(program); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

}  // namespace spherepow::opencl
