// Operators whose outputs come from subgraphs, which have been inferred by the time that these run.

#include "analyze/model/shapes/site.hpp"

namespace layerscope::onnx {
namespace {

// What holds whichever of the two the value turns out to be.
Facts either(const Facts& a, const Facts& b) {
  Facts common{a.dtype, {}, {}};
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return common;
  Numbers dims = *a.dims;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != (*b.dims)[i]) dims[i] = kUnknownNumber;
  }
  common.dims = std::move(dims);
  return common;
}

const Facts& body_output(const Site& site, std::size_t body, std::size_t index) {
  const auto& bodies = site.node().body_outputs;
  return site.tensor(body < bodies.size() && index < bodies[body].size() ? bodies[body][index] : kAbsent);
}

Facts stacked(const Facts& slice, double count) {
  Facts whole{slice.dtype, slice.dims, {}};
  if (whole.dims) whole.dims->insert(whole.dims->begin(), count);
  return whole;
}

void if_rule(const Site& site, Outputs& out) {
  const double condition = site.scalar(0);
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = std::isnan(condition) ? either(body_output(site, 0, i), body_output(site, 1, i))
                                   : body_output(site, condition != 0 ? 0 : 1, i);
  }
}

void loop_rule(const Site& site, Outputs& out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Facts& result = body_output(site, 0, i + 1);
    out[i] = site.has(i + 2) ? either(site.in(i + 2), result) : stacked(result, kUnknownNumber);
  }
}

void scan_rule(const Site& site, Outputs& out) {
  const std::size_t inputs = site.node().inputs.size();
  const bool first_axes = site.numbers("scan_input_axes").empty() && site.numbers("scan_output_axes").empty();
  const double states = static_cast<double>(inputs) - site.number("num_scan_inputs", 1);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Facts& result = body_output(site, 0, i);
    out[i] = {result.dtype, {}, {}};
    if (site.opset() < 9) continue;  // had a batch axis
    if (static_cast<double>(i) < states) {
      out[i].dims = site.in(i).dims;
    } else if (first_axes) {
      out[i] = stacked(result, site.dim(inputs - 1, 0));
    }
  }
}

}  // namespace

void add_control_rules(RuleTable& table) {
  table.add("If", if_rule);
  table.add("Loop", loop_rule);
  table.add("Scan", scan_rule);
}

}  // namespace layerscope::onnx
