#include "analyze/diff/judge.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analyze/groups/groups.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

constexpr std::int64_t kIterationsToTrust = 10;

// The one file, or the folder that holds them all.
std::string label_of(const Profile& profile) {
  if (profile.inputs.empty()) return {};
  const std::string& first = profile.inputs[0].path;
  const std::size_t slash = first.rfind('/');
  if (profile.inputs.size() == 1 || slash == std::string::npos) return first;
  const auto beside = [&](const InputFile& file) {
    return file.path.starts_with(first.substr(0, slash + 1));
  };
  return std::ranges::all_of(profile.inputs, beside) ? first.substr(0, slash) : first;
}

std::optional<std::int64_t> leading_size(const Tensor& input, const Layer& reader) {
  const std::optional<Shape>& shape = input.shape;
  if (!shape || shape->size() < 2 || shape->front() <= 0) return std::nullopt;
  const bool is_implicit = !reader.detail.kernel.empty() && shape->size() == reader.detail.kernel.size() + 1;
  return is_implicit ? std::nullopt : std::optional(shape->front());
}

// The leading dimension of the engine's first input. A compiled kernel lists its weights among its inputs, in
// any order, so the first layer's first tensor serves only where that layer is not compiled.
std::optional<std::int64_t> batch_of(const Profile& profile) {
  std::vector<const Layer*> readers;
  for (const Layer& layer : profile.layers) {
    for (const Layer& row : has_listed_steps(layer) ? std::span(layer.steps) : std::span(&layer, 1)) {
      if (!row.detail.inputs.empty()) readers.push_back(&row);
    }
  }
  if (!profile.bindings.empty()) {
    for (const Layer* const reader : readers) {
      const auto input = std::ranges::find(reader->detail.inputs, profile.bindings.front(), &Tensor::name);
      if (input != reader->detail.inputs.end()) return leading_size(*input, *reader);
    }
  }
  if (readers.empty() || readers.front()->compiled) return std::nullopt;
  return leading_size(readers.front()->detail.inputs.front(), *readers.front());
}

class RowTable {
 public:
  explicit RowTable(std::size_t runs) : runs_(runs) {}

  void add(std::string_view name, std::size_t run, double ms) {
    std::optional<double>& cell = rows_.try_emplace(std::string(name), runs_).first->second[run];
    cell = cell.value_or(0) + ms;
  }

  // The rows are sorted with the largest first.
  [[nodiscard]] std::vector<DiffRow> rows() const {
    std::vector<DiffRow> rows;
    rows.reserve(rows_.size());
    for (const auto& [name, ms] : rows_) rows.push_back({name, ms});
    std::ranges::stable_sort(rows, [](const DiffRow& a, const DiffRow& b) {
      return *std::ranges::max_element(a.ms) > *std::ranges::max_element(b.ms);
    });
    return rows;
  }

 private:
  std::size_t runs_;
  std::map<std::string, std::vector<std::optional<double>>> rows_;
};

// Only what the first and the last run both tell.
std::vector<DiffMemory> memory_of(const std::vector<const Profile*>& profiles) {
  std::vector<DiffMemory> rows{
      {"weights"}, {"activations and scratch"}, {"tensors alive at the peak"}, {"process peak"}};
  for (const Profile* const profile : profiles) {
    const std::optional<LiveMemory>& live = profile->memory.live;
    rows[0].bytes.push_back(profile->memory.weights_bytes);
    rows[1].bytes.push_back(profile->run.memory.context_bytes);
    rows[2].bytes.push_back(live ? std::optional(live->peak_bytes()) : std::nullopt);
    rows[3].bytes.push_back(profile->run.memory.process_peak_bytes);
  }
  std::erase_if(rows, [](const DiffMemory& row) { return !row.bytes.front() || !row.bytes.back(); });
  return rows;
}

std::string_view or_unknown(const std::string& word) {
  return word.empty() ? std::string_view("(unknown)") : word;
}

}  // namespace

