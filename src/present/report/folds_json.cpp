// A fold is a stretch of rows, and a module is its own nodes wherever they run. Their times often differ, so
// a fold goes by its module's name only where the two are the same.
#include <cmath>
#include <unordered_map>

#include "base/format.hpp"
#include "present/report/page_data.hpp"

namespace layerscope {
namespace {

// With this much in common, a stretch is where its module runs.
constexpr double kMostOfModule = 0.8;

// "all" if the two are the same, else "most" or "part" of the module.
std::string_view how_much_of(const Module& module, const Fold& fold) {
  const auto weight = [&](const GroupPart& part) { return module.mean_ms ? part.mean_ms.value_or(0) : 1; };
  double inside = 0, whole = 0;
  for (const GroupPart& part : module.parts) {
    whole += weight(part);
    if (fold.first <= part.row.layer && part.row.layer <= fold.last) inside += weight(part);
  }
  const double stretch = module.mean_ms ? fold.mean_ms.value_or(0) : fold.last - fold.first + 1;
  const double rounding = 1e-9 * whole;
  if (whole - inside <= rounding && std::abs(stretch - whole) <= rounding) return "all";
  return inside >= kMostOfModule * whole ? "most" : "part";
}

}  // namespace

void write_folds(JsonWriter& json, const Profile& profile, const Report& report) {
  const std::vector<std::string> engines = engine_titles(profile);
  std::unordered_map<std::string_view, const Module*> modules;
  for (const Module& module : report.modules) modules.try_emplace(module.name, &module);

  json.objects("folds", report.folds, [&](const Fold& fold) {
    const Module* const module = fold.kind == "module" ? modules.at(fold.label) : nullptr;
    const std::string_view holds = module != nullptr ? how_much_of(*module, fold) : "";
    const bool is_module = module != nullptr && holds == "all";
    std::string label = fold.kind == "engine" ? engines[profile.layers[fold.first].engine] : fold.label;
    if (module != nullptr && !is_module) label = formatted("Layers {} to {}", fold.first, fold.last);
    json.field("kind", fold.kind);
    json.field("label", label);
    json.field("module", module != nullptr ? std::optional(module - report.modules.data()) : std::nullopt);
    json.field_or_null("holds", holds);
    json.field("first", fold.first);
    json.field("last", fold.last);
    json.field("count", fold.last - fold.first + 1);
    json.field("parent", fold.parent);
    write_timed_share(json, profile, fold.mean_ms, is_module ? module->basis : fold.basis);
  });
}

}  // namespace layerscope
