#include "measure/run/layer_times.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "measure/record/find_cupti.hpp"
#include "measure/record/injection.hpp"

namespace layerscope {
namespace {

constexpr double kLeastShareInLayers = 0.5;

// Layers are known to a trace only through TensorRT's NVTX ranges, which an engine may be built without.
CuptiFault fault_in_recording(const WorkFolder& folder) {
  if (recordings_in(folder.path()).empty()) return {"CUPTI recorded nothing"};
  try {
    const Profile profile = folder.load();
    double named_ms = 0;
    for (const Layer& layer : profile.layers) {
      if (layer.device == Device::kDla) return {"CUPTI cannot see the DLA"};
      if (layer.decode_name) named_ms += layer.mean_ms.value_or(0);
    }
    return {profile.share_of(named_ms) >= kLeastShareInLayers
                ? ""
                : "the engine does not mark its layers for CUPTI"};
  } catch (const Error& error) {
    return {formatted(
                "Layerscope could not use its own recording ({}). That is a bug of ours, and no fault of "
                "your model or of TensorRT: please report it with {} and the recording, which is kept in {}/",
                folder.without_path(error.what()), run_files::kGraph, run_files::kFailed),
            true};
  }
}

}  // namespace

CuptiFault time_layers_with_cupti(const RunJob& job, const WorkFolder& folder, Driver& driver) {
  if (job.dla_core) return {"CUPTI cannot see the DLA"};
  const std::vector<std::string> cupti = find_cupti(driver.python());
  if (cupti.empty()) return {how_to_install_cupti()};
  const Injection injection = prepare_injection({folder.path(), cupti, {.begin = recording::kNever}});
  if (!injection.problem.empty()) return {injection.problem};
  const RunOutcome outcome = driver.attempt("cupti", injection.environment);
  CuptiFault fault =
      outcome.done() ? fault_in_recording(folder)
                     : CuptiFault{formatted("{} (see {}/cupti.log)", outcome.message, run_files::kFailed)};
  if (fault.reason.empty()) return fault;
  for (const std::filesystem::path path : recordings_in(folder.path())) {
    if (fault.is_ours) {
      std::filesystem::rename(path, folder.file(run_files::kFailed) / path.filename());
    } else {
      std::filesystem::remove(path);
    }
  }
  return fault;
}

RunOutcome time_layers(RunJob& job, const WorkFolder& folder, Driver& driver) {
  if (job.layer_timer != TimingMethod::kIProfiler) {
    auto [fault, is_ours] = time_layers_with_cupti(job, folder, driver);
    if (fault.empty()) return {};
    if (fault.ends_with('.')) fault.pop_back();
    if (job.layer_timer == TimingMethod::kCupti)
      return {is_ours ? RunOutcome::Kind::kOwnFault : RunOutcome::Kind::kRefused,
              "CUPTI cannot time the layers: " + fault};
    job.warnings.push_back(formatted(
        "Layers were timed with IProfiler, which adds to each layer, and not with CUPTI: {}.", fault));
  }
  return driver.run("iprofiler");
}

}  // namespace layerscope
