#include <algorithm>
#include <filesystem>

#include "analyze/layers/open_regions.hpp"
#include "api/api.hpp"
#include "api/original_layers.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/output.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/export/exports.hpp"
#include "present/export/trex.hpp"
#include "read/input.hpp"

namespace layerscope {
namespace {

// An earlier export's files that this one would not replace, and that TREx would take for its own.
std::vector<std::string> stale_trex_files(const std::string& folder,
                                          const std::vector<std::pair<std::string, std::string>>& files) {
  const auto content_of = [&](std::string_view name) {
    const std::string path = formatted("{}/{}", folder, name);
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) ? std::optional(Input::open(path).read_all())
                                                           : std::nullopt;
  };
  std::vector<std::string> stale;
  for (const std::string_view name : kOptionalTrexFiles) {
    if (std::ranges::any_of(files, [&](const auto& file) { return file.first == name; })) continue;
    const std::optional<std::string> content = content_of(name);
    if (!content) continue;
    stale.push_back(formatted("{}/{}", folder, name));
    if (!contains(content_of("build.metadata.json").value_or(""), trex_fingerprint(*content))) {
      throw Error(stale.back(), "",
                  "it would be left beside another run's files, and nothing shows that an export wrote it",
                  "Remove it, or choose another folder");
    }
  }
  return stale;
}

std::vector<std::string> export_trex(const Profile& profile, const std::string& folder) {
  if (folder == "-") throw Error("--to trex writes several files. Give -o a folder.");
  const auto files = trex_files(profile, original_layers(profile));
  for (const auto& [name, content] : files)
    refuse_overwriting(formatted("{}/{}", folder, name), profile.input_paths());
  const std::vector<std::string> stale = stale_trex_files(folder, files);
  write_files(folder, files);
  for (const std::string& path : stale) std::filesystem::remove(path);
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

// With each listed kernel as a layer of the name that TensorRT lists it by, which is how TREx and a graph
// need it.
std::optional<Profile> as_listed(const Profile& profile) {
  std::optional<OpenedProfile> opened =
      std::ranges::any_of(profile.layers, has_listed_steps) ? open_regions(profile) : std::nullopt;
  if (!opened) return std::nullopt;
  for (Layer& layer : opened->profile.layers) {
    if (!layer.detail.listed_as.empty()) layer.name = layer.detail.listed_as;
  }
  return std::move(opened->profile);
}

}  // namespace

std::vector<std::string> export_profile(const Profile& profile, ExportFormat format,
                                        const std::string& path) {
  const bool has_timeline = profile.trace && profile.trace->events;
  if (format == ExportFormat::kPerfetto ? !has_timeline && !profile.total_ms && !profile.frame
                                        : profile.layers.empty()) {
    throw Error(join(profile.input_paths(), ", "), "",
                profile.layers.empty() ? "no layers are listed" : "no layer is timed",
                "Add a profile (trtexec --exportProfile) or a trace");
  }
  std::vector<std::string> warnings;
  const std::optional<Profile> listed = format == ExportFormat::kPerfetto ? std::nullopt : as_listed(profile);
  const Profile& rows = listed ? *listed : profile;
  if (format == ExportFormat::kTrex) {
    warnings = export_trex(rows, path);
  } else {
    refuse_overwriting(path, profile.input_paths());
    stream_file(path, [&](const Sink& sink) {
      if (format == ExportFormat::kPerfetto) return write_perfetto(profile, sink);
      sink(format == ExportFormat::kDot ? graph_dot(rows) : graph_svg(rows));
    });
  }
  extend(warnings, profile.warnings);
  return warnings;
}

}  // namespace layerscope
