#pragma once

#include <cstdint>
#include <vector>

#include "analyze/trace/launches.hpp"
#include "model/trace_summary.hpp"

namespace layerscope {

// What shows that a stretch of work is one inference.
enum class Bounds : std::uint8_t {
  kEnqueueRange,
  kUserRange,
  kGraphLaunch,
  kNodesOnce,  // each of a framework's nodes runs once
  kSynchronisedRepeat,
  kRepeat,
  kSynchronisation,  // between two waits, and like other such stretches
  kSameEnds,         // it begins and ends as others do
  kAlone,
};

// An inference while it is being worked out.
struct Run {
  std::vector<OpId> ops;       // in launch order
  std::vector<OpId> kernels;   // those of `ops` that are compute; never empty
  std::vector<OpId> attached;  // recurring work just outside it, such as the copies of its input and output
  std::int32_t range = kNoId;  // the one that bounds it
  Bounds bounds = Bounds::kAlone;
  bool weak = false;         // perhaps no inference at all; kept only when there is nothing better
  bool may_be_many = false;  // inferences, whose boundaries do not show
  bool varies = false;       // its engine has loops or branches
  bool has_stages = false;   // `attached` belongs to the stages of a frame, and so to no layer
  Inference inference;
};

// Work that was launched one piece after another: by one thread, or into one stream.
using Lane = std::vector<OpId>;

template <typename Visit>
void for_each_op(const Run& run, Visit visit) {
  for (const OpId op : run.ops) visit(op);
  for (const OpId op : run.attached) visit(op);
}

}  // namespace layerscope
