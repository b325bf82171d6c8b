// Operators that join, cut, pick from or reduce tensors.
#include <algorithm>

#include "analyze/model/shapes/site.hpp"
#include "base/lists.hpp"

namespace layerscope::onnx {
namespace {

Numbers part_of(const Numbers& numbers, std::size_t from, std::size_t to = SIZE_MAX) {
  Numbers part;
  for (std::size_t i = from; i < std::min(to, numbers.size()); ++i) part.push_back(numbers[i]);
  return part;
}

Numbers joined(Numbers front, const Numbers& back) {
  extend(front, back);
  return front;
}

void concat_rule(const Site& site, Outputs& out) {
  const std::vector<int>& inputs = site.node().inputs;
  const auto ranked = std::ranges::find_if(inputs, [&](int id) { return site.tensor(id).dims.has_value(); });
  if (ranked == inputs.end()) return;
  Numbers dims = site.tensor(*ranked).dims.value_or(Numbers{});
  const std::optional<std::size_t> axis = axis_index(site.number("axis", 1), dims.size());
  if (!axis) return;
  dims[*axis] = 0;
  Numbers values;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const double size = site.dim(input, static_cast<int>(i));
      if (i == *axis) dims[i] += size;
      if (i != *axis && std::isnan(dims[i])) dims[i] = size;
    }
    if (values.size() <= kMostFoldedValues)
      values = joined(std::move(values), site.list("", input).value_or(Numbers{}));
  }
  if (product(dims, 0, *axis) == 1) out[0].values = std::move(values);
  out[0].dims = std::move(dims);
}

void split_rule(const Site& site, Outputs& out) {
  const std::optional<Numbers>& dims = site.in(0).dims;
  const std::optional<Numbers> sizes = site.list("split", 1);
  const std::optional<std::size_t> axis =
      dims ? axis_index(site.number("axis", 0), dims->size()) : std::nullopt;
  if (!dims || !axis) return;
  const double even =
      sizes && sizes->empty() ? std::ceil((*dims)[*axis] / static_cast<double>(out.size())) : kUnknownNumber;
  const std::optional<Numbers>& values = site.in(0).values;
  double start = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    Numbers part = *dims;
    const double size = std::min(even, part[*axis] - start);
    part[*axis] = sizes ? element_or(*sizes, i, size) : size;
    const double end = start + part[*axis];
    if (values && part.size() == 1 && start >= 0 && end >= start && end <= kMostFoldedValues) {
      out[i].values = part_of(*values, static_cast<std::size_t>(start), static_cast<std::size_t>(end));
    }
    out[i].dims = std::move(part);
    start = end;
  }
}

struct Stride {
  double first = kUnknownNumber, count = kUnknownNumber;
};

Stride slice_of(double size, double start, double end, double step) {
  if (!all_known({size, start, end, step}) || step == 0) return {};
  if (size == 0) return {0, 0};
  const double last = step > 0 ? size : size - 1;
  start = std::clamp(start < 0 ? start + size : start, 0.0, last);
  end = std::clamp(end < 0 ? end + size : end, step > 0 ? 0.0 : -1.0, last);
  return {start, std::max(0.0, std::ceil((end - start) / step))};
}

// The rows of a small tensor at these places along its first axis.
std::optional<Numbers> pick_rows(const Facts& tensor, const Numbers& places) {
  if (!tensor.values || !tensor.dims || tensor.dims->empty() || tensor.values->empty()) return std::nullopt;
  const auto rows = static_cast<std::size_t>(tensor.dims->front());
  const std::size_t width = tensor.values->size() / rows;
  const auto indices = axis_indices(places, rows);
  if (!indices || indices->size() * width > kMostFoldedValues) return std::nullopt;
  Numbers picked;
  for (const std::size_t row : *indices) {
    picked = joined(std::move(picked), part_of(*tensor.values, row * width, (row + 1) * width));
  }
  return picked;
}

void slice_rule(const Site& site, Outputs& out) {
  std::optional<Numbers> dims = site.in(0).dims;
  if (!dims) return;
  out[0].dims = Numbers(dims->size(), kUnknownNumber);
  const std::optional<Numbers> starts = site.list("starts", 1);
  const std::optional<Numbers> ends = site.list("ends", 2);
  const std::optional<Numbers> given = site.list("axes", 3);
  const std::optional<Numbers> steps = site.list("", 4);
  if (!starts || !ends || !given || !steps) return;
  const auto axes = axis_indices(given->empty() ? every_axis(starts->size()) : *given, dims->size());
  if (!axes) return;
  for (std::size_t i = 0; i < axes->size(); ++i) {
    const double step = element_or(*steps, i, 1);
    double& size = (*dims)[(*axes)[i]];
    const Stride stride =
        slice_of(size, element_or(*starts, i, kUnknownNumber), element_or(*ends, i, kUnknownNumber), step);
    size = stride.count;
    if (axes->size() == 1 && axes->front() == 0 && size <= kMostFoldedValues) {
      Numbers places = every_axis(static_cast<std::size_t>(size));
      for (double& place : places) place = stride.first + (place * step);
      out[0].values = pick_rows(site.in(0), places);
    }
  }
  out[0].dims = std::move(dims);
}

