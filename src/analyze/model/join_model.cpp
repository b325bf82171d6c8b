#include "analyze/model/join_model.hpp"

#include <algorithm>
#include <map>

#include "analyze/layers/passes.hpp"
#include "analyze/model/align/align.hpp"
#include "analyze/model/belonging.hpp"
#include "analyze/model/engine_rows.hpp"
#include "analyze/model/engine_shapes.hpp"
#include "analyze/model/model_detail.hpp"
#include "analyze/model/node_work.hpp"
#include "analyze/model/patterns.hpp"
#include "analyze/model/shares.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"

namespace layerscope::onnx {
namespace {

std::optional<double> known_number(double number) {
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

class Joiner {
 public:
  Joiner(LayerList& profile, const Options& options, ModelJoin& join)
      : profile_(profile),
        model_(*profile.model),
        index_(model_),
        hints_(engine_shapes(profile, options.shapes, index_)),
        flow_(model_, hints_),
        join_(join) {
    join_.nodes.resize(model_.nodes.size());
    assume_free_dimensions();
    join_.attention = find_attention(flow_);
    join_.split_norms = find_split_norms(flow_);
  }

  void run() {
    if (profile_.layers.empty()) list_nodes_as_layers();
    std::map<int, std::vector<int>> engines;
    for (int id = 0; id < std::ssize(profile_.layers); ++id)
      engines[profile_.layers[id].engine].push_back(id);
    std::map<int, std::string> objections;
    for (const auto& [engine, layers] : engines) {
      std::string objection = join_engine(layers, profile_.engines.size() <= 1 && !profile_.partial);
      if (!objection.empty()) objections[engine] = std::move(objection);
    }
    if (!objections.empty() && !joined_any_) {
      throw Error(model_.path, "", "this is not the model that was profiled: " + objections.begin()->second,
                  "Give the ONNX file that the engine was built from, after any simplifying or quantising");
    }
    for (const auto& [engine, objection] : objections) {
      warn(formatted("not joined to engine {}, since {}", engine, objection));
    }
    describe_nodes();
  }

 private:
  void warn(std::string_view message) {
    profile_.warnings.push_back(formatted("{}: {}", model_.path, message));
  }

  void list_nodes_as_layers() {
    profile_.model_only = joined_any_ = true;
    profile_.engines.resize(1);
    for (int node = 0; node < flow_.size(); ++node) {
      if (!flow_.works(node) || flow_.is_view(node) || flow_.nodes[node].op.pattern == Pattern::kControl)
        continue;
      const std::string& name = model_.nodes[node].name;
      profile_.layers.push_back({.name = name, .decode_name = false, .sources = {name}});
    }
  }

  // Work stays unknown for a size that nothing gave, but a layer can still be divided at a usual one.
  void assume_free_dimensions() {
    ShapeHints assumed = hints_;
    bool any_free = false;
    for (const int id : model_.inputs) {
      SourceTensor input = model_.tensors[id];
      input.shape = flow_.facts[id].shape();
      join_.inputs.push_back(static_cast<const Tensor&>(input));
      if (!input.shape || element_count(input)) continue;
      assumed[id] = typical_shape(input);
      if (!any_free) {
        warn(
            formatted("the input {} is dynamic and no file gives its size, so the work of layers is unknown. "
                      "Give --shapes NAME:1x3x224x224, or add trtexec's log or detailed layer information",
                      quoted_name(input.name)));
      }
      any_free = true;
    }
    if (any_free) assumed_flow_.emplace(model_, assumed);
  }

  [[nodiscard]] const Dataflow& sized_flow() const { return assumed_flow_ ? *assumed_flow_ : flow_; }

  std::string join_engine(const std::vector<int>& layer_ids, bool whole) {
    EngineRows closed = rows_of(profile_, layer_ids, index_, false);
    EngineRows engine = rows_of(profile_, layer_ids, index_, true);
    const NameCount names = std::max(
        count_names(closed.mentions), count_names(engine.mentions),
        [](const NameCount& a, const NameCount& b) { return a.known + a.missing < b.known + b.missing; });
    if (std::string objection = object_to_names(names); !objection.empty()) return objection;
    if (std::string objection = object_to_shapes(flow_, index_, closed.rows); !objection.empty())
      return objection;
    const bool has_clues = std::ranges::any_of(engine.mentions, [](const LayerMentions& row) {
      return row.range_at || !row.words.empty() || !row.unnamed_types.empty();
    });
    if (names.known == 0 && !(whole && has_clues)) return "";
    // Another framework's rows are its own fused operators, which need not name every node.
    whole = whole && std::ranges::any_of(engine.rows, [](const Layer* row) {
              return row->decode_name || is_generated_kernel(row->name);
            });
    const std::string misfit =
        align_kernels(sized_flow(), join_.attention, engine.rows, engine.mentions, whole);
    if (!misfit.empty()) {
      warn(formatted("the compiled kernels do not line up with it, so only names place them: {}", misfit));
      const bool steps_have_names = count_names(engine.mentions).known > count_names(closed.mentions).known;
      if (!steps_have_names) engine = std::move(closed);
      whole = whole && std::ranges::none_of(engine.mentions, &LayerMentions::compiled);
    }
    Placement placement = place_nodes(flow_, engine.mentions, whole);
    if (std::string objection = object_to_gaps(flow_, placement); !objection.empty()) return objection;

    if (names.known == 0)
      warn("no layer names a node, so nothing proves that this is the model that was profiled");
    if (names.missing > 0) {
      warn(formatted("it lacks {} that the layers have, such as {}", counted(names.missing, "name"),
                     quoted_name(names.first_missing)));
    }
    joined_any_ = true;
    apply(placement, engine);
    for (const int id : layer_ids) add_up_steps(profile_.layers[id]);
    return "";
  }

  void apply(Placement& placement, const EngineRows& engine) {
    const auto& [layers, ids, mentions] = engine;
    std::map<std::string_view, std::size_t> first_row;  // a region in a loop has a row each time round
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (mentions[i].range_at)
        placement.layers[i].members =
            placement.layers[first_row.emplace(layers[i]->name, i).first->second].members;
      sort_unique(placement.layers[i].members);
      if (placement.layers[i].expanded || mentions[i].listed) layers[i]->opaque = false;
    }
    choose_main_layers(placement, engine);
    add_model_tensors(flow_, placement, layers);
    for (std::size_t i = 0; i < layers.size(); ++i) {
      Layer& layer = *layers[i];
      const LayerNodes& nodes = placement.layers[i];
      for (const int node : nodes.merged) join_.nodes[node].layers.push_back(ids[i]);
      if (mentions[i].compiled && !mentions[i].listed)
        layer.placed_by = evidence_for(layer, nodes, mentions[i]);
      set_sources(layer, ids[i], nodes, mentions[i]);
      if (!layer.opaque && !nodes.members.empty()) set_operations(layer, nodes.members);
    }
    for (std::size_t node = 0; node < join_.nodes.size(); ++node) {
      NodeJoin& join = join_.nodes[node];
      const bool in_layer = placement.reasons[node] < NodeReason::kBody;
      if (placement.reasons[node] == NodeReason::kNone || (!in_layer && join.fate == NodeFate::kLayer))
        continue;
      join.reason = placement.reasons[node];
      join.fate = in_layer ? NodeFate::kLayer : NodeFate::kFolded;
    }
  }

  // A node may span layers. Its arithmetic is in the slowest of those whose kernels could do it.
  void choose_main_layers(const Placement& placement, const EngineRows& engine) {
    main_layer_.assign(model_.nodes.size(), nullptr);
    std::vector<std::pair<bool, double>> best(model_.nodes.size(), {false, -1});
    for (std::size_t i = 0; i < engine.rows.size(); ++i) {
      const std::vector<Word> words = generated_words(engine.rows[i]->name);
      const std::pair rank{words.empty() || std::ranges::any_of(words, is_landmark),
                           engine.rows[i]->mean_ms.value_or(0)};
      for (const int node : placement.layers[i].members) {
        if (is_borrowed(*engine.rows[i], model_.nodes[node].name) ||
            (main_layer_[node] != nullptr && rank <= best[node]))
          continue;
        best[node] = rank;
        main_layer_[node] = engine.rows[i];
      }
    }
  }

  static PlacedBy evidence_for(const Layer& row, const LayerNodes& nodes, const LayerMentions& mentions) {
    if (nodes.members.empty() && nodes.served.empty()) return PlacedBy::kNothing;
    if (std::ranges::any_of(mentions.items, [](const Mention& item) { return item.nodes != nullptr; }))
      return row.is_step && row.placed_by != PlacedBy::kName ? PlacedBy::kRange : PlacedBy::kName;
    return mentions.aligned.empty() ? PlacedBy::kNeighbour : PlacedBy::kAlignment;
  }

  static void set_no_sources(Layer& layer, const LayerNodes& placed, const LayerMentions& mentions) {
    const auto names = [&](Mention::Of what) {
      return std::ranges::count(mentions.items, what, &Mention::of) > 0;
    };
    const bool names_only_tensors =
        layer.decode_name && !names(Mention::Of::kMissing) && names(Mention::Of::kTensor);
    if (layer.is_step || names_only_tensors) {
      layer.sources.clear();
      layer.source_shares.clear();
    }
    if (!names_only_tensors) return;
    if (layer.detail.layer_type.empty() && layer.role == Role::kCompute && placed.copied == kAbsent)
      layer.type = "Constant";
  }

  void set_sources(Layer& layer, int id, const LayerNodes& placed, const LayerMentions& mentions) {
    const std::vector<int>& nodes = placed.members.empty() ? placed.served : placed.members;
    if (nodes.empty()) return set_no_sources(layer, placed, mentions);
    std::vector<int> sorted = nodes;
    sort_unique(sorted);
    const bool region = layer.name.starts_with('{');
    std::vector<double> costs = node_costs(sized_flow(), sorted, !region);
    const bool serves = only_serves(layer);
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      const bool multiplies = is_heavy(flow_.nodes[sorted[i]].op.pattern);
      if ((multiplies && main_layer_[sorted[i]] != &layer) ||
          is_borrowed(layer, model_.nodes[sorted[i]].name))
        costs[i] = serves && multiplies ? 1 : 0;
    }
    layer.sources.clear();
    layer.source_shares = shares_of(
        region && layer.kernels.size() > 1 ? weigh_by_kernels(flow_, sorted, costs, layer.kernels) : costs);
    layer.source_basis = sorted.size() == 1 ? Basis::kMeasured : Basis::kEstimated;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      layer.sources.push_back(model_.nodes[sorted[i]].name);
      NodeJoin& join = join_.nodes[sorted[i]];
      if (join.fate != NodeFate::kLayer)
        join.reason = layer.placed_by == PlacedBy::kNeighbour ? NodeReason::kNeighbour : NodeReason::kNamed;
      join.fate = NodeFate::kLayer;
      join.layers.push_back(id);
      if (layer.mean_ms) join.mean_ms = join.mean_ms.value_or(0) + (*layer.mean_ms * layer.source_shares[i]);
      join.basis = std::max({join.basis, layer.source_basis, basis_of(layer.placed_by), layer.basis});
    }
    if (region && sorted.size() > 1) return;
    const int main = sorted[std::ranges::max_element(costs) - costs.begin()];
    set_type(layer,
             placed.members.empty() || (is_heavy(flow_.nodes[main].op.pattern) && main_layer_[main] != &layer)
                 ? kAbsent
                 : main);
  }

