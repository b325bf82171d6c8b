#include "measure/run/source_model.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/output.hpp"
#include "read/formats.hpp"

namespace layerscope {
namespace {

void link_weights(const std::string& path, const SourceGraph& model, const WorkFolder& folder) {
  for (const ExternalData& data : model.external_data) {
    const std::string name = data.first_name();
    if (name.empty()) continue;
    std::error_code error;
    const auto target = std::filesystem::canonical(std::filesystem::path(path).parent_path() / name, error);
    if (!error) std::filesystem::create_symlink(target, folder.file(name), error);
  }
}

}  // namespace

std::shared_ptr<const SourceGraph> read_model(const std::string& path) {
  const Evidence file = read_input(Input::open(path), {});
  if (!file.model) throw Error(path, "", "this is not an ONNX model", "Give the model itself");
  return file.model;
}

std::vector<std::string> weight_files(const std::string& path, const SourceGraph& model) {
  std::vector<std::string> files;
  for (const ExternalData& data : model.external_data)
    files.push_back((std::filesystem::path(path).parent_path() / data.location).string());
  return files;
}

void link_source_model(const RunJob& job, const WorkFolder& folder) {
  if (job.source_model.empty() || folder.has(run_files::kModel)) return;  // the build wrote its own copy
  std::error_code ignored;
  std::filesystem::create_symlink(std::filesystem::canonical(job.source_model, ignored),
                                  folder.file(run_files::kModel), ignored);
  try {
    if (const auto model = folder.load().model) link_weights(job.source_model, *model, folder);
  } catch (const Error& error) {
    folder.remove(run_files::kModel);
    write_stderr(
        job.onnx.empty()
            ? formatted("{} does not match the engine, so it is left out.\n", printable(job.source_model))
            : formatted("Layerscope could not tie the layers to the model that it built them from ({}). "
                        "That is a bug of ours: please report it. The model is left out.\n",
                        printable(folder.without_path(error.what()))));
  }
}

}  // namespace layerscope
