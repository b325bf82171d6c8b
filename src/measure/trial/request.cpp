#include "measure/trial/request.hpp"

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

void refuse_unknown_words(const TrialRequest& request) {
  for (const std::string& kind : request.skipped) {
    if (!is_among(trial_kind_names(), kind))
      throw Error(formatted("--skip: {} is none of: {}.", quoted_name(kind), join(trial_kind_names(), ", ")));
  }
  for (const std::string& change : request.allowed) {
    if (change != "io") throw Error(formatted("--allow takes only io, and not {}.", quoted_name(change)));
  }
}

void refuse_unfit_precisions(const TrialRequest& request) {
  for (const std::string& type : request.precisions) {
    if (!is_one_of(type, "fp16 int8 fp8"))
      throw Error(formatted("--precisions: {} is none of fp16, int8, fp8.", quoted_name(type)));
  }
  if (request.quantized_types().empty()) return;
  if (request.run.input_files.empty() && !request.dry_run)
    throw Error("--precisions needs real inputs, to calibrate on and to check on. Give --inputs.");
  if (request.run.build.precision > BuildPrecision::kFp16 || !request.run.build.calibration_cache.empty())
    throw Error("--precisions makes its own scales, beside FP16. Drop --precision and --calibration-cache.");
}

}  // namespace

void check_tuning_options(const TrialRequest& request) {
  refuse_unknown_words(request);
  refuse_unfit_precisions(request);
  if (!request.profile.empty() && !request.dry_run)
    throw Error("--from goes with --dry-run: a real run profiles the model itself.");
}

}  // namespace layerscope
