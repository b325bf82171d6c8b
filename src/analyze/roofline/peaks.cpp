#include "analyze/roofline/peaks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "analyze/roofline/gpu_table.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

// About the least time that TensorRT's profiler gives any kernel.
constexpr double kLaunchMs = 0.003;
constexpr double kJetsonLaunchMs = 0.006;
constexpr double kMebibyte = 1024.0 * 1024.0;

using Words = std::vector<std::string>;

bool has_word(const Words& words, std::string_view word) { return is_among(words, word); }

// Letters and digits are words apart, so "rtx3090", "RTX 3090" and "80 GB" all compare. A lone letter
// stays with its number: a P4000 is no RTX 4000.
Words telling_words(std::string_view name) {
  std::string spaced = " ";
  for (const char c : name) {
    const bool after_lone_letter = is_letter(spaced.back()) && spaced[spaced.size() - 2] == ' ';
    if (is_digit(c) != is_digit(spaced.back()) && !after_lone_letter) spaced += ' ';
    spaced += is_letter(c) || is_digit(c) ? to_lower(c) : ' ';
  }
  static const Words kFiller{"nvidia", "geforce", "tesla", "jetson", "gpu", "generation", "rtx", "gtx"};
  Words words;
  for (const std::string_view word : split_words(spaced)) {
    if (!has_word(kFiller, word)) words.emplace_back(word == "mobile" ? "laptop" : word);
  }
  return words;
}

bool all_among(const Words& some, const Words& all) {
  return std::ranges::all_of(some, [&](const std::string& word) { return has_word(all, word); });
}

const GpuModel* gpu_named(std::string_view name) {
  const Words given = telling_words(name);
  if (given.empty()) return nullptr;
  // A GPU whose name has one of these words is a different product, with other peaks.
  constexpr std::array kVariants{"ti", "super", "laptop", "max", "d", "g", "s", "nvl", "ada", "sff", "orin"};
  const bool is_specific = given.size() > 1 || (is_letter(given[0].front()) && is_digit(given[0].back()));
  const GpuModel* longest_within = nullptr;
  const GpuModel* first_around = nullptr;
  std::size_t longest = 0;
  for (const GpuModel& model : known_gpus()) {
    const Words words = telling_words(model.name);
    const bool same_product = std::ranges::all_of(
        kVariants, [&](const char* variant) { return has_word(given, variant) == has_word(words, variant); });
    if (!same_product) continue;
    if (all_among(words, given) && words.size() > longest) {
      longest_within = &model;
      longest = words.size();
    }
    if (first_around == nullptr && is_specific && all_among(given, words)) first_around = &model;
  }
  return longest_within != nullptr ? longest_within : first_around;
}

// The smallest module with enough memory and multiprocessors (a power mode can switch some off), and of those
// the nearest in clock.
const GpuModel* jetson_fitting(const GpuFacts& gpu) {
  const GpuModel* best = nullptr;
  for (const GpuModel& model : known_gpus()) {
    if (model.jetson_gigabytes == 0 || model.compute_capability != gpu.compute_capability) continue;
    if (model.multiprocessors < gpu.multiprocessors.value_or(0)) continue;
    const auto rank = [&gpu](const GpuModel& module) {
      const double spare = module.jetson_gigabytes * 1024 * kMebibyte - gpu.memory_bytes.value_or(0);
      return std::tuple(spare < 0, gpu.memory_bytes ? std::abs(spare) : module.multiprocessors,
                        gpu.clock_ghz ? std::abs(module.boost_ghz - *gpu.clock_ghz) : -module.boost_ghz);
    };
    if (best == nullptr || rank(model) < rank(*best)) best = &model;
  }
  return best;
}

