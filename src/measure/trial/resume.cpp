#include "measure/trial/tuning_parts.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "measure/run/build_flags.hpp"
#include "measure/run/receipt.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

// All that decides a trial's result. The budget and the batches do not.
std::string fingerprint_of(const RunJob& job, const TrialRequest& request) {
  std::vector<std::string> files = array_paths(request.references), words = job.shapes;
  extend(files, array_paths(job.input_files));
  extend(files, job.plugins);
  extend(files, std::array{job.onnx, job.build.calibration_cache});
  for (const std::string& file : files) {
    std::error_code ignored;
    if (!file.empty()) words.push_back(fingerprint(std::filesystem::canonical(file, ignored)));
  }
  for (const auto& [name, value] : build_flags(job.build)) words.push_back(formatted("{}={}", name, value));
  for (const std::string& kind : request.skipped) words.push_back("--skip=" + kind);
  words.push_back(formatted("{}/{}/{}/{}", job.batch.value_or(0), job.dla_core.value_or(-1), job.cuda_graph,
                            request.tolerance.value_or(-1)));
  return join(words, " ");
}

std::optional<Tuning> tuning_in(const std::string& folder) {
  const std::string path = formatted("{}/{}", folder, run_files::kRecord);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  const Evidence file = read_input(Input::open(path), {});
  return file.trials ? file.trials->tuning : std::nullopt;
}

}  // namespace

TuningPlace find_tuning_place(const RunJob& job, const TrialRequest& request) {
  TuningPlace place{job.output, fingerprint_of(job, request)};
  const std::string stem =
      formatted("layerscope-{}-tuned",
                job.model == "standard input" ? "model" : std::filesystem::path(job.model).stem().string());
  for (int number = 1;; ++number) {
    if (job.output.empty()) place.folder = number == 1 ? stem : formatted("{}-{}", stem, number);
    const std::optional<Tuning> earlier = tuning_in(place.folder);
    if (earlier && before(earlier->fingerprint, "; ") == place.fingerprint) {
      place.earlier = *earlier;
      return place;
    }
    if (earlier && !job.output.empty())
      throw Error(place.folder, "", "this folder holds the trials of another model or other options",
                  "Give -o a new folder");
    if (std::error_code ignored; !job.output.empty() || !std::filesystem::exists(place.folder, ignored))
      return place;
  }
}

}  // namespace layerscope
