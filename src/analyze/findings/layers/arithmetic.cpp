// Layers that use slower arithmetic than the GPU offers.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "analyze/findings/layers/rules.hpp"
#include "analyze/layers/working_kernel.hpp"
#include "analyze/roofline/peaks.hpp"
#include "analyze/roofline/roofline.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr double kMissShare = 0.05;
constexpr double kLeastArithmeticGain = 0.02;
constexpr double kFallbackShare = 0.10, kCompiledFallbackShare = 0.03;
constexpr double kFp32EngineShare = 0.90;
// Fewer channels than this cannot be padded for Tensor Cores at a gain: an image, or a depthwise filter.
constexpr double kFewChannels = 8;
// Narrowing to FP16 halves the traffic and at least doubles the arithmetic.
constexpr double kGainOfNarrowing = 0.5;

std::string_view arithmetic_of(const Layer& layer) {
  return layer.work && !layer.work->math.empty() ? layer.work->math : layer.precision;
}

// The multiple of channels that Tensor Cores work in.
double alignment_of(std::string_view precision) {
  if (precision == "fp4") return 32;
  if (precision == "int8" || precision == "fp8") return 16;
  if (precision == "fp16" || precision == "bf16") return 8;
  return precision == "tf32" || precision == "fp32" ? 4 : 1;
}

// Faster arithmetic cannot lower the least time of a layer whose bytes need longer.
bool may_gain_by_arithmetic(const Work& work) {
  if (work.bound) return work.bound == Bound::kCompute;
  return !work.arithmetic_ms || !work.traffic_ms || *work.arithmetic_ms > *work.traffic_ms;
}

// Where the GPU is unknown, another layer's kernel can prove that it has them.
class TensorCores {
 public:
  explicit TensorCores(const Survey& survey) : survey_(survey) {
    for (const Layer& layer : survey.profile().layers) {
      if (!layer.work || !layer.work->tensor_cores.value_or(false)) continue;
      seen_ = true;
      seen_tf32_ = seen_tf32_ || layer.work->math == "tf32";
    }
  }

  [[nodiscard]] bool exist_for(int id) const {
    const std::string& precision = survey_.layer(id).precision;
    const std::optional<Roofline>& roofline = survey_.profile().roofline;
    if (roofline) return peak_of(*roofline, precision, true).has_value();
    return precision == "fp32" ? seen_tf32_ : seen_ && !precision.empty();
  }

  [[nodiscard]] bool missed_by(int id) const {
    const Layer& layer = survey_.layer(id);
    if (!multiplies_matrices(survey_.kind(id)) || !layer.work || layer.work->tensor_cores.value_or(true))
      return false;
    const std::string_view kernel = main_kernel(layer);
    const std::optional<Channels> channels = channels_of(layer, survey_.kind(id));
    const bool depthwise = contains_nocase(kernel, "depthwise") ||
                           (layer.detail.groups > 1 && channels && channels->in < kFewChannels);
    // A product with one row has nothing for them to do. A Winograd kernel won against them on time.
    return exist_for(id) && are_faster_for(layer.precision) && !depthwise &&
           !contains_nocase(kernel, "gemv") && !contains_nocase(kernel, "_smallN_") &&
           !contains_nocase(kernel, "winograd") && !survey_.is_brief(id) &&
           may_gain_by_arithmetic(*layer.work);
  }

  // Kernels seldom come nearer than twice their limit.
  [[nodiscard]] double gain_of_using(int id) const {
    const Layer& layer = survey_.layer(id);
    const std::optional<Roofline>& roofline = survey_.profile().roofline;
    if (!roofline || !layer.work || !layer.work->operations || !layer.work->bytes) return survey_.ms(id) / 2;
    const double peak = peak_of(*roofline, layer.precision, true).value_or(1);
    const double limit_ms =
        std::max(*layer.work->operations / peak, *layer.work->bytes / roofline->bytes_per_s) * 1e3;
    return survey_.ms(id) - std::max(2 * limit_ms, survey_.ms(id) / 4);
  }

 private:
  // A GeForce's TF32 is no faster than its FP32.
  [[nodiscard]] bool are_faster_for(const std::string& precision) const {
    const std::optional<Roofline>& roofline = survey_.profile().roofline;
    return !roofline || peak_of(*roofline, precision, true) > peak_of(*roofline, precision, false);
  }

  const Survey& survey_;
  bool seen_ = false, seen_tf32_ = false;
};

