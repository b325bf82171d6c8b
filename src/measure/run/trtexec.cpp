#include "measure/run/trtexec.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/process.hpp"
#include "base/strings.hpp"
#include "measure/run/driver.hpp"
#include "measure/run/source_model.hpp"
#include "measure/run/trtexec_flags.hpp"
#include "measure/run/trtexec_formats.hpp"
#include "read/doctor/pattern.hpp"
#include "read/input.hpp"
#include "tensorrt/quantization.hpp"

namespace layerscope {
namespace {

constexpr int kHelpLimitS = 60;

// trtexec's flags come and go between releases, so each is looked up in its own help.
class TrtexecLine {
 public:
  TrtexecLine(std::string program, std::string help) : words_{std::move(program)}, help_(std::move(help)) {}

  [[nodiscard]] bool knows(std::string_view flag) const {
    const std::vector<std::string_view> lines = split(help_, "\n");
    return std::ranges::any_of(lines, [&](std::string_view line) {
      line = trim(line);
      return consume(line, flag) && (line.empty() || line.front() == '=' || is_space(line.front()));
    });
  }

  [[nodiscard]] bool mentions(std::string_view text) const { return contains(help_, text); }

  void add(std::string_view flag, std::string_view value = {}) {
    words_.push_back(value.empty() ? std::string(flag) : formatted("{}={}", flag, value));
  }

  bool add_if_known(std::string_view flag, std::string_view value = {}) {
    if (knows(flag)) add(flag, value);
    return knows(flag);
  }

  void add(const std::vector<BuildFlag>& flags) {
    for (const BuildFlag& flag : flags) add(flag.name, flag.value);
  }

  [[nodiscard]] TrtexecDialect dialect() const {
    return {[this](std::string_view flag) { return knows(flag); }, knows("--fp16") || mentions("type:fmt")};
  }

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }

