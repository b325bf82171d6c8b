// Quantised layers that gain less than their conversions cost.
#include <map>
#include <set>

#include "analyze/findings/layers/rules.hpp"
#include "analyze/layers/quantized_nodes.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"

namespace layerscope {
namespace {

constexpr double kCostlyShare = 0.01;
// Large matrix multiplications took 1.66 to 1.9 times as long in FP16 as in 8 bits, on an H200.
constexpr double kFp16OverNarrow = 1.7;

// A quantised product with floats on both sides, so that it can go back to FP16 and no conversion comes
// instead.
struct Island {
  int product = 0;
  LayerIds helpers{};  // that run only because it is quantised
};

std::map<int, Island> find_islands(const Survey& survey) {
  std::vector<std::set<int>> readers(static_cast<std::size_t>(survey.size()));
  for (int id = 0; id < survey.size(); ++id) {
    for (std::size_t input = 0; input < survey.layer(id).detail.inputs.size(); ++input) {
      if (const int from = survey.producer(id, input); from >= 0) readers[from].insert(id);
    }
  }
  std::map<int, Island> islands;
  for (const int id : survey.select([&](int one) { return is_float(survey.output_type(one)); })) {
    if (survey.is_priced(id) || survey.layer(id).detail.has_residual ||
        quantized_products_in(survey.layer(id)).empty())
      continue;
    Island island{id};
    int from = survey.producer(id);
    if (from < 0 || multiplies_matrices(survey.kind(from)) || !is_float(survey.input_type(from))) continue;
    for (; from >= 0 && readers[from].size() == 1 && !survey.converts_input(from) &&
           (survey.kind(from) == Kind::kQuantize || survey.kind(from) == Kind::kReformat) &&
           !is_among(island.helpers, from);
         from = survey.producer(from))
      island.helpers.push_back(from);
    islands.emplace(id, std::move(island));
  }
  // In FP16 the compiler makes an activation part of its matrix multiplication.
  for (const int id : survey.select([&](int one) { return survey.kind(one) == Kind::kPointwise; })) {
    const Layer& layer = survey.layer(id);
    const auto island = islands.find(survey.producer(id));
    if (island != islands.end() && layer.compiled && readers[island->first].size() == 1 &&
        layer.type == name_of(Operation::kActivation))
      island->second.helpers.push_back(id);
  }
  return islands;
}

}  // namespace

std::optional<Finding> find_costly_qdq(Survey& survey) {
  LayerIds ids;
  std::map<int, double> gains;
  std::map<int, std::string> remarks;
  std::vector<std::string> products;
  for (auto& [id, island] : find_islands(survey)) {
    std::erase_if(island.helpers, [&](int helper) { return survey.is_priced(helper); });
    const double gained_ms = survey.is_brief(id) ? 0 : (kFp16OverNarrow - 1) * survey.own_ms(id);
    double cost_ms = 0;
    for (const int helper : island.helpers) cost_ms += survey.own_ms(helper);
    if (cost_ms <= gained_ms) continue;
    const std::vector<std::string> own = quantized_products_in(survey.layer(id));
    for (const int helper : island.helpers) {
      gains[helper] = survey.ms(helper) * (1 - (gained_ms / cost_ms));
      remarks[helper] = formatted("it runs apart because {} is quantised, which gains an estimated {} ms",
                                  quoted_name(own.front()), format_ms(gained_ms));
    }
    extend(ids, island.helpers);
    extend(products, own);
  }
  auto finding = survey.price(
      "costly-qdq", ids, kCostlyShare, [&](int id) { return gains[id]; },
      [&](int id) { return remarks[id]; });
  if (!finding) return std::nullopt;
  finding->message = formatted("Quantising {} costs more than it gains. {}, and in FP16 there would be none.",
                               counted(std::ssize(products), "node"), survey.summary(ids, "extra kernel"));
  finding->fix = formatted(
      "Do not quantise {}. {}",
      products.size() == 1 ? quoted_name(products.front()) : quoted_name(products.front()) + " and its like",
      how_to_exclude(products));
  return finding;
}

}  // namespace layerscope