  void set_type(Layer& layer, int main) {
    if (layer.role != Role::kCompute) return;
    if (layer.type.empty())
      layer.type = main == kAbsent ? "Shuffle" : name_of(flow_.nodes[main].op.operation);
    if (layer.type.empty()) layer.type = model_.nodes[main].op;
    if (main != kAbsent && layer.detail.from_model) add_model_parameters(flow_, main, layer.detail);
  }

  void set_operations(Layer& layer, const std::vector<int>& members) {
    double operations = 0;
    for (const int node : members) {
      if (!flow_.works(node) || main_layer_[node] != &layer) continue;
      // How often a branch or a loop's body runs is not in the model.
      operations += flow_.nodes[node].conditional ? kUnknownNumber : node_operations(flow_.site(node));
    }
    if (!std::isfinite(operations)) return;
    if (!layer.work) layer.work.emplace();
    layer.work->operations = operations;
  }

  // A call or a control node is wherever the nodes that it holds are.
  static void pass_to_parent(const NodeJoin& child, NodeJoin& parent) {
    if (child.fate == NodeFate::kLayer) {
      if (parent.fate != NodeFate::kLayer) parent.reason = NodeReason::kBody;
      parent.fate = NodeFate::kLayer;
      extend(parent.layers, child.layers);
    }
  }

