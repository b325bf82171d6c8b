#include "analyze/layers/passes.hpp"

#include <algorithm>
#include <unordered_map>

#include "analyze/groups/module_paths.hpp"
#include "analyze/layers/computation.hpp"
#include "analyze/layers/layer_kinds.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/layer_names.hpp"

namespace layerscope {
namespace {

// "act" or "activation_fn" adds nothing to "GELU".
bool only_says_activation(std::string_view module) {
  return std::ranges::none_of(module, is_digit) &&
         (guess_operation(module) == Operation::kActivation || module == "act" || module.ends_with("act_fn"));
}

class Titler {
 public:
  Titler(LayerList& profile, const ModelJoin* join)
      : layers_(profile.layers),
        is_model_only_(profile.model_only),
        modules_(profile),
        computations_(profile.model.get(), join) {}

  void run() {
    places_.reserve(layers_.size());
    for (Layer& layer : layers_) {
      if (&layer != layers_.data() && layer.engine != (&layer - 1)->engine) latest_place_.clear();
      std::string first_place;
      for (Layer& step : layer.steps) {
        title_work(step);
        if (first_place.empty() && !step.sources.empty()) first_place = latest_place_;
      }
      if (!layer.decode_name && !is_model_only_) {
        layer.title = layer.name;  // a framework's operator or the user's own range
      } else if (kind_of(layer) == Kind::kRegion) {
        title_region(layer, first_place);
      } else if (layer.role == Role::kCompute) {
        title_work(layer);
      }
    }
    for (Layer& layer : layers_) {
      if (layer.role != Role::kCompute && layer.title.empty()) layer.title = title_of_helper(layer);
    }
  }

 private:
  // The innermost module that holds those of the row's sources, or else all of them.
  [[nodiscard]] static ModulePath module_around(const std::vector<ModulePath>& paths,
                                                const std::vector<std::size_t>& nodes) {
    ModulePath common = paths[nodes.empty() ? 0 : nodes.front()];
    for (std::size_t at = 0; at < (nodes.empty() ? paths.size() : nodes.size()); ++at)
      keep_common_part(common, paths[nodes.empty() ? at : nodes[at]]);
    return common;
  }

  [[nodiscard]] std::string place_of(const Layer& row, const Computation& computation) const {
    const auto main = static_cast<std::size_t>(&main_source(row) - row.sources.data());
    const std::vector<std::size_t> nodes = computation.nodes.empty() ? std::vector{main} : computation.nodes;
    const std::vector<ModulePath> paths = modules_.of(row);
    ModulePath module = module_around(paths, nodes);
    if (module.parts.empty()) module = paths[nodes.front()];
    if (computation.is_activation && module.parts.size() > 1 && only_says_activation(module.parts.back()))
      module.parts.pop_back();
    return module.parts.empty() ? row.sources[nodes.front()] : module.name();
  }

  void title_work(Layer& row) {
    const Computation computation = computations_.of(row);
    if (row.sources.empty()) {
      // Its neighbour is all that tells one block's kernel from another's.
      constexpr int kNear = 2;
      const bool follows = ++unplaced_in_a_row_ <= kNear && !latest_place_.empty();
      row.title = computation.words.empty() ? row.name
                  : !row.compiled           ? computation.words
                  : follows ? formatted("{} after {}", computation.words, latest_place_)
                            : formatted("{}, unplaced kernel {}", computation.words, ++unplaced_);
      return;
    }
    latest_place_ = place_of(row, computation);
    unplaced_in_a_row_ = 0;
    if (!row.is_step) places_.try_emplace(row.name, latest_place_, latest_place_);
    row.title_without_place = computation.words;
    row.title = !computation.words.empty() ? formatted("{} in {}", computation.words, latest_place_)
                : row.compiled             ? latest_place_
                                           : row.name;
  }

  [[nodiscard]] std::string place_of_end(const std::string& node) const {
    const ModulePath module = modules_.of_node(node);
    return !module.parts.empty() ? module.name() : node.starts_with("(Unnamed") ? "" : node;
  }

  void title_region(Layer& region, std::string first) {
    const char* const what = region.device == Device::kDla ? "DLA region" : "Compiled region";
    region.title = what;
    if (region.sources.empty()) return;
    const bool has_placed_steps = !first.empty();
    if (!has_placed_steps) {
      first = place_of_end(region.sources.front());
      latest_place_ = place_of_end(region.sources.back());
    }
    if (first.empty() || latest_place_.empty()) first = latest_place_ = std::max(first, latest_place_);
    if (first.empty()) return;
    places_.try_emplace(region.name, first, latest_place_);
    const ModulePath module =
        region.opaque && has_placed_steps ? ModulePath{} : module_around(modules_.of(region), {});
    if (region.steps.size() == 1 && !region.steps.front().sources.empty()) {
      region.title = region.steps.front().title;
    } else if (region.opaque && module.parts.empty() && first == latest_place_) {
      region.title += " around " + first;
    } else if (!module.parts.empty() || first == latest_place_) {
      region.title += " in " + (module.parts.empty() ? first : module.name());
    } else {
      region.title += formatted(" from {} to {}", first, latest_place_);
    }
  }

  // A row that TensorRT added, which holds none of the user's work.
  [[nodiscard]] std::string title_of_helper(const Layer& row) const {
    if (row.role == Role::kSync) return "Synchronisation";
    if (row.role == Role::kOther) return "Set-up of a compiled region";
    if (row.neighbour.empty()) {
      std::string_view tensor = row.name;
      if (consume_suffix(tensor, " to nvm")) return formatted("Copy of {} to the DLA", tensor);
      if (consume_suffix(tensor, " from nvm")) return formatted("Copy of {} from the DLA", tensor);
      if (!row.sources.empty()) return "Copy in " + place_of(row, {});
      return consume_suffix(tensor, " copy") ? formatted("Copy of {}", tensor) : "Reformat";
    }
    const bool follows = reformats_an_output(row.name);
    const auto found = places_.find(row.neighbour);
    const std::string_view place = found != places_.end()
                                       ? (follows ? found->second.second : found->second.first)
                                   : row.neighbour.starts_with('{') ? std::string_view("a compiled region")
                                                                    : std::string_view(row.neighbour);
    return formatted("Reformat {} {}", follows ? "after" : "before", place);
  }

  std::vector<Layer>& layers_;
  bool is_model_only_;
  ModulePaths modules_;
  Computations computations_;
  std::string latest_place_;
  int unplaced_ = 0, unplaced_in_a_row_ = 0;
  // Maps a layer's name to where in the model the layer begins and ends.
  std::unordered_map<std::string_view, std::pair<std::string, std::string>> places_;
};

}  // namespace

void add_titles(LayerList& profile, const ModelJoin* join) { Titler(profile, join).run(); }

}  // namespace layerscope
