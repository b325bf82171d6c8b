#include "cli/load.hpp"

#include <algorithm>

#include "analyze/analyze.hpp"
#include "analyze/groups.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/temp_file.hpp"
#include "present/profile_text.hpp"
#include "read/formats.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {

std::vector<Flag> with_load_flags(std::vector<Flag> flags) {
  constexpr auto kOne = Flag::Takes::kOne;
  flags.push_back({"--run", kOne, "N", "Which run of a log with several, from 1 (default: the last)"});
  flags.push_back({"--profile", kOne, "N", "Which optimisation profile of the layer information, from 0"});
  flags.push_back({"--engine", kOne, "ID", "Only this engine of a trace with several"});
  flags.push_back({"--phase",
                   kOne,
                   "KIND",
                   "Which phase of a trace (default: steady)",
                   {"setup", "build", "warmup", "steady"}});
  flags.push_back({"--gpu", kOne, "NAME", "The GPU whose limits apply, where the files name none"});
  return flags;
}

Options load_options(const Arguments& arguments) {
  return {.run = arguments.integer("--run", 1),
          .optimization_profile = arguments.integer("--profile", 0),
          .engine = arguments.integer("--engine", 0),
          .phase = arguments.text("--phase"),
          .gpu = arguments.text("--gpu")};
}

void require_layers(const Profile& profile) {
  if (!profile.layers.empty() || profile.trace) return;
  const std::string files = join(input_paths(profile), ", ");
  const auto any_is = [&](std::string_view format) {
    return std::any_of(profile.inputs.begin(), profile.inputs.end(),
                       [&](const InputFile& input) { return input.format == format; });
  };
  const auto error =
      std::find_if(profile.findings.begin(), profile.findings.end(),
                   [](const Finding& finding) { return finding.severity == Severity::kError; });
  if (error != profile.findings.end()) {
    throw Error(files, "", formatted("the run failed before any layer was timed ({})", error->id),
                "`layerscope doctor` on it gives the cause and the fix");
  }
  if (any_is("trtexec-log")) {
    throw Error(files, "", "this trtexec log has no profile table",
                tensorrt::Setup(profile.run)
                    .advise("Run trtexec again with --dumpProfile[[ <separate-profile-run>]]"));
  }
  if (profile.model) {
    throw Error(files, "", "a model alone holds no times",
                "Add a profile of its engine, measure one with `layerscope run`, or check the model with "
                "`layerscope doctor`");
  }
  // Whole-inference times alone are still worth showing.
  if (profile.latency.gpu.typical() || profile.latency.host.typical()) return;
  throw Error(
      files, "",
      any_is("text") ? "this text is of no known format, and holds no layer times" : "no layers are listed",
      "Give the output of trtexec with --dumpProfile or --exportProfile, a profiler's times or a GPU trace");
}

Profile load_profile(const std::vector<std::string>& paths, const Options& options) {
  if (paths.empty()) throw Error("no file was given. Name one, or give - to read standard input.");
  Profile profile = analyze(read_paths(paths, options), options);
  require_layers(profile);
  return profile;
}

std::vector<std::string> input_paths(const Profile& profile) {
  std::vector<std::string> paths;
  paths.reserve(profile.inputs.size());
  for (const InputFile& input : profile.inputs) paths.push_back(input.path);
  return paths;
}

void show_files(const std::vector<std::string>& paths, int descriptor) {
  const Profile profile = load_profile(paths, {});
  write_all(descriptor, profile_text(profile, {}, TerminalStyle::of_descriptor(descriptor)));
}

}  // namespace layerscope