void gather_rule(const Site& site, Outputs& out) {
  const std::optional<Numbers>& data = site.in(0).dims;
  const Facts& indices = site.in(1);
  const std::optional<std::size_t> axis =
      data ? axis_index(site.number("axis", 0), data->size()) : std::nullopt;
  if (!data || !axis || !indices.dims) return;
  out[0].dims = joined(joined(part_of(*data, 0, *axis), *indices.dims), part_of(*data, *axis + 1));
  if (*axis == 0 && indices.values) out[0].values = pick_rows(site.in(0), *indices.values);
}

void gather_elements_rule(const Site& site, Outputs& out) { out[0].dims = site.in(1).dims; }

void gather_nd_rule(const Site& site, Outputs& out) {
  const std::optional<Numbers>& data = site.in(0).dims;
  const std::optional<Numbers>& indices = site.in(1).dims;
  const double taken = site.dim(1, -1) + site.number("batch_dims", 0);
  if (!data || !indices || !(taken >= 0 && taken <= kMostDimensions)) return;
  out[0].dims =
      joined(part_of(*indices, 0, indices->size() - 1), part_of(*data, static_cast<std::size_t>(taken)));
}

void one_hot_rule(const Site& site, Outputs& out) {
  out[0].dtype = site.in(2).dtype;
  const std::optional<Numbers>& dims = site.in(0).dims;
  const std::optional<std::size_t> axis =
      dims ? axis_index(site.number("axis", -1), dims->size() + 1) : std::nullopt;
  if (!dims || !axis) return;
  out[0].dims = joined(joined(part_of(*dims, 0, *axis), {std::trunc(site.scalar(1))}), part_of(*dims, *axis));
}

void reduce_axes(const Site& site, const std::optional<Numbers>& axes, Facts& output) {
  std::optional<Numbers> dims = site.in(0).dims;
  if (!dims || !axes) return;
  const bool keep = site.number("keepdims", 1) != 0;
  const bool all = axes->empty() && site.number("noop_with_empty_axes", 0) == 0;
  const auto indices = axis_indices(all ? every_axis(dims->size()) : *axes, dims->size());
  if (!indices) return;
  for (const std::size_t index : *indices) (*dims)[index] = keep ? 1 : -1;
  std::erase(*dims, -1.0);
  output.dims = std::move(dims);
}

void reduce_rule(const Site& site, Outputs& out) {
  reduce_axes(site, site.list("axes", 1), out[0]);
  const std::optional<Numbers>& values = site.in(0).values;
  if (site.is("ReduceProd") && values) out[0].values = Numbers{product(*values)};
}

void arg_rule(const Site& site, Outputs& out) {
  out[0].dtype = "int64";
  reduce_axes(site, Numbers{site.number("axis", 0)}, out[0]);
}

void top_k_rule(const Site& site, Outputs& out) {
  if (out.size() > 1) out[1].dtype = "int64";
  std::optional<Numbers> dims = site.in(0).dims;
  const std::optional<std::size_t> axis =
      dims ? axis_index(site.number("axis", -1), dims->size()) : std::nullopt;
  if (!dims || !axis) return;
  (*dims)[*axis] = site.number("k", site.scalar(1));
  for (Facts& output : out) output.dims = dims;
}

void non_zero_rule(const Site& site, Outputs& out) {
  const std::optional<Numbers>& dims = site.in(0).dims;
  out[0] = {"int64", Numbers{dims ? static_cast<double>(dims->size()) : kUnknownNumber, kUnknownNumber}, {}};
}

void suppression_rule(const Site& /*site*/, Outputs& out) {
  out[0] = {"int64", Numbers{kUnknownNumber, 3}, {}};
}

}  // namespace

void add_indexing_rules(RuleTable& table) {
  table.add("Concat", concat_rule);
  table.add("Split", split_rule);
  table.add("Slice", slice_rule);
  table.add("Gather", gather_rule);
  table.add("GatherElements", gather_elements_rule);
  table.add("GatherND", gather_nd_rule);
  table.add("OneHot", one_hot_rule);
  table.add(
      "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
      "ReduceSumSquare",
      reduce_rule);
  table.add("ArgMax ArgMin", arg_rule);
  table.add("TopK", top_k_rule);
  table.add("NonZero", non_zero_rule);
  table.add("NonMaxSuppression", suppression_rule);
}

}  // namespace layerscope::onnx
