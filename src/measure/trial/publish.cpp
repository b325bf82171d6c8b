#include "measure/trial/publish.hpp"

#include "base/format.hpp"
#include "base/output.hpp"

namespace layerscope {

void publish(const Workshop& workshop, const std::string& source, const TrialRecord& record,
             const RecordEncoder& encode) {
  RunFolder folder(workshop.job().output, workshop.job().model, workshop.job().inputs());
  if (!source.empty()) folder.share_files_of(source);
  write_file(folder.work_file(run_files::kRecord), encode(record));
  if (record.reproduction) {
    write_file(folder.work_file(run_files::kShellScript),
               formatted("#!/bin/sh\n{}\n", record.reproduction->trtexec));
    write_file(folder.work_file(run_files::kPythonScript), record.reproduction->python);
  }
  folder.keep();
}

}  // namespace layerscope
