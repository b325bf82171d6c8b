#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tensorrt/operators.hpp"

// What TensorRT's compiler tells of its kernels. Their names list their operations, each cut to three or four
// letters; in 8.6, so do the ranges around them.
namespace layerscope {

// One of those operations, whatever the release's spelling.
enum class Word : std::uint8_t {
  // Landmarks: a node that has one can hardly run without it showing.
  kAttention,
  kProduct,
  kConvolution,
  kSum,  // or mean
  kRoot,
  kExp,
  kErf,
  kTanh,
  kPool,
  kResize,
  kTop,
  // The compiler adds, drops and rewrites the rest freely.
  kAdd,
  kSub,
  kMul,
  kDiv,
  kNeg,
  kMax,
  kMin,
  kSelect,
  kTest,
  kOther,
  // These only move elements.
  kGather,
  kCast,
  kTranspose,
  kSlice,
  kRepeat,
  kMove,
  kReshape,
};

constexpr bool is_landmark(Word word) { return word < Word::kAdd; }
constexpr bool only_moves(Word word) { return word >= Word::kGather; }
Word word_named(std::string_view spelling);

bool is_generated_kernel(std::string_view name);
// From TensorRT 10 a generated kernel's name ends in a hash of its code, which its range and row leave out.
std::string_view without_code_hash(std::string_view kernel);
// What follows the hash is no part of the code: with dynamic shapes, a launch has "_com" where its row has
// not.
std::string_view through_code_hash(std::string_view kernel);
bool is_fused_attention(std::string_view name);
// Whether it finishes the product that the kernel before it began.
bool finishes_a_product(std::string_view kernel);

// "__myl_AddMaxrSub_0x1f" gives add, max and subtract. Empty for a name that the compiler did not write.
std::vector<Word> generated_words(std::string_view kernel);
// What such a kernel mainly computes.
Operation operation_of_generated(std::string_view kernel);

// One name in the range around a kernel.
struct RangePiece {
  std::string_view text;   // a node's name, respelled, perhaps with a suffix of TensorRT's
  bool is_helper = false;  // a reshape or transpose made from that node, or for it
};
// Leaves out the names that the compiler made up.
std::vector<RangePiece> split_compiled_range(std::string_view text);
// Takes off one suffix that TensorRT is known to add there.
bool consume_range_suffix(std::string_view& piece);

}  // namespace layerscope
