// The model of protocol §5 in libtorch. It shares no code with the exact engines, so that it is a
// second opinion. This is the only file that includes libtorch, and it needs nothing else.
#include "common/engine/torch/plugin.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/polar.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/view_as_complex.h>
#include <ATen/ops/view_as_real.h>
#include <c10/core/InferenceMode.h>
#include <torch/headeronly/version.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <string_view>
#include <vector>

namespace spherepow::torch_plugin {

using at::Tensor;

// Activations are [nonces, positions, channels].
class Network {
 public:
  explicit Network(const Description& description)
      : d_(description),
        layers_(d_.layers, d_.layers + d_.n_layers),
        head_dim_(d_.dim / d_.n_heads),
        device_(d_.device == kCpu ? at::Device(at::kCPU) : at::Device(at::kCUDA, d_.device)),
        type_(d_.all_float32 || d_.device == kCpu ? at::kFloat : at::kHalf) {
    UseThreads();
    values_ = Upload(d_.values, {d_.value_count}, at::kHalf);
    turns_ = Turns();
    mask_ = at::full({d_.seq_len, d_.seq_len}, -INFINITY, values_.options()).triu_(1);
  }

  bool on_gpu() const { return device_.is_cuda(); }

  // Returns false if it was cancelled.
  bool Run(const Batch& batch) const {
    UseThreads();
    Tensor h = Upload(batch.inputs, {batch.count, d_.seq_len, d_.dim}, at::kHalf);
    for (const LayerStarts& layer : layers_) {
      if (batch.cancelled(batch.context)) return false;
      Tensor attention = Attend(Qkv(layer, Norm(h, layer.attention_norm)));
      // As in the exact engines, so that benchmarks compare the same work.
      if (&layer == &layers_.back() && batch.residuals == nullptr) {
        h = Last(h);
        attention = Last(attention);
      }
      h = Add(h, Product(attention, layer.wo, d_.dim));
      h = Add(h, Product(Hidden(layer, Norm(h, layer.ffn_norm)), layer.w2, d_.dim));
    }
    Download(Logits(Last(h)), batch.logits, at::kFloat);
    if (batch.residuals != nullptr) Download(h, batch.residuals, at::kHalf);
    return true;
  }

  void RunStep(int64_t l, Step step, const StepRows& rows) const {
    UseThreads();
    const Tensor x = Upload(rows.input, {1, d_.seq_len, rows.input_width}, at::kFloat);
    Download(Apply(layers_.at(l), step, x).reshape({d_.seq_len, rows.output_width}), rows.output,
             at::kFloat);
  }

  int64_t Checksum() const { return values_.view(at::kLong).sum().item<int64_t>(); }

 private:
  void UseThreads() const {
    if (at::get_num_threads() != d_.threads) at::set_num_threads(d_.threads);
  }

  Tensor Upload(const void* from, at::IntArrayRef sizes, at::ScalarType type) const {
    return at::from_blob(const_cast<void*>(from), sizes, type)
        .to(device_, type_, /*non_blocking=*/false, /*copy=*/true);
  }

  static void Download(const Tensor& from, void* to, at::ScalarType type) {
    at::from_blob(to, from.sizes(), type).copy_(from.to(type));
  }

  static Tensor Last(const Tensor& x) { return x.narrow(1, x.size(1) - 1, 1); }

  // Complex, [positions, 1, pairs].
  Tensor Turns() const {
    const Tensor exponents = at::arange(0, head_dim_, 2, at::kDouble) / -head_dim_;
    Tensor omega = at::pow(d_.rope_theta, exponents);
    if (d_.use_scaled_rope) {
      const Tensor s = ((omega * (8192 / (2 * std::numbers::pi)) - 1) / 3).clamp(0, 1);
      omega = (1 - s) * omega / 8 + s * omega;
    }
    const Tensor angles = at::arange(d_.seq_len, at::kDouble).outer(omega);
    const Tensor parts = at::view_as_real(at::polar(angles.new_ones({}), angles));
    return at::view_as_complex(parts.to(at::kFloat).to(type_).to(device_, at::kFloat)).unsqueeze(1);
  }

  // Weights are views of the pool. cuBLAS keeps its fast kernels for aligned operands, and a copy
  // costs far less than losing them.
  Tensor Product(const Tensor& x, int64_t start, int64_t outputs) const {
    const Tensor weights = values_.narrow(0, start, outputs * x.size(2)).view({outputs, -1});
    return at::linear(x, on_gpu() ? weights.clone() : weights);
  }

  Tensor Add(const Tensor& h, const Tensor& product) const {
    return d_.all_float32 ? h + product : (h + product).to(at::kHalf).to(type_);
  }

  Tensor Norm(const Tensor& h, int64_t gain) const {
    const Tensor wide = h.to(at::kFloat);
    const Tensor unit = wide * (wide.square().mean(-1, /*keepdim=*/true) + d_.norm_eps).rsqrt();
    return unit.to(type_) * values_.narrow(0, gain, d_.dim);
  }

  std::vector<Tensor> Qkv(const LayerStarts& layer, const Tensor& x) const {
    const int64_t kv_dim = d_.n_kv_heads * head_dim_;
    return {Product(x, layer.wq, d_.dim), Product(x, layer.wk, kv_dim),
            Product(x, layer.wv, kv_dim)};
  }

