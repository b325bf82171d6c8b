#pragma once

#include <climits>
#include <cstdint>
#include <functional>
#include <vector>

#include "tensorrt/compiled_kernels.hpp"

// Finds the order in which a graph was run, from a noisy list of what ran. Costs are in one arbitrary unit.
namespace layerscope::align {

using WordSet = std::uint32_t;
constexpr WordSet set_of(Word word) { return WordSet{1} << static_cast<unsigned>(word); }

// The rows, both included, among which something must run.
struct Span {
  int first = 0, last = INT_MAX;
};

// One way for a word to stand for pieces.
struct Reading {
  WordSet words = 0;
  std::vector<int> pieces;
  double cost = 0;
  bool repeats = false;  // the pieces may show again
};

// One of the operations that a node is lowered to.
struct Piece {
  std::vector<int> before, after;
  Span span;
  double unseen_cost = 0;         // if no word stands for it
  std::vector<Reading> readings;  // those in which it comes first
};

// One of the operations that a kernel's name lists, and the row of that kernel.
struct KernelWord {
  int row = 0;
  Word word = Word::kOther;
  double unexplained_cost = 0;
  std::vector<int> pieces;  // what it stands for; those given are taken as settled
};

struct SearchOptions {
  std::size_t width = 1;      // how many orders are followed at once
  double most_unseen = 0;     // the most that is paid for pieces passed over to reach one
  double cost_per_place = 0;  // of a jump in the graph's order
  double most_for_jump = 0;
  bool whole = true;  // every piece ran
  std::function<double(const KernelWord&, const Reading&)> extra_cost;
};

// Fills in each word's pieces. Pieces come after those that they read from, and words go by row. The work
// for each word is bounded.
void search(const std::vector<Piece>& pieces, std::vector<KernelWord>& kernel_words,
            const SearchOptions& options);

}  // namespace layerscope::align
