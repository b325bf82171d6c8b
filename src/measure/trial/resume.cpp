#include "measure/trial/resume.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "measure/run/build_flags.hpp"
#include "measure/run/folder.hpp"
#include "measure/run/receipt.hpp"
#include "measure/run/source_model.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

constexpr std::string_view kBeforeMachine = "; ";

std::optional<Tuning> read_tuning(const std::string& folder) {
  const std::string path = formatted("{}/{}", folder, run_files::kRecord);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const Evidence file = read_input(Input::open(path), {});
  return file.trials ? file.trials->tuning : std::nullopt;
}

bool is_of(const std::optional<Tuning>& tuning, const std::string& fingerprint) {
  return tuning && before(tuning->fingerprint, kBeforeMachine) == fingerprint;
}

}  // namespace

std::string fingerprint_of(const RunJob& job, const SourceGraph& model, const TrialRequest& request) {
  std::vector<std::string> files{job.onnx, job.build.calibration_cache}, words;
  extend(files, weight_files(job.onnx, model));
  extend(files, job.plugins);
  extend(files, job.sample_files());
  extend(files, array_paths(request.references));
  // The files' names count too, as labels may go by them.
  for (const FileSet& set : job.samples.sets) words.push_back(set.input + join(set.names, "|"));
  const Preprocessing& steps = job.preprocessing;
  words.push_back(formatted("{}/{}/{}/{}/{}/{}", steps.method, steps.resize, steps.bgr, request.metric,
                            request.labels.empty(), request.max_drop.value_or(kDefaultMaxDrop)));
  for (const double value : steps.mean) words.push_back(formatted("-{}", value));
  for (const double value : steps.deviation) words.push_back(formatted("/{}", value));
  for (const std::vector<std::string>* const arrays : {&job.samples.arrays, &request.references}) {
    const std::vector<std::string> paths = array_paths(*arrays);
    // What stands before a path names the tensor that its array is for.
    for (std::size_t at = 0; at < paths.size(); ++at)
      words.push_back((*arrays)[at].substr(0, (*arrays)[at].size() - paths[at].size()));
    words.emplace_back("|");
  }
  for (const std::string& file : files) {
    std::error_code ignored;
    words.push_back(fingerprint(std::filesystem::canonical(file, ignored)));
  }
  for (const auto& [name, value] : build_flags(job.build)) words.push_back(formatted("{}={}", name, value));
  for (const std::vector<std::string>* const list :
       {&job.shapes, &job.least_shapes, &job.largest_shapes, &request.random_inputs, &request.skipped,
        &request.allowed})
    words.push_back(join(*list, ","));
  extend(words, request.precisions);
  words.push_back(formatted("{}/{}/{}/{}", job.batch.value_or(0), job.dla_core.value_or(-1), job.cuda_graph,
                            request.tolerance.value_or(-1)));
  return formatted("{:016x}", std::hash<std::string>()(join(words, " ")));
}

std::string fingerprint_of_trials(const std::string& folder) {
  return read_tuning(folder).value_or(Tuning{}).fingerprint;
}

std::string choose_tuning_folder(const RunJob& job, const std::string& fingerprint) {
  if (!job.output.empty()) return job.output;
  const std::string stem =
      formatted("layerscope-{}-tuned",
                job.model == "standard input" ? "model" : std::filesystem::path(job.model).stem().string());
  for (int number = 1;; ++number) {
    const std::string folder = number == 1 ? stem : formatted("{}-{}", stem, number);
    std::error_code ignored;
    const bool is_free = !std::filesystem::exists(folder, ignored) ||
                         (std::filesystem::is_directory(folder, ignored) && contents_of(folder).empty() &&
                          !RunFolder::is_in_use(folder));
    if (is_free || is_of(read_tuning(folder), fingerprint)) return folder;
  }
}

Tuning tuning_so_far(const std::string& folder, const std::string& fingerprint, const std::string& machine) {
  const std::string whole = formatted("{}{}{}", fingerprint, kBeforeMachine, machine);
  std::optional<Tuning> earlier = read_tuning(folder);
  if (earlier && !is_of(earlier, fingerprint)) {
    throw Error(
        folder, "",
        "this folder holds the trials of another model, other weights, other inputs, other options or "
        "an earlier release",
        "Give -o a new folder");
  }
  if (earlier && earlier->fingerprint != whole) {
    throw Error(folder, "",
                formatted("these trials ran with {}", after(earlier->fingerprint, kBeforeMachine)),
                "Give -o a new folder");
  }
  // Trials that have no engine yet lie there if the folder held another result.
  if (!earlier) earlier = read_tuning(formatted("{}/{}", folder, run_files::kFailed));
  if (!earlier || earlier->fingerprint != whole) return {.fingerprint = whole};
  // Those that were only planned have no time, and are planned anew.
  while (!earlier->trials.empty() && earlier->trials.back().seconds == 0) earlier->trials.pop_back();
  if (earlier->best && (!earlier->recipe || *earlier->best >= std::ssize(earlier->trials)))
    throw Error(folder, "", "its trials.json does not say how the best engine was made",
                "Give -o a new folder");
  return *earlier;
}

}  // namespace layerscope
