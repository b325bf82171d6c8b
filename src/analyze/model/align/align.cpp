// Two searches. The first places the landmarks: products, reductions and transcendental functions. The second
// fills in the light nodes between them. Names only narrow the rows in which a node can be.
#include "analyze/model/align/align.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyze/model/align/lowering.hpp"
#include "analyze/model/shares.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"

namespace layerscope::onnx {
namespace {

using align::KernelWord;
using align::Lowered;
using align::NodeBounds;
using align::Span;

// What it costs for a word to stand for no node. The compiler adds moves and casts of its own.
constexpr double kStrayProduct = 3, kStrayLandmark = 1.5, kStrayArithmetic = 0.7, kStrayMove = 0.25;
// A product's time may be off its size by some factor, which costs this much for each power of e.
constexpr double kCostOfMisfit = 1, kMostForMisfit = 1.5;
// Of the quickest product's time, this much is taken to be the launch.
constexpr double kLaunchOfQuickest = 0.8;
// With more than this share of the landmarks unexplained, on either side, the rest is not to be trusted.
constexpr double kMostUnexplained = 0.15;

bool multiplies(Word word) { return word <= Word::kConvolution; }

class Aligner {
 public:
  Aligner(const Dataflow& flow, const std::vector<Layer*>& rows, std::vector<LayerMentions>& mentions,
          bool whole)
      : flow_(flow),
        rows_(rows),
        mentions_(mentions),
        whole_(whole),
        bounds_(flow.nodes.size()),
        named_in_(flow.nodes.size(), kAbsent),
        names_product_(rows.size()) {}

  std::string run(const std::vector<AttentionBlock>& attention) {
    read_names();
    for (const AttentionBlock& block : attention) {
      const int row = named_in_[block.scores];
      if (row != kAbsent && is_among(mentions_[row].words, Word::kAttention))
        bounds_[block.softmax].is_elsewhere = true;
    }
    link_nodes();
    if (!narrow_spans()) return "the rows are not in the order in which they ran";
    const Lowered landmarks = align::lower_landmarks(flow_, bounds_, attention);
    std::vector<KernelWord> found = find_landmarks(landmarks);
    if (std::string objection = object_to_fit(landmarks, found); !objection.empty()) return objection;
    host_ = named_in_;
    find_the_rest(landmarks, found);
    for (const AttentionBlock& block : attention) fill_attention(block);
    attach_unseen();
    lend_to_moves();
    return "";
  }

 private:
  [[nodiscard]] int row_count() const { return static_cast<int>(rows_.size()); }
  [[nodiscard]] bool is_product(int node) const { return is_heavy(flow_.nodes[node].op.pattern); }

  void read_names() {
    for (int row = 0; row < row_count(); ++row) {
      const LayerMentions& mentions = mentions_[row];
      for (const Mention& mention : mentions.items) {
        const bool names = mention.of == Mention::Of::kNode || mention.of == Mention::Of::kNumbered;
        if (!names || mention.nodes->size() != 1) continue;
        const int node = mention.nodes->front();
        if (flow_.nodes[node].op.pattern == Pattern::kConstant) continue;
        if (named_in_[node] == kAbsent) bounds_[node].span.first = named_in_[node] = row;
        bounds_[node].span.last = row;
        names_product_[row] = names_product_[row] || is_product(node);
        if (!mentions.compiled || mentions.listed || is_product(node)) bounds_[node].is_elsewhere = true;
      }
    }
  }

  void link_nodes() {
    for (int node = 0; node < flow_.size(); ++node) {
      std::vector<int>& before = bounds_[node].before = flow_.nodes[node].before;
      if (flow_.nodes[node].op.operation == Operation::kShape) continue;
      for (const int input : flow_.model.nodes[node].inputs) {
        const int producer = flow_.model.origin_of(input);
        if (producer != kAbsent && producer < node && !flow_.works(producer)) before.push_back(producer);
      }
    }
  }

  // False if names show that the rows are sorted in another way, such as by time.
  bool narrow_spans() {
    constexpr int kNamedPerException = 10;  // a node that is computed twice makes a few
    int named = 0, reversed = 0;
    for (int node = 0; node < flow_.size(); ++node) {
      Span& span = bounds_[node].span;
      int first = 0;
      for (const int producer : bounds_[node].before) first = std::max(first, bounds_[producer].span.first);
      if (named_in_[node] == kAbsent) span.first = first;
      named += named_in_[node] != kAbsent && flow_.works(node) ? 1 : 0;
      reversed += first > span.last && flow_.works(node) ? 1 : 0;
    }
    // Rows that may hold nodes without showing them: closed regions and unnamed layers.
    std::vector<int> silent_before(rows_.size() + 1);
    for (int row = 0; row < row_count(); ++row) {
      const bool silent = mentions_[row].range_at || !mentions_[row].unnamed_types.empty();
      silent_before[row + 1] = silent_before[row] + (silent ? 1 : 0);
    }
    for (int node = flow_.size() - 1; node >= 0; --node) {
      NodeBounds& bounds = bounds_[node];
      for (const int producer : bounds.before) {
        Span& earlier = bounds_[producer].span;
        if (named_in_[producer] == kAbsent)
          earlier.last = std::max(earlier.first, std::min(earlier.last, bounds.span.last));
      }
      bounds.may_be_unseen =
          !flow_.works(node) || flow_.nodes[node].conditional ||
          silent_before[std::min(bounds.span.last, row_count() - 1) + 1] > silent_before[bounds.span.first];
    }
    return reversed <= named / kNamedPerException;
  }

