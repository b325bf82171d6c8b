#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/tuning.hpp"

namespace layerscope {

// Decides which nodes the next engine of one type quantises, from the trials so far and nothing else.
//
// The first has every node that suits. Then the nodes that lost time are taken back. If the fastest of those
// engines is refused, its nodes are put in one order, by their harm for the time that they gain, and the
// search is for how many of the first to give back. What then loses time is taken back too.
class PrecisionSearch {
 public:
  enum class Step : std::uint8_t { kNone, kFirst, kWeaklyTyped, kSpeed, kAccuracy };

  // Trials in `to_retry` are left out. `may_type_weakly` if the strong typing is our own choice.
  PrecisionSearch(const Tuning& tuning, const std::vector<int>& to_retry, const std::string& type,
                  bool may_type_weakly);

  [[nodiscard]] Step next() const;
  [[nodiscard]] int builds() const { return builds_; }
  [[nodiscard]] bool has_left_strong_typing() const { return has_left_strong_typing_; }

  // The nodes of the step that `next` names. For accuracy, `ranked` is the fastest engine's with their harm.
  [[nodiscard]] Quantization repeat() const { return broken_->quantization.value(); }
  [[nodiscard]] Quantization for_speed() const;
  [[nodiscard]] Quantization for_accuracy(Quantization ranked) const;
  [[nodiscard]] Quantization fastest() const;  // with the harm, if an earlier step measured it

 private:
  // The refused engine that gave back most, and the accurate one that gave back least, if there is one.
  struct Bracket {
    const Trial* low;
    const Trial* high;
  };
  [[nodiscard]] Bracket bracket() const;
  [[nodiscard]] double best_ms() const { return tuning_.trials[tuning_.best.value_or(0)].gpu_ms.value_or(0); }
  // The engine that the search goes on from.
  [[nodiscard]] const Trial& latest() const {
    return *(for_accuracy_.empty() ? fastest_ : for_accuracy_.back());
  }
  [[nodiscard]] bool may_take_back() const;
  [[nodiscard]] bool has_losers(const Trial& engine) const;
  [[nodiscard]] bool has_room_for_accuracy() const;

  const Tuning& tuning_;
  std::vector<const Trial*> for_speed_, for_accuracy_;
  const Trial* fastest_ = nullptr;  // of those for speed
  const Trial* broken_ = nullptr;   // the last, if it did not build or gave NaN
  bool has_left_strong_typing_ = false, is_over_ = false;
  int builds_ = 0;
};

}  // namespace layerscope
