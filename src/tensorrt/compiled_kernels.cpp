#include "tensorrt/compiled_kernels.hpp"

#include <algorithm>
#include <array>

#include "base/lists.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

// As TensorRT 8.4 to 10 and TensorRT-RTX spell them. The first that a word starts with wins.
constexpr auto kSpellings = std::to_array<std::pair<std::string_view, Word>>({
    {"Fc", Word::kProduct},  {"Cor", Word::kConvolution}, {"Conv", Word::kConvolution},
    {"Sum", Word::kSum},     {"Mea", Word::kSum},         {"Sqr", Word::kRoot},
    {"Rsq", Word::kRoot},    {"Exp", Word::kExp},         {"Erf", Word::kErf},
    {"Tan", Word::kTanh},    {"Poo", Word::kPool},        {"Resi", Word::kResize},
    {"Top", Word::kTop},     {"Add", Word::kAdd},         {"Sub", Word::kSub},
    {"Mul", Word::kMul},     {"Pow", Word::kMul},         {"Div", Word::kDiv},
    {"Rec", Word::kDiv},     {"Neg", Word::kNeg},         {"Max", Word::kMax},
    {"Rel", Word::kMax},     {"Min", Word::kMin},         {"Sel", Word::kSelect},
    {"Eq", Word::kTest},     {"Gre", Word::kTest},        {"Gt", Word::kTest},
    {"Les", Word::kTest},    {"Lt", Word::kTest},         {"And", Word::kTest},
    {"Or", Word::kTest},     {"Not", Word::kTest},        {"Gat", Word::kGather},
    {"Cas", Word::kCast},    {"Tra", Word::kTranspose},   {"Sli", Word::kSlice},
    {"Spl", Word::kSlice},   {"Pad", Word::kSlice},       {"Rep", Word::kRepeat},
    {"Mov", Word::kMove},    {"Con", Word::kMove},        {"Sca", Word::kMove},
    {"Res", Word::kReshape},
});

// Seen in the ranges of TensorRT 8.6.
constexpr auto kRangeSuffixes =
    std::to_array<std::string_view>({"_matrix_multiply", "_reshape", "_first_transpose", "_second_transpose",
                                     "_slice", "_decomptile", "_squeeze1", "_iota0"});

bool is_made_up(std::string_view piece) {
  return piece.empty() || is_generated_kernel(piece) || piece.starts_with("_gemm_mha") ||
         piece.starts_with("_mha_v") || contains(piece, "__mye") || contains(piece, "(Unnamed ") ||
         is_one_of(piece, "sub sum maxred rep_const rt_copy") || piece.starts_with("sr_") ||
         piece.starts_with("gelu_") || piece.starts_with("IO_Transpose_Op") ||
         piece.ends_with(" castToActType");
}

}  // namespace

Word word_named(std::string_view spelling) {
  const auto* const row =
      std::ranges::find_if(kSpellings, [&](const auto& known) { return spelling.starts_with(known.first); });
  return row == kSpellings.end() ? Word::kOther : row->second;
}

bool is_generated_kernel(std::string_view name) { return name.starts_with("__myl_"); }

std::string_view without_code_hash(std::string_view kernel) { return before(kernel, "_0x"); }

std::string_view through_code_hash(std::string_view kernel) {
  const std::size_t hash = without_code_hash(kernel).size();
  return kernel.substr(0, kernel.find('_', hash + 1));
}

bool is_fused_attention(std::string_view name) {
  if (contains(name, "QKVToContext")) return true;
  // This is asked of every name many times, and few have these two letters.
  if (!contains_nocase(name, "ha")) return false;
  return contains(name, "_mha_v") || contains_nocase(name, "fmha") ||
         (consume(name, "mha") && all_digits(name));  // all that 8.6 calls it
}

bool finishes_a_product(std::string_view kernel) {
  return contains(kernel, "_split_k_kernel") || contains(kernel, "splitKreduce");
}

std::vector<Word> generated_words(std::string_view kernel) {
  constexpr std::size_t kMostWords = 256;
  if (is_fused_attention(kernel)) return {Word::kAttention};
  if (kernel.starts_with("__mye") && contains(kernel, "+__mye")) return {Word::kProduct};  // several, merged
  if (!consume(kernel, "__myl_")) return {};
  if (kernel.starts_with("bb")) kernel = after(after(kernel, "_"), "_");  // "bb0_3_AddMul" before TensorRT 10
  kernel = before(kernel, "_");
  std::vector<Word> words;
  while (!kernel.empty() && words.size() < kMostWords) {
    const std::string_view spelling = kernel.substr(0, kernel.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1));
    words.push_back(word_named(spelling));
    kernel.remove_prefix(spelling.size());
  }
  return words;
}

Operation operation_of_generated(std::string_view kernel) {
  using enum Word;
  const std::vector<Word> words = generated_words(kernel);
  const auto has = [&](Word word) { return is_among(words, word); };
  const auto has_pair = [&](Word first, Word second) {
    return !std::ranges::search(words, std::array{first, second}).empty();
  };
  if (words.empty()) return Operation::kUnknown;
  if (has(kAttention)) return Operation::kAttention;
  if (has(kConvolution)) return Operation::kConvolution;
  if (has(kProduct)) return Operation::kMatMul;
  if (has_pair(kExp, kSum) || has_pair(kSub, kExp) || has_pair(kMax, kSub)) return Operation::kSoftmax;
  // A norm may be cut in two or three, after the mean or after the variance.
  if (has_pair(kAdd, kRoot) || has_pair(kSum, kRoot) || (has(kSum) && has(kSub)))
    return Operation::kNormalization;
  if (has(kPool)) return Operation::kPooling;
  if (has(kResize)) return Operation::kResize;
  if (has(kTop)) return Operation::kTopK;
  if (has(kSum)) return Operation::kReduce;
  if (has(kErf) || has(kTanh) || has_pair(kNeg, kExp)) return Operation::kActivation;
  if (!std::ranges::all_of(words, only_moves)) return Operation::kPointWise;
  if (has(kTranspose)) return Operation::kShuffle;
  if (has(kGather)) return Operation::kGather;
  return has(kCast) ? Operation::kCast : Operation::kShuffle;
}

std::vector<RangePiece> split_compiled_range(std::string_view text) {
  std::vector<RangePiece> pieces;
  for (std::string_view operation : split(text, "+")) {
    if (consume(operation, "$$myelin$$")) operation = before(operation, "^");  // a part of what it lowered
    const bool is_helper = consume(operation, "shuffle_output_") || consume(operation, "shuffle_input_0_") ||
                           consume(operation, "shuffle_input_1_") || operation.ends_with("_reshape");
    for (const std::string_view piece : split(operation, " _ ")) {
      if (!is_made_up(piece)) pieces.push_back({piece, is_helper});
    }
  }
  return pieces;
}

bool consume_range_suffix(std::string_view& piece) {
  return std::ranges::any_of(kRangeSuffixes,
                             [&](std::string_view suffix) { return consume_suffix(piece, suffix); });
}

}  // namespace layerscope
