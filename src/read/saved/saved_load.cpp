// The points of a sweep that `run` measured.
#include "base/format.hpp"
#include "base/limits.hpp"
#include "read/format.hpp"
#include "read/saved/saved_file.hpp"

namespace layerscope {
namespace {

LoadPoint saved_point(Json row) {
  LoadPoint point{.phase = value_named<DecoderPhase>(row["phase"].view()),
                  .items_per_inference = saved_amount(row["items_per_inference"]).value_or(1),
                  .memory_is_derived = row["memory_basis"].view() == "derived",
                  .lacks_memory = row["lacks_memory"].truth(),
                  .note = row["note"].text()};
  for (const auto& [name, member] : kLoadCounts)
    point.*member = saved_amount(row[name]) ? row[name].integer() : std::nullopt;
  for (const auto& [name, member] : kLoadFigures) point.*member = saved_amount(row[name]);
  for (const auto& [name, shape] : row["shapes"].members()) point.shapes.emplace(name, shape.view());
  for (const Json module : row["modules"].elements()) {
    if (const auto ms = saved_amount(module["mean_ms"]))
      point.modules.push_back({module["name"].text(), *ms});
  }
  return point;
}

Growth saved_growth(const Input& input, Json row, std::size_t points) {
  const auto point = [&](const char* key) {
    const std::int64_t id = row[key].integer().value_or(-1);
    if (id < 0 || std::cmp_greater_equal(id, points))
      input.fail("growth", "it names no point of the sweep", "Measure again");
    return static_cast<int>(id);
  };
  Growth growth{point("from"), point("to"), row["by"].view() == "module"};
  for (const Json part : row["parts"].elements()) {
    const auto from_ms = saved_amount(part["from_ms"]), to_ms = saved_amount(part["to_ms"]);
    if (from_ms && to_ms) growth.parts.push_back({part["name"].text(), *from_ms, *to_ms});
  }
  return growth;
}

bool is_saved_load(const Input& input) { return is_saved_as(input, "layerscope-load"); }

void read_saved_load(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const JsonDocument document(input);
  const Json root = document.root();
  require_version(input, root, "sweep");
  Load& load = evidence.load.emplace();
  load.p99_limit_ms = saved_amount(root["p99_limit_ms"]);
  const std::vector<Json> rows = root["points"].elements();
  if (rows.empty() || rows.size() > limits::kLoadPoints)
    input.fail("points", formatted("there must be 1 to {}", format_count(limits::kLoadPoints)),
               "Measure again");
  for (const Json row : rows) load.points.push_back(saved_point(row));
  for (const Json row : root["growth"].elements())
    load.growth.push_back(saved_growth(input, row, rows.size()));
}

}  // namespace

const Format kSavedLoad{"layerscope-load", is_saved_load, read_saved_load};

}  // namespace layerscope
