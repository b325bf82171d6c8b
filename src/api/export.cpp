#include <algorithm>

#include "api/api.hpp"
#include "api/original_layers.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/export/exports.hpp"

namespace layerscope {
namespace {

std::vector<std::string> export_trex(const Profile& profile, const std::string& folder) {
  if (folder == "-") throw Error("--to trex writes several files. Give -o a folder.");
  const auto files = trex_files(profile, original_layers(profile));
  for (const auto& [name, content] : files)
    refuse_overwriting(formatted("{}/{}", folder, name), profile.input_paths());
  write_files(folder, files);
  std::vector<std::string> warnings;
  const auto has_detail = [](const Layer& layer) { return !layer.detail.layer_type.empty(); };
  if (std::ranges::none_of(profile.layers, has_detail)) {
    warnings.emplace_back(
        "The files give no layer types or tensors, so TREx will show only names and times. "
        "Add the engine's detailed layer information for the rest.");
  }
  if (!profile.total_ms) warnings.emplace_back("The files give no times, so there is no profile.json.");
  return warnings;
}

}  // namespace

std::vector<std::string> export_profile(const Profile& profile, ExportFormat format,
                                        const std::string& path) {
  const bool has_timeline = profile.trace && profile.trace->events;
  if (format == ExportFormat::kPerfetto ? !has_timeline && !profile.total_ms : profile.layers.empty()) {
    throw Error(join(profile.input_paths(), ", "), "",
                profile.layers.empty() ? "no layers are listed" : "no layer is timed",
                "Add a profile (trtexec --exportProfile) or a trace");
  }
  std::vector<std::string> warnings;
  if (format == ExportFormat::kTrex) {
    warnings = export_trex(profile, path);
  } else {
    refuse_overwriting(path, profile.input_paths());
    stream_file(path, [&](const Sink& sink) {
      if (format == ExportFormat::kPerfetto) return write_perfetto(profile, sink);
      sink(format == ExportFormat::kDot ? graph_dot(profile) : graph_svg(profile));
    });
  }
  extend(warnings, profile.warnings);
  return warnings;
}

}  // namespace layerscope
