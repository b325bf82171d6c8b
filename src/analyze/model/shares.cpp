#include "analyze/model/shares.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "analyze/model/mentions.hpp"
#include "analyze/model/node_work.hpp"
#include "tensorrt/kernel_names.hpp"

namespace layerscope::onnx {
namespace {

// Moving one element takes about as long as this many operations: recent GPUs do 25 to 150 a byte.
constexpr double kOperationsPerElement = 100;
constexpr std::size_t kMostPairings = 4'000'000;  // of kernels with nodes

using Places = std::vector<std::size_t>;  // indices into a layer's nodes

double known_or_zero(double number) { return std::isfinite(number) ? number : 0; }

double node_cost(const Dataflow& flow, int node, const std::vector<int>& nodes, bool fused) {
  if (!flow.works(node) || flow.is_view(node) || flow.nodes[node].op.pattern == Pattern::kControl) return 0;
  const Site site = flow.site(node);
  const Pattern kind = flow.nodes[node].op.pattern;
  const auto inside = [&](int producer) {
    // A batch norm that was folded into the weights is in no layer, but lies between two of its nodes.
    if (fused && producer != kAbsent && flow.is(producer, "BatchNormalization") &&
        flow.is_data(flow.model.nodes[producer].input(0)) && !std::ranges::binary_search(nodes, producer)) {
      producer = flow.model.origin_of(flow.model.nodes[producer].input(0));
    }
    return std::ranges::binary_search(nodes, producer);
  };
  double moved = 0;
  bool follows = false;
  for (const int input : site.node().inputs) {
    const bool at_hand =
        (fused || kind == Pattern::kPointwise) && flow.is_data(input) && inside(flow.model.origin_of(input));
    follows = follows || at_hand;
    if (!at_hand) moved += known_or_zero(site.tensor(input).elements());
  }
  if (flow.is(node, "Gather GatherND GatherElements Slice")) moved = site.out(0).elements();
  // A pointwise node changes what its producer was going to write anyway.
  if (!follows || kind != Pattern::kPointwise) moved += site.out(0).elements();
  return (kind == Pattern::kUnknown ? 0 : node_operations(site)) + (kOperationsPerElement * moved);
}

// Kernels' time, and the nodes that it belongs to.
struct Pool {
  double ms = 0;
  Places places;
};

class KernelDivider {
 public:
  KernelDivider(const Dataflow& flow, const std::vector<int>& nodes, const std::vector<double>& costs)
      : flow_(flow), nodes_(nodes), costs_(costs), pool_of_(nodes.size(), kAbsent) {}

  // The last pool has the kernels and nodes that nothing paired.
  std::vector<Pool> pools(const std::vector<LayerKernel>& kernels) {
    std::map<Operation, std::vector<const LayerKernel*>> by_operation;
    std::vector<const LayerKernel*> generated;
    for (const LayerKernel& kernel : kernels) {
      if (!generated_words(kernel.name).empty()) {
        generated.push_back(&kernel);
      } else {
        by_operation[kernel.is_copy ? Operation::kUnknown : kernel_operation(kernel.name)].push_back(&kernel);
      }
    }
    // Fused attention takes its two products before the other products are paired.
    for (const LayerKernel* kernel : generated) {
      if (generated_words(kernel->name).front() == "Mat") pair_attention(*kernel);
    }
    for (const auto& [operation, alike] : by_operation) pair_by_type(operation, alike);
    for (const LayerKernel* kernel : generated) {
      if (generated_words(kernel->name).front() != "Mat") pair_by_words(*kernel);
    }
    pair_the_rest();
    pools_.push_back(std::move(rest_));
    return std::move(pools_);
  }

 private:
  [[nodiscard]] bool open(std::size_t place) const { return pool_of_[place] == kAbsent && costs_[place] > 0; }

  void add_pool(double ms, Places places) {
    if (places.empty()) {
      rest_.ms += ms;
      return;
    }
    for (const std::size_t place : places) pool_of_[place] = static_cast<int>(pools_.size());
    pools_.push_back({ms, std::move(places)});
  }

  template <typename Test>
  [[nodiscard]] Places open_places(Test test) const {
    Places places;
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
      if (open(place) && test(nodes_[place])) places.push_back(place);
    }
    return places;
  }

  void pair_attention(const LayerKernel& kernel) {
    add_pool(kernel.mean_ms, open_places([&](int node) {
               return flow_.is(node, "Softmax Attention") ||
                      (flow_.is(node, "MatMul") && flow_.is_data(flow_.model.nodes[node].input(1)));
             }));
  }

  void pair_by_type(Operation operation, const std::vector<const LayerKernel*>& kernels) {
    Places places = open_places([&](int node) {
      return operation != Operation::kUnknown && flow_.nodes[node].op.operation == operation;
    });
    bool chain = places.size() == kernels.size();
    for (std::size_t i = 0; chain && i < places.size(); ++i) {
      chain = std::abs(kernels[i]->calls - 1) < 0.01 && (i == 0 || leads_to(places[i - 1], places[i]));
    }
    if (!chain) {
      double ms = 0;
      for (const LayerKernel* kernel : kernels) ms += kernel->mean_ms;
      add_pool(ms, std::move(places));
      return;
    }
    for (std::size_t i = 0; i < places.size(); ++i) add_pool(kernels[i]->mean_ms, {places[i]});
  }

