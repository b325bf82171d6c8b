#include "analyze/trace/repeats.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include "base/lists.hpp"

namespace layerscope {
namespace {

using Tokens = std::span<const std::uint32_t>;

// A tactic being timed has fewer different kernels than a network. A tiny network is believed once it has
// repeated more often than a builder would.
constexpr std::size_t kNetworkVariety = 5, kTinyNetworkVariety = 3, kTinyNetworkRepeats = 50;
// These three only bound the work.
constexpr std::size_t kMostSequences = 16, kSampledRepeats = 16, kCandidatesPerPart = 4;
// A period counts towards a cycle's score up to a tactic's length, so that a burst cannot outscore a network.
constexpr std::size_t kLongestScoredPeriod = 8;
// Inferences run to the end of a trace, but for a tenth of their length; a build comes first.
constexpr std::size_t kScoreAtEnd = 4, kTailDivisor = 10;
// A boundary has a wait before it in four repeats of five.
constexpr int kVotesAgainstWait = 4;
// Waits at more than two places, and after more than a quarter of the steps, are a profiler's.
constexpr std::size_t kMostWaits = 2, kStepsPerWait = 4;
// Beside the next widest gap: one this much wider marks where a repeat starts, and proves a pause.
constexpr Nanoseconds kClearGapFactor = 3, kPauseFactor = 10;
// Kernels of one network lie some tens of microseconds apart at most, so twenty times that parts two jobs.
constexpr Nanoseconds kWidestUsualGap = 50'000, kBreakFactor = 20;
// A loop that other work follows must be a quarter of the trace, or it is a network's repeated block.
constexpr std::size_t kLeastLoopDivisor = 4;

// For each position of `text`, how far it agrees with the start of `pattern` (the Z algorithm).
std::vector<std::uint32_t> match_lengths(Tokens pattern, Tokens text) {
  std::vector<std::uint32_t> own(pattern.size());
  std::vector<std::uint32_t> lengths(text.size());
  const auto fill = [&](Tokens against, std::vector<std::uint32_t>& out, std::size_t first) {
    Span known;
    for (std::size_t i = first; i < against.size(); ++i) {
      std::size_t length = i < known.end ? std::min<std::size_t>(own[i - known.begin], known.end - i) : 0;
      while (length < pattern.size() && i + length < against.size() && pattern[length] == against[i + length])
        ++length;
      out[i] = static_cast<std::uint32_t>(length);
      if (i + length > known.end) known = {i, i + length};
    }
  };
  fill(pattern, own, 1);
  fill(text, lengths, 0);
  return lengths;
}

std::size_t variety_of(Tokens tokens) {
  return std::unordered_set<std::uint32_t>(tokens.begin(), tokens.end()).size();
}

// A stretch in which every step equals the one a period later.
struct Cycle {
  Span span;
  std::size_t period = 0;
  std::size_t start = 0;  // of a whole repeat
  std::size_t score = 0;
  bool synchronised = false, weak = false;
};

class CycleSearch {
 public:
  explicit CycleSearch(std::span<const SequenceStep> steps) : steps_(steps), tokens_(steps.size()) {
    std::transform(steps.begin(), steps.end(), tokens_.begin(),
                   [](const SequenceStep& step) { return step.token; });
  }

  // Divide and conquer, after Main and Lorentz: a cycle crosses the middle or lies in one half.
  std::optional<Cycle> best() {
    std::optional<Cycle> best;
    std::vector<Span> pending{{0, tokens_.size()}};
    while (!pending.empty()) {
      const Span part = pending.back();
      pending.pop_back();
      if (part.size() < 2 || (best && score_of(part, part.size()) <= best->score)) continue;
      const std::size_t middle = part.begin + part.size() / 2;
      Span left{part.begin, middle};
      Span right{middle, part.end};
      for (Cycle& cycle : crossing(part, middle)) {
        // What repeats inside a cycle is part of it.
        if (cycle.span.begin <= left.begin) left = {};
        if (cycle.span.end >= right.end) right = {};
        if ((!best || cycle.score > best->score) && accept(cycle)) best = cycle;
      }
      pending.push_back(left);
      pending.push_back(right);
    }
    return best;
  }

 private:
  // Inferences are long and run to the end; a build's bursts are short and come first.
  [[nodiscard]] std::size_t score_of(Span span, std::size_t period) const {
    return span.size() * std::min<std::size_t>(period, kLongestScoredPeriod) *
           (reaches_end(span, period) ? kScoreAtEnd : 1);
  }

  [[nodiscard]] bool reaches_end(Span span, std::size_t period) const {
    return tokens_.size() - span.end <= std::max(period / 2, span.size() / kTailDivisor);
  }

