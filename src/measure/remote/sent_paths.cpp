#include "measure/remote/sent_paths.hpp"

#include "measure/run/input_files.hpp"
#include "measure/run/source_model.hpp"
#include "read/deepstream/config.hpp"
#include "read/format.hpp"
#include "read/triton/config.hpp"

namespace layerscope::remote {
namespace {

// Its folder is followed through links, as ".." would be. A link to a file keeps its own name.
std::string path_from_root(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(path);
  const std::filesystem::path real =
      std::filesystem::is_directory(whole, ignored)
          ? std::filesystem::canonical(whole, ignored)
          : std::filesystem::canonical(whole.parent_path(), ignored) / whole.filename();
  return real.relative_path().string();
}

}  // namespace

void SentPaths::add(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) files_.emplace(path_from_root(path), path);
  if (!fs::is_directory(path, ignored)) return;
  const fs::path folder = folders_.emplace_back(path_from_root(path));
  const fs::path source = "/" / folder;
  for (const std::string& name : names_under(source, output_)) {
    if (fs::is_regular_file(source / name, ignored)) files_.emplace((folder / name).string(), source / name);
  }
}

// Adds a model and the files that it names. An absolute path in a config is the host's own.
void SentPaths::add_model(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
  add(path);
  const Input file = Input::open(path);
  if (is_deepstream_config(file)) {
    for (const InferenceElement& element : read_deepstream_config(file).elements) {
      for (const char* const key :
           {"config-file", "onnx-file", "model-engine-file", "int8-calib-file", "custom-lib-path"}) {
        const ConfigSetting* const setting = element.find(key);
        if (setting == nullptr || setting->value.starts_with('/')) continue;
        equals_nocase(key, "onnx-file") ? add_model(setting->path) : add(setting->path);
      }
    }
  } else if (is_triton_config(file)) {
    add_model(read_triton_config(file).model_file);
  } else if (kOnnxModel.recognise(file)) {
    for (const std::string& weights : weight_files(path, *read_model(path))) {
      // A model from elsewhere must not name files outside its folder to have them sent.
      const auto inside = std::filesystem::path(weights).lexically_normal().lexically_relative(
          std::filesystem::path(path).parent_path().lexically_normal());
      if (is_plain_path(inside)) add(weights);
    }
  }
}

void SentPaths::move_path(std::string& text, std::size_t start, std::size_t size) {
  const std::string path = text.substr(start, size);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return;
  add(path);
  text.replace(start, size, formatted("{}/{}", mirror_, path_from_root(path)));
}

void SentPaths::move_named_paths(std::vector<std::string>& texts) {
  for (std::string& text : texts) {
    const std::size_t size = path_in(text).size();
    move_path(text, text.size() - size, size);
  }
}

void SentPaths::move_function(std::string& text) {
  if (const std::size_t end = text.rfind(".py:"); end != std::string::npos)
    move_path(text, 0, end + std::string_view(".py").size());
}

void SentPaths::move(RunRequest& request) {
  if (request.model == "-") throw Error("--on needs the model as a file, and not on standard input.");
  if (std::error_code ignored; std::filesystem::is_directory(request.model, ignored))
    throw Error(request.model, "", "this is a folder", "Give the model itself");
  output_ = request.output;
  add_model(request.model);
  move_path(request.model);
  for (std::string& plugin : request.plugins) move_path(plugin);
  move_path(request.build.calibration_cache);
  move_named_paths(request.input_files);
  move_function(request.preprocessing.method);
  request.calling_python.clear();
}

void SentPaths::move(TrialRequest& request) {
  move(request.run);
  move_named_paths(request.references);
  move_path(request.labels);
  move_function(request.metric);
}

}  // namespace layerscope::remote
