#include "measure/load/setups.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "measure/load/decoder.hpp"

namespace layerscope {
namespace {

bool has_shape_for(const InputShapes& shapes, const std::string& name) {
  return std::ranges::count(shapes, name, &InputShapes::value_type::first) > 0;
}

bool has_free_batch(const DeclaredInput& input) { return !input.shape.empty() && input.shape.front() < 0; }

const DeclaredInput& input_named(const DeclaredInputs& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &DeclaredInput::name);
  if (found != inputs.end()) return *found;
  std::vector<std::string> names;
  for (const DeclaredInput& input : inputs) names.push_back(input.name);
  throw Error(
      formatted("--sweep names {}, but the model's inputs are: {}.", quoted_name(name), join(names, ", ")));
}

double elements_in(const InputShapes& shapes) {
  double count = 0;
  for (const auto& [name, shape] : shapes)
    count += std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>{});
  return count;
}

// A name that comes again begins the next point. The smallest come first.
std::vector<InputShapes> swept_shapes(const RunJob& job, const DeclaredInputs& inputs) {
  std::vector<InputShapes> points;
  for (const std::string& text : job.sweep) {
    points.emplace_back();
    for (const auto& [name, shape] : shapes_in("--sweep", text)) {
      const std::vector<std::int64_t>& declared = input_named(inputs, name).shape;
      if (!std::ranges::equal(declared, shape, [](std::int64_t fixed, std::int64_t size) {
            return fixed < 0 || fixed == size;
          })) {
        throw Error(formatted(
            "--sweep: input {} has the shape {}, so it cannot be {}. Only a size shown as ? can vary.",
            quoted_name(name), shape_text(declared), shape_text(shape)));
      }
      if (has_shape_for(points.back(), name)) points.emplace_back();
      points.back().emplace_back(name, shape);
    }
  }
  std::ranges::stable_sort(points, {}, elements_in);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

// An input that is declared like one that is swept follows it, as a mask follows its tokens.
InputShapes with_followers(InputShapes point, const RunJob& job, const DeclaredInputs& inputs) {
  for (const auto& [name, shape] : InputShapes(point)) {
    for (const DeclaredInput& input : inputs) {
      const bool is_open = !has_shape_for(point, input.name) && !has_shape_for(job.input_shapes, input.name);
      if (is_open && input.shape == input_named(inputs, name).shape) point.emplace_back(input.name, shape);
    }
  }
  return point;
}

void widen(InputShapes& ends, const InputShapes& shapes, bool upwards) {
  for (const auto& [name, shape] : shapes) {
    const auto end = std::ranges::find(ends, name, &InputShapes::value_type::first);
    if (end == ends.end()) {
      ends.emplace_back(name, shape);
      continue;
    }
    for (std::size_t axis = 0; axis < std::min(shape.size(), end->second.size()); ++axis)
      end->second[axis] =
          upwards ? std::max(end->second[axis], shape[axis]) : std::min(end->second[axis], shape[axis]);
  }
}

// One engine serves every shape, as it would in a server. It is at its best at --shapes, or else at the
// largest.
SweepPlan plan_for_shapes(const RunJob& job, const DeclaredInputs& inputs,
                          const std::vector<InputShapes>& points) {
  SweepPlan plan;
  RunJob build = job;
  for (const InputShapes& point : points) {
    Setup& setup = plan.setups.emplace_back(Setup{job});
    set_shapes(setup.job.input_shapes, with_followers(point, job, inputs));
    for (const auto& [name, shape] : point) setup.about.shapes[name] = shape_text(shape);
    set_shapes(build.input_shapes, setup.job.input_shapes);
  }
  set_shapes(build.input_shapes, job.input_shapes);
  for (const Setup& setup : plan.setups) {
    for (const InputShapes* const shapes : {&setup.job.input_shapes, &std::as_const(build.input_shapes)}) {
      widen(build.min_shapes, *shapes, false);
      widen(build.max_shapes, *shapes, true);
    }
  }
  plan.shared_build = build;
  return plan;
}

RunJob with_usual_shapes(RunJob job, const DeclaredInputs& inputs) {
  for (const auto& [name, shape] : job.usual_shapes) {
    const auto input = std::ranges::find(inputs, name, &DeclaredInput::name);
    const bool is_free = input != inputs.end() && input->shape.size() == shape.size() &&
                         std::ranges::count(input->shape, -1) > 0;
    if (!is_free || has_shape_for(job.input_shapes, name) || !job.sweep.empty()) continue;
    job.input_shapes.emplace_back(name, shape);
    if (job.batch && has_free_batch(*input)) job.input_shapes.back().second.front() = *job.batch;
  }
  return job;
}

}  // namespace

void require_batches(const RunJob& job, const DeclaredInputs& inputs) {
  const auto is_fixed_at = [&](int batch) {
    return !inputs.empty() && !inputs.front().shape.empty() && inputs.front().shape.front() == batch;
  };
  if (job.deepstream || std::ranges::any_of(inputs, has_free_batch) ||
      std::ranges::all_of(job.batches, is_fixed_at))
    return;
  throw Error(job.model, "", "--batches needs an input whose first dimension is free",
              "Export the model with a dynamic batch");
}

// As DeepStream and Triton need it, the engine also takes a batch that is not full.
RunJob job_at_batch(RunJob job, const DeclaredInputs& inputs, int batch) {
  job.batch = batch;
  for (const DeclaredInput& input : inputs) {
    const auto given = std::ranges::find(job.input_shapes, input.name, &InputShapes::value_type::first);
    if (!has_free_batch(input) || given == job.input_shapes.end()) continue;
    given->second.front() = batch;
    for (const auto& [ends, size] :
         {std::pair(&job.min_shapes, job.dla_core ? batch : 1), std::pair(&job.max_shapes, batch)}) {
      if (!has_shape_for(*ends, input.name)) ends->push_back(*given);
      std::ranges::find(*ends, input.name, &InputShapes::value_type::first)->second.front() = size;
    }
  }
  return job;
}

SweepPlan plan_sweep(const RunJob& asked, const DeclaredInputs& inputs) {
  const RunJob job = with_usual_shapes(asked, inputs);
  if (!job.sweep.empty()) {
    const std::vector<InputShapes> points = swept_shapes(job, inputs);
    SweepPlan plan = plan_for_decoder(job, inputs, points);
    return plan.setups.empty() ? plan_for_shapes(job, inputs, points) : plan;
  }
  if (job.batches.empty()) return {{{job, {.batch = job.batch}}}};
  if (!job.onnx.empty()) require_batches(job, inputs);
  SweepPlan plan;
  for (const int batch : job.batches)
    plan.setups.push_back({job_at_batch(job, inputs, batch), {.batch = batch}});
  return plan;
}

}  // namespace layerscope
