#include "cli/common_flags.hpp"

namespace layerscope {

std::vector<Flag> with_load_flags(std::vector<Flag> flags) {
  constexpr auto kOne = Flag::Takes::kOne;
  flags.push_back({"--run", kOne, "N", "Which run of a log with several, from 1 (default: the last)"});
  flags.push_back({"--profile", kOne, "N", "Which optimisation profile of the layer information, from 0"});
  flags.push_back({"--engine", kOne, "ID", "Only this engine of a trace with several"});
  flags.push_back(
      {"--phase", kOne, "KIND", "Which phase of a trace (default: steady)", names_of<PhaseKind>()});
  flags.push_back({"--shape-id", kOne, "N", "Which shape, where an engine of a trace ran at several"});
  flags.push_back({"--gpu", kOne, "NAME", "The GPU whose limits apply, where the files name none"});
  flags.push_back({"--shapes", Flag::Takes::kOneEachTime, "NAME:1x3x224x224",
                   "The shape of a model's dynamic input, where the files give none"});
  flags.push_back({"--p99", kOne, "MS", "The latency that the best point of a sweep must keep"});
  return flags;
}

Options load_options(const Arguments& arguments) {
  return {.run = arguments.integer("--run", 1),
          .optimization_profile = arguments.integer("--profile", 0),
          .engine = arguments.integer("--engine", 0),
          .phase = value_named<PhaseKind>(arguments.text("--phase")),
          .gpu = arguments.text("--gpu"),
          .shapes = arguments.texts("--shapes"),
          .shape_id = arguments.integer("--shape-id", 0),
          .p99_limit_ms = arguments.number("--p99", 0)};
}

}  // namespace layerscope