  void describe_nodes() {
    std::vector<bool> holds_unknown(join_.nodes.size());
    WeightTally weights;
    for (int node = 0; node < flow_.size(); ++node) {
      NodeJoin& join = join_.nodes[node];
      const SourceNode& source = model_.nodes[node];
      if (join.fate == NodeFate::kUnknown && flow_.nodes[node].idle != NodeReason::kNone) {
        join.fate = NodeFate::kFolded;
        join.reason = flow_.nodes[node].idle;
      }
      if (join.fate == NodeFate::kUnknown && source.is_call && !holds_unknown[node]) {
        join.fate = NodeFate::kFolded;
        join.reason = NodeReason::kBody;
      }
      sort_unique(join.layers);
      join.shape = flow_.site(node).out(0).shape();
      if (flow_.nodes[node].op.pattern != Pattern::kControl) {
        const auto amount = [&](auto count) {
          return flow_.works(node) ? known_number(count(flow_.site(node))) : 0;
        };
        join.operations = amount(node_operations);
        join.weights = amount(node_weights);
        join.own_weights = amount([&](const Site&) { return weights.take(flow_, node); });
        join.bytes = amount(node_bytes);
      }
      if (source.parent == kAbsent) continue;
      pass_to_parent(join, join_.nodes[source.parent]);
      if (join.fate == NodeFate::kUnknown) holds_unknown[source.parent] = true;
    }
    if (!joined_any_)
      warn("no row of the profile names a node of this model, so the two could not be joined");
  }

  LayerList& profile_;
  const SourceGraph& model_;
  NameIndex index_;
  ShapeHints hints_;
  Dataflow flow_;
  std::optional<Dataflow> assumed_flow_;
  ModelJoin& join_;
  std::vector<const Layer*> main_layer_;  // by node, in the engine being joined
  bool joined_any_ = false;
};

}  // namespace
}  // namespace layerscope::onnx

namespace layerscope {

std::shared_ptr<ModelJoin> join_model(LayerList& profile, const Options& options) {
  if (!profile.model || (profile.layers.empty() && profile.trace)) return nullptr;
  auto join = std::make_shared<ModelJoin>();
  onnx::Joiner(profile, options, *join).run();
  return join;
}

}  // namespace layerscope
