#include "measure/trial/trial_job.hpp"

#include <algorithm>

#include "analyze/analyze.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "measure/trial/metric_choice.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

// A name may hold colons, so the numbers are taken from the end.
ValueRange parse_range(std::string_view text) {
  std::vector<std::string_view> parts = split(text, ":");
  const std::size_t count = parts.size();
  const std::optional<double> low = count < 2 ? std::nullopt : parse_number(trim(parts[count - 2]));
  const std::optional<double> high = count < 2 ? std::nullopt : parse_number(trim(parts[count - 1]));
  if (!low || !high || *low >= *high) {
    throw Error(
        formatted("--random-inputs: {} is no range. Write it as 0:255, or as NAME:0:255 for one input.",
                  quoted_name(text)));
  }
  const std::size_t numbers = parts[count - 2].size() + parts[count - 1].size() + 2;
  return {count == 2 ? "" : std::string(text.substr(0, text.size() - numbers)), *low, *high};
}

}  // namespace

RunJob make_trial_job(const Input& model, const TrialRequest& request, std::string_view command) {
  RunJob job = make_job(model, request.run);
  if (job.onnx.empty() || job.deepstream) {
    throw Error(model.name(), "", formatted("`{}` builds engines, so it needs an ONNX model", command),
                "Give the model that this was built from");
  }
  if (!request.references.empty() && job.input_files.empty())
    throw Error("--reference needs the inputs that gave those outputs. Add --inputs.");
  if (!request.random_inputs.empty() && !job.input_files.empty())
    throw Error("give --inputs or --random-inputs, not both.");
  for (const std::string& text : request.random_inputs) {
    for (const std::string_view range : split(text, ","))
      job.random_inputs.push_back(parse_range(trim(range)));
  }
  if (!request.references.empty() && std::ranges::any_of(job.samples.sets, &FileSet::is_interleaved)) {
    throw Error(
        "files in several subfolders run in an order of their own, so --reference cannot be paired with "
        "them. Put "
        "them in one folder.");
  }
  job.metric = choose_metric(request);
  job.is_quiet = true;
  std::vector<std::string> inputs = job.inputs();
  extend(inputs, array_paths(request.references));
  if (!job.timing_cache.empty()) refuse_overwriting(job.timing_cache, inputs);
  if (!job.output.empty()) refuse_overwriting(job.output, inputs);
  return job;
}

Profile profile_of_model(const RunJob& job, const std::vector<std::string>& more_files) {
  const Options options{.shapes = job.shapes};
  std::vector<Evidence> files = read_paths(more_files, options);
  if (std::ranges::none_of(files, [](const Evidence& file) { return file.model != nullptr; }))
    files.push_back(read_input(Input::open(job.onnx), options));
  return analyze(std::move(files), options);
}

}  // namespace layerscope
