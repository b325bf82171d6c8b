#include <map>
#include <set>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/trace_summary.hpp"
#include "present/report/page_data.hpp"
#include "present/shorten.hpp"

namespace layerscope {
namespace {

constexpr int kLayerNameWidth = 40;

using Numbers = std::set<std::uint32_t>;

// "GPU 0", "GPUs 0, 1"
std::string listed(const Numbers& numbers, std::string_view one, std::string_view many) {
  std::vector<std::string> words;
  for (const std::uint32_t number : numbers) words.push_back(std::to_string(number));
  return formatted("{} {}", numbers.size() == 1 ? one : many, join(words, ", "));
}

// Where each engine ran, in words. It is empty if all of them ran in the same place.
std::vector<std::string> places_of_engines(const Profile& profile) {
  std::vector<std::string> words(profile.engines.size());
  if (!profile.trace) return words;
  std::map<std::size_t, Numbers> gpus, processes;
  Numbers all_gpus, all_processes;
  for (const Inference& inference : profile.trace->inferences) {
    gpus[inference.engine].insert(inference.device);
    processes[inference.engine].insert(inference.process);
    all_gpus.insert(inference.device);
    all_processes.insert(inference.process);
  }
  for (std::size_t engine = 0; engine < words.size(); ++engine) {
    if (!gpus.contains(engine)) continue;
    if (all_gpus.size() > 1) words[engine] = " on " + listed(gpus[engine], "GPU", "GPUs");
    if (processes[engine] != all_processes)
      words[engine] += " in " + listed(processes[engine], "process", "processes");
  }
  return words;
}

}  // namespace

std::vector<std::string> engine_titles(const Profile& profile) {
  const std::size_t count = profile.engines.size();
  std::vector<std::int64_t> layers(count);
  std::vector<std::string> slowest(count);
  std::vector<std::optional<double>> slowest_ms(count);
  for (const Layer& layer : profile.layers) {
    if (layers[layer.engine]++ > 0 && layer.mean_ms <= slowest_ms[layer.engine]) continue;
    slowest[layer.engine] = layer.name;
    slowest_ms[layer.engine] = layer.mean_ms;
  }
  slowest = shorten_distinctly(std::move(slowest), kLayerNameWidth, "…");
  std::vector<std::string> titles = places_of_engines(profile);
  for (std::size_t id = 0; id < count; ++id) {
    titles[id] = formatted("Engine {}{}", id, titles[id]);
    if (!profile.engines[id].name.empty()) {
      titles[id] += ": " + profile.engines[id].name;
    } else if (count > 1 && layers[id] > 0) {
      titles[id] += formatted(": {}, with {}", counted(layers[id], "layer"), slowest[id]);
    }
  }
  return titles;
}

}  // namespace layerscope