  // Whether the later node depends on the earlier, so that their kernels must come in that order.
  [[nodiscard]] bool leads_to(std::size_t from, std::size_t to) const {
    std::vector<int> reached{nodes_[from]};
    for (std::size_t place = from + 1; place <= to; ++place) {
      const std::vector<int>& before = flow_.nodes[nodes_[place]].before;
      if (std::ranges::any_of(before, [&](int node) { return std::ranges::binary_search(reached, node); })) {
        reached.push_back(nodes_[place]);
      }
    }
    return reached.back() == nodes_[to];
  }

  void pair_by_words(const LayerKernel& kernel) {
    const std::vector<std::string_view> once = generated_words(kernel.name);
    std::vector<std::string_view> words = once;
    double calls_left = kernel.calls - 1;
    add_pool(kernel.mean_ms, open_places([&](int node) {
               const SourceNode& source = flow_.model.nodes[node];
               if (take_word(words, source)) return true;
               std::vector<std::string_view> again = once;
               if (calls_left < 0.5 || !take_word(again, source)) return false;
               words = std::move(again);
               --calls_left;
               return true;
             }));
  }

  // A node with no kernel of its own ran in its producer's, unless there are kernels left to account for.
  void pair_the_rest() {
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
      if (pool_of_[place] != kAbsent) continue;
      const NodeFlow& flow = flow_.nodes[nodes_[place]];
      int pool = kAbsent;
      for (const int producer : flow.before) {
        const auto found = std::lower_bound(nodes_.begin(), nodes_.end(), producer);
        if (found != nodes_.end() && *found == producer)
          pool = std::max(pool, pool_of_[found - nodes_.begin()]);
      }
      if (pool == kAbsent || (rest_.ms > 0 && flow.op.pattern != Pattern::kPointwise && costs_[place] > 0)) {
        rest_.places.push_back(place);
      } else {
        pool_of_[place] = pool;
        pools_[pool].places.push_back(place);
      }
    }
  }

  const Dataflow& flow_;
  const std::vector<int>& nodes_;
  const std::vector<double>& costs_;
  std::vector<int> pool_of_;
  std::vector<Pool> pools_;
  Pool rest_;
};

// Adds `amount` to the shares by cost, and gives the number of nodes that got some.
std::ptrdiff_t share_out(double amount, const Places& places, const std::vector<double>& costs,
                         std::vector<double>& shares) {
  double total = 0;
  for (const std::size_t place : places) total += costs[place];
  for (const std::size_t place : places) {
    shares[place] += amount * (total > 0 ? costs[place] / total : 1 / static_cast<double>(places.size()));
  }
  return std::ranges::count_if(places, [&](std::size_t place) { return total == 0 || costs[place] > 0; });
}

}  // namespace

std::vector<double> node_costs(const Dataflow& flow, const std::vector<int>& nodes, bool fused) {
  std::vector<double> costs;
  double largest = 1;
  for (const int node : nodes) {
    costs.push_back(std::min(node_cost(flow, node, nodes, fused), 1e30));
    largest = std::max(largest, known_or_zero(costs.back()));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    constexpr double kLightShare = 0.05;
    const Pattern kind = flow.nodes[nodes[i]].op.pattern;
    if (std::isnan(costs[i]))
      costs[i] = largest * (is_heavy(kind) || kind == Pattern::kUnknown ? 1 : kLightShare);
  }
  return costs;
}

Division divide_time(const Dataflow& flow, const std::vector<int>& nodes, const std::vector<double>& costs,
                     const std::vector<LayerKernel>& kernels) {
  Places all(nodes.size());
  std::iota(all.begin(), all.end(), 0);
  Division division{std::vector<double>(nodes.size()), Basis::kMeasured};
  double total_ms = 0;
  for (const LayerKernel& kernel : kernels) total_ms += kernel.mean_ms;
  if (kernels.size() < 2 || total_ms <= 0 || kernels.size() * nodes.size() > kMostPairings) {
    share_out(1, all, costs, division.shares);
    division.basis = nodes.size() == 1 ? Basis::kMeasured : Basis::kEstimated;
    return division;
  }
  for (const Pool& pool : KernelDivider(flow, nodes, costs).pools(kernels)) {
    if (pool.ms <= 0) continue;
    const bool has_work =
        std::ranges::any_of(pool.places, [&](std::size_t place) { return costs[place] > 0; });
    if (share_out(pool.ms / total_ms, has_work ? pool.places : all, costs, division.shares) > 1) {
      division.basis = Basis::kEstimated;
    }
  }
  return division;
}

}  // namespace layerscope::onnx
