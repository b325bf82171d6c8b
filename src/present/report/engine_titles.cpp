#include <algorithm>
#include <map>
#include <set>

#include "base/format.hpp"
#include "model/trace_summary.hpp"
#include "present/report/report_parts.hpp"

namespace layerscope {
namespace {

using ProcessAndGpu = std::pair<std::uint32_t, std::uint32_t>;

// Where each engine ran, in words. It is empty if all of them ran in the same place.
std::vector<std::string> places_of_engines(const Profile& profile) {
  std::vector<std::string> words(profile.engines.size());
  if (!profile.trace) return words;
  std::map<std::size_t, std::set<ProcessAndGpu>> places;
  std::set<std::uint32_t> processes, gpus;
  for (const Inference& inference : profile.trace->inferences) {
    places[inference.engine].emplace(inference.process, inference.device);
    processes.insert(inference.process);
    gpus.insert(inference.device);
  }
  for (const auto& [engine, own] : places) {
    if (engine >= words.size()) continue;
    const auto [process, gpu] = *own.begin();
    if (own.size() > 1) {
      words[engine] = formatted(" on {} GPUs", own.size());
      continue;
    }
    if (gpus.size() > 1) words[engine] = formatted(" on GPU {}", gpu);
    if (processes.size() > 1) words[engine] += formatted(" in process {}", process);
  }
  return words;
}

}  // namespace

std::vector<std::string> engine_titles(const Profile& profile) {
  std::vector<const Layer*> slowest(profile.engines.size());
  for (const Layer& layer : profile.layers) {
    const Layer*& known = slowest[layer.engine];
    if (known == nullptr || layer.mean_ms > known->mean_ms) known = &layer;
  }
  std::vector<std::string> titles = places_of_engines(profile);
  for (std::size_t id = 0; id < titles.size(); ++id) {
    titles[id] = formatted("Engine {}{}", id, titles[id]);
    if (!profile.engines[id].name.empty()) {
      titles[id] += ": " + profile.engines[id].name;
    } else if (titles.size() > 1 && slowest[id] != nullptr) {
      titles[id] += ", with " + slowest[id]->name;
    }
  }
  return titles;
}

}  // namespace layerscope
