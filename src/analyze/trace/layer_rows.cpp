#include "analyze/trace/layer_rows.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "analyze/layers/working_kernel.hpp"
#include "analyze/trace/region_steps.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kOutsideName = "(outside every layer)";

// A row is a name and its occurrence within an inference.
struct RowKey {
  enum class Kind : std::uint8_t { kRange, kNode, kKernel, kOutside };
  Kind kind = Kind::kOutside;
  StringId name = 0;
  std::uint32_t occurrence = 0;

  [[nodiscard]] std::uint64_t packed() const {
    return std::uint64_t{name} << 32U | std::uint64_t{occurrence} << 2U | static_cast<std::uint64_t>(kind);
  }
};

// Gives the work of one run its rows.
class RowKeys {
 public:
  RowKeys(const LaunchTimeline& timeline, const Run& run, bool layered)
      : timeline_(timeline), run_(run), layered_(layered) {}

  RowKey of_range(std::int32_t range) {
    const StringId name = timeline_.ranges[range].name;
    const auto [entry, is_new] = ranges_.try_emplace(range);
    if (is_new) entry->second = occurrences_[name]++;
    return {RowKey::Kind::kRange, name, entry->second};
  }

  // Nothing for a copy outside every layer: it has its row in the ledger.
  std::optional<RowKey> of_op(OpId id) {
    const GpuOp& op = timeline_.ops[id];
    if (const std::int32_t range = timeline_.layer_range(id); range != kNoId) return of_range(range);
    if (op.owner != 0 && !is_transfer(op)) return RowKey{RowKey::Kind::kNode, op.owner};
    if (!is_compute(op)) return std::nullopt;
    return layered_ ? RowKey{} : RowKey{RowKey::Kind::kKernel, op.name, occurrences_[op.name]++};
  }

  [[nodiscard]] bool has_range(std::int32_t range) const { return ranges_.contains(range); }

  template <typename Visit>
  void for_each(Visit visit) {
    const auto visit_op = [&](OpId id) {
      if (const auto key = of_op(id)) visit(id, *key);
    };
    const auto leads = [&](OpId id) {
      return timeline_.launches[id].time < timeline_.launches[run_.ops.front()].time;
    };
    const auto attached = std::span(run_.attached).first(run_.has_stages ? 0 : run_.attached.size());
    for (const OpId id : attached) {
      if (leads(id)) visit_op(id);
    }
    for (const OpId id : run_.ops) visit_op(id);
    for (const OpId id : attached) {
      if (!leads(id)) visit_op(id);
    }
  }

 private:
  const LaunchTimeline& timeline_;
  const Run& run_;
  bool layered_;
  std::unordered_map<std::int32_t, std::uint32_t> ranges_;
  std::unordered_map<StringId, std::uint32_t> occurrences_;
};

bool is_layered(const LaunchTimeline& timeline, const Run& run) {
  // However much the program runs around it, that is then one row at most.
  if (has_tensorrt_layers(timeline, run)) return true;
  std::size_t inside = 0;
  std::size_t all = 0;
  for_each_op(run, [&](OpId id) {
    all += is_compute(timeline.ops[id]) ? 1 : 0;
    inside += is_compute(timeline.ops[id]) && timeline.layer_name(id) != 0 ? 1 : 0;
  });
  return 2 * inside >= all;
}

// The ids of the ranges that were open while the run was launched or captured.
std::pair<std::int32_t, std::int32_t> ranges_during(const LaunchTimeline& timeline, const Run& run) {
  const RangeTree& ranges = timeline.ranges;
  const std::int32_t first = timeline.launches[run.kernels.front()].origin;
  const std::int32_t last = timeline.launches[run.kernels.back()].origin;
  std::int32_t around = run.inference.graph ? ranges.common_ancestor(first, last) : run.range;
  while (run.inference.graph && around != kNoId && ranges[around].role != RangeRole::kEnqueue &&
         ranges[around].role != RangeRole::kHinted) {
    around = ranges[around].parent;
  }
  if (around != kNoId) return {around + 1, ranges.end_of(around)};
  if (first == kNoId || last == kNoId || ranges.range(first).thread != ranges.range(last).thread) return {};
  return {first, last};
}

class RowBuilder {
 public:
  RowBuilder(const LaunchTimeline& timeline, int engine, std::vector<Layer>& layers)
      : timeline_(timeline), engine_(engine), layers_(layers), first_(layers.size()) {}

  [[nodiscard]] std::int32_t find(RowKey key) const {
    const auto row = rows_.find(key.packed());
    return row == rows_.end() ? kNoId : row->second;
  }

  std::int32_t row_for(RowKey key, std::int32_t range) {
    const auto [entry, is_new] = rows_.try_emplace(key.packed(), static_cast<std::int32_t>(layers_.size()));
    if (is_new) {
      if (layers_.size() >= limits::kLayers) {
        throw Error(
            formatted("The trace has more than {} layers. Record a shorter stretch, or put a range around "
                      "each inference.",
                      format_count(limits::kLayers)));
      }
      layers_.push_back(make_layer(key, range));
    }
    return entry->second;
  }