  // A product that a name has placed needs no word, nor does anything else in fused attention.
  template <typename Visit>
  void for_each_word(Visit visit) const {
    for (int row = 0; row < row_count(); ++row) {
      for (const Word word : mentions_[row].words) {
        if (word != Word::kReshape && !(multiplies(word) && names_product_[row])) visit(row, word);
      }
    }
  }

  std::vector<KernelWord> find_landmarks(const Lowered& lowered) {
    std::vector<KernelWord> kernel_words;
    for_each_word([&](int row, Word word) {
      if (is_landmark(word))
        kernel_words.push_back({row, word, multiplies(word) ? kStrayProduct : kStrayLandmark, {}});
    });
    // A product takes a launch, and then time in proportion to its work.
    std::vector<double> work(lowered.pieces.size());
    double all_work = 0, all_ms = 0, launch_ms = INFINITY, products = 0;
    for (std::size_t piece = 0; piece < work.size(); ++piece) {
      const int node = lowered.origins[piece].node;
      if (is_product(node)) all_work += work[piece] = lone_cost(flow_, node);
    }
    for (const KernelWord& kernel_word : kernel_words) {
      if (!multiplies(kernel_word.word)) continue;
      all_ms += ms_of(kernel_word);
      launch_ms = std::min(launch_ms, kLaunchOfQuickest * ms_of(kernel_word));
      ++products;
    }
    const double ms_per_work = (all_ms - (products * launch_ms)) / all_work;
    const auto misfit = [&](const KernelWord& kernel_word, const align::Reading& reading) {
      if (kernel_word.word != Word::kProduct && kernel_word.word != Word::kConvolution) return 0.0;
      double own = 0;
      for (const int piece : reading.pieces) own += work[piece];
      const double distance = std::abs(std::log(ms_of(kernel_word) / (launch_ms + (ms_per_work * own))));
      return std::isfinite(distance) ? std::min(kCostOfMisfit * distance, kMostForMisfit) : 0;
    };
    align::search(lowered.pieces, kernel_words,
                  {.width = 48,
                   .most_unseen = 7,
                   .cost_per_place = 0.02,
                   .most_for_jump = 0.3,
                   .whole = whole_,
                   .extra_cost = misfit});
    return kernel_words;
  }

  [[nodiscard]] double ms_of(const KernelWord& kernel_word) const {
    return rows_[kernel_word.row]->mean_ms.value_or(0);
  }

  [[nodiscard]] std::string object_to_fit(const Lowered& lowered,
                                          const std::vector<KernelWord>& kernel_words) const {
    std::vector<bool> seen(lowered.pieces.size());
    std::int64_t strays = 0, unseen = 0, expected = 0;
    for (const KernelWord& kernel_word : kernel_words) {
      strays += kernel_word.pieces.empty() ? 1 : 0;
      for (const int piece : kernel_word.pieces) seen[piece] = true;
    }
    for (std::size_t piece = 0; piece < seen.size(); ++piece) {
      const int node = lowered.origins[piece].node;
      if (bounds_[node].may_be_unseen || flow_.nodes[node].op.pattern == Pattern::kPointwise) continue;
      ++expected;
      unseen += whole_ && !seen[piece] ? 1 : 0;
    }
    const auto too_many = [](std::int64_t part, std::int64_t all) {
      return part > 1 && static_cast<double>(part) > kMostUnexplained * static_cast<double>(all);
    };
    if (too_many(strays, std::ssize(kernel_words)))
      return formatted("{} of the {} matrix multiplications and reductions in the kernels have no node",
                       strays, kernel_words.size());
    if (too_many(unseen, expected))
      return formatted("{} of its {} matrix multiplications and reductions have no kernel", unseen, expected);
    return "";
  }

  void find_the_rest(const Lowered& landmarks, const std::vector<KernelWord>& found) {
    Lowered all = align::lower_all(flow_, bounds_);
    std::vector<KernelWord> kernel_words;
    auto next = found.begin();
    for_each_word([&](int row, Word word) {
      KernelWord kernel_word{row, word, only_moves(word) ? kStrayMove : kStrayArithmetic, {}};
      if (is_landmark(word)) {
        for (const int landmark : (next++)->pieces) {
          const auto [node, place] = landmarks.origins[landmark];
          kernel_word.pieces.push_back(all.starts[node] + place);
          all.pieces[kernel_word.pieces.back()].span = {row, row};
        }
        if (kernel_word.pieces.empty()) return;
      }
      kernel_words.push_back(std::move(kernel_word));
    });
    align::tighten_spans(all.pieces);
    align::search(all.pieces, kernel_words,
                  {.width = 8,
                   .most_unseen = 1.5,
                   .cost_per_place = 0.02,
                   .most_for_jump = 0.2,
                   .whole = whole_,
                   .extra_cost = {}});
    for (const KernelWord& kernel_word : kernel_words) {
      for (const int piece : kernel_word.pieces) {
        const int node = all.origins[piece].node;
        if (named_in_[node] == kAbsent) put(node, kernel_word.row);
      }
    }
    for (LayerMentions& row : mentions_) drop_stray_biases(row.aligned);
  }

