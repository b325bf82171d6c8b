#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "analyze/groups/module_paths.hpp"
#include "analyze/groups/roll_up.hpp"
#include "analyze/memory/memory.hpp"
#include "base/strings.hpp"
#include "tensorrt/layouts.hpp"

namespace layerscope {
namespace {

// The memory of one tensor. Each part of a concatenation, and the output of a NoOp, is in its whole's.
struct Block {
  std::string_view name;
  double bytes = 0;
  int first = 0, last = 0;
  std::optional<Shape> read_as{};
};

class Lifetimes {
 public:
  explicit Lifetimes(const Breakdown& profile)
      : bindings_(profile.bindings.begin(), profile.bindings.end()), by_name_(2 * profile.layers.size()) {}

  // False if the layer has memory whose size is not known.
  bool add(const Layer& layer, int id) {
    const LayerDetail& detail = layer.detail;
    if (detail.layer_type == "Constant") return true;
    bool known = !layer.name.starts_with('{');
    for (const Tensor& input : detail.inputs) {
      const auto found = by_name_.find(input.name);
      if (found == by_name_.end()) continue;
      use(blocks[found->second], input, id);
      blocks[found->second].read_as = input.shape;
    }
    for (const Tensor& output : detail.outputs) {
      if (bindings_.contains(output.name)) continue;  // the caller's own
      if (detail.layer_type == "NoOp" && !detail.inputs.empty()) {
        if (const auto same = by_name_.find(detail.inputs[0].name); same != by_name_.end())
          by_name_.insert_or_assign(output.name, std::size_t{same->second});
        continue;
      }
      auto [entry, is_new] = by_name_.try_emplace(output.name, blocks.size());
      // A name that was read whole is being used again.
      if (is_new ||
          (output.shape && blocks[entry->second].read_as == output.shape &&
           padded_bytes(output) == blocks[entry->second].bytes && blocks[entry->second].last < id)) {
        entry->second = blocks.size();
        blocks.push_back({.name = output.name, .first = id});
      }
      use(blocks[entry->second], output, id);
      known = known && byte_size(output);
    }
    return known;
  }

  std::vector<Block> blocks;

 private:
  static void use(Block& block, const Tensor& tensor, int id) {
    block.bytes = std::max(block.bytes, padded_bytes(tensor).value_or(0));
    block.last = id;
  }

  std::unordered_set<std::string_view> bindings_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

// A tensor is its writer's, or failing that its last reader's. A reformat stands for the layer that it
// serves.
class TopModules {
 public:
  explicit TopModules(const Breakdown& profile) : paths_(profile) {
    for (const Layer& layer : profile.layers) by_name_.try_emplace(layer.name, &layer);
  }

  [[nodiscard]] std::string of(const Layer& writer, const Layer& reader) const {
    for (const Layer* const layer : {&writer, &reader}) {
      const auto served = by_name_.find(layer->neighbour);
      for (const ModulePath& path : paths_.of(served == by_name_.end() ? *layer : *served->second)) {
        // In a model that is one numbered list, as YOLO is, the list's own name would hold everything.
        if (!path.parts.empty()) return path.name(path.parts.size() > 1 && all_digits(path.parts[1]) ? 2 : 1);
      }
    }
    return "(no module)";
  }

 private:
  ModulePaths paths_;
  std::unordered_map<std::string_view, const Layer*> by_name_;
};

// A region's steps stand for it where the layer information has their tensors.
std::vector<TimedRow> rows_with_tensors(const Breakdown& profile) {
  std::vector<TimedRow> rows;
  for (int id = 0; id < std::ssize(profile.layers); ++id) {
    const Layer& layer = profile.layers[id];
    const auto add = [&](const Layer& row) { rows.push_back({&row, id}); };
    has_listed_steps(layer) ? for_each_step(layer, add) : add(layer);
  }
  return rows;
}

void list_the_peak(const Breakdown& profile, const std::vector<TimedRow>& rows, int peak,
                   const std::vector<Block>& blocks, LiveMemory& live) {
  const TopModules modules(profile);
  std::map<std::string, double> sums;
  for (const Block& block : blocks) {
    if (block.first > peak || block.last < peak || block.bytes == 0) continue;
    live.tensors.push_back({std::string(block.name),
                            modules.of(*rows[block.first].row, *rows[block.last].row), block.bytes,
                            rows[block.first].layer});
    sums[live.tensors.back().module] += block.bytes;
  }
  for (const auto& [name, bytes] : sums) live.modules.push_back({name, bytes});
  std::ranges::stable_sort(live.tensors, std::greater{}, &LiveTensor::bytes);
  std::ranges::stable_sort(live.modules, std::greater{}, &ModuleBytes::bytes);
}

std::optional<LiveMemory> live_memory(const Breakdown& profile) {
  Lifetimes lifetimes(profile);
  const std::vector<TimedRow> rows = rows_with_tensors(profile);
  LiveMemory live{.bytes = std::vector<double>(profile.layers.size())};
  for (int at = 0; at < std::ssize(rows); ++at)
    live.unknown_layers += lifetimes.add(*rows[at].row, at) ? 0 : 1;
  std::vector<double> bytes(rows.size() + 1);
  for (const Block& block : lifetimes.blocks) {
    bytes[block.first] += block.bytes;
    bytes[block.last + 1] -= block.bytes;
  }
  bytes.pop_back();
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin(),
                   [](double sum, double change) { return std::max(0.0, sum + change); });
  for (std::size_t at = 0; at < rows.size(); ++at)
    live.bytes[rows[at].layer] = std::max(live.bytes[rows[at].layer], bytes[at]);
  const auto peak = static_cast<int>(std::ranges::max_element(bytes) - bytes.begin());
  live.peak_layer = rows[peak].layer;
  if (live.peak_bytes() <= 0) return std::nullopt;
  list_the_peak(profile, rows, peak, lifetimes.blocks, live);
  return live;
}

// The tensors between regions say nothing of an engine that is mostly regions.
bool is_mostly_hidden(const Breakdown& profile) {
  double hidden = 0;
  for (const Layer& layer : profile.layers) {
    if (layer.name.starts_with('{') && !has_listed_steps(layer))
      hidden += profile.total_ms ? profile.share_of(layer.mean_ms.value_or(0)) : 1;
  }
  return hidden >= 0.5;
}

}  // namespace

MemoryBreakdown break_down_memory(const Breakdown& profile) {
  MemoryBreakdown memory{.weights_bytes = profile.run.memory.weights_bytes};
  const std::vector<Layer>& layers = profile.layers;
  const auto is_unfit = [&](const Layer& layer) {
    return layer.detail.from_model || layer.engine != layers.front().engine;
  };
  if (layers.empty() || profile.partial || profile.model_only || profile.names_only ||
      std::ranges::any_of(layers, is_unfit))
    return memory;
  if (!is_mostly_hidden(profile)) memory.live = live_memory(profile);
  // TensorRT does not list the weights of a compiled region.
  const auto hides_weights = [](const Layer& layer) {
    return layer.name.starts_with('{') || has_listed_steps(layer) ||
           is_one_of(layer.detail.layer_type, "kgen gemm correlation");
  };
  if (memory.weights_bytes || std::ranges::any_of(layers, hides_weights)) return memory;
  for (const Layer& layer : layers) {
    if (const auto bytes = stored_bytes_of(layer.detail))
      memory.weights_bytes = memory.weights_bytes.value_or(0) + *bytes;
  }
  memory.weights_from_layers = memory.weights_bytes.has_value();
  return memory;
}

}  // namespace layerscope