// The share of the arithmetic that goes on padding. Channels that the task fixes are left out: an image's
// three, those that the first layer reads, and those of the last.
double padding_share(const Survey& survey, int id, bool is_first, bool is_last) {
  const std::optional<Channels> channels = channels_of(survey.layer(id), survey.kind(id));
  if (!channels || survey.layer(id).detail.groups > 1) return 0;
  const double unit = alignment_of(survey.layer(id).precision);
  const auto used = [unit](double count) { return count / (std::ceil(count / unit) * unit); };
  return 1 - (is_first || channels->in <= 4 ? 1 : used(channels->in)) * (is_last ? 1 : used(channels->out));
}

std::vector<bool> feeds_a_product(const Survey& survey) {
  std::vector<bool> feeds(survey.profile().layers.size(), survey.profile().edges.empty());
  for (int id = survey.size() - 1; id >= 0; --id) {
    if (!multiplies_matrices(survey.kind(id)) && !feeds[static_cast<std::size_t>(id)]) continue;
    for (std::size_t input = 0; input < survey.layer(id).detail.inputs.size(); ++input) {
      if (const int from = survey.producer(id, input); from >= 0)
        feeds[static_cast<std::size_t>(from)] = true;
    }
  }
  return feeds;
}

std::vector<bool> follows_a_product(const Survey& survey) {
  std::vector<bool> follows(survey.profile().layers.size(),
                            survey.profile().edges.empty() || survey.profile().partial);
  for (const Edge& edge : survey.profile().edges) {  // in the order of their readers
    if (follows[edge.from] || multiplies_matrices(survey.kind(edge.from)) ||
        survey.kind(edge.from) == Kind::kRegion)
      follows[edge.to] = true;
  }
  return follows;
}

// A layout that packs channels in eights cannot be pooled or joined with a ragged last pack, so TensorRT
// copies such tensors to another layout and back.
LayerIds reformats_caused_by(const Survey& survey, const LayerIds& unaligned) {
  std::unordered_set<std::string_view> names;
  double unit = 1;
  for (const int id : unaligned) {
    names.insert(survey.layer(id).name);
    unit = std::max(unit, alignment_of(survey.layer(id).precision));
  }
  std::vector<bool> caused(survey.profile().layers.size());
  return survey.select([&](int id) {
    if (survey.kind(id) != Kind::kReformat || survey.converts_input(id) || survey.converts_output(id) ||
        survey.is_priced(id) || survey.input_type(id) != survey.output_type(id))
      return false;
    const Layer& layer = survey.layer(id);
    const std::optional<Shape> shape =
        layer.detail.inputs.empty() ? std::nullopt : layer.detail.inputs[0].shape;
    const int before = survey.producer(id);
    caused[id] = shape && shape->size() >= 4 ? std::fmod(static_cast<double>((*shape)[1]), unit) != 0 ||
                                                   (before >= 0 && caused[before])
                                             : names.contains(layer.neighbour);
    return static_cast<bool>(caused[id]);
  });
}

bool computes(const Survey& survey, int id) {
  return survey.layer(id).role == Role::kCompute && survey.layer(id).device == Device::kGpu &&
         survey.kind(id) != Kind::kQuantize && survey.kind(id) != Kind::kMovement;
}

// A kernel's name speaks for the tensors only where they are unknown.
std::string_view working_type(const Survey& survey, int id) {
  if (!survey.input_type(id).empty()) return survey.input_type(id);
  const std::string& precision = survey.layer(id).precision;
  return precision == "tf32" ? std::string_view("fp32") : precision;
}

LayerIds fp32_layers(const Survey& survey) {
  return survey.select([&](int id) {
    const std::string_view out = survey.output_type(id);
    return computes(survey, id) && working_type(survey, id) == "fp32" && (out.empty() || out == "fp32");
  });
}

LayerIds narrow_layers(const Survey& survey) {
  return survey.select([&](int id) {
    return multiplies_matrices(survey.kind(id)) &&
           is_one_of(working_type(survey, id), "fp16 bf16 int8 fp8 fp4");
  });
}

bool has_fast_fp16(const std::optional<Roofline>& roofline) {
  return !roofline || peak_of(*roofline, "fp16", std::nullopt) > peak_of(*roofline, "fp32", false);
}

bool asked_for_narrow(const RunFacts& run) {
  return std::ranges::any_of(std::array{"FP16", "BF16", "INT8", "FP8", "FP4"},
                             [&](const char* type) { return was_asked_for(run, type); });
}

double gain_of_narrowing(const Survey& survey, int id) {
  if (!survey.is_brief(id)) return survey.ms(id) * kGainOfNarrowing;
  // A trace's time for a product holds no gap, so what is beyond a launch is its own.
  const std::optional<Roofline>& gpu = survey.profile().roofline;
  const bool is_traced_product = survey.layer(id).is_step && multiplies_matrices(survey.kind(id));
  return is_traced_product && gpu ? (survey.ms(id) - gpu->launch_ms) * kGainOfNarrowing : 0;
}

}  // namespace