  // A bias that is not in its product's kernel is in its reader's. Any other addition is not it.
  void drop_stray_biases(std::vector<int>& nodes) {
    constexpr int kMostHops = 8;  // through nodes that no kernel shows
    if (nodes.size() < 2) return;
    std::erase_if(nodes, [&](int node) {
      if (!align::is_bias(flow_, node) || host_[flow_.nodes[node].before[0]] == host_[node]) return false;
      int reader = node;
      for (int hop = 0; hop < kMostHops && (reader == node || host_[reader] == kAbsent); ++hop) {
        if (flow_.nodes[reader].after.empty()) return false;
        reader = flow_.nodes[reader].after[0];
      }
      if (host_[reader] == host_[node]) return false;
      host_[node] = kAbsent;
      return true;
    });
  }

  void put(int node, int row) {
    mentions_[row].aligned.push_back(node);
    host_[node] = row;
  }

  // A fused kernel also does the scale and the mask.
  void fill_attention(const AttentionBlock& block) {
    const int row = host_[block.scores];
    if (row == kAbsent || row != host_[block.context] || !mentions_[row].compiled) return;
    if (host_[block.softmax] == kAbsent) put(block.softmax, row);
    for (const int node : block.between) {
      if (host_[node] == kAbsent && flow_.works(node) && !flow_.is_view(node)) put(node, row);
    }
  }

  // Arithmetic that no word showed is in the kernel of the product that it follows, or folded into another's.
  void attach_unseen() {
    std::vector<int> after_row = host_;  // by node: the row after which its result is at hand
    for (int node = 0; node < flow_.size(); ++node) {
      if (host_[node] != kAbsent || !flow_.works(node)) continue;
      for (const int producer : flow_.nodes[node].before)
        after_row[node] = std::max(after_row[node], after_row[producer]);
      const int row = after_row[node];
      if (row == kAbsent || !mentions_[row].compiled || flow_.nodes[node].op.pattern != Pattern::kPointwise ||
          flow_.is(node, "Cast CastLike"))
        continue;
      const bool has_epilogue = names_product_[row] || std::ranges::any_of(mentions_[row].words, multiplies);
      (has_epilogue ? mentions_[row].aligned : mentions_[row].absorbed).push_back(node);
    }
  }

  // A kernel that only moves data, and for which the model has no node, was added for the product that
  // follows it, or else for what came before.
  void lend_to_moves() {
    std::vector<int> product_in(rows_.size(), kAbsent), last_in(rows_.size(), kAbsent);
    for (int node = 0; node < flow_.size(); ++node) {
      if (host_[node] == kAbsent || !mentions_[host_[node]].compiled) continue;
      last_in[host_[node]] = node;
      if (is_product(node) && product_in[host_[node]] == kAbsent) product_in[host_[node]] = node;
    }
    const auto is_bare_move = [&](int row) {
      const LayerMentions& mentions = mentions_[row];
      return !mentions.words.empty() && std::ranges::all_of(mentions.words, only_moves) &&
             mentions.aligned.empty() &&
             std::ranges::none_of(mentions.items, [](const Mention& item) { return item.nodes != nullptr; });
    };
    for (int row = 0; row < row_count();) {
      int end = row;
      while (end < row_count() && is_bare_move(end)) ++end;
      int served = end < row_count() ? product_in[end] : kAbsent;
      if (served == kAbsent && row > 0) served = last_in[row - 1];
      const int operand =
          served == kAbsent ? kAbsent : flow_.model.origin_of(flow_.model.nodes[served].input(0));
      const bool is_reshaped =
          operand != kAbsent && is_product(served) && host_[operand] == kAbsent && flow_.is_view(operand);
      for (; row < end; ++row)
        mentions_[row].lent =
            is_reshaped && is_among(mentions_[row].words, Word::kReshape) ? operand : served;
      ++row;
    }
  }

  const Dataflow& flow_;
  const std::vector<Layer*>& rows_;
  std::vector<LayerMentions>& mentions_;
  bool whole_;
  std::vector<NodeBounds> bounds_;
  std::vector<int> named_in_, host_;  // by node: a row
  std::vector<bool> names_product_;   // by row
};

}  // namespace

std::string align_kernels(const Dataflow& flow, const std::vector<AttentionBlock>& attention,
                          const std::vector<Layer*>& rows, std::vector<LayerMentions>& mentions, bool whole) {
  const bool is_needed =
      std::ranges::any_of(mentions, [](const LayerMentions& row) { return row.compiled && !row.listed; });
  return is_needed ? Aligner(flow, rows, mentions, whole).run(attention) : "";
}

}  // namespace layerscope::onnx
