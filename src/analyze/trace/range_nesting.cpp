#include "analyze/trace/range_nesting.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

namespace layerscope {
namespace {

// Whether each kernel of `inner` is in `outer` as often, with the very same time if just as often.
bool could_enclose(const SummedRange& outer, const SummedRange& inner) {
  return std::ranges::all_of(inner.kernels, [&](const auto& entry) {
    const auto found = outer.kernels.find(entry.first);
    if (found == outer.kernels.end()) return false;
    const Total& whole = found->second.kernel;
    const Total& part = entry.second.kernel;
    return whole.calls == part.calls ? whole.sum_ms == part.sum_ms
                                     : whole.calls > part.calls && whole.sum_ms > part.sum_ms;
  });
}

// "layer1" holds "layer1.0.conv1". TensorRT's layers are named freely, and only its enqueue holds them.
void nest_by_name(std::vector<SummedRange>& ranges) {
  std::set<std::string_view> names;
  for (const SummedRange& range : ranges) names.insert(range.name);
  for (SummedRange& range : ranges) {
    if (range.is_enqueue()) range.encloses = ranges.size() > 1;
    if (range.domain == "TensorRT") continue;
    for (const char separator : {'.', '/'}) {
      const std::string prefix = range.name + separator;
      const auto next = names.lower_bound(prefix);
      range.encloses |= next != names.end() && next->starts_with(prefix);
    }
  }
}

// Two ranges with the same total for a kernel, to the nanosecond, hold the same launches.
void nest_by_shared_launches(std::vector<SummedRange>& ranges) {
  constexpr std::int64_t kFewestCalls = 3;  // below this, equal times are common by chance
  std::map<std::tuple<std::string_view, std::int64_t, double>, SummedRange*> holders;
  for (SummedRange& range : ranges) {
    std::set<const SummedRange*> tried;
    for (const auto& [name, row] : range.kernels) {
      if (row.kernel.calls < kFewestCalls) continue;
      SummedRange*& holder = holders[{name, row.kernel.calls, row.kernel.sum_ms}];
      if (holder != nullptr && tried.insert(holder).second && holder->sum_ms > range.sum_ms &&
          could_enclose(*holder, range)) {
        holder->encloses = true;
      }
      holder = &range;
    }
  }
}

// A range around a whole inference holds every smaller one.
void nest_by_dominance(std::vector<SummedRange>& ranges) {
  constexpr std::size_t kMostOuterLevels = 8;
  for (std::size_t at = 0; at + 2 < ranges.size() && at < kMostOuterLevels; ++at) {
    const auto is_inside = [&](const SummedRange& other) { return could_enclose(ranges[at], other); };
    const auto smaller = ranges.begin() + static_cast<std::ptrdiff_t>(at) + 1;
    double inside_ms = 0;
    for (auto other = smaller; other != ranges.end(); ++other)
      inside_ms += other->encloses ? 0 : other->sum_ms;
    const bool has_room = inside_ms <= ranges[at].sum_ms * (1 + 1e-4);
    ranges[at].encloses |= has_room && std::all_of(smaller, ranges.end(), is_inside);
  }
}

}  // namespace

void add_to_total(Total& total, const Total& more) {
  if (total.calls == 0) {
    total = more;
    return;
  }
  constexpr std::int64_t kMostCalls = std::int64_t{1} << 42U;
  total.calls = std::min(total.calls + more.calls, kMostCalls);
  total.sum_ms += more.sum_ms;
  total.min_ms = std::min(total.min_ms, more.min_ms);
  total.max_ms = std::max(total.max_ms, more.max_ms);
  total.median_ms = total.stddev_ms = std::nullopt;
}

std::vector<SummedRange> sum_ranges(const TraceTotals& totals) {
  const bool has_layers = std::ranges::any_of(totals.range_kernels, [](const auto& row) {
    return row.domain == "TensorRT" && !row.range.starts_with("ExecutionContext::");
  });
  std::map<std::string, SummedRange> by_name;
  for (const RangeKernelTotal& row : totals.range_kernels) {
    if (row.range.empty() || row.domain == "myelin-exec") continue;
    SummedRange& range = by_name[row.range];
    range.name = row.range;
    range.domain = row.domain;
    range.sum_ms += row.kernel.sum_ms;
    range.encloses = has_layers && row.domain != "TensorRT";  // the engine's layers are the ones to show
    RangeKernelTotal& kernel = range.kernels[row.kernel.name];
    add_to_total(kernel.kernel, row.kernel);
    kernel.range_calls = std::min(kernel.range_calls + row.range_calls, kernel.kernel.calls);
    range.calls = std::max(range.calls, kernel.range_calls);
  }
  for (const RangeTotal& projected : totals.projected_ranges) {
    const auto range = by_name.find(projected.total.name);
    if (range != by_name.end() && projected.domain != "TensorRT")
      range->second.encloses |= projected.children > 0;
  }
  std::vector<SummedRange> ranges;
  ranges.reserve(by_name.size());
  for (auto& [name, range] : by_name) ranges.push_back(std::move(range));
  std::ranges::stable_sort(ranges, [](const auto& a, const auto& b) { return a.sum_ms > b.sum_ms; });
  nest_by_name(ranges);
  nest_by_shared_launches(ranges);
  nest_by_dominance(ranges);
  return ranges;
}

}  // namespace layerscope
