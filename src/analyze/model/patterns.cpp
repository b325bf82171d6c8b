#include "analyze/model/patterns.hpp"

#include <algorithm>
#include <span>

#include "base/lists.hpp"

namespace layerscope::onnx {
namespace {

constexpr std::size_t kMostBetween = 24;  // nodes between a softmax and one of its products
constexpr std::size_t kMostInNorm = 8;

// All readers, since TensorRT also runs attention on constants, such as a decoder's first queries.
std::vector<std::vector<int>> readers_of_nodes(const Dataflow& flow) {
  std::vector<std::vector<int>> readers(flow.nodes.size());
  for (int node = 0; node < flow.size(); ++node) {
    if (flow.nodes[node].idle == NodeReason::kUnused || flow.nodes[node].op.operation == Operation::kShape)
      continue;
    for (const int input : flow.model.nodes[node].inputs) {
      if (const int producer = flow.model.origin_of(input); producer != kAbsent)
        readers[producer].push_back(node);
    }
  }
  return readers;
}

// The nearest matrix multiplication along tensors of the scores' size. The nodes on the way go in `between`.
template <typename Neighbours>
int nearest_product(const Dataflow& flow, int softmax, Neighbours neighbours, std::vector<int>& between) {
  std::vector<std::pair<int, std::size_t>> queue{{softmax, 0}};  // with the place that each was reached from
  const double scores = flow.site(softmax).out(0).elements();
  for (std::size_t at = 0; at < queue.size() && at < kMostBetween; ++at) {
    for (const int node : neighbours(queue[at].first)) {
      const Pattern pattern = flow.nodes[node].op.pattern;
      if (flow.is(node, "MatMul Einsum")) {
        for (; at != 0; at = queue[at].second) between.push_back(queue[at].first);
        return node;
      }
      const bool is_light =
          pattern == Pattern::kPointwise || pattern == Pattern::kView || pattern == Pattern::kMove;
      if (is_light && !(flow.site(node).out(0).elements() < scores)) queue.emplace_back(node, at);
    }
  }
  return kAbsent;
}

bool has_stored_operand(const Dataflow& flow, int product) {
  const int operand = flow.model.nodes[product].input(1);
  return operand == kAbsent || (!flow.is_data(operand) && flow.works(product));
}

std::optional<std::int64_t> known_size(double size) {
  return size < 0x1p53 ? std::optional(static_cast<std::int64_t>(size)) : std::nullopt;
}

}  // namespace

std::vector<AttentionBlock> find_attention(const Dataflow& flow) {
  const std::vector<std::vector<int>> readers = readers_of_nodes(flow);
  const auto producers = [&](int node) {
    std::vector<int> found;
    for (const int input : flow.model.nodes[node].inputs) found.push_back(flow.model.origin_of(input));
    std::erase(found, kAbsent);
    return found;
  };
  const auto first_readers = [&](int node) {
    return std::span(readers[node]).first(std::min(readers[node].size(), kMostBetween));
  };
  std::vector<AttentionBlock> blocks;
  for (int node = 0; node < flow.size(); ++node) {
    if (!flow.is(node, "Softmax") || flow.nodes[node].idle == NodeReason::kUnused) continue;
    AttentionBlock block{.softmax = node};
    block.scores = nearest_product(flow, node, producers, block.between);
    block.context = nearest_product(flow, node, first_readers, block.between);
    if (block.scores == kAbsent || block.context == kAbsent || has_stored_operand(flow, block.scores))
      continue;
    sort_unique(block.between);
    block.head_size = known_size(flow.site(block.scores).dim(0, -1));
    block.queries = known_size(flow.site(node).dim(0, -2));
    block.keys = known_size(flow.site(node).dim(0, -1));
    const auto is_output = [&](int one) {
      const int tensor = flow.model.nodes[one].output(0);
      return tensor != kAbsent && flow.is_output[tensor];
    };
    block.gives_weights = is_output(node) || std::ranges::any_of(block.between, is_output);
    blocks.push_back(std::move(block));
  }
  return blocks;
}

std::vector<std::vector<int>> find_split_norms(const Dataflow& flow) {
  std::vector<std::vector<int>> norms;
  for (int root = 0; root < flow.size(); ++root) {
    if (!flow.works(root) || !flow.is(root, "Sqrt")) continue;
    // Backwards: the epsilon, the variance, the square and, unless it is an RMS norm, the mean's subtraction.
    std::vector<int> nodes{root};
    const auto step_back = [&](std::string_view operators) {
      const std::vector<int>& before = flow.nodes[nodes.back()].before;
      const auto found = std::ranges::find_if(before, [&](int node) { return flow.is(node, operators); });
      if (found != before.end()) nodes.push_back(*found);
      return found != before.end();
    };
    if (!step_back("Add") || !step_back("ReduceMean") || !step_back("Pow Mul")) continue;
    step_back("Cast");
    if (step_back("Sub")) step_back("ReduceMean");
    // Forwards: the division, the scale and the bias.
    for (int node = root; flow.nodes[node].after.size() == 1 && nodes.size() < 2 * kMostInNorm;) {
      const bool has_divided = node != root && flow.nodes[node].before.size() > 1;
      node = flow.nodes[node].after.front();
      const bool joins_data = flow.nodes[node].before.size() > 1;
      if (!flow.is(node, "Div Reciprocal Mul Add Cast") ||
          (joins_data && (has_divided || flow.is(node, "Add"))))
        break;
      nodes.push_back(node);
    }
    sort_unique(nodes);
    norms.push_back(std::move(nodes));
  }
  return norms;
}

}  // namespace layerscope::onnx