  // One run sets the order, and shows the layers that launch nothing.
  void lay_out(const Run& run, bool layered) {
    RowKeys keys(timeline_, run, layered);
    std::vector<std::pair<OpId, RowKey>> rows;
    keys.for_each([&](OpId id, RowKey key) { rows.emplace_back(id, key); });
    auto [next, end] = layered ? ranges_during(timeline_, run) : std::pair(0, 0);
    const auto add_idle_layers_before = [&, &next = next, end = end](std::int32_t range) {
      for (; next < std::min(range, end); ++next) {
        const RangeNode& node = timeline_.ranges[next];
        const bool is_layer = node.layer == next && !node.has_layers && node.role != RangeRole::kOperator;
        if (is_layer && !keys.has_range(next)) row_for(keys.of_range(next), next);
      }
    };
    for (const auto& [id, key] : rows) {
      if (key.kind == RowKey::Kind::kOutside) continue;
      add_idle_layers_before(timeline_.layer_range(id));
      row_for(key, timeline_.layer_range(id));
    }
    add_idle_layers_before(end);
  }

  void charge(std::int32_t row, const GpuOp& op) {
    Layer& layer = layers_[static_cast<std::size_t>(row)];
    const double ms = to_ms(op.end - op.start);
    *layer.mean_ms += ms;
    if (timeline_.on_host) return;
    const auto [entry, is_new] =
        kernels_.try_emplace(static_cast<std::uint64_t>(row) << 32U | op.name, layer.kernels.size());
    if (is_new)
      layer.kernels.push_back({.name = timeline_.trace.strings[op.name], .is_copy = !is_compute(op)});
    ++layer.kernels[entry->second].calls;
    layer.kernels[entry->second].mean_ms += ms;
  }

  void finish(std::size_t runs) {
    const auto count = static_cast<double>(runs);
    for (Layer& layer : std::span(layers_).subspan(first_)) {
      layer.reported_ms = *layer.mean_ms /= count;
      for (LayerKernel& kernel : layer.kernels) {
        kernel.calls /= count;
        kernel.mean_ms /= count;
      }
      if (layer.role != Role::kOther) describe_by_kernel(layer);
    }
  }

 private:
  [[nodiscard]] Layer make_layer(RowKey key, std::int32_t range) const {
    const StringPool& strings = timeline_.trace.strings;
    Layer layer;
    layer.engine = engine_;
    layer.mean_ms = 0;
    layer.name = key.kind == RowKey::Kind::kOutside ? kOutsideName : strings[key.name];
    if (layer.name.empty()) layer.name = key.kind == RowKey::Kind::kKernel ? kUnnamedCopy : kUnnamedLayer;
    layer.role = key.kind == RowKey::Kind::kOutside ? Role::kOther : Role::kCompute;
    const bool is_range = key.kind == RowKey::Kind::kRange;
    layer.decode_name = is_range && timeline_.ranges[range].role == RangeRole::kTensorRtLayer;
    if (key.kind == RowKey::Kind::kNode || (is_range && !layer.decode_name)) layer.sources = {layer.name};
    if (is_range) layer.type = strings[timeline_.ranges.range(range).op_type];
    if (timeline_.on_host) {
      const std::string& provider = strings[is_range ? timeline_.ranges.range(range).domain : 0];
      if (!contains_nocase(provider, "tensorrt") && !contains(provider, "CUDA")) layer.device = Device::kCpu;
    }
    return layer;
  }

  // The name of its working kernel tells what a layer does, where nothing else will.
  void describe_by_kernel(Layer& layer) {
    const LayerKernel* const main = working_kernel(layer);
    if (main == nullptr) return;
    const auto [entry, is_new] = described_.try_emplace(main->name);
    if (is_new) entry->second = describe_kernel(main->name);
    // A transpose of the model's own runs the same kernels as TensorRT's reformats, which their names tell.
    const bool may_be_shuffle = layer.decode_name && entry->second.operation == "Reformat";
    if (layer.type.empty() && !may_be_shuffle) layer.type = entry->second.operation;
    layer.precision = entry->second.precision;
    if (layer.name == main->name && layer.type == "Reformat") layer.role = Role::kReformat;
  }

  const LaunchTimeline& timeline_;
  int engine_;
  std::vector<Layer>& layers_;
  std::size_t first_;
  std::unordered_map<std::uint64_t, std::int32_t> rows_;
  std::unordered_map<std::uint64_t, std::size_t> kernels_;
  std::unordered_map<std::string, KernelInfo> described_;
};