 private:
  std::vector<std::string> words_;
  std::string help_;
};

InputShapes overridden(InputShapes shapes, const InputShapes& others) {
  for (const auto& [name, shape] : others) {
    const auto own = std::ranges::find(shapes, name, &InputShapes::value_type::first);
    if (own == shapes.end()) throw Error(formatted("trtexec needs --shapes for {} too.", quoted_name(name)));
    own->second = shape;
  }
  return shapes;
}

std::vector<std::string> asked_types(const RunJob& job, const TrtexecLine& line) {
  using enum BuildPrecision;
  const bool dla_needs_fp16 = job.dla_core && job.build.precision.value_or(kFp32) == kFp32;
  const BuildPrecision precision = dla_needs_fp16 ? kFp16 : job.build.precision.value_or(kFp32);
  if (precision == kFp32) return {};
  if (!line.knows("--fp16") || (precision == kBf16 && !line.knows("--bf16"))) {
    if (job.precision_is_advice || dla_needs_fp16) return {};
    throw Error(
        formatted("this trtexec has no --{}. Give --precision fp16, or drop it and export the model in the "
                  "precision that you want.",
                  name_of(precision)));
  }
  if (precision == kBest) return {"fp16", "int8"};
  return {std::string(name_of(precision))};
}

void add_build_flags(const RunJob& job, const WorkFolder& folder, TrtexecLine& line) {
  if (job.build.strongly_typed && job.deepstream && line.knows("--fp16") && !line.knows("--stronglyTyped"))
    throw Error("the config sets strongly-typed, which this trtexec lacks. Give --trtexec DeepStream's own.");
  const FormatGrammar grammar{.has_types = line.dialect().formats_have_types,
                              .has_wide_types = line.mentions("\"int64\""),
                              .can_change_types = line.knows("--fp16") && !job.build.strongly_typed};
  TrtexecBuild build{.onnx = job.onnx,
                     .engine = folder.file(run_files::kEngine),
                     .settings = with_formats_in_full(job.build, job.onnx, grammar),
                     .types = asked_types(job, line)};
  std::string& cache = build.settings.calibration_cache;
  if (!is_among(build.types, "int8")) {
    cache.clear();
  } else if (!cache.empty()) {
    copy_scales_for_trtexec(cache, folder.file(run_files::kCalibration));
    cache = folder.file(run_files::kCalibration);
  } else if (onnx::quantized_types(*read_model(job.onnx)).empty()) {
    build.engine.clear();
    write_stderr(
        "Warning: The model has no INT8 scales, so trtexec makes some up. The times are those of an INT8 "
        "engine, but its outputs are wrong, so it is not saved.\n");
  }
  if (!job.min_shapes.empty() || !job.max_shapes.empty()) {
    build.low = overridden(job.input_shapes, job.min_shapes);
    build.best = job.input_shapes;
    build.high = overridden(job.input_shapes, job.max_shapes);
  }
  line.add(trtexec_build_flags(build, job.dla_core.has_value(), line.dialect()));
  if (!job.timing_cache.empty()) line.add_if_known("--timingCacheFile", job.timing_cache);
}

void add_timing_flags(const RunJob& job, const WorkFolder& folder, TrtexecLine& line) {
  line.add("--warmUp", std::to_string(*job.warm_up_ms));
  if (job.iterations) {
    line.add("--iterations", std::to_string(*job.iterations));
    line.add("--duration", "0");
  }
  // From TensorRT 11 a separate profile run is the default, and copies are not.
  line.add_if_known(line.knows("--noCudaGraph") ? "--includeDataTransfers" : "--separateProfileRun");
  line.add("--dumpProfile");
  line.add("--exportProfile", folder.file(run_files::kProfile));
  line.add("--exportTimes", folder.file(run_files::kTimes));
}

// trtexec cannot skip an exporter's metadata, so it gets a copy without it.
std::string plain_engine(const RunJob& job, const WorkFolder& folder) {
  if (job.engine_offset == 0) return job.engine;
  const std::string path = folder.file(".plain.engine");
  std::ifstream from(job.engine, std::ios::binary);
  std::ofstream to(path, std::ios::binary);
  if (!(to << from.seekg(static_cast<std::streamoff>(job.engine_offset)).rdbuf()).flush())
    throw Error(path, "", "cannot write a copy of the engine",
                "Free some disk space, or give -o another folder");
  return path;
}

// The inputs that trtexec had to give a shape, each with 1 for every free size.
InputShapes dynamic_inputs(std::string_view log) {
  // From its sampleInference.cpp: up to 8.4, and later.
  constexpr std::array<std::string_view, 2> kPatterns{
      "required for input: {name}, but no shapes were provided. Automatically overriding shape to: {shape}",
      "with dynamic shape: {name}Automatically setting shape to: {shape}"};
  InputShapes inputs;
  for (const std::string_view text : split(log, "\n")) {
    for (const std::string_view pattern : kPatterns) {
      std::vector<Capture> found;
      if (!match_pattern(pattern, text, &found)) continue;
      std::vector<std::int64_t>& shape = inputs.emplace_back(found[0].value, 0).second;
      for (const std::string_view size : split(found[1].value, "x"))
        shape.push_back(parse_integer(size).value_or(1));
      break;
    }
  }
  return inputs;
}

// --batch suits only an engine with an implicit batch: on any other it fails, or only multiplies the
// throughput. No flag tells which kind an engine is, so one inference is tried.
void add_engine_batch(const RunJob& job, const WorkFolder& folder, TrtexecLine& line) {
  const std::string batch = std::to_string(job.batch.value_or(1));
  TrtexecLine trial = line;
  const bool has_flag = trial.add_if_known("--batch", batch);
  for (const char* flag : {"--warmUp=0", "--duration=0", "--iterations=1", "--verbose"}) trial.add(flag);
  const std::string log_path = folder.file(".trial.log");
  const ProcessEnd end = run_process(
      {.command = trial.words(), .log_path = log_path, .silence_limit_s = job.silence_limit_s(false)});
  const std::string log = Input::open(log_path).read_all();

  InputShapes inputs = dynamic_inputs(log);
  for (auto& [name, shape] : inputs) {
    if (shape.empty()) continue;
    if (shape.front() == 1) shape.front() = job.batch.value_or(1);
    if (name == inputs.front().first && shape.size() == job.item_shape.size() + 1)
      std::copy(job.item_shape.begin(), job.item_shape.end(), shape.begin() + 1);
  }
  if (!inputs.empty()) {
    line.add("--shapes", shape_list(inputs));
  } else if (has_flag && end.succeeded() && !contains(log, "[E]") && !contains(log, "Using enqueueV3")) {
    line.add("--batch", batch);
  } else {
    write_stderr(
        formatted("Warning: this engine cannot be given a batch of {}, so it runs at its own.\n", batch));
  }
}

void add_all_flags(const RunJob& job, const WorkFolder& folder, TrtexecLine& line) {
  job.onnx.empty() ? line.add("--loadEngine", plain_engine(job, folder)) : add_build_flags(job, folder, line);
  line.add(trtexec_engine_flags(job, line.dialect()));
  if (job.device > 0) line.add("--device", std::to_string(*job.device));
  if (!job.input_shapes.empty()) {
    line.add("--shapes", shape_list(job.input_shapes));
  } else if (job.batch > 1 && !job.onnx.empty()) {
    write_stderr(formatted(
        "trtexec cannot build for a batch of {} without the input's name: give --shapes.\n", *job.batch));
  } else if (job.batch > 1 && !job.build_only) {
    add_engine_batch(job, folder, line);
  }
  line.add_if_known("--profilingVerbosity", "detailed");
  // With no inspector, only a verbose build lists the layers.
  if (!line.add_if_known("--exportLayerInfo", folder.file(run_files::kGraph)) && job.build_only) {
    line.add("--verbose");
  }
  if (!job.build_only) {
    add_timing_flags(job, folder, line);
  } else if (!line.add_if_known("--skipInference")) {
    line.add("--buildOnly");
  }
}

bool needs_casts(const RunJob& job, const TrtexecLine& line) {
  const bool is_narrow =
      job.build.precision == BuildPrecision::kFp16 || job.build.precision == BuildPrecision::kBf16;
  return is_narrow && !job.onnx.empty() && !job.precision_is_advice &&
         (job.build.strongly_typed || !line.knows("--fp16"));
}

RunOutcome trtexec_outcome(const ProcessEnd& end) {
  if (end.succeeded()) return {};
  return {RunOutcome::Kind::kFailed, "trtexec " + end.describe()};
}

}  // namespace