std::vector<DiffRun> summarize_runs(const std::vector<const Profile*>& profiles) {
  std::vector<DiffRun> runs;
  std::set<std::string> labels;
  for (const Profile* profile : profiles) {
    DiffRun& run = runs.emplace_back();
    run.label = label_of(*profile);
    if (run.label.empty() || !labels.insert(run.label).second)
      run.label += formatted("{}(run {})", run.label.empty() ? "" : " ", runs.size());
    run.inputs = profile->inputs;
    run.gpu = profile->run.gpu.name;
    run.tensorrt = profile->run.tensorrt;
    run.iterations = profile->iterations;
    run.batch = batch_of(*profile);
    run.layer_count = static_cast<std::int64_t>(profile->layers.size());
    run.total_ms = profile->total_ms;
    run.gpu_ms = profile->latency.gpu.typical();
    run.throughput_qps = profile->latency.throughput_qps;
    if (profile->run.energy) run.joules = profile->run.energy->joules();
  }
  return runs;
}

void tabulate_runs(const std::vector<const Profile*>& profiles, Diff& diff) {
  RowTable types(profiles.size()), precisions(profiles.size()), modules(profiles.size()),
      findings(profiles.size());
  for (std::size_t run = 0; run < profiles.size(); ++run) {
    for (const Layer& layer : profiles[run]->layers) {
      for_each_step(layer, [&](const Layer& row) {
        if (row.mean_ms.value_or(0) <= 0) return;
        types.add(or_unknown(row.type), run, row.mean_ms.value_or(0));
        precisions.add(or_unknown(row.precision), run, row.mean_ms.value_or(0));
      });
    }
    if (!diff.kernel_groups.empty()) {
      for (const Group& group : group_layers(*profiles[run], GroupBy::kModule, kPartsOfBlocks, true).groups)
        modules.add(group.name, run, group.mean_ms.value_or(0));
    }
    for (const Finding& finding : profiles[run]->findings) {
      if (finding.at_stake_ms) findings.add(finding.id, run, *finding.at_stake_ms);
    }
  }
  diff.memory = memory_of(profiles);
  diff.types = types.rows();
  diff.precisions = precisions.rows();
  diff.modules = modules.rows();
  diff.findings = findings.rows();
}

void warn_of_unlike_runs(const std::vector<const Profile*>& profiles, Diff& diff) {
  std::vector<std::string> thin;
  std::set<std::string_view> repeated;
  for (std::size_t at = 0; at < profiles.size(); ++at) {
    const std::string label = quoted_name(diff.runs[at].label);
    for (const std::string& warning : profiles[at]->warnings) {
      if (repeated.insert(warning).second) diff.warnings.push_back(warning);
    }
    if (profiles[at]->partial)
      diff.warnings.push_back(label + " is cut short: its missing rows count as changes.");
    if (profiles[at]->iterations.value_or(kIterationsToTrust) < kIterationsToTrust) thin.push_back(label);
  }
  if (!thin.empty()) {
    diff.warnings.push_back(
        formatted("The layer times of {} rest on fewer than {} inferences, so small changes mean little.",
                  thin.size() == 1 ? thin[0] : formatted("{} runs", thin.size()), kIterationsToTrust));
  }
  const DiffRun &first = diff.runs.front(), &last = diff.runs.back();
  if (first.batch && last.batch && first.batch != last.batch && first.total_ms && last.total_ms) {
    diff.warnings.push_back(
        formatted("The batch went from {} to {}. Per item, the layers sum to {} ms and then {} ms.",
                  *first.batch, *last.batch, format_ms(*first.total_ms / static_cast<double>(*first.batch)),
                  format_ms(*last.total_ms / static_cast<double>(*last.batch))));
  }
  if (!diff.timed && (first.total_ms || last.total_ms))
    diff.warnings.push_back(formatted("{} has no layer times, so none are compared.",
                                      quoted_name((first.total_ms ? last : first).label)));
  const double change = diff.gate.after_ms - diff.gate.before_ms;
  if (diff.timed && std::abs(change) > diff.gate.noise_ms && change * diff.delta_ms() < 0) {
    diff.warnings.emplace_back(
        "The latency and the layer sum moved in opposite ways. The verdict and the gate go by the latency.");
  }
  const Profile &before = *profiles.front(), &after = *profiles.back();
  if (diff.timed && (before.trace == nullptr) != (after.trace == nullptr)) {
    diff.warnings.emplace_back(
        "One run is a trace and the other a profile. A profile's layer times include the gaps between "
        "kernels, and a trace's do not.");
  }
  if (diff.gate.measure == "gpu_latency" &&
      before.latency.includes_profiler != after.latency.includes_profiler) {
    diff.warnings.emplace_back(
        "Only one run's latency was measured while its layers were being timed, which makes it too high.");
  }
}

}  // namespace layerscope
