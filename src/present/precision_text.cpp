// The engines that `tune --precisions` leaves to choose among.
#include <algorithm>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "present/trial_views.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kMostReasons = 8, kMostNames = 3;

std::string loss_text(const Accuracy& accuracy) {
  if (!accuracy.metric) return accuracy.error() ? formatted("{:.3g}", *accuracy.error()) : "";
  const std::optional<MetricScore::Figures>& figures = accuracy.metric->figures;
  return figures ? formatted("{:.2f}% (to {:.2f})", figures->drop, figures->most_drop) : "";
}

std::vector<Cell> front_row(const Tuning& tuning, int id) {
  const Trial& trial = tuning.trials[id];
  const Accuracy accuracy = trial.accuracy.value_or(Accuracy{});
  const Cell verdict = id == tuning.best         ? Cell{"best", Ink::kGreen}
                       : accuracy.passed()       ? Cell{"passed"}
                       : accuracy.is_undecided() ? Cell{"cannot tell", Ink::kYellow}
                                                 : Cell{"failed", Ink::kRed};
  return {{std::to_string(id)},
          {to_upper(accuracy.precision)},
          {trial.gpu_ms ? format_ms(*trial.gpu_ms) : ""},
          {trial.memory_bytes ? format_bytes(*trial.memory_bytes) : ""},
          {loss_text(accuracy)},
          verdict,
          {trial.quantization ? trial.quantization->in_words() : "all"}};
}

// Nodes with one reason share a line, and those that would lose accuracy come first.
void print_spared(Terminal& terminal, const Quantization& quantization) {
  std::vector<NodeChoice> spared = quantization.nodes;
  std::erase_if(spared, [](const NodeChoice& one) { return one.is_quantized(); });
  std::ranges::stable_sort(spared, std::greater{},
                           [](const NodeChoice& one) { return std::pair(one.spared, one.harm); });
  for (std::size_t line = 0; !spared.empty() && line < kMostReasons; ++line) {
    const std::string why = spared.front().why;
    std::vector<std::string> names;
    for (const NodeChoice& one : spared) {
      if (one.why == why && names.size() < kMostNames) names.push_back(one.node);
    }
    const std::size_t more =
        std::erase_if(spared, [&](const NodeChoice& one) { return one.why == why; }) - names.size();
    terminal.paragraph(
        formatted("{}{}: {}.", join(names, ", "), more > 0 ? formatted(" and {} more", more) : "", why), 2,
        {"-", Ink::kDim});
  }
  if (!spared.empty())
    terminal.paragraph(formatted("--json has the other {}.", counted(std::ssize(spared), "node")), 2);
}

}  // namespace

void print_front(Terminal& terminal, const Tuning& tuning) {
  const std::vector<int> front = tuning.front();
  if (front.empty()) return;
  std::vector<std::vector<Cell>> rows;
  rows.reserve(front.size());
  for (const int id : front) rows.push_back(front_row(tuning, id));
  const std::optional<Accuracy>& check = tuning.trials[front.front()].accuracy;
  terminal.heading("Engines to choose among (measured; each is in trials/ID, with its ONNX)");
  terminal.table({{"Id"},
                  {"Type", Column::Kind::kText},
                  {"GPU ms"},
                  {"Memory"},
                  {check && check->metric ? "Drop (at 95%)" : "Error"},
                  {"Verdict", Column::Kind::kText},
                  {"Nodes left out", Column::Kind::kName}},
                 rows);
  const std::optional<Quantization>& best = tuning.trials[tuning.best.value_or(0)].quantization;
  if (!best || std::ranges::all_of(best->nodes, &NodeChoice::is_quantized)) return;
  terminal.heading(formatted("What the best leaves in {}", to_upper(best->rest)));
  print_spared(terminal, *best);
}

}  // namespace layerscope