// The work of each compiled region in one run, as it was launched.
std::map<std::int32_t, std::vector<OpId>> work_of_regions(const LaunchTimeline& timeline, const Run& run,
                                                          const std::vector<Layer>& layers,
                                                          const std::set<std::int32_t>& plainly_named,
                                                          const std::vector<std::int32_t>& op_layers) {
  std::map<std::int32_t, std::vector<OpId>> regions;
  for_each_op(run, [&](OpId id) {
    if (op_layers[id] == kNoId) return;
    const Layer& layer = layers[static_cast<std::size_t>(op_layers[id])];
    if (layer.decode_name &&
        (layer.name.starts_with("{ForeignNode[") || plainly_named.contains(op_layers[id])))
      regions[op_layers[id]].push_back(id);
  });
  for (auto& [row, ops] : regions) {
    // A graph's nodes share one launch, and then go by their start.
    std::ranges::sort(ops, {},
                      [&](OpId id) { return std::pair(timeline.launches[id].time, timeline.ops[id].start); });
  }
  return regions;
}

void add_steps(const LaunchTimeline& timeline, std::span<const Run* const> runs, const Run& longest,
               std::vector<Layer>& layers, const std::vector<std::int32_t>& op_layers) {
  RegionSteps steps(timeline, runs.size());
  // A region that was made of one layer keeps that layer's name.
  std::set<std::int32_t> plainly_named;
  for_each_op(longest, [&](OpId id) {
    if (steps.is_compiled(id)) plainly_named.insert(op_layers[id]);
  });
  for (const auto& [row, ops] : work_of_regions(timeline, longest, layers, plainly_named, op_layers))
    steps.lay_out(row, ops);
  for (const Run* run : runs) {
    for (const auto& [row, ops] : work_of_regions(timeline, *run, layers, plainly_named, op_layers))
      steps.add(row, *run, ops);
  }
  steps.give_to(layers);
}

}  // namespace

bool has_tensorrt_layers(const LaunchTimeline& timeline, const Run& run) {
  const auto inside = std::ranges::count_if(run.kernels, [&](OpId id) {
    const std::int32_t range = timeline.layer_range(id);
    return range != kNoId && timeline.ranges[range].role == RangeRole::kTensorRtLayer;
  });
  return 2 * inside > std::ssize(run.kernels);
}

void LayerSamples::add(std::int32_t layer, const Run& run, Nanoseconds time) {
  Series& series = series_[layer];
  if (series.latest != &run) series.values.emplace_back();
  series.latest = &run;
  series.values.back() += to_ms(time);
}

std::optional<double> LayerSamples::share_of_runs(std::int32_t layer) const {
  const auto series = series_.find(layer);
  if (series == series_.end()) return std::nullopt;
  return static_cast<double>(series->second.values.size()) / static_cast<double>(runs_);
}

Spread LayerSamples::spread(std::int32_t layer) const {
  const auto series = series_.find(layer);
  if (series == series_.end()) return spread_of({0});
  std::vector<double> values = series->second.values;
  // Filling in a rare layer's zeros would take quadratic time over many such layers.
  if (4 * values.size() < runs_) {
    Spread rare;
    rare.mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(runs_);
    rare.median = rare.min = 0;
    rare.max = *std::ranges::max_element(values);
    return rare;
  }
  values.resize(runs_);
  return spread_of(std::move(values));
}

void add_layers(const LaunchTimeline& timeline, std::span<const Run* const> runs,
                std::span<const Run* const> others, std::vector<Layer>& layers,
                std::vector<std::int32_t>& op_layers) {
  const auto length = [](const Run* run) { return run->kernels.size(); };
  const Run& longest = **std::ranges::max_element(runs, {}, length);
  const Run& typical = runs.front()->varies ? longest : *runs[runs.size() / 2];
  const bool layered = is_layered(timeline, typical);
  const std::size_t first = layers.size();
  RowBuilder rows(timeline, typical.inference.engine, layers);
  rows.lay_out(typical, layered);

  LayerSamples samples(runs.size());
  for (const Run* run : runs) {
    RowKeys(timeline, *run, layered).for_each([&](OpId id, RowKey key) {
      op_layers[id] = rows.row_for(key, timeline.layer_range(id));
      rows.charge(op_layers[id], timeline.ops[id]);
      samples.add(op_layers[id], *run, timeline.ops[id].end - timeline.ops[id].start);
    });
  }
  rows.finish(runs.size());
  if (layered && !timeline.on_host) add_steps(timeline, runs, longest, layers, op_layers);
  for (std::size_t id = first; id < layers.size() && runs.size() > 1; ++id) {
    layers[id].spread = samples.spread(static_cast<std::int32_t>(id));
    layers[id].ran_in = samples.share_of_runs(static_cast<std::int32_t>(id));
  }
  for (const Run* run : others) {
    RowKeys(timeline, *run, layered).for_each([&](OpId id, RowKey key) { op_layers[id] = rows.find(key); });
  }
}

void add_totals_as_layers(const LaunchTimeline& timeline, std::span<const OpId> ops,
                          std::vector<Layer>& layers, std::vector<std::int32_t>& op_layers) {
  RowBuilder rows(timeline, 0, layers);
  for (const OpId id : ops) {
    op_layers[id] = rows.row_for({RowKey::Kind::kKernel, timeline.ops[id].name}, kNoId);
    rows.charge(op_layers[id], timeline.ops[id]);
  }
  rows.finish(1);
}

}  // namespace layerscope
