#include "measure/trial/publish.hpp"

#include "base/format.hpp"
#include "base/output.hpp"
#include "measure/run/trtexec_flags.hpp"
#include "model/trial_json.hpp"

namespace layerscope {

void publish(const EngineMaker& maker, const std::string& source, const TrialRecord& record) {
  const WorkFolder work(maker.folder().path());
  work.share_files_of(source);
  if (saved_build_report(source).scales == Scales::kCache)
    copy_scales_for_trtexec(maker.job().build.calibration_cache, work.file(run_files::kCalibration));
  write_file(work.file(run_files::kRecord), saved_trial_record(record));
  const Reproduction& scripts = record.reproduction.value();
  write_file(work.file(run_files::kShellScript), formatted("#!/bin/sh\n{}\n", scripts.trtexec));
  write_file(work.file(run_files::kPythonScript), scripts.python);
  maker.folder().keep(work);
}

void publish_record(const EngineMaker& maker, const TrialRecord& record) {
  const WorkFolder work(maker.folder().path());
  write_file(work.file(run_files::kRecord), saved_trial_record(record));
  maker.folder().update(work);
}

std::string publish_failure(const EngineMaker& maker, const WorkFolder& work, const TrialRecord& record) {
  write_file(work.file(run_files::kRecord), saved_trial_record(record));
  return maker.folder().keep_failure(work);
}

}  // namespace layerscope