std::string find_trtexec() {
  for (const char* name : {"trtexec", "/usr/src/tensorrt/bin/trtexec", "/opt/tensorrt/bin/trtexec"}) {
    if (std::string path = find_program(name); !path.empty()) return path;
  }
  return {};
}

RunOutcome run_trtexec(const std::string& trtexec, const RunJob& job, const WorkFolder& folder) {
  const std::string log = folder.file(run_files::kLog);
  const ProcessEnd asked =
      run_process({.command = {trtexec, "--help"}, .log_path = log, .silence_limit_s = kHelpLimitS});
  TrtexecLine line(trtexec, Input::open(log).read_all());
  if (!line.knows("--loadEngine")) {
    if (!asked.succeeded()) return trtexec_outcome(asked);
    throw Error(trtexec, "", "its help has no --loadEngine",
                "Give --trtexec the trtexec of TensorRT 7 or later");
  }
  std::filesystem::remove(log);
  RunJob built = job;
  if (needs_casts(job, line)) {
    if (RunOutcome cast = Driver(job, folder).run("cast"); !cast.done())
      return cast.lacks_python() ? RunOutcome{RunOutcome::Kind::kRefused, cast.message} : cast;
    if (folder.has(run_files::kModel)) built.onnx = folder.file(run_files::kModel);
    built.build.precision.reset();
  }
  add_all_flags(built, folder, line);
  for (const std::string& warning : job.warnings)
    write_stderr(formatted("Warning: {}\n", printable(warning)));
  write_stderr(formatted("Running {}\n", printable(trtexec)));
  return trtexec_outcome(run_process(
      {.command = line.words(), .log_path = log, .silence_limit_s = job.silence_limit_s(!job.onnx.empty())}));
}

}  // namespace layerscope
