#include "measure/run/job.hpp"

#include <filesystem>
#include <limits>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/json_writer.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "measure/run/build_flags.hpp"
#include "measure/run/deepstream_job.hpp"
#include "read/deepstream/config.hpp"
#include "read/doctor/deployed_files.hpp"
#include "read/format.hpp"
#include "read/triton/config.hpp"

namespace layerscope {
namespace {

constexpr int kDefaultWarmUpMs = 200;

std::string absolute_path(const std::string& path) { return std::filesystem::absolute(path).string(); }

// A bare name that is no file here is left for the loader to find.
std::string plugin_path(const std::string& name) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(name, ignored)) return absolute_path(name);
  if (contains(name, "/"))
    throw Error(name, "", "no such plugin library", "Check the path given to --plugins");
  return name;
}

void refuse_unless_runnable(const Input& model) {
  if (const FileKind* kind = other_kind_of(model)) {
    throw Error(formatted("{} is {}. {}", model.name(), kind->what, kind->fix));
  }
  const std::string name = to_lower(model.name());
  // Any other binary file may be an engine of a kind that only TensorRT knows.
  if (model.is_text() || name.ends_with(".uff") || name.ends_with(".caffemodel") || name.ends_with(".onnx")) {
    model.fail("", "this is not an engine, an ONNX model, or a config of DeepStream or Triton",
               formatted("`layerscope doctor {}` may say what it is", shell_quote(model.name())));
  }
}

void take_model_file(const Input& model, RunJob& job) {
  const bool is_engine = read_engine_header(model).has_value();
  const bool is_onnx = !is_engine && kOnnxModel.recognise(model);
  if (!is_engine && !is_onnx) refuse_unless_runnable(model);
  (is_onnx ? job.onnx : job.engine) = absolute_path(model.plain_path());
  if (job.onnx == absolute_path(model.name())) job.source_model = job.onnx;
}

void take_triton_config(const Input& file, RunJob& job) {
  const TritonConfig config = read_triton_config(file);
  if (!config.backend.empty() && !config.backend.starts_with("tensorrt_plan") &&
      config.backend != "tensorrt" && !config.backend.starts_with("onnxruntime")) {
    file.fail(
        "", formatted("its model is for {}, and not for TensorRT", quoted_name(config.backend)),
        "Give the config of a model that has an engine, or measure the server with `layerscope record`");
  }
  if (config.model_file.empty())
    file.fail("", "no version's folder beside it holds its model",
              "Put it in 1/model.plan, or give the engine itself");
  const Input model = Input::open(config.model_file);
  if (model.plain_path() != model.name())
    model.fail("", "it is packed, which Triton would refuse", "Unpack it");
  take_model_file(model, job);
  if (!job.onnx.empty() && !job.build.precision)
    job.build.precision = value_named<BuildPrecision>(config.precision);
  if (job.build_only || job.self_test) return;
  if (job.counters || job.energy || !job.trtexec.empty()) {
    file.fail("",
              "a Triton config is measured under load, which rules out --counters, --energy and --trtexec",
              "Give its model instead");
  }
  job.cuda_graph = job.cuda_graph || config.cuda_graphs;
  if (job.streams.empty()) job.streams = {static_cast<int>(config.instances)};
  if (config.max_batch_size > 0 && job.batches.empty() && job.sweep.empty() && !job.batch)
    job.batches = {static_cast<int>(config.max_batch_size)};
  for (auto [name, shape] : config.input_dims) {
    if (config.max_batch_size > 0) shape.insert(shape.begin(), config.max_batch_size);
    if (std::ranges::count(shape, -1) == 0) job.usual_shapes.emplace_back(name, shape);
  }
}

// Parses the values of a flag that takes NAME:1x3x224x224.
InputShapes parse_shapes(std::string_view flag, const std::vector<std::string>& texts) {
  InputShapes shapes;
  for (const std::string& text : texts) set_shapes(shapes, shapes_in(flag, text));
  return shapes;
}

}  // namespace

// They are as trtexec takes them, so a name may hold colons and be quoted.
InputShapes shapes_in(std::string_view flag, std::string_view text) {
  InputShapes shapes;
  for (const std::string_view item : split(text, ",")) {
    const auto refuse = [&] {
      throw Error(formatted("{}: {} is not a name and a shape. Write it as input:1x3x224x224.", flag,
                            quoted_name(item)));
    };
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos || colon == 0) refuse();
    std::string_view name = trim(item.substr(0, colon));
    if (name.size() > 2 && name.front() == '\'' && name.back() == '\'')
      name = name.substr(1, name.size() - 2);
    const std::string sizes = replace_all(to_lower(item.substr(colon + 1)), "×", "x");
    std::vector<std::int64_t> shape;
    for (const std::string_view part : split(sizes, "x")) {
      const std::int64_t size = parse_integer(part).value_or(-1);
      if (size < 0 || size > std::numeric_limits<std::int32_t>::max()) refuse();
      shape.push_back(size);
    }
    if (shape.empty()) refuse();
    shapes.emplace_back(name, std::move(shape));
  }
  return shapes;
}

