#include "analyze/trace/generation.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analyze/trace/shapes.hpp"

namespace layerscope {
namespace {

// With each token the cache is one longer, so the launches or the copies creep up, and never fall. A batch
// that grows does so in larger steps, and a size that depends on the data falls as often as it rises.
constexpr double kCreepFactor = 1.1, kLeastDecodingShare = 0.75;
constexpr std::size_t kLeastTokens = 6, kLeastRises = 2;
constexpr double kLeastRisingShare = 0.05;

using Stretch = std::vector<Run*>;

struct Creep {
  std::vector<Stretch> stretches;
  std::size_t runs = 0, rises = 0;
};

// `own` are the runs of one engine in one thread.
void add_stretches(const LaunchTimeline& timeline, const Stretch& own, Creep& creep) {
  Stretch open;
  std::size_t rises = 0;
  const auto close = [&] {
    if (open.size() >= kLeastTokens) {
      creep.stretches.push_back(open);
      creep.runs += open.size();
      creep.rises += rises;
    }
    open.clear();
    rises = 0;
  };
  RunSize earlier;
  for (Run* const run : own) {
    const RunSize size = size_of(timeline, *run);
    const bool goes_on =
        !open.empty() && size.blocks >= earlier.blocks && size.blocks <= kCreepFactor * earlier.blocks &&
        size.copied_bytes >= earlier.copied_bytes && size.copied_bytes <= kCreepFactor * earlier.copied_bytes;
    if (!goes_on) close();
    rises += goes_on && (size.blocks > earlier.blocks || size.copied_bytes > earlier.copied_bytes) ? 1 : 0;
    open.push_back(run);
    earlier = size;
  }
  close();
}

// The run just before a stretch, unless the recorder rested between the two or it is a token like the others.
Run* prefill_before(const LaunchTimeline& timeline, const Run& first,
                    const std::map<const Run*, Run*>& previous) {
  Run* const run = previous.at(&first);
  const bool is_next_to_it =
      run != nullptr && timeline.window_of(run->kernels.front()) == timeline.window_of(first.kernels.front());
  return is_next_to_it && !run->inference.step ? run : nullptr;
}

// An input that merely grows creeps up too, but it never follows a larger run as a token follows its prompt.
bool follows_a_prompt(const LaunchTimeline& timeline, const Run& first, const Run* before) {
  if (before == nullptr) return false;
  const RunSize prompt = size_of(timeline, *before), token = size_of(timeline, first);
  return before->inference.engine != first.inference.engine || prompt.blocks > token.blocks ||
         prompt.copied_bytes > token.copied_bytes;
}

}  // namespace

std::size_t find_decoder_steps(const LaunchTimeline& timeline, std::vector<Run>& runs, std::size_t engines) {
  std::map<std::tuple<std::int32_t, std::uint32_t, std::uint32_t>, Stretch> in_thread;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Run*> latest;
  std::map<const Run*, Run*> previous;
  std::vector<std::size_t> counts(engines);
  for (Run& run : runs) {
    const Inference& own = run.inference;
    if (!own.complete || timeline.on_host) continue;
    in_thread[{own.engine, own.process, own.thread}].push_back(&run);
    previous[&run] = std::exchange(latest[{own.process, own.thread}], &run);
    ++counts[own.engine];
  }
  std::vector<Creep> creeps(engines);
  for (const auto& [key, own] : in_thread) add_stretches(timeline, own, creeps[std::get<0>(key)]);
  const auto most = std::ranges::max_element(creeps, {}, &Creep::rises);
  if (most == creeps.end()) return engines;
  const auto decoder = static_cast<std::int32_t>(most - creeps.begin());
  if (most->rises < kLeastRises ||
      static_cast<double>(most->rises) < kLeastRisingShare * static_cast<double>(most->runs) ||
      static_cast<double>(most->runs) < kLeastDecodingShare * static_cast<double>(counts[decoder]))
    return engines;
  if (std::ranges::none_of(most->stretches, [&](const Stretch& stretch) {
        return follows_a_prompt(timeline, *stretch.front(), previous.at(stretch.front()));
      }))
    return engines;

  for (const Stretch& stretch : most->stretches) {
    for (Run* const run : stretch) run->inference.step = DecoderPhase::kDecode;
  }
  std::map<std::int32_t, Stretch> prefills;
  for (const Stretch& stretch : most->stretches) {
    if (Run* const run = prefill_before(timeline, *stretch.front(), previous))
      prefills[run->inference.engine].push_back(run);
  }
  std::set<std::int32_t> joined;
  for (const auto& [engine, own] : prefills) {
    // An engine that runs for every token, such as an embedding, is no prefill.
    if (engine != decoder && 2 * counts[engine] > counts[decoder]) continue;
    if (engine != decoder) joined.insert(engine);
    for (Run* const run : own) run->inference.step = DecoderPhase::kPrefill;
  }
  std::map<std::int32_t, std::int32_t> in_order;
  for (Run& run : runs) {
    Inference& own = run.inference;
    if (own.complete && !own.step && (joined.contains(own.engine) || own.engine == decoder))
      own.step = own.engine == decoder ? DecoderPhase::kDecode : DecoderPhase::kPrefill;
    const std::int32_t engine = joined.contains(own.engine) ? decoder : own.engine;
    own.engine = in_order.try_emplace(engine, static_cast<std::int32_t>(in_order.size())).first->second;
  }
  return in_order.size();
}

}  // namespace layerscope
