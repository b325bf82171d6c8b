#include "read/trtexec/sweep.hpp"

#include <algorithm>
#include <tuple>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

using Shapes = std::map<std::string, std::string>;

// Reads a count from the first option line that the log has, or else from the first such flag.
std::optional<std::int64_t> count_in(const RunFacts& run, std::initializer_list<const char*> keys,
                                     std::initializer_list<const char*> flags) {
  std::optional<std::int64_t> count;
  for (const char* const key : keys) {
    if (const auto found = run.options.find(key); !count && found != run.options.end())
      count = parse_integer(found->second);
  }
  for (const char* const flag : flags) {
    if (!count) count = parse_integer(before(after(run.command, flag), " "));
  }
  return count > 0 && count < 1'000'000 ? count : std::nullopt;
}

std::string option_text(const RunFacts& run, const char* key) {
  const auto found = run.options.find(key);
  return found == run.options.end() ? "" : found->second;
}

Shapes without_batch(Shapes shapes) {
  for (auto& [name, shape] : shapes) shape = std::string(after(shape, "x"));
  return shapes;
}

std::vector<std::int64_t> sizes_of(const Shapes& shapes) {
  std::vector<std::int64_t> sizes;
  for (const auto& [name, shape] : shapes) {
    for (const std::string_view size : split(shape, "x")) sizes.push_back(parse_integer(size).value_or(0));
  }
  return sizes;
}

// Shapes that are all alike are left out, and so are those that differ only in their batch.
void keep_what_varies(std::vector<LoadPoint>& points) {
  const Shapes first = points.front().shapes;
  const auto all = [&](auto is_so) { return std::ranges::all_of(points, is_so); };
  if (!all([&](const LoadPoint& point) { return without_batch(point.shapes) == without_batch(first); }))
    return;
  const auto varying = std::ranges::find_if(first, [&](const auto& input) {
    return !all([&](const LoadPoint& point) { return point.shapes.at(input.first) == input.second; });
  });
  for (LoadPoint& point : points) {
    if (varying != first.end()) {
      point.batch = std::clamp<std::int64_t>(
          parse_integer(before(point.shapes[varying->first], "x")).value_or(1), 1, 1'000'000);
      point.items_per_inference = static_cast<double>(*point.batch);
    }
    point.shapes.clear();
  }
}

}  // namespace

SweepFinder::Entry SweepFinder::entry_of(const Evidence& run) {
  const RunFacts& facts = run.run;
  const Latency& latency = run.latency;
  // Its throughput counts the items of an implicit batch, and not those of an explicit one.
  LoadPoint point{
      .streams =
          count_in(facts, {"Inference Streams", "Streams"}, {"--infStreams=", "--streams="}).value_or(1),
      .batch = count_in(facts, {}, {"--batch="}),
      .shapes = facts.input_shapes,
      .throughput = latency.throughput_qps,
      .p50_ms = latency.host.median,
      .p99_ms = latency.host.p99,
      .gpu_ms = latency.gpu.typical(),
      .copy_in_ms = latency.h2d.typical(),
      .copy_out_ms = latency.d2h.typical(),
      .enqueue_ms = latency.enqueue.typical()};
  const bool has_threads =
      option_text(facts, "Multithreading") == "Enabled" || contains(facts.command, "--threads");
  if (point.enqueue_ms && point.throughput) {
    point.launch_share = *point.enqueue_ms * *point.throughput / 1000 /
                         static_cast<double>(point.batch.value_or(1)) /
                         static_cast<double>(has_threads ? *point.streams : 1);
  }
  const bool lacks_copies =
      option_text(facts, "Data transfers") == "Disabled" || contains(facts.command, "--noDataTransfers");
  return {formatted("{} {} {} {} {} {} {}", facts.gpu.name, facts.tensorrt, facts.precision,
                    facts.dla_core.value_or(-1), tensorrt::Setup(facts).uses_cuda_graph(), lacks_copies,
                    latency.includes_profiler),
          facts.model, point};
}

void SweepFinder::offer(const Evidence& run) {
  if (run.latency.throughput_qps > 0.0 && entries_.size() < limits::kLoadPoints)
    entries_.push_back(entry_of(run));
}

std::optional<Load> SweepFinder::around(const Evidence& shown) const {
  const Entry own = entry_of(shown);
  // Of two runs at one point, the later counts.
  std::map<std::tuple<std::vector<std::int64_t>, std::optional<std::int64_t>, std::optional<std::int64_t>>,
           LoadPoint>
      in_order;
  for (const Entry& entry : entries_) {
    const LoadPoint& point = entry.point;
    // People build an engine for each batch size, under a name of its own.
    const bool is_same_model =
        entry.model == own.model ||
        (point.shapes != own.point.shapes && without_batch(point.shapes) == without_batch(own.point.shapes));
    if (entry.setup == own.setup && is_same_model)
      in_order[{sizes_of(point.shapes), point.batch, point.streams}] = point;
  }
  if (in_order.size() < 2) return std::nullopt;
  Load load{.includes_profiler = shown.latency.includes_profiler};
  for (const auto& [key, point] : in_order) load.points.push_back(point);
  keep_what_varies(load.points);
  return load;
}

}  // namespace layerscope