  Tensor Rotate(const Tensor& x) const {
    const Tensor pairs = x.to(at::kFloat).reshape({x.size(0), d_.seq_len, -1, head_dim_ / 2, 2});
    return at::view_as_real(at::view_as_complex(pairs) * turns_).flatten(2).to(type_);
  }

  // [nonces, query heads, positions, head_dim]
  Tensor Heads(const Tensor& x) const {
    const Tensor heads = x.unflatten(2, {-1, head_dim_}).transpose(1, 2);
    const int64_t repeats = d_.n_heads / heads.size(1);
    return repeats == 1 ? heads : heads.repeat_interleave(repeats, 1);
  }

  // On float16, libtorch's softmax computes in float32 and rounds its result.
  Tensor Attend(const std::vector<Tensor>& qkv) const {
    const Tensor scores = Heads(Rotate(qkv[0])).matmul(Heads(Rotate(qkv[1])).transpose(2, 3));
    const Tensor weights = scores.div_(std::sqrt(head_dim_)).add_(mask_).softmax(-1);
    return weights.matmul(Heads(qkv[2])).transpose(1, 2).flatten(2);
  }

  Tensor Hidden(const LayerStarts& layer, const Tensor& x) const {
    Tensor gate = Product(x, layer.w1, d_.hidden_dim);
    return at::silu_(gate).mul_(Product(x, layer.w3, d_.hidden_dim));
  }

  Tensor Logits(const Tensor& h) const {
    return Product(Norm(h, d_.norm), d_.output, d_.vocab_size);
  }

  Tensor Apply(const LayerStarts& layer, Step step, const Tensor& x) const {
    const int64_t kv_dim = d_.n_kv_heads * head_dim_;
    switch (step) {
      case Step::kAttentionNorm:
        return Norm(x, layer.attention_norm);
      case Step::kQkv:
        return at::cat(Qkv(layer, x), 2);
      case Step::kAttention:
        return Attend(x.split_with_sizes({d_.dim, kv_dim, kv_dim}, 2));
      case Step::kWo:
        return Product(x, layer.wo, d_.dim);
      case Step::kFeedForwardNorm:
        return Norm(x, layer.ffn_norm);
      case Step::kHidden:
        return Hidden(layer, x);
      case Step::kW2:
        return Product(x, layer.w2, d_.dim);
      case Step::kLogits:
        break;
    }
    return Logits(x);
  }

  const Description d_;  // Its pointers are dead after the constructor.
  const std::vector<LayerStarts> layers_;
  const int64_t head_dim_;
  const at::Device device_;
  const at::ScalarType type_;
  Tensor values_;
  Tensor turns_;
  Tensor mask_;
};

namespace {

Outcome Failure(Code code, const char* message) {
  Outcome outcome{.code = code};
  std::snprintf(outcome.message, sizeof outcome.message, "%s", message);
  return outcome;
}

template <typename Work>
Outcome Guarded(const Work& work) noexcept {
  try {
    const c10::InferenceMode no_gradients;
    return work();
  } catch (const c10::Error& error) {
    const std::string_view text = error.what_without_backtrace();
    const bool memory = text.find("out of memory") != std::string_view::npos ||
                        text.find("allocate memory") != std::string_view::npos;
    return Failure(memory ? Code::kOutOfMemory : Code::kFailed, error.what_without_backtrace());
  } catch (const std::bad_alloc&) {
    return Failure(Code::kOutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return Failure(Code::kFailed, error.what());
  }
}

Outcome Probe(int32_t device, DeviceFacts* facts) {
  return Guarded([&] {
    *facts = {.library = "libtorch " TORCH_VERSION, .gpu_bytes = 0};
    if (device == kCpu) return Outcome{};
    if (at::accelerator::getAccelerator() != at::kCUDA) {
      return Failure(Code::kUnavailable, "libtorch " TORCH_VERSION " was built without CUDA");
    }
    if (device >= at::accelerator::deviceCount()) {
      return Failure(Code::kUnavailable, "libtorch finds no such GPU");
    }
    // The first tensor starts the allocator, which the question needs.
    at::full({1}, 0, at::TensorOptions().device(at::kCUDA, device));
    facts->gpu_bytes = static_cast<int64_t>(at::accelerator::getMemoryInfo(device).second);
    return Outcome{};
  });
}

Outcome Load(const Description* description, Network** network) {
  return Guarded([&] {
    *network = new Network(*description);
    return Outcome{};
  });
}

Outcome Run(Network* network, const Batch* batch) {
  return Guarded([&] {
    return network->Run(*batch) ? Outcome{} : Failure(Code::kCancelled, "the work was cancelled");
  });
}

Outcome RunStep(Network* network, int64_t layer, Step step, const StepRows* rows) {
  return Guarded([&] {
    network->RunStep(layer, step, *rows);
    return Outcome{};
  });
}

Outcome Checksum(Network* network, int64_t* sum) {
  return Guarded([&] {
    *sum = network->Checksum();
    return Outcome{};
  });
}

void Unload(Network* network) {
  Guarded([&] {
    const bool on_gpu = network->on_gpu();
    delete network;
    if (on_gpu) at::accelerator::emptyCache();
    return Outcome{};
  });
}

}  // namespace

extern "C" __attribute__((visibility("default")))
const Api spherepow_torch_api_v1 = {Probe, Load, Run, RunStep, Checksum, Unload};

}  // namespace spherepow::torch_plugin
