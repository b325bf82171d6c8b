#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/trace.hpp"

// Finds inferences in a bare sequence of launches: the stretch that repeats, as opposed to the blocks that
// repeat inside a network and the bursts of one kernel that an autotuner makes.
namespace layerscope {

// "Nearly all" leaves room for the conversions around a model, and "always" for a missed wait at either end.
constexpr bool is_nearly_all(std::size_t part, std::size_t whole) { return 5 * part >= 4 * whole; }
constexpr bool is_almost_always(std::size_t times, std::size_t chances) { return 10 * times >= 9 * chances; }

struct SequenceStep {
  Nanoseconds gap = 0;      // since the step before
  std::uint32_t token = 0;  // equal for equal work
  bool after_sync = false;  // the host waited for the GPU, or copied to or from it, just before
  std::uint8_t seam = 0;    // equal where it did so in the same way
};

struct Span {
  std::size_t begin = 0, end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

struct Repeats {
  std::vector<Span> spans;  // in order
  bool synchronised = false;
  bool weak = false;  // so few different steps that it may be no network at all
};

// Each distinct sequence that repeats. No two spans overlap. Takes O(n log n) time, and usually O(n).
std::vector<Repeats> find_repeats(std::span<const SequenceStep> steps);

// Whether nearly all of `steps` is one sequence run several times. With `synchronised`, the host must
// also wait after each.
bool is_loop(std::span<const SequenceStep> steps, bool synchronised);

// Where `part` first occurs in `whole`, in linear time.
std::optional<std::size_t> find_part(std::span<const std::uint32_t> whole,
                                     std::span<const std::uint32_t> part);

}  // namespace layerscope
