#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {

enum class RangeRole : std::uint8_t {
  kIgnored,  // a library's own, or a wrapper around whole inferences
  kEnqueue,  // one inference, on the word of TensorRT or ONNX Runtime
  kHinted,   // the user's, with a name such as "inference"
  kUser,
  kTensorRtLayer,
  kOperator,
};

struct RangeNode {
  std::int32_t parent = kNoId;
  std::int32_t layer = kNoId;  // the range, this or one above, that work launched here belongs to
  StringId name = 0;           // without counters, shapes and other detail
  RangeRole role = RangeRole::kIgnored;
  bool is_tensorrts = false;  // its own mark of one inference
  bool is_users = false;      // the program opened it, whatever its role has since become
  bool has_layers = false;    // a user's or TensorRT's range lies inside
  bool is_inference = false;  // chosen as the bounds of one
  bool building = false;      // this or one above is a builder's
  bool warming = false;       // this or one above is named as a warm-up
};

// How the ranges of a merged trace nest. A node's id is its range's, and a parent's id is below its
// children's.
class RangeTree {
 public:
  explicit RangeTree(Trace& trace);

  // The innermost range open on that thread at that time.
  [[nodiscard]] std::int32_t at(std::uint32_t process, std::uint32_t thread, Nanoseconds time) const;
  [[nodiscard]] std::int32_t common_ancestor(std::int32_t a, std::int32_t b) const;
  [[nodiscard]] std::int32_t layer_of(std::int32_t id) const {
    return id == kNoId ? kNoId : (*this)[id].layer;
  }
  // Gives the id just after the last range that is nested in this one.
  [[nodiscard]] std::int32_t end_of(std::int32_t id) const;
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(nodes_.size()); }

  RangeNode& operator[](std::int32_t id) { return nodes_[static_cast<std::size_t>(id)]; }
  const RangeNode& operator[](std::int32_t id) const { return nodes_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] const Range& range(std::int32_t id) const {
    return trace_.ranges[static_cast<std::size_t>(id)];
  }

  // Sets each node's `layer`. Call it again after changing a role or `is_inference`.
  void assign_layers();

 private:
  void link();

  const Trace& trace_;
  std::vector<RangeNode> nodes_;
};

}  // namespace layerscope
