#include "analyze/doctor/file_checks.hpp"

#include <algorithm>

#include "analyze/doctor/user_command.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "tensorrt/release.hpp"

namespace layerscope {
namespace {

std::string bytes_in_full(std::uint64_t bytes) {
  return format_count(static_cast<std::int64_t>(std::min<std::uint64_t>(bytes, INT64_MAX)));
}

std::string beside(const std::string& path, std::string_view ending) {
  const std::size_t dot = path.rfind('.');
  const bool has_ending = dot != std::string::npos && path.find('/', dot) == std::string::npos;
  return (has_ending ? path.substr(0, dot) : path) + std::string(ending);
}

void check_size(const EngineHeader& engine, std::vector<Finding>& findings) {
  if (!engine.header_cut && engine.declared_bytes.value_or(engine.stored_bytes) == engine.stored_bytes)
    return;
  const bool cut = engine.header_cut || engine.stored_bytes < *engine.declared_bytes;
  const std::string declared = engine.header_cut
                                   ? "which is less than a header"
                                   : "and its header says " + bytes_in_full(*engine.declared_bytes);
  findings.push_back({
      .id = "corrupt-engine",
      .severity = Severity::kError,
      .message = cut ? "The engine is truncated: the file was cut short while it was written or copied."
                     : "The engine is longer than its header says. Something was appended, or it was written "
                       "in text mode.",
      .evidence = {formatted("{}: the engine has {} bytes, {}", engine.path,
                             bytes_in_full(engine.stored_bytes), declared)},
      .fix = "Copy it again in binary mode, or rebuild it. Check that the disk is not full.",
  });
}

void check_prefix(const EngineHeader& engine, std::vector<Finding>& findings) {
  if (engine.prefix_bytes == 0) return;
  findings.push_back({
      .id = "corrupt-engine",
      .severity = Severity::kError,
      .message = formatted("The engine has a prefix of metadata from {}. Only the exporter's own loader "
                           "skips it; trtexec, DeepStream and Triton fail on the magic tag.",
                           engine.exporter.empty() ? "its exporter" : engine.exporter),
      .evidence = {formatted("{}: the engine starts at byte {}", engine.path, engine.prefix_bytes)},
      .fix = "Strip the prefix. Keep the original for the exporter's own tools.",
      .command = formatted("tail -c +{} {} > {}", engine.prefix_bytes + 1, path_operand(engine.path),
                           path_operand(beside(engine.path, "-plain.engine"))),
  });
}

bool can_load(const EngineHeader& engine, std::string_view tensorrt) {
  const tensorrt::Release release = tensorrt::Release::parse(tensorrt);
  if (release.is_rtx() && !is_digit(tensorrt.front())) return engine.is_rtx;
  if (!engine.version.empty()) return (engine.version + ".").starts_with(std::string(tensorrt) + ".");
  return release.lacks(tensorrt::Feature::kVersionInEngine);
}

}  // namespace

std::vector<Finding> check_engine(const EngineHeader& engine, std::string_view tensorrt) {
  std::vector<Finding> findings;
  check_size(engine, findings);
  check_prefix(engine, findings);
  if (!tensorrt.empty() && !engine.header_cut && !can_load(engine, tensorrt)) {
    findings.push_back({
        .id = "version-mismatch",
        .severity = Severity::kError,
        .message = formatted("The engine was built by {} {}, so TensorRT {} will not load it unless it was "
                             "built version-compatible.",
                             engine.runtime(), engine.version.empty() ? "8.5 or older" : engine.version,
                             printable(tensorrt)),
        .evidence = {engine.path},
        .fix = "Rebuild it with the TensorRT that will run it.",
    });
  }
  return findings;
}

Finding check_wrong_file(const std::string& path, const WrongFile& file) {
  const bool as_model = file.meant_as_model;
  if (!file.damage.empty()) {
    return {.id = "unreadable-onnx",
            .severity = Severity::kError,
            .message = "The ONNX model is cut short or damaged, so no parser can read it.",
            .evidence = {file.damage},
            .fix = "Copy or export it again."};
  }
  Finding finding{.id = as_model ? "unreadable-onnx" : "corrupt-engine",
                  .severity = Severity::kError,
                  .message = formatted("This is not {}: it is {}.", as_model ? "an ONNX model" : "an engine",
                                       file.kind.what),
                  .evidence = {path},
                  .fix = std::string(file.kind.fix)};
  if (file.kind.format == "git-lfs-pointer") finding.command = "git lfs pull";
  if (file.kind.format == "onnx") {
    finding.command = formatted("trtexec {} {}", shell_quote("--onnx=" + path),
                                shell_quote("--saveEngine=" + beside(path, "-built.engine")));
  }
  return finding;
}

}  // namespace layerscope
