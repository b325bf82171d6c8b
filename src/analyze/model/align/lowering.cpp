#include "analyze/model/align/lowering.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/lists.hpp"

namespace layerscope::align {
namespace {

using onnx::Dataflow;
using onnx::Pattern;

// What it costs for a piece not to show. A product always has a kernel, and a reduction nearly always. An
// activation may vanish into a product's kernel, a transpose into its strides, and a scale into its weights.
constexpr double kUnseenProduct = 3, kUnseenSweep = 1, kUnseenActivation = 0.3;
constexpr double kUnseenArithmetic = 0.3, kUnseenMove = 0.05, kUnseenPart = 0.1;
constexpr double kSecondSpelling = 0.2, kProductAsSum = 1.5, kDoubtfulNode = 0.1;
// Along a residual stream, all earlier pieces lead to the latest few.
constexpr std::size_t kMostBefore = 12;
constexpr std::size_t kMostMerged = 128;

struct Spelt {
  Word usual = Word::kOther;
  WordSet others = 0;
  bool repeats = false;
};

std::vector<Spelt> parse_spelling(std::string_view spelling) {
  std::vector<Spelt> words;
  for (std::string_view choices : split_words(spelling)) {
    Spelt& spelt = words.emplace_back();
    spelt.repeats = consume(choices, "*");
    spelt.usual = word_named(before(choices, "|"));
    for (const std::string_view other : split(after(choices, "|"), "|")) {
      if (!other.empty()) spelt.others |= set_of(word_named(other));
    }
  }
  return words;
}

class Lowering {
 public:
  Lowering(const Dataflow& flow, const std::vector<NodeBounds>& bounds, bool only_landmarks)
      : flow_(flow), bounds_(bounds), only_landmarks_(only_landmarks) {}

