#include "analyze/frame/lane_stages.hpp"

#include <algorithm>
#include <cfloat>

#include "base/lists.hpp"

namespace layerscope {
namespace {

void set_times(LaneStages::Found& found) {
  Stage& stage = found.stage;
  const ThreadTimes &timed = found.timed, &traced = found.traced;
  stage.mean_ms = timed.wall;
  stage.idle_ms = timed.asleep;
  stage.wait_ms = std::min(timed.wall, timed.in_cuda + timed.asleep);
  stage.cpu_ms = timed.wall - *stage.wait_ms;
  stage.gpu_ms = std::max(0.0, traced.gpu);
  stage.launches = traced.launches;
  // Only a traced frame shows what a wait was for. Tracing also slows the launches, so that the engine has
  // less left to do by then: what a wait gains without it is the engine's.
  const double waits = timed.with_gpu - timed.in_engines, traced_waits = traced.with_gpu - traced.in_engines;
  const bool meets_an_engine = traced.engine_wait > 0 || stage.kind == StageKind::kEngine;
  stage.engine_wait_ms =
      meets_an_engine ? std::clamp(traced.engine_wait + waits - traced_waits, 0.0, std::max(0.0, waits)) : 0;
}

}  // namespace

void LaneStages::add_thread(ThreadId id, std::span<const EngineCall> calls, std::vector<NamedSpan> spans,
                            const ThreadUse& use, const ChosenTurns& turns) {
  Thread& thread =
      threads_.emplace_back(Thread{.id = id, .calls = calls, .spans = std::move(spans), .turns = turns});
  thread.pieces = cut_into_pieces(thread.spans, calls, use.blocking_calls);
  thread.cells = tree_.add_thread(thread.spans, thread.pieces);
  const auto cell_of = [&](const Piece& piece) -> StageTree::Cell& {
    return tree_.cells[thread.cells[&piece - thread.pieces.data()]];
  };
  for (const Turn& turn : turns.timed) {
    for_each_piece(thread.pieces, turn, [&](const Piece& piece, Nanoseconds start, Nanoseconds end) {
      StageTree::Cell& cell = cell_of(piece);
      const ThreadTimes times = use.times(start, end);
      cell.timed += times;
      if (times.python_loops > 0) note_python(thread, start, {.python_loops = times.python_loops});
      cell.moment +=
          to_ms(end - start) * to_ms(start + ((end - start) / 2) - turn.start) / to_ms(turn.length());
      cell.threads.insert(id);
    });
  }
  for (const Turn& turn : turns.traced) {
    for_each_piece(thread.pieces, turn, [&](const Piece& piece, Nanoseconds start, Nanoseconds end) {
      cell_of(piece).traced += use.times(start, end);
    });
  }
  add_python_calls(thread);
}

void LaneStages::note_python(const Thread& thread, Nanoseconds time, const ThreadTimes& use) {
  const auto later = std::ranges::upper_bound(thread.calls, time, {}, &EngineCall::start);
  if (later != thread.calls.begin()) python_after[std::prev(later)->engine] += use;
}

// A function's own calls, those in none of its recorded children, count where it began.
void LaneStages::add_python_calls(const Thread& thread) {
  const auto add = [&](const NamedSpan& span, double calls) {
    const auto turn = std::ranges::upper_bound(thread.turns.timed, span.start, {}, &Turn::end);
    if (turn == thread.turns.timed.end() || turn->start > span.start) return;
    const auto piece = std::ranges::upper_bound(thread.pieces, span.start, {}, &Piece::start) - 1;
    tree_.cells[thread.cells[piece - thread.pieces.begin()]].timed.python_calls += calls;
    note_python(thread, span.start, {.python_calls = calls});
  };
  for (const NamedSpan& span : thread.spans) {
    if (span.function == nullptr) continue;
    const auto calls = static_cast<double>(span.function->calls);
    add(span, calls);
    std::int32_t caller = span.parent;
    while (caller != kNoId && thread.spans[caller].function == nullptr) caller = thread.spans[caller].parent;
    if (caller != kNoId) add(thread.spans[caller], -calls);
  }
}

std::vector<LaneStages::Found> LaneStages::finish(double timed_frames, double traced_frames, double frame_ms,
                                                  bool has_several_engines) {
  for (StageTree::Cell& cell : tree_.cells) {
    cell.timed = cell.timed.scaled(1 / timed_frames);
    cell.moment /= timed_frames;
    cell.traced = cell.traced.scaled(1 / traced_frames);
  }
  std::vector<Found> all;
  for (Stage& stage : tree_.cut(timeline_.trace.strings, frame_ms, has_several_engines))
    all.push_back({.stage = std::move(stage)});
  for (const StageTree::Cell& cell : tree_.cells) {
    Found& found = all[cell.stage];
    found.timed += cell.timed;
    found.traced += cell.traced;
    found.position += cell.moment;
    found.threads.insert(cell.threads.begin(), cell.threads.end());
    if (cell.timed.in_engines > 0) found.stage.engines.push_back(cell.position.engine);
  }
  for (const Thread& thread : threads_) {
    for (const Turn& turn : thread.turns.traced) {
      for_each_piece(thread.pieces, turn, [&](const Piece& piece, Nanoseconds start, Nanoseconds end) {
        std::vector<StageSpan>& spans =
            all[tree_.cells[thread.cells[&piece - thread.pieces.data()]].stage].spans;
        const StageSpan span{start, end, thread.id.first, thread.id.second};
        const bool goes_on =
            !spans.empty() && spans.back().end == start && spans.back().thread == span.thread;
        (goes_on ? spans.back() : spans.emplace_back(span)).end = end;
      });
    }
  }
  for (Found& found : all) found.position /= std::max(found.timed.wall, DBL_MIN);
  place_in_typical_turn(all);
  std::erase_if(all, [](const Found& found) { return found.timed.wall <= 0; });
  for (Found& found : all) {
    sort_unique(found.stage.engines);
    set_times(found);
  }
  return all;
}

std::pair<const LaneStages::Thread*, Turn> LaneStages::typical_turn() const {
  const auto thread =
      std::ranges::find_if(threads_, [](const Thread& one) { return !one.turns.timed.empty(); });
  if (thread == threads_.end()) return {};
  std::vector<Turn> turns = thread->turns.timed;
  const auto middle = turns.begin() + (std::ssize(turns) / 2);
  std::ranges::nth_element(turns, middle, {}, &Turn::length);
  return {&*thread, *middle};
}

// Mean positions can swap two short stages, so they serve only for a stage that this turn lacks.
void LaneStages::place_in_typical_turn(std::vector<Found>& all) const {
  const auto [thread, turn] = typical_turn();
  if (thread == nullptr) return;
  std::vector<Nanoseconds> longest(all.size());
  for_each_piece(thread->pieces, turn,
                 [&, thread = thread, turn = turn](const Piece& piece, Nanoseconds start, Nanoseconds end) {
                   const std::int32_t stage =
                       tree_.cells[thread->cells[&piece - thread->pieces.data()]].stage;
                   if (end - start <= longest[stage]) return;
                   longest[stage] = end - start;
                   all[stage].position = to_ms(start - turn.start) / to_ms(turn.length());
                 });
}

double LaneStages::frame_start() const {
  const auto [first, turn] = typical_turn();
  if (first == nullptr) return 1;
  const Thread& thread = *first;
  std::optional<Nanoseconds> start = start_of_frame(thread.spans, thread.calls, turn);
  if (!start) {
    // It is then where the thread turns from the frame's last engine to the next frame's first.
    bool is_preparing = false;
    for_each_piece(thread.pieces, turn, [&](const Piece& piece, Nanoseconds from, Nanoseconds /*end*/) {
      const Position::Kind kind = piece.position.kind;
      if (kind == Position::Kind::kBefore && !std::exchange(is_preparing, true)) start = from;
      if (kind == Position::Kind::kEngine) is_preparing = false;
    });
  }
  return start ? to_ms(*start - turn.start) / to_ms(turn.length()) : 1;
}

}  // namespace layerscope