std::optional<Roofline> roofline_of(const GpuModel& model) {
  const Architecture* const found = architecture_of(model.compute_capability);
  if (found == nullptr) return std::nullopt;
  Roofline roofline;
  roofline.gpu = model.name;
  roofline.source =
      formatted("{:g} SM at {:g} GHz and {:.4g} GB/s: {}. Rates per clock: {}", model.multiprocessors,
                model.boost_ghz, model.gigabytes_per_s, model.source, found->source);
  roofline.compute_capability = model.compute_capability;
  roofline.bytes_per_s = model.gigabytes_per_s * 1e9;
  if (model.cache_mebibytes > 0) roofline.cache_bytes = model.cache_mebibytes * kMebibyte;
  roofline.launch_ms = tensorrt::is_jetson(model.compute_capability) ? kJetsonLaunchMs : kLaunchMs;

  const auto add = [&](const char* math, bool tensor_cores, double per_clock) {
    if (per_clock <= 0) return;
    roofline.ceilings.push_back(
        {math, tensor_cores, per_clock * model.multiprocessors * model.boost_ghz * 1e9});
  };
  add("fp32", false, found->cuda_cores.fp32);
  add("fp16", false, found->cuda_cores.fp16);
  add("int8", false, found->cuda_cores.int8);
  const double all = model.tensor_rate;
  // GeForce cards accumulate in FP32 at half rate.
  const double wide = contains(model.name, "GeForce") ? all / 2 : all;
  const auto& rates = found->tensor_cores;
  add("tf32", true, rates.tf32 * wide);
  add("fp16", true, rates.fp16 * all);
  add("bf16", true, rates.bf16 * wide);
  add("fp8", true, rates.fp8 * all);
  add("int8", true, rates.int8 * all);
  add("fp4", true, rates.fp4 * all);
  return roofline;
}

// Jetsons report a memory clock that has nothing to do with their bandwidth.
std::optional<double> reported_gigabytes_per_s(const GpuFacts& gpu) {
  if (!gpu.memory_clock_ghz || !gpu.memory_bus_bits || tensorrt::is_jetson(gpu.compute_capability) ||
      misreport_of(gpu.compute_capability).memory_clock) {
    return std::nullopt;
  }
  const double rate = 2 * *gpu.memory_clock_ghz * *gpu.memory_bus_bits / 8;
  return rate > 0 ? std::optional(rate) : std::nullopt;
}

// One name can cover several cards, and a partition or power mode takes part of one: the device knows best.
std::optional<Roofline> roofline_as_reported(GpuModel model, GpuFacts gpu) {
  gpu.compute_capability = model.compute_capability;  // some files give only the name
  bool corrected = false;
  const auto correct = [&corrected](double& listed, std::optional<double> reported) {
    if (!reported || *reported <= 0 || std::abs(*reported - listed) <= 0.02 * listed) return;
    listed = *reported;
    corrected = true;
  };
  correct(model.multiprocessors, gpu.multiprocessors);
  correct(model.gigabytes_per_s, reported_gigabytes_per_s(gpu));
  // Most Jetsons report the most that they may run at; other GPUs boost above what they report.
  const bool reports_limit = model.jetson_gigabytes > 0 && !misreport_of(model.compute_capability).base_clock;
  if (gpu.clock_ghz > model.boost_ghz || reports_limit) correct(model.boost_ghz, gpu.clock_ghz);
  const std::string source = formatted("{}, corrected by the device's own figures", model.source);
  if (corrected) model.source = source;
  return roofline_of(model);
}

std::optional<Roofline> roofline_of_device_block(const GpuFacts& gpu) {
  const std::optional<double> bandwidth = reported_gigabytes_per_s(gpu);
  if (!bandwidth || gpu.multiprocessors.value_or(0) <= 0 || gpu.clock_ghz.value_or(0) <= 0) return {};
  // Of Turing's cards, only those named RTX and the data centre's have Tensor Cores.
  const bool lacks_cores = gpu.compute_capability == "7.5" && !gpu.name.empty() &&
                           !contains(gpu.name, "RTX") && !contains(gpu.name, "Tesla") &&
                           !gpu.name.ends_with("T4G");
  return roofline_of({gpu.name.empty() ? std::string_view("unnamed GPU") : gpu.name, gpu.compute_capability,
                      gpu.multiprocessors.value_or(0), gpu.clock_ghz.value_or(0), *bandwidth, 0,
                      "the device's own figures", lacks_cores ? 0.0 : 1.0});
}