  Lowered take() {
    std::vector<std::vector<int>> latest(flow_.nodes.size());  // by node: the pieces that its result needs
    for (int node = 0; node < flow_.size(); ++node) {
      std::vector<int>& before = latest[node];
      for (const int producer : bounds_[node].before) extend(before, latest[producer]);
      sort_unique(before);
      before.erase(before.begin(), before.end() - std::min(std::ssize(before), std::ptrdiff_t{kMostBefore}));
      result_.starts.push_back(static_cast<int>(result_.pieces.size()));
      if (!can_show(node)) continue;
      const std::vector<Spelt>& words = spelling_of(node);
      for (int word = 0; word < std::ssize(words); ++word) {
        if (!only_landmarks_ || is_landmark(words[word].usual))
          before = {add_piece(node, word, words, before)};
      }
    }
    result_.starts.push_back(static_cast<int>(result_.pieces.size()));
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool can_show(int node) const {
    const onnx::NodeFlow& flow = flow_.nodes[node];
    if (bounds_[node].is_elsewhere || flow.op.operation == Operation::kUnknown || flow_.is_view(node) ||
        flow.op.pattern == Pattern::kConstant || flow.op.pattern == Pattern::kControl)
      return false;
    if (flow_.works(node)) return true;
    // TensorRT 8 leaves large sums on constants to run time, but no arithmetic on shapes.
    return flow.idle != NodeReason::kUnused && flow_.site(node).out(0).elements() > onnx::kMostFoldedValues &&
           (is_heavy(flow.op.pattern) || flow.op.pattern == Pattern::kSweep);
  }

  const std::vector<Spelt>& spelling_of(int node) {
    const std::string_view op = onnx::standard_op(flow_.model.nodes[node]);
    const std::string_view spelling = flow_.nodes[node].op.spelling;
    const auto [entry, is_new] = spellings_.try_emplace(op);
    if (is_new) entry->second = parse_spelling(spelling.empty() ? op : spelling);
    return entry->second;
  }

  [[nodiscard]] double unseen_cost(int node, const Spelt& spelt, bool is_part) const {
    const Pattern pattern = flow_.nodes[node].op.pattern;
    if (bounds_[node].may_be_unseen || spelt.repeats) return 0;
    if (!is_landmark(spelt.usual)) {
      if (only_moves(spelt.usual)) return kUnseenMove;
      return is_part || is_bias(flow_, node) ? kUnseenPart : kUnseenArithmetic;
    }
    if (!only_landmarks_) return 0;
    if (spelt.usual <= Word::kConvolution) return kUnseenProduct;
    return pattern == Pattern::kPointwise && spelt.usual != Word::kRoot ? kUnseenActivation : kUnseenSweep;
  }

  int add_piece(int node, int word, const std::vector<Spelt>& words, const std::vector<int>& before) {
    const Spelt& spelt = words[word];
    const auto id = static_cast<int>(result_.pieces.size());
    for (const int earlier : before) result_.pieces[earlier].after.push_back(id);
    result_.origins.push_back({node, word});
    Piece& piece = result_.pieces.emplace_back(
        Piece{before, {}, bounds_[node].span, unseen_cost(node, spelt, words.size() > 1), {}});
    if (!only_landmarks_ && is_landmark(spelt.usual) && !spelt.repeats) return id;
    const double doubt = flow_.works(node) ? 0 : kDoubtfulNode;
    piece.readings.push_back({set_of(spelt.usual), {id}, doubt, spelt.repeats});
    const WordSet as_sum = spelt.usual == Word::kProduct ? spelt.others & set_of(Word::kSum) : 0;
    if (as_sum != 0) piece.readings.push_back({as_sum, {id}, doubt + kProductAsSum});
    if (const WordSet others = spelt.others & ~as_sum; others != 0)
      piece.readings.push_back({others, {id}, doubt + (spelt.repeats ? 0 : kSecondSpelling), spelt.repeats});
    return id;
  }

  const Dataflow& flow_;
  const std::vector<NodeBounds>& bounds_;
  bool only_landmarks_;
  std::unordered_map<std::string_view, std::vector<Spelt>> spellings_;
  Lowered result_;
};

void add_reading(Lowered& lowered, Word word, const std::vector<int>& nodes) {
  Reading reading{set_of(word), {}};
  for (const int node : nodes) {
    if (!lowered.has_pieces(node)) return;
    for (int piece = lowered.starts[node]; piece < lowered.starts[node + 1]; ++piece)
      reading.pieces.push_back(piece);
  }
  lowered.pieces[reading.pieces.front()].readings.push_back(std::move(reading));
}

int first_operand(const Dataflow& flow, int node) {
  constexpr int kMostHops = 4;
  int tensor = flow.model.nodes[node].input(0);
  for (int hop = 0; hop < kMostHops && tensor != kAbsent; ++hop) {
    const int producer = flow.model.origin_of(tensor);
    if (producer == kAbsent ||
        !(flow.is_view(producer) || flow.is(producer, "Cast QuantizeLinear DequantizeLinear")))
      break;
    tensor = flow.model.nodes[producer].input(0);
  }
  return tensor;
}

// Products of one tensor with several weights may run as one: all of them, or those that are alike in size,
// in having a bias, or in both.
void add_merged_products(const Dataflow& flow, Lowered& lowered) {
  std::map<int, std::vector<int>> by_operand;
  for (int node = 0; node < flow.size(); ++node) {
    if (lowered.has_pieces(node) && flow.is(node, "MatMul Gemm") &&
        !flow.is_data(flow.model.nodes[node].input(1)))
      by_operand[first_operand(flow, node)].push_back(node);
  }
  for (const auto& [operand, nodes] : by_operand) {
    if (nodes.size() < 2 || nodes.size() > kMostMerged) continue;
    add_reading(lowered, Word::kProduct, nodes);
    std::set<std::vector<int>> groups;
    for (const auto& [by_size, by_bias] :
         {std::pair(true, false), std::pair(false, true), std::pair(true, true)}) {
      std::map<std::pair<std::optional<Shape>, bool>, std::vector<int>> alike;
      for (const int node : nodes) {
        const std::vector<int>& after = flow.nodes[node].after;
        const bool has_bias = flow.site(node).has(2) || (after.size() == 1 && is_bias(flow, after[0]));
        alike[{by_size ? flow.site(node).out(0).shape() : std::nullopt, by_bias && has_bias}].push_back(node);
      }
      for (const auto& [kind, group] : alike) groups.insert(group);
    }
    for (const std::vector<int>& group : groups) {
      if (group.size() > 1 && group.size() < nodes.size()) add_reading(lowered, Word::kProduct, group);
    }
  }
}

}  // namespace

bool is_bias(const Dataflow& flow, int node) {
  const std::vector<int>& before = flow.nodes[node].before;
  return flow.is(node, "Add") && before.size() == 1 && is_heavy(flow.nodes[before[0]].op.pattern);
}

Lowered lower_landmarks(const Dataflow& flow, const std::vector<NodeBounds>& bounds,
                        const std::vector<AttentionBlock>& attention) {
  Lowered lowered = Lowering(flow, bounds, true).take();
  add_merged_products(flow, lowered);
  for (const AttentionBlock& block : attention)
    add_reading(lowered, Word::kAttention, {block.scores, block.softmax, block.context});
  for (int node = 0; node < flow.size(); ++node) {
    if (flow.nodes[node].op.operation == Operation::kAttention)
      add_reading(lowered, Word::kAttention, {node});
  }
  return lowered;
}

Lowered lower_all(const Dataflow& flow, const std::vector<NodeBounds>& bounds) {
  return Lowering(flow, bounds, false).take();
}

void tighten_spans(std::vector<Piece>& pieces) {
  for (Piece& piece : pieces) {
    for (const int earlier : piece.before)
      piece.span.first = std::min(std::max(piece.span.first, pieces[earlier].span.first), piece.span.last);
  }
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    for (const int later : piece->after)
      piece->span.last = std::max(std::min(piece->span.last, pieces[later].span.last), piece->span.first);
  }
}

}  // namespace layerscope::align
