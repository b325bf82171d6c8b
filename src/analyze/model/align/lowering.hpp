#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyze/model/align/search.hpp"
#include "analyze/model/dataflow.hpp"

// A model as the compiler sees it: each node as the operations that it is spelt with in kernels' names.
namespace layerscope::align {

// What is known of a node before the search.
struct NodeBounds {
  Span span;
  std::vector<int> before;     // its producers, constant ones too
  bool is_elsewhere = false;   // in a layer that is not compiled
  bool may_be_unseen = false;  // it may be folded, or run in a branch or in a row that tells nothing
};

struct Lowered {
  struct Origin {
    int node = 0, word = 0;  // which word of the node's spelling
  };
  std::vector<Piece> pieces;
  std::vector<Origin> origins;  // by piece
  std::vector<int> starts;      // by node, and one more: its first piece

  [[nodiscard]] bool has_pieces(int node) const { return starts[node] != starts[node + 1]; }
};

// The addition of a constant to a product.
bool is_bias(const onnx::Dataflow& flow, int node);

// Only the landmarks, with the readings of merged products and fused attention.
Lowered lower_landmarks(const onnx::Dataflow& flow, const std::vector<NodeBounds>& bounds,
                        const std::vector<AttentionBlock>& attention);
// Every word. Landmarks have no reading, as the first search has settled them.
Lowered lower_all(const onnx::Dataflow& flow, const std::vector<NodeBounds>& bounds);

// Narrows each piece's span to fit those that it reads from and those that read it.
void tighten_spans(std::vector<Piece>& pieces);

}  // namespace layerscope::align