void set_shapes(InputShapes& shapes, const InputShapes& others) {
  for (const auto& other : others) {
    std::erase_if(shapes, [&](const auto& earlier) { return earlier.first == other.first; });
    shapes.push_back(other);
  }
}

std::vector<std::string> RunJob::sample_files() const {
  std::vector<std::string> paths = array_paths(samples.arrays);
  for (const FileSet& set : samples.sets) extend(paths, set.paths);
  if (const auto code = file_of_function("--preprocess", preprocessing.method)) paths.push_back(*code);
  if (!metric) return paths;
  if (const auto code = file_of_function("--metric", metric->name)) paths.push_back(*code);
  if (std::error_code ignored; std::filesystem::is_regular_file(metric->labels, ignored))
    paths.push_back(metric->labels);
  return paths;
}

std::vector<std::string> RunJob::inputs() const {
  std::vector<std::string> paths = plugins;
  paths.insert(paths.end(), {model, engine, onnx, source_model, build.calibration_cache});
  extend(paths, sample_files());
  return paths;
}

RunJob make_job(const Input& model, const RunRequest& request) {
  RunJob job{request};
  job.model = model.name();
  job.samples = find_input_files(request);
  if (file_of_function("--preprocess", job.preprocessing.method))
    tell_of_users_code(job.preprocessing.method);
  for (std::string& name : job.plugins) name = plugin_path(name);
  if (is_deepstream_config(model)) {
    take_deepstream_config(read_deepstream_config(model), job);
  } else if (!job.gie.empty() || job.rebuild) {
    throw Error(
        formatted("{} applies only to a DeepStream config.", job.gie.empty() ? "--rebuild" : "--gie"));
  } else if (is_triton_config(model)) {
    take_triton_config(model, job);
  } else {
    take_model_file(model, job);
  }
  if (job.onnx.empty()) {
    if (const auto header = read_engine_header(Input::open(job.engine)))
      job.engine_offset = header->prefix_bytes;
    std::vector<BuildFlag> flags = build_flags(request.build);
    if (!job.least_shapes.empty()) flags.push_back({"--min-shapes"});
    if (!job.largest_shapes.empty()) flags.push_back({"--max-shapes"});
    if (!job.timing_cache.empty()) flags.push_back({"--timing-cache"});
    if (!flags.empty()) {
      throw Error(formatted("{} applies to a build, and this engine is already built. Run its ONNX model{}.",
                            flags.front().name, job.source_model.empty() ? "" : " with --rebuild"));
    }
  }
  job.input_shapes = parse_shapes("--shapes", job.shapes);
  job.min_shapes = parse_shapes("--min-shapes", job.least_shapes);
  job.max_shapes = parse_shapes("--max-shapes", job.largest_shapes);
  job.build = checked_settings(job.build);
  if (!job.timing_cache.empty()) job.timing_cache = absolute_path(job.timing_cache);
  job.warm_up_ms = job.warm_up_ms.value_or(kDefaultWarmUpMs);
  job.cuda_graph = job.cuda_graph || job.self_test;
  return job;
}

void write_job(JsonWriter& json, const RunJob& job, const std::string& folder) {
  json.key("job").begin_object();
  json.field("folder", folder);
  json.field("model", job.model);
  json.field_or_null("engine", job.engine);
  json.field("engine_offset", job.engine_offset);
  json.field_or_null("onnx", job.onnx);
  json.field("plugins", job.plugins);
  for (const auto& [key, shapes] :
       {std::pair("shapes", &job.input_shapes), std::pair("min_shapes", &job.min_shapes),
        std::pair("max_shapes", &job.max_shapes)}) {
    json.key(key).begin_object();
    for (const auto& [name, shape] : *shapes) json.field(name, shape);
    json.end_object();
  }
  write_input_files(json, job.samples, job.preprocessing);
  if (json.begin_object_if("metric", job.metric.has_value())) {
    json.field("name", job.metric->name);
    json.field("outputs", job.metric->outputs);
    json.field("labels", job.metric->labels);
    json.end_object();
  }
  json.objects("random_inputs", job.random_inputs, [&](const ValueRange& range) {
    json.field("input", range.input);
    json.field("low", range.low);
    json.field("high", range.high);
  });
  json.field("batch", job.batch);
  json.field("item_shape", job.item_shape);
  json.field("deepstream", job.deepstream);
  write_settings(json, job.build);
  json.field("precision_is_advice", job.precision_is_advice);
  json.field("dla_core", job.dla_core);
  json.field("device", job.device.value_or(0));
  json.field_or_null("timing_cache", job.timing_cache);
  json.field("cuda_graph", job.cuda_graph);
  json.field("iterations", job.iterations);
  json.field("warm_up_ms", job.warm_up_ms);
  json.field("traced_streams", job.traced_streams);
  json.field("build_only", job.build_only);
  json.field("allow_host_code", job.allow_host_code);
  json.field("warnings", job.warnings);
  json.end_object();
}

}  // namespace layerscope
