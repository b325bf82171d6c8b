#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyze/layers/layer_kinds.hpp"
#include "model/finding.hpp"
#include "model/profile.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {

using LayerIds = std::vector<int>;

// A layer's time in full, for findings whose fix removes the layer.
double whole_time(int id);

// What the rules know of a profile, and the account of which time has been priced. With no times,
// each layer that launches something counts as one, and findings have no price.
class Survey {
 public:
  explicit Survey(const Assessment& profile);

  // Whether an earlier finding has priced the gaps between launches, and advised a CUDA graph for them.
  bool has_launch_finding = false;

  [[nodiscard]] const Assessment& profile() const { return profile_; }
  [[nodiscard]] int size() const { return static_cast<int>(facts_.size()); }
  [[nodiscard]] const Layer& layer(int id) const { return profile_.layers[static_cast<std::size_t>(id)]; }
  [[nodiscard]] Kind kind(int id) const { return facts(id).kind; }
  [[nodiscard]] bool is_timed() const { return profile_.total_ms.has_value(); }
  [[nodiscard]] double ms(int id) const { return facts(id).ms; }
  // Less what timing it added. Only this can be saved.
  [[nodiscard]] double own_ms(int id) const { return facts(id).ms - facts(id).timer_ms; }
  [[nodiscard]] double sum_ms(const LayerIds& ids) const;
  [[nodiscard]] double share_of(double ms) const { return total_ms_ > 0 ? ms / total_ms_ : 0; }
  [[nodiscard]] double share(const LayerIds& ids) const { return share_of(sum_ms(ids)); }
  // The layers that hold a node of the model, in order.
  [[nodiscard]] LayerIds holders_of(int node) const;
  // Tells whether hardware counters measured this bound. It is false without counters.
  [[nodiscard]] bool bound_by(int id, Bound bound) const;
  // Whether it takes only a few launches' time for less than one launch's work, so that less work saves
  // nothing.
  [[nodiscard]] bool is_brief(int id) const;
  // The engine's own types; empty where only the source model's are known.
  [[nodiscard]] std::string_view input_type(int id, std::size_t index = 0) const;
  [[nodiscard]] std::string_view output_type(int id) const;

  // The layer that wrote an input, looking through those that launch nothing. -1 if unknown.
  [[nodiscard]] int producer(int id, std::size_t input = 0) const;
  // Whether only conversions lie between this conversion and the network's inputs, or its outputs.
  [[nodiscard]] bool converts_input(int id) const { return facts(id).converts_input; }
  [[nodiscard]] bool converts_output(int id) const { return facts(id).converts_output; }
  [[nodiscard]] bool in_execution_order() const { return in_execution_order_; }

  // TensorRT's layers that took time and pass the test.
  [[nodiscard]] LayerIds select(const std::function<bool(int)>& test) const;

  // Whether a finding already holds the layer. No second one can, so no time is counted twice.
  [[nodiscard]] bool is_priced(int id) const { return facts(id).priced; }
  void mark_priced(int id) { facts(id).priced = true; }
  // A finding on those of `ids` that are not yet priced, with `gain` of each at stake. Null if that comes to
  // less than `least_share` of the total. The evidence is the layers that gain most, each with its `remark`.
  std::optional<Finding> price(std::string_view id, LayerIds ids, double least_share,
                               const std::function<double(int)>& gain,
                               const std::function<std::string(int)>& remark = {});
  [[nodiscard]] std::vector<std::string> evidence(const LayerIds& ids,
                                                  const std::function<std::string(int)>& remark,
                                                  const std::function<double(int)>& gain = whole_time) const;
  // "3 reformats take 0.120 ms (11.0%)", or "1 reformat takes …".
  [[nodiscard]] std::string summary(const LayerIds& ids, std::string_view noun) const;

  [[nodiscard]] const tensorrt::Setup& setup() const { return setup_; }
  [[nodiscard]] std::string how_to_get_fp16() const;

 private:
  struct Facts {
    Kind kind = Kind::kUnknown;
    double ms = 0, timer_ms = 0;
    bool is_tensorrt = true;
    bool converts_input = false, converts_output = false;
    bool priced = false;
    std::vector<int> producers;
  };
  [[nodiscard]] const Facts& facts(int id) const { return facts_[static_cast<std::size_t>(id)]; }
  Facts& facts(int id) { return facts_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] bool only_converts(int id) const;
  [[nodiscard]] double gain_within(int id, const std::function<double(int)>& gain) const;
  void link_producers();
  void mark_ends_by_graph();
  void mark_ends_by_order();

  const Assessment& profile_;
  tensorrt::Setup setup_;
  std::vector<Facts> facts_;
  std::unordered_map<std::string_view, LayerIds> holders_;  // by the name of a node
  double total_ms_ = 0;
  bool in_execution_order_ = true;
};

}  // namespace layerscope
