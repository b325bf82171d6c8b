#include "read/triton/config.hpp"

#include <algorithm>
#include <filesystem>

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/triton/text_proto.hpp"

namespace layerscope {
namespace {

std::int64_t count_of(const Input& input, const ProtoField& field, std::int64_t least, std::int64_t usual) {
  if (field.name.empty()) return usual;
  const std::optional<std::int64_t> count = parse_integer(field.value);
  if (!count || count < least || count > 1'000'000'000)
    input.fail(field.name, formatted("{} is not a whole number from {}", quoted_name(field.value), least),
               "Correct it");
  return *count;
}

// A group's count is for each of its GPUs, and one that lists none is on all of them.
std::int64_t instances_on_busiest_gpu(const Input& input, const ProtoField& config) {
  std::map<std::string, std::int64_t> by_gpu;
  std::int64_t everywhere = 0, most = 0;
  for (const ProtoField* const group : config.all("instance_group")) {
    if ((*group)["kind"].value == "KIND_CPU") continue;
    const std::int64_t count = std::max<std::int64_t>(1, count_of(input, (*group)["count"], 0, 1));
    if (group->all("gpus").empty()) everywhere += count;
    for (const ProtoField* const gpu : group->all("gpus")) most = std::max(most, by_gpu[gpu->value] += count);
  }
  return std::max<std::int64_t>(1, everywhere + most);
}

std::string latest_model_file(const Input& input, const ProtoField& config, const std::string& backend) {
  namespace fs = std::filesystem;
  std::vector<std::string> names{config["default_model_filename"].value};
  if (names.front().empty()) names = {"model.plan", "model.onnx", "model.onnx/model.onnx"};
  if (names.size() > 1 && backend.starts_with("onnxruntime")) names.erase(names.begin());
  const std::vector<const ProtoField*> served = config["version_policy"]["specific"].all("versions");
  std::error_code ignored;
  fs::path folder = fs::absolute(input.name(), ignored).parent_path();
  if (folder.filename() == "configs") folder = folder.parent_path();  // of --model-config-name
  std::pair<std::int64_t, std::string> latest{-1, ""};
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string version = entry.path().filename().string();
    const bool is_served = served.empty() || std::ranges::count(served, version, &ProtoField::value) > 0;
    const auto name = std::ranges::find_if(
        names, [&](const std::string& one) { return fs::is_regular_file(entry.path() / one, ignored); });
    if (all_digits(version) && is_served && name != names.end())
      latest = std::max(latest, {parse_integer(version).value_or(0), (entry.path() / *name).string()});
  }
  return latest.second;
}

}  // namespace

bool is_triton_config(const Input& input) {
  const std::vector<std::string_view> lines = split(input.clean_head(), "\n");
  return input.is_text() &&
         (input.name().ends_with(".pbtxt") || std::ranges::any_of(lines, [](std::string_view line) {
            return is_one_of(trim(before(before(trim(line), ":"), " ")), "max_batch_size instance_group");
          }));
}

TritonConfig read_triton_config(const Input& input) {
  const ProtoField config = parse_text_proto(input);
  const ProtoField& optimization = config["optimization"];
  TritonConfig read{
      .backend = config["backend"].value.empty() ? config["platform"].value : config["backend"].value,
      .max_batch_size = count_of(input, config["max_batch_size"], 0, 0),
      .instances = instances_on_busiest_gpu(input, config),
      .cuda_graphs = is_one_of(optimization["cuda"]["graphs"].value, "true True t 1")};
  read.model_file = latest_model_file(input, config, read.backend);
  for (const ProtoField* const tensor : config.all("input")) {
    const bool is_reshaped = !(*tensor)["reshape"].name.empty();
    std::vector<std::int64_t>& dims = read.input_dims[(*tensor)["name"].value];
    for (const ProtoField* const size : is_reshaped ? (*tensor)["reshape"].all("shape") : tensor->all("dims"))
      dims.push_back(count_of(input, *size, -1, -1));
  }
  for (const ProtoField* const accelerator :
       optimization["execution_accelerators"].all("gpu_execution_accelerator")) {
    for (const ProtoField* const parameter : accelerator->all("parameters")) {
      if ((*parameter)["key"].value == "precision_mode")
        read.precision = to_lower((*parameter)["value"].value);
    }
  }
  return read;
}

}  // namespace layerscope