std::optional<Finding> find_unaligned_channels(Survey& survey) {
  const TensorCores cores(survey);
  const std::vector<bool> feeds = feeds_a_product(survey), follows = follows_a_product(survey);
  const auto padding = [&](int id) { return padding_share(survey, id, !follows[id], !feeds[id]); };
  const LayerIds ids = survey.select([&](int id) {
    return multiplies_matrices(survey.kind(id)) && cores.exist_for(id) && !survey.is_brief(id) &&
           !survey.is_priced(id) && padding(id) > 0;
  });
  if (survey.share(ids) < kMissShare) return std::nullopt;
  const auto gain = [&](int id) {
    if (survey.kind(id) == Kind::kReformat) return survey.ms(id);
    return std::max(cores.missed_by(id) ? cores.gain_of_using(id) : 0, survey.ms(id) * padding(id));
  };
  const LayerIds reformats = reformats_caused_by(survey, ids);
  LayerIds all = ids;
  extend(all, reformats);
  auto finding = survey.price("unaligned-channels", all, kLeastArithmeticGain, gain, [&](int id) {
    if (survey.kind(id) == Kind::kReformat) return std::string("a reformat that they cause");
    const Channels channels = channels_of(survey.layer(id), survey.kind(id)).value_or(Channels{});
    return formatted("{:.0f} channels in, {:.0f} out; {} works in multiples of {:.0f}{}", channels.in,
                     channels.out, to_upper(survey.layer(id).precision),
                     alignment_of(survey.layer(id).precision),
                     cores.missed_by(id) ? "; not on Tensor Cores" : "");
  });
  if (!finding) return std::nullopt;
  finding->message = formatted(
      "Channel counts are not aligned for Tensor Cores, so work is padded or runs without them: {}.",
      survey.summary(ids, "layer"));
  if (!reformats.empty())
    finding->message += formatted(" Because of them, {}.", survey.summary(reformats, "reformat"));
  finding->fix =
      "Make the channel counts multiples of 8 for FP16 and of 16, better 32, for INT8. Round down when "
      "pruning; rounding up costs no time, as the padding is computed anyway. Padding them with zeros "
      "needs no training, and `layerscope tune --dry-run` says if it can be done.";
  return finding;
}

std::optional<Finding> find_patch_convolution(Survey& survey) {
  const TensorCores cores(survey);
  const LayerIds ids = survey.select([&](int id) {
    const Layer& layer = survey.layer(id);
    const std::optional<Channels> channels = channels_of(layer, survey.kind(id));
    return survey.kind(id) == Kind::kConvolution && channels && layer.detail.groups.value_or(1) == 1 &&
           cores.exist_for(id) && is_patch_embedding(channels->in, layer.detail.kernel, layer.detail.stride);
  });
  auto finding = survey.price("patch-convolution", ids, kLeastArithmeticGain,
                              [&](int id) { return cores.gain_of_using(id); });
  if (!finding) return std::nullopt;
  finding->message =
      formatted("The patch embedding is a convolution over too few channels to fill the Tensor Cores: {}.",
                survey.summary(ids, "layer"));
  finding->fix =
      "Make it a reshape, a transpose and a matrix multiplication by the same weights. "
      "`layerscope tune --dry-run` says if it can be rewritten so.";
  return finding;
}

std::optional<Finding> find_tensor_core_misses(Survey& survey) {
  const TensorCores cores(survey);
  const LayerIds ids = survey.select([&](int id) { return cores.missed_by(id) && !survey.is_priced(id); });
  if (survey.share(ids) < kMissShare) return std::nullopt;
  auto finding = survey.price(
      "tensor-core-miss", ids, kLeastArithmeticGain, [&](int id) { return cores.gain_of_using(id); },
      [&](int id) {
        return formatted("{} kernel {}", to_upper(arithmetic_of(survey.layer(id))),
                         quoted_name(main_kernel(survey.layer(id))));
      });
  if (!finding) return std::nullopt;
  finding->message = formatted("Convolutions or matrix multiplications run without Tensor Cores: {}.",
                               survey.summary(ids, "layer"));
  const RunFacts& run = survey.profile().run;
  if (std::ranges::any_of(ids, [&](int id) { return survey.layer(id).precision == "fp32"; })) {
    finding->fix = formatted(
        "Use FP16: {}. Its Tensor Core kernels cover more shapes, an image's three channels among them.{}",
        survey.how_to_get_fp16(), contains(run.command, "--noTF32") ? " Or drop --noTF32." : "");
  } else {
    finding->fix = survey.setup().advise(
        "Keep channel counts multiples of 8 (16 for INT8). Rebuild on an idle GPU[[ with more room to "
        "search: <optimization-level>, and a larger workspace (<workspace>)|| with a wider search: "
        "<optimization-level>|| with a larger workspace: <workspace>]].");
  }
  return finding;
}

