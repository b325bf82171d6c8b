#include "measure/run/self_test.hpp"

#include <filesystem>
#include <optional>
#include <set>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "measure/record/find_cupti.hpp"
#include "measure/record/injection.hpp"
#include "measure/run/layer_times.hpp"

namespace layerscope {
namespace {

using enum SelfTestCheck::Verdict;

// Under a graph the GPU idles only between kernels. These bounds catch lost or doubled work, not noise.
constexpr double kLeastSumOverLatency = 0.7, kMostSumOverLatency = 1.15;

SelfTestCheck judged(bool passed, std::string text) { return {passed ? kPassed : kFailed, std::move(text)}; }

SelfTestCheck check_layer_sum(const Profile& traced) {
  const double sum = traced.total_ms.value_or(0);
  const double latency = traced.latency.gpu.typical().value_or(0);
  std::string text = formatted("CUPTI's layer sum is close to the unprofiled latency: {} ms and {} ms",
                               format_ms(sum), format_ms(latency));
  const auto graph = traced.run.options.find("CUDA Graph");
  if (graph == traced.run.options.end() || graph->second != "Enabled" || traced.run.auxiliary_streams > 0) {
    return {kSkipped, text + " (needs a CUDA graph on one stream)"};
  }
  return judged(sum >= kLeastSumOverLatency * latency && sum <= kMostSumOverLatency * latency, text);
}

SelfTestCheck check_layer_names(const Profile& traced, const Profile& profiled) {
  std::set<std::string> known;
  for (const Layer& layer : profiled.layers) known.insert(layer.name);
  double shared_ms = 0;
  for (const Layer& layer : traced.layers) {
    for_each_step(layer, [&](const Layer& row) {
      if (known.contains(layer.name) || known.contains(row.detail.listed_as))
        shared_ms += row.mean_ms.value_or(0);
    });
  }
  const double share = traced.share_of(shared_ms);
  return judged(share >= 0.95,
                formatted("CUPTI and IProfiler name the same layers: {} of the time", format_percent(share)));
}

}  // namespace

std::vector<SelfTestCheck> run_self_test(const RunJob& job, const WorkFolder& folder, Driver& driver) {
  std::vector<SelfTestCheck> checks{{kPassed, "The engine loads and runs"}};
  std::optional<Profile> traced;
  if (const std::string fault = time_layers_with_cupti(job, folder, driver).reason; fault.empty()) {
    traced = folder.load();
    checks.push_back({kPassed, "Layer times by CUPTI"});
    checks.push_back(check_layer_sum(*traced));
    for (const std::string& path : recordings_in(folder.path())) std::filesystem::remove(path);
  } else {
    const bool expected = job.dla_core || find_cupti(driver.python()).empty();
    checks.push_back({expected ? kSkipped : kFailed, "Layer times by CUPTI: " + fault});
  }

  const RunOutcome profiled = driver.run("iprofiler");
  checks.push_back(
      judged(profiled.done(), "Layer times by IProfiler" + (profiled.done() ? "" : ": " + profiled.message)));
  if (traced && profiled.done()) checks.push_back(check_layer_names(*traced, folder.load()));

  const RunOutcome in_python = driver.run("selftest");
  extend(checks, in_python.checks);
  if (!in_python.done()) checks.push_back({kFailed, in_python.message});
  return checks;
}

}  // namespace layerscope
