#pragma once

#include <deque>
#include <vector>

#include "analyze/frame/stage_tree.hpp"

namespace layerscope {

// The turns over which a thread's stages are timed.
struct ChosenTurns {
  std::vector<Turn> timed;   // these give the stages' lengths
  std::vector<Turn> traced;  // these give their work on the GPU
};

// The stages of some threads that are alike: those that run the loop, or all those beside it.
class LaneStages {
 public:
  explicit LaneStages(const LaunchTimeline& timeline) : timeline_(timeline) {}

  void add_thread(ThreadId id, std::span<const EngineCall> calls, std::vector<NamedSpan> spans,
                  const ThreadUse& use, const ChosenTurns& turns);

  struct Found {
    Stage stage;
    ThreadTimes timed, traced;
    double position = 0;  // in a typical turn, from 0 to 1
    std::set<ThreadId> threads;
    std::vector<StageSpan> spans;  // in the traced turns
  };
  // Times are divided by these counts of frames.
  std::vector<Found> finish(double timed_frames, double traced_frames, double frame_ms,
                            bool has_several_engines);

  // How far through a typical turn of the first thread a frame begins, from 0 to 1.
  [[nodiscard]] double frame_start() const;
  // Python's calls and loops in all the timed turns, by the engine that they followed.
  std::map<std::int32_t, ThreadTimes> python_after;
  [[nodiscard]] const StageTree& tree() const { return tree_; }

 private:
  struct Thread {
    ThreadId id;
    std::span<const EngineCall> calls;
    std::vector<NamedSpan> spans;
    std::vector<Piece> pieces;
    std::vector<std::int32_t> cells;  // of each piece
    ChosenTurns turns;
  };
  void add_python_calls(const Thread& thread);
  void note_python(const Thread& thread, Nanoseconds time, const ThreadTimes& use);
  [[nodiscard]] std::pair<const Thread*, Turn> typical_turn() const;
  void place_in_typical_turn(std::vector<Found>& all) const;

  const LaunchTimeline& timeline_;
  StageTree tree_;
  std::deque<Thread> threads_;
};

}  // namespace layerscope