  // The few best cycles of `part` that cross `middle`, each extended as far as it goes.
  [[nodiscard]] std::vector<Cycle> crossing(Span part, std::size_t middle) const {
    const Tokens all = Tokens(tokens_).subspan(part.begin, part.size());
    const std::vector<std::uint32_t> reversed(all.rbegin(), all.rend());
    const auto ahead = match_lengths(all.subspan(middle - part.begin), all);
    const auto behind = match_lengths(Tokens(reversed).subspan(part.end - middle), reversed);

    std::vector<Cycle> cycles;
    const auto consider = [&](std::size_t other, std::size_t period) {
      const std::size_t forward = other < part.end ? ahead[other - part.begin] : 0;
      const std::size_t backward = other > part.begin ? behind[part.end - other] : 0;
      if (forward + backward < period) return;
      const Span span{std::min(other, middle) - backward, std::max(other, middle) + forward};
      const auto holds_it = [&](const Cycle& c) {
        return c.span.begin <= span.begin && span.end <= c.span.end;
      };
      if (std::ranges::none_of(cycles, holds_it)) cycles.push_back({.span = span, .period = period});
    };
    for (std::size_t period = 1; period <= part.size() / 2; ++period) {
      consider(middle - period, period);
      consider(middle + period, period);
    }
    std::ranges::sort(cycles, [](auto& a, auto& b) { return a.span.size() > b.span.size(); });
    cycles.resize(std::min<std::size_t>(cycles.size(), kCandidatesPerPart));
    for (Cycle& cycle : cycles) {
      auto& [begin, end] = cycle.span;
      while (begin > 0 && tokens_[begin - 1] == tokens_[begin - 1 + cycle.period]) --begin;
      while (end < tokens_.size() && tokens_[end] == tokens_[end - cycle.period]) ++end;
      cycle.score = score_of(cycle.span, cycle.period);
    }
    return cycles;
  }

  // What precedes one position of the period, over the last repeats.
  struct Seam {
    bool synchronised = false;
    Nanoseconds gap = INT64_MAX;  // the least
  };

  [[nodiscard]] std::vector<Seam> seams_of(const Cycle& cycle) const {
    std::vector<Seam> seams(cycle.period);
    const std::size_t sampled = std::min(cycle.span.size() - 1, kSampledRepeats * cycle.period);
    std::vector<int> votes(cycle.period);
    for (std::size_t i = cycle.span.end - sampled; i < cycle.span.end; ++i) {
      const std::size_t offset = (i - cycle.span.begin) % cycle.period;
      votes[offset] += steps_[i].after_sync ? 1 : -kVotesAgainstWait;
      seams[offset].gap = std::min(seams[offset].gap, steps_[i].gap);
    }
    const auto marks = static_cast<std::size_t>(std::ranges::count_if(votes, [](int v) { return v > 0; }));
    if (marks > std::max(kMostWaits, cycle.period / kStepsPerWait)) return seams;
    for (std::size_t offset = 0; offset < cycle.period; ++offset)
      seams[offset].synchronised = votes[offset] > 0;
    return seams;
  }

  // Decides where a repeat starts, and whether the cycle is made of inferences.
  bool accept(Cycle& cycle) const {
    const std::size_t period = cycle.period;
    const std::size_t variety = variety_of(Tokens(tokens_).subspan(cycle.span.begin, period));
    const bool at_end = reaches_end(cycle.span, period);
    cycle.weak = variety < kNetworkVariety &&
                 (variety < kTinyNetworkVariety || cycle.span.size() / period < kTinyNetworkRepeats);
    if (cycle.weak && !at_end) return false;

    const std::vector<Seam> seams = seams_of(cycle);
    const std::size_t by_end = cycle.span.size() % period;
    std::size_t widest = 0;
    for (std::size_t i = 1; i < period; ++i) {
      const auto rank = [&](std::size_t at) { return std::pair(seams[at].synchronised, seams[at].gap); };
      if (rank(i) > rank(widest)) widest = i;
    }
    Nanoseconds runner_up = 0;
    for (std::size_t i = 0; i < period; ++i) runner_up = std::max(runner_up, i == widest ? 0 : seams[i].gap);
    cycle.synchronised = seams[widest].synchronised;

    std::size_t offset = widest;
    if (cycle.synchronised) {
      if (seams[0].synchronised) offset = 0;
      if (seams[by_end].synchronised) offset = by_end;
    } else if (seams[widest].gap <= kClearGapFactor * runner_up || cycle.span.size() - widest < 2 * period) {
      // The trace's start is a boundary unless recording began mid-run, and its end unless it was cut.
      const bool starts_afresh = cycle.span.begin == 0 || steps_[cycle.span.begin].after_sync;
      offset = starts_afresh && by_end != 0 && cycle.span.end == tokens_.size() ? 0 : by_end;
    }
    cycle.start = cycle.span.begin + offset;
    if (cycle.span.end - cycle.start < 2 * period &&
        !(cycle.synchronised && cycle.span.size() == tokens_.size())) {
      return false;
    }
    const bool paused =
        period > 1 && offset == widest && seams[widest].gap > kPauseFactor * runner_up && runner_up > 0;
    return cycle.synchronised || paused || stands_alone(cycle, seams[widest].gap);
  }

