// What differs in how two runs were made, which explains a change before any layer does.
#include "analyze/diff/judge.hpp"

#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "tensorrt/setup.hpp"

namespace layerscope {
namespace {

// The result is empty if the files do not tell whether a CUDA graph was used.
std::string_view graph_state(const Profile& profile) {
  const RunFacts& run = profile.run;
  if (run.options.contains("CUDA Graph") || (run.host == Host::kTrtexec && !run.command.empty()))
    return tensorrt::Setup(run).uses_cuda_graph() ? "on" : "off";
  if (!profile.trace || profile.trace->timings.empty()) return {};
  return profile.trace->timings.front().graph ? "on" : "off";
}

std::string_view option_of(const RunFacts& run, const char* key) {
  const auto found = run.options.find(key);
  return found == run.options.end() ? std::string_view() : found->second;
}

std::string_view card_of(std::string_view gpu) {
  consume(gpu, "NVIDIA ");
  return gpu;
}

// Inputs go by name. Where no name is shared, only their shapes can be compared.
std::pair<std::string, std::string> differing_shapes(const RunFacts& before, const RunFacts& after) {
  std::array<std::vector<std::string>, 2> sides;
  bool shares_a_name = false;
  for (const auto& [name, shape] : before.input_shapes) {
    const auto other = after.input_shapes.find(name);
    shares_a_name = shares_a_name || other != after.input_shapes.end();
    if (other == after.input_shapes.end() || other->second == shape) continue;
    sides[0].push_back(formatted("{}:{}", name, shape));
    sides[1].push_back(formatted("{}:{}", name, other->second));
  }
  for (std::size_t side = 0; side < sides.size() && !shares_a_name; ++side) {
    for (const auto& [name, shape] : (side == 0 ? before : after).input_shapes)
      sides.at(side).push_back(shape);
    std::ranges::sort(sides.at(side));
  }
  return {join(sides[0], ","), join(sides[1], ",")};
}

std::string_view implicit_batch_of(const RunFacts& run) {
  const std::string_view asked = before(after(run.command, " --batch="), " ");
  // trtexec lists "Explicit" for a batch that is part of the shapes.
  return asked.empty() && all_digits(option_of(run, "Batch")) ? option_of(run, "Batch") : asked;
}

// Clocks wander a little between two runs in one state.
void add_board_changes(const BoardState& before, const BoardState& after, std::vector<SetupChange>& changes) {
  constexpr double kLeastChange = 0.03;
  if (!before.power_mode.empty() && !after.power_mode.empty() && before.power_mode != after.power_mode) {
    changes.push_back({formatted("the power mode went from {} to {}", quoted_name(before.power_mode),
                                 quoted_name(after.power_mode)),
                       true});
  }
  for (const auto& [what, member, unit] : {std::tuple("the GPU's clock", &BoardState::gpu_mhz, " MHz"),
                                           std::tuple("the memory's clock", &BoardState::memory_mhz, " MHz"),
                                           std::tuple("the CPU's clock", &BoardState::cpu_mhz, " MHz"),
                                           std::tuple("the CPU's cores", &BoardState::cores, "")}) {
    const std::optional<double> from = before.*member, to = after.*member;
    if (from && to && std::abs(*to - *from) > kLeastChange * *from)
      changes.push_back({formatted("{} went from {:.0f} to {:.0f}{}", what, *from, *to, unit)});
  }
  if (before.clocks_locked && after.clocks_locked && before.clocks_locked != after.clocks_locked)
    changes.push_back(
        {formatted("the clocks were locked only {}", *before.clocks_locked ? "before" : "afterwards")});
  if (before.throttling.empty() != after.throttling.empty()) {
    const bool was_first = after.throttling.empty();
    changes.push_back({formatted("only the {} run was throttled ({})", was_first ? "first" : "last",
                                 printable(join((was_first ? before : after).throttling, ", ")))});
  }
}

}  // namespace

std::vector<SetupChange> find_setup_changes(const Profile& before, const Profile& after, const Diff& diff) {
  std::vector<SetupChange> changes;
  const auto note = [&](std::string_view what, std::string_view from, std::string_view to,
                        bool changes_the_job) {
    if (from.empty() || to.empty() || from == to) return;
    const auto shown = [&](std::string_view text) {
      return changes_the_job ? quoted_name(text) : printable(text);
    };
    changes.push_back({formatted("{} went from {} to {}", what, shown(from), shown(to)), changes_the_job});
  };
  const DiffRun &first = diff.runs.front(), &last = diff.runs.back();
  note("the GPU", card_of(first.gpu), card_of(last.gpu), true);
  if (before.run.board && after.run.board) add_board_changes(*before.run.board, *after.run.board, changes);
  if (first.batch && last.batch && first.batch != last.batch) {
    changes.push_back({formatted("the batch went from {} to {}", *first.batch, *last.batch), true});
  } else {
    const auto [from, to] = differing_shapes(before.run, after.run);
    note("the input", from, to, true);
    note("the batch", implicit_batch_of(before.run), implicit_batch_of(after.run), true);
  }
  note("the load", option_of(before.run, "Load"), option_of(after.run, "Load"), true);
  note("the CUDA graph", graph_state(before), graph_state(after), false);
  note("TensorRT", first.tensorrt, last.tensorrt, false);
  note("the precision", before.run.precision, after.run.precision, false);
  for (const auto& [what, key] :
       {std::pair("the streams", "Inference Streams"), std::pair("the streams", "Streams"),
        std::pair("copying", "Data transfers"), std::pair("spin-waiting", "Spin-wait")})
    note(what, option_of(before.run, key), option_of(after.run, key), false);
  return changes;
}

}  // namespace layerscope
