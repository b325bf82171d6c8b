#include "measure/load/decoder.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr int kDecodedTokens = 32;

struct Lengths {
  std::int64_t batch = 1, tokens = 1, past = 0;
};

// The cross-attention's cache does not grow, so it does not count as one here.
bool is_cache(const DeclaredInput& input) {
  const std::string name = to_lower(input.name);
  const bool is_named = contains(name, "past") || contains(name, "cache") || contains(name, "kv");
  return is_named && !contains(name, "encoder") && input.shape.size() >= 3 &&
         std::ranges::any_of(std::span(input.shape).subspan(1), [](std::int64_t size) { return size < 0; });
}

// Exporters differ in the order of the axes, but the cache's length is always its last free one.
std::vector<std::int64_t> shape_at(const DeclaredInput& input, const Lengths& lengths) {
  std::vector<std::int64_t> shape = input.shape;
  bool is_last = true;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] >= 0) continue;
    if (is_cache(input)) {
      shape[axis] = is_last ? lengths.past : lengths.batch;
    } else if (axis == 0 && (shape.size() > 1 || !contains_nocase(input.name, "pos"))) {
      shape[axis] = lengths.batch;
    } else {
      shape[axis] = lengths.tokens + (is_last && contains_nocase(input.name, "mask") ? lengths.past : 0);
    }
    is_last = false;
  }
  return shape;
}

// An engine may have been built for a cache that is never empty.
std::int64_t least_past(const DeclaredInput& cache) {
  const auto last_free = std::ranges::find_if(cache.shape.rbegin(), cache.shape.rend(),
                                              [](std::int64_t size) { return size < 0; });
  return cache.least.empty() ? 0
                             : cache.least.at(static_cast<std::size_t>(cache.shape.rend() - last_free - 1));
}

void require_plain_decoder(const RunJob& job, const DeclaredInputs& inputs) {
  if (std::ranges::count(inputs, "use_cache_branch", &DeclaredInput::name) > 0) {
    throw Error(job.model, "", "this decoder chooses by 'use_cache_branch' whether to read its cache",
                "Give the one that always does, decoder_with_past_model.onnx");
  }
  if (job.cuda_graph)
    throw Error(
        "a decoder's shapes change with every token, so it cannot be a CUDA graph. Drop --cuda-graph.");
  if (job.streams != std::vector{1}) throw Error("a decoder is measured on one stream. Drop --streams.");
  for (const DeclaredInput& input : inputs) {
    const bool is_given =
        std::ranges::count(job.input_shapes, input.name, &InputShapes::value_type::first) > 0;
    if (contains_nocase(input.name, "encoder") && !is_given && std::ranges::count(input.shape, -1) > 0)
      throw Error(
          formatted("the length of {} is the encoder's, so give it with --shapes.", quoted_name(input.name)));
  }
}

}  // namespace

SweepPlan plan_for_decoder(const RunJob& job, const DeclaredInputs& inputs,
                           const std::vector<InputShapes>& prompts) {
  DeclaredInputs caches;
  std::ranges::copy_if(inputs, std::back_inserter(caches), is_cache);
  std::vector<std::string> names;
  for (const DeclaredInput& cache : caches) names.push_back(cache.name);
  const auto names_cache = [&](const InputShapes& shapes) {
    return std::ranges::any_of(shapes, [&](const auto& one) { return is_among(names, one.first); });
  };
  if (caches.empty() || names_cache(job.input_shapes) || std::ranges::any_of(prompts, names_cache)) return {};
  require_plain_decoder(job, inputs);

  const auto shapes_at = [&](const Lengths& lengths) {
    InputShapes shapes;
    for (const DeclaredInput& input : inputs) shapes.emplace_back(input.name, shape_at(input, lengths));
    set_shapes(shapes, job.input_shapes);
    return shapes;
  };
  std::vector<Setup> setups;
  Lengths least{INT64_MAX}, most;
  for (const DecoderPhase phase : {DecoderPhase::kPrefill, DecoderPhase::kDecode}) {
    for (const InputShapes& prompt : prompts) {
      const std::vector<std::int64_t>& tokens = prompt.front().second;
      if (tokens.size() < 2 || tokens[0] < 1 || tokens[1] < 1)
        throw Error(
            "--sweep: give a decoder's prompts by their batch and their length, as in input_ids:1x128.");
      const std::int64_t batch = tokens[0], length = tokens[1];
      least.batch = std::min(least.batch, batch);
      most = {std::max(most.batch, batch), std::max(most.tokens, length),
              std::max(most.past, length + kDecodedTokens)};
      Setup& setup = setups.emplace_back(Setup{job, {.phase = phase, .context = length}, {}, names});
      if (batch > 1) setup.about.batch = batch;
      setup.about.items_per_inference =
          static_cast<double>(batch * (phase == DecoderPhase::kPrefill ? length : 1));
      // No two prompts in a row have the same length, and TensorRT has work to do when a shape changes.
      for (std::int64_t own = length;
           phase == DecoderPhase::kPrefill && own >= std::max<std::int64_t>(1, length - 1); --own)
        setup.steps.push_back(shapes_at({batch, own, least_past(caches.front())}));
      for (int token = 0; phase == DecoderPhase::kDecode && token < kDecodedTokens; ++token)
        setup.steps.push_back(shapes_at({batch, 1, length + token}));
      setup.job.input_shapes = setup.steps.front();
    }
  }
  // TensorRT requires each end of the range to be a step that the model can run. Most of the time is
  // decoding.
  RunJob build = job;
  build.input_shapes = shapes_at({most.batch, 1, most.tokens});
  build.min_shapes = shapes_at(least);
  build.max_shapes = shapes_at(most);
  return {setups, build};
}

}  // namespace layerscope