  // Blocks inside a network run straight on into the rest of it. Inferences have nothing attached.
  [[nodiscard]] bool stands_alone(const Cycle& cycle, Nanoseconds usual_gap) const {
    const auto [begin, end] = cycle.span;
    const auto is_break = [&](std::size_t at) {
      return at == 0 || at == steps_.size() || steps_[at].after_sync ||
             steps_[at].gap > kBreakFactor * std::max(usual_gap, kWidestUsualGap);
    };
    if (end == tokens_.size() && (end - cycle.start) % cycle.period == 0 && begin > cycle.period / 2)
      return true;
    return is_break(end) && (is_break(begin) || is_break(cycle.start)) &&
           (end == tokens_.size() || kLeastLoopDivisor * cycle.span.size() >= tokens_.size());
  }

  std::span<const SequenceStep> steps_;
  std::vector<std::uint32_t> tokens_;
};

// A loop that does something extra every tenth time has a long period with the inference inside it.
Cycle innermost_cycle(std::span<const SequenceStep> steps, Cycle cycle) {
  const std::optional<Cycle> inner = CycleSearch(steps.subspan(cycle.start, cycle.period)).best();
  if (inner && inner->synchronised && !inner->weak && 2 * inner->span.size() >= cycle.period) {
    cycle.start += inner->start;
    cycle.period = inner->period;
    cycle.synchronised = true;
  }
  return cycle;
}

}  // namespace

std::optional<std::size_t> find_part(Tokens whole, Tokens part) {
  const std::vector<std::uint32_t> lengths = match_lengths(part, whole);
  const auto found = std::ranges::find(lengths, part.size());
  if (found == lengths.end()) return std::nullopt;
  return static_cast<std::size_t>(found - lengths.begin());
}

bool is_loop(std::span<const SequenceStep> steps, bool synchronised) {
  const std::optional<Cycle> cycle = CycleSearch(steps).best();
  if (!cycle || (synchronised && !cycle->synchronised) || (cycle->period == 1 && !cycle->synchronised))
    return false;
  return cycle->synchronised
             ? 2 * cycle->span.size() > steps.size() && (!cycle->weak || cycle->span.size() == steps.size())
             : cycle->span.size() == steps.size() && !cycle->weak;
}

std::vector<Repeats> find_repeats(std::span<const SequenceStep> steps) {
  std::vector<Repeats> found;
  std::vector<std::uint32_t> networks;  // the sequences found so far, end to end
  // Each round works on what the earlier ones left, closed up, so that models that take turns are all found.
  std::vector<SequenceStep> left(steps.begin(), steps.end());
  std::vector<std::size_t> places(steps.size());
  std::iota(places.begin(), places.end(), 0);

  for (std::size_t round = 0; round < kMostSequences; ++round) {
    const std::optional<Cycle> outer = CycleSearch(left).best();
    if (!outer) break;
    const Cycle cycle = innermost_cycle(left, *outer);
    std::vector<std::uint32_t> tokens(left.size());
    std::transform(left.begin(), left.end(), tokens.begin(),
                   [](const SequenceStep& step) { return step.token; });
    const Tokens pattern = Tokens(tokens).subspan(cycle.start, cycle.period);
    const std::vector<std::uint32_t> lengths = match_lengths(pattern, tokens);

    Repeats repeats{.spans = {}, .synchronised = cycle.synchronised, .weak = cycle.weak};
    std::size_t kept = 0;
    for (std::size_t i = 0; i < tokens.size();) {
      // A short sequence also turns up by chance, as in the build that timed its kernels.
      const bool counts = lengths[i] == cycle.period && (!cycle.weak || i >= cycle.start);
      if (!counts) {
        left[kept] = left[i];
        places[kept++] = places[i++];
        continue;
      }
      const Span span{places[i], places[i + cycle.period - 1] + 1};
      if (span.size() == cycle.period) repeats.spans.push_back(span);
      i += cycle.period;
    }
    left.resize(kept);
    places.resize(kept);

    const bool is_extra =
        !found.empty() && (cycle.weak || repeats.spans.size() < 2 || find_part(networks, pattern));
    if (is_extra || repeats.spans.empty()) continue;
    extend(networks, pattern);
    found.push_back(std::move(repeats));
  }
  return found;
}

}  // namespace layerscope