[[noreturn]] void refuse_gpu(std::string_view asked) {
  throw Error(formatted(
      "--gpu {} is not a GPU that Layerscope knows. Give a name such as 'T4', 'RTX 4090' or 'Orin NX', or "
      "the peaks in TFLOP/s and GB/s, such as 'fp32=8.1,fp16=65,int8=130,memory=320'.",
      quoted_name(asked)));
}

Roofline roofline_of_figures(std::string_view asked) {
  static const Words kMaths{"fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp4"};
  Roofline roofline;
  roofline.gpu = "the GPU given by --gpu";
  roofline.source = "--gpu";
  roofline.launch_ms = kLaunchMs;
  for (const std::string_view item : split(asked, ",")) {
    const std::string key = to_lower(trim(before(item, "=")));
    const double value = parse_number(after(item, "=")).value_or(0);
    if (value <= 0 || (key != "memory" && !has_word(kMaths, key))) refuse_gpu(asked);
    if (key == "memory") {
      roofline.bytes_per_s = value * 1e9;
    } else {
      roofline.ceilings.push_back({key, key != "fp32", value * 1e12});
    }
  }
  if (roofline.bytes_per_s <= 0 || roofline.ceilings.empty()) refuse_gpu(asked);
  return roofline;
}

std::optional<Roofline> roofline_asked_for(std::string_view asked) {
  if (asked.empty()) return std::nullopt;
  if (contains(asked, "=")) return roofline_of_figures(asked);
  const GpuModel* model = gpu_named(asked);
  if (model == nullptr) model = gpu_named("Jetson AGX " + std::string(asked));
  if (model == nullptr) refuse_gpu(asked);
  return roofline_of(*model);
}

}  // namespace

std::optional<Roofline> find_peaks(const GpuFacts& gpu, std::string_view asked,
                                   std::vector<std::string>& warnings) {
  std::optional<Roofline> chosen = roofline_asked_for(asked);
  const bool jetson = tensorrt::is_jetson(gpu.compute_capability);
  // The files name only a Jetson's chip, so the user may say which module it is.
  if (jetson && chosen && chosen->compute_capability == gpu.compute_capability) return chosen;

  const GpuModel* model = jetson ? jetson_fitting(gpu) : gpu_named(gpu.name);
  if (model != nullptr && !gpu.compute_capability.empty() &&
      model->compute_capability != gpu.compute_capability) {
    model = nullptr;
  }
  std::optional<Roofline> own = model != nullptr ? roofline_as_reported(*model, gpu) : std::nullopt;
  if (!own) own = roofline_of_device_block(gpu);
  // Figures are given to correct what is known, as for a power mode.
  if (own && chosen && contains(asked, "=")) {
    own->source = chosen->source;
    own->bytes_per_s = chosen->bytes_per_s;
    own->ceilings = chosen->ceilings;
    return own;
  }
  if (own && chosen && own->gpu != chosen->gpu) {
    warnings.push_back(formatted("--gpu is ignored: the files say that the run was on {}.", own->gpu));
  }
  return own ? own : chosen;
}

std::optional<double> peak_of(const Roofline& roofline, std::string_view math,
                              std::optional<bool> tensor_cores) {
  std::optional<double> peak;
  for (const Ceiling& ceiling : roofline.ceilings) {
    // FP32 tensors may be multiplied as TF32.
    const bool same = ceiling.math == math || (math == "fp32" && ceiling.math == "tf32");
    if (same && tensor_cores.value_or(ceiling.tensor_cores) == ceiling.tensor_cores) {
      peak = std::max(peak.value_or(0), ceiling.operations_per_s);
    }
  }
  return peak;
}

}  // namespace layerscope
