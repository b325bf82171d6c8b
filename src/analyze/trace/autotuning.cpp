#include "analyze/trace/autotuning.hpp"

#include <unordered_set>
#include <vector>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kLongestTactic = 3;  // kernels, such as a reformat and a convolution
// A builder times each run, or each batch of about eight; this leaves room for larger batches.
constexpr std::size_t kMostKernelsPerTiming = 32;

bool ends_in_repeat(const LaunchTimeline& timeline, std::span<const OpId> kernels) {
  const auto from_end = [&](std::size_t back) {
    return timeline.ops[kernels[kernels.size() - 1 - back]].name;
  };
  for (std::size_t period = 1; period <= kLongestTactic && 2 * period <= kernels.size(); ++period) {
    std::size_t same = 0;
    while (same < period && from_end(same) == from_end(same + period)) ++same;
    if (same == period) return true;
  }
  return false;
}

}  // namespace

// A network repeats a kernel here and there, and loading weights repeats one or two many times. With no
// timing events in the trace, a quarter of the kernels must be repeats.
bool Autotuning::is_build() const {
  return builders > 0 || (timed_repeats >= kLeastTimedRepeats && repeated_variety >= 2) ||
         (repeated_variety >= kLeastTactics && 4 * repeats >= kernels);
}

// Half of the kernels are timed one by one, or three in four repeat and are timed in batches.
bool Autotuning::is_only_timing() const {
  return is_build() && (2 * timed_repeats >= kernels ||
                        (4 * repeats >= 3 * kernels && kMostKernelsPerTiming * timed_repeats >= kernels));
}

std::string Autotuning::evidence() const {
  const auto count = [](std::size_t number) { return static_cast<std::int64_t>(number); };
  std::vector<std::string> signs{
      formatted("{} of {}", counted(count(kernels), "kernel"), counted(count(variety), "kind"))};
  if (repeats > 0) signs.push_back(formatted("{} run again at once", format_count(count(repeats))));
  if (timed > 0) signs.push_back(formatted("{} after a wait for a timing event", format_count(count(timed))));
  if (builders > 0) signs.push_back(formatted("{} marked as the builder's", format_count(count(builders))));
  return join(signs, ", ");
}

Autotuning find_tuning(const LaunchTimeline& timeline, std::span<const OpId> kernels) {
  Autotuning tuning;
  tuning.kernels = kernels.size();
  std::unordered_set<StringId> all;
  std::unordered_set<StringId> repeated;
  const auto name = [&](std::size_t at) { return timeline.ops[kernels[at]].name; };
  const auto repeats_at = [&](std::size_t at) { return ends_in_repeat(timeline, kernels.first(at + 1)); };
  struct Extent {
    std::size_t first = 0, end = 0;
    void add(std::size_t from, std::size_t at) {
      if (end == 0) first = from;
      end = at + 1;
    }
  };
  Extent sure;
  Extent likely;
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    all.insert(name(at));
    const bool is_repeat = repeats_at(at);
    const bool is_timed = timeline.launches[kernels[at]].after_timing;
    const bool is_timed_repeat = is_timed && (is_repeat || (at > 0 && repeats_at(at - 1)));
    const bool is_builders = timeline.is_builders(kernels[at]);
    if (is_repeat) repeated.insert(name(at));
    tuning.repeats += is_repeat ? 1 : 0;
    tuning.timed += is_timed ? 1 : 0;
    tuning.timed_repeats += is_timed_repeat ? 1 : 0;
    tuning.builders += is_builders ? 1 : 0;
    // A tactic's later runs are as much the builder's as the marked one before them.
    const bool continues = is_repeat && sure.end > 0 && at <= sure.end + 1;
    if (is_builders || continues || (is_timed && is_repeat)) sure.add(is_builders ? at : at - 1, at);
    if (is_repeat && at > 1 && repeats_at(at - 1)) likely.add(at - 2, at);
  }
  const Extent& signs = sure.end > 0 ? sure : likely;
  tuning.first = signs.first;
  tuning.end = signs.end;
  tuning.variety = all.size();
  tuning.repeated_variety = repeated.size();
  return tuning;
}

}  // namespace layerscope
