#include "analyze/trace/range_tree.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "base/strings.hpp"
#include "tensorrt/range_names.hpp"

namespace layerscope {
namespace {

// Deeper ranges are ignored, which bounds every walk towards the root.
constexpr std::size_t kDeepestRange = 128;

RangeNode node_for(const RangeName& name, StringPool& strings) {
  RangeNode node;
  node.name = strings.intern(name.name);
  node.building = name.builder;
  node.warming = name.warm_up;
  if (name.enqueue) {
    node.role = RangeRole::kEnqueue;
    node.is_tensorrts = name.name.starts_with("ExecutionContext::");
  } else if (name.is_operator) {
    node.role = RangeRole::kOperator;
  } else if (!name.internal && !name.builder && !name.name.empty()) {
    node.role = name.suggests_inference ? RangeRole::kHinted : RangeRole::kUser;
  }
  return node;
}

}  // namespace

RangeTree::RangeTree(Trace& trace) : trace_(trace) {
  const StringId tensorrt = trace.strings.intern("TensorRT");
  std::vector<std::optional<RangeNode>> by_text(trace.strings.size());
  std::vector<std::optional<bool>> from_library(trace.strings.size());
  nodes_.reserve(trace.ranges.size());
  for (const Range& range : trace.ranges) {
    std::optional<RangeNode>& known = by_text[range.name];
    if (!known) known = node_for(read_range_name(trace.strings[range.name]), trace.strings);
    std::optional<bool>& library = from_library[range.domain];
    if (!library) library = is_library_domain(trace.strings[range.domain]);

    RangeNode& node = nodes_.emplace_back(*known);
    if (node.role == RangeRole::kEnqueue || node.role == RangeRole::kIgnored) continue;
    if (range.kind == RangeKind::kOperator || range.domain == tensorrt) {
      node.role = range.domain == tensorrt ? RangeRole::kTensorRtLayer : RangeRole::kOperator;
      node.warming = false;
    } else if (*library) {
      node.role = RangeRole::kIgnored;
    }
  }
  link();
  assign_layers();
}

void RangeTree::link() {
  std::vector<std::int32_t> open;
  for (std::int32_t id = 0; id < size(); ++id) {
    const Range& own = range(id);
    // Rounded times and start/end ranges do not nest exactly, so a range belongs where its middle lies.
    const auto holds_it = [&](const Range& outer) {
      return outer.process == own.process && outer.thread == own.thread && own.start < outer.end &&
             own.start + (own.end - own.start) / 2 <= outer.end;
    };
    while (!open.empty() && !holds_it(range(open.back()))) open.pop_back();
    RangeNode& node = (*this)[id];
    if (!open.empty()) {
      node.parent = open.back();
      const RangeNode& parent = (*this)[node.parent];
      // TensorRT's own compiler runs no inference, so its range around one has only lost its end.
      const bool lost_end = node.is_tensorrts && parent.role == RangeRole::kIgnored &&
                            parent.parent == kNoId && trace_.strings[parent.name].starts_with("myelin");
      if (lost_end) (*this)[node.parent].building = false;
      node.building = node.building || parent.building;
      node.warming = node.warming || parent.warming;
      // Not every export keeps a range's domain, but only TensorRT opens ranges directly inside its enqueue.
      if (node.role == RangeRole::kUser && parent.is_tensorrts) {
        node.role = RangeRole::kTensorRtLayer;
      }
    }
    if (open.size() < kDeepestRange) {
      open.push_back(id);
    } else {
      node.role = RangeRole::kIgnored;
    }
    node.is_users = node.role == RangeRole::kUser || node.role == RangeRole::kHinted;
  }
  for (std::int32_t id = size() - 1; id >= 0; --id) {
    const RangeNode& node = (*this)[id];
    const bool counts =
        node.has_layers || (node.role != RangeRole::kIgnored && node.role != RangeRole::kOperator);
    if (counts && node.parent != kNoId) (*this)[node.parent].has_layers = true;
  }
}

void RangeTree::assign_layers() {
  for (std::int32_t id = 0; id < size(); ++id) {
    RangeNode& node = (*this)[id];
    const std::int32_t above = layer_of(node.parent);
    const RangeRole above_role = above == kNoId ? RangeRole::kIgnored : (*this)[above].role;
    if (node.is_inference || node.role == RangeRole::kEnqueue) {
      node.layer = kNoId;
    } else if (node.role == RangeRole::kIgnored) {
      node.layer = above;
    } else if (node.role == RangeRole::kOperator) {
      // The outermost operator is the one that the user called, unless it is a compiled region or a function.
      const bool settled = above_role != RangeRole::kOperator || range(above).op_type != 0 ||
                           contains(trace_.strings[(*this)[above].name], "::");
      const bool is_node = range(id).op_type != 0 && above_role != RangeRole::kOperator;
      node.layer = above != kNoId && settled && !is_node ? above : id;
    } else {
      // A plugin's own ranges lie inside TensorRT's.
      node.layer = above_role == RangeRole::kTensorRtLayer && node.role != above_role ? above : id;
    }
  }
}

std::int32_t RangeTree::at(std::uint32_t process, std::uint32_t thread, Nanoseconds time) const {
  const auto later =
      std::upper_bound(trace_.ranges.begin(), trace_.ranges.end(), std::tuple(process, thread, time),
                       [](const auto& key, const Range& range) {
                         return key < std::tuple(range.process, range.thread, range.start);
                       });
  auto id = static_cast<std::int32_t>(later - trace_.ranges.begin()) - 1;
  if (id == kNoId || range(id).process != process || range(id).thread != thread) return kNoId;
  while (id != kNoId && range(id).end < time) id = (*this)[id].parent;
  return id;
}

std::int32_t RangeTree::common_ancestor(std::int32_t a, std::int32_t b) const {
  while (a != b) {
    std::int32_t& later = a > b ? a : b;
    later = (*this)[later].parent;
  }
  return a;
}

std::int32_t RangeTree::end_of(std::int32_t id) const {
  std::int32_t end = id + 1;
  while (end < size() && (*this)[end].parent >= id) ++end;
  return end;
}

}  // namespace layerscope