std::optional<Finding> find_precision_fallback(Survey& survey) {
  const RunFacts& run = survey.profile().run;
  const LayerIds narrow = narrow_layers(survey);
  if ((!asked_for_narrow(run) && narrow.empty()) || !has_fast_fp16(survey.profile().roofline))
    return std::nullopt;
  // One engine may be FP32 on purpose, beside another that is not.
  if (survey.profile().mixes_engines) return std::nullopt;
  std::unordered_set<int> narrow_engines;
  for (const int id : narrow) narrow_engines.insert(survey.layer(id).engine);
  LayerIds ids = fp32_layers(survey);
  std::erase_if(ids, [&](int id) {
    return survey.is_priced(id) ||
           (!asked_for_narrow(run) && !narrow_engines.contains(survey.layer(id).engine));
  });
  // The compiler chooses types kernel by kernel, and nothing else tells of a product that it left wide.
  LayerIds products = ids;
  std::erase_if(products,
                [&](int id) { return !survey.layer(id).compiled || !multiplies_matrices(survey.kind(id)); });
  if (survey.share(ids) < kFallbackShare && survey.share(products) < kCompiledFallbackShare)
    return std::nullopt;
  const TensorCores cores(survey);
  const auto gain = [&](int id) {
    return std::max(gain_of_narrowing(survey, id), cores.missed_by(id) ? cores.gain_of_using(id) : 0);
  };
  auto finding = survey.price("precision-fallback", ids, 0, gain, [&](int id) {
    return cores.missed_by(id)                         ? "not on Tensor Cores"
           : arithmetic_of(survey.layer(id)) == "tf32" ? "TF32"
                                                       : "";
  });
  if (!finding) return std::nullopt;
  finding->message =
      formatted("The engine was built for lower precision, but {} in FP32.", survey.summary(ids, "layer"));
  if (!products.empty()) {
    finding->message += formatted(" Inside a compiled region, {} as FP32 or TF32.",
                                  survey.summary(products, "matrix multiplication"));
  }
  const bool has_fp16 = was_asked_for(run, "FP16") || std::ranges::any_of(narrow, [&](int id) {
                          return working_type(survey, id) == "fp16";
                        });
  if (survey.setup().types_come_from_model()) {
    finding->fix = "These layers are FP32 in the model: cast or quantise them there, if accuracy allows.";
  } else if (!has_fp16 && !was_asked_for(run, "INT8") &&
             (was_asked_for(run, "FP8") || was_asked_for(run, "FP4"))) {
    finding->fix = formatted("What is not quantised runs in FP32: {}.", survey.how_to_get_fp16());
  } else if (!has_fp16) {
    finding->fix = survey.setup().advise(
        "[[Allow FP16 along with INT8 (<fp16-beside-int8>). Whatever cannot be INT8 now runs in FP32. "
        "]]Supply any missing scales.");
  } else {
    finding->fix = survey.setup().advise(
        "Drop any precision constraint on these layers that accuracy does not need.[[ The builder also keeps "
        "FP32 to save a reformat: feed and take FP16, with <input-format fp16:chw> and "
        "<output-format fp16:chw>.]] If it stays, the builder found FP32 faster.");
  }
  return finding;
}

std::optional<Finding> find_fp32_engine(Survey& survey) {
  const Assessment& profile = survey.profile();
  if (asked_for_narrow(profile.run) || !narrow_layers(survey).empty() || !has_fast_fp16(profile.roofline))
    return std::nullopt;
  // A generated kernel's name does not give its type.
  const LayerIds all = survey.select([&](int id) {
    return computes(survey, id) && !(survey.layer(id).compiled && working_type(survey, id).empty());
  });
  const LayerIds ids = fp32_layers(survey);
  if (ids.empty() || survey.share(ids) < kFp32EngineShare * survey.share(all)) return std::nullopt;
  auto finding =
      survey.price("fp32-engine", ids, kFallbackShare, [&](int id) { return gain_of_narrowing(survey, id); });
  if (!finding) return std::nullopt;
  finding->message =
      "The whole engine runs in FP32 or TF32. FP16 halves the bytes moved and usually about halves the time.";
  finding->fix = formatted("If accuracy allows, {}. Then compare the outputs.", survey.how_to_get_fp16());
  return finding;
}

}  // namespace layerscope
