#include "analyze/frame/pieces.hpp"

#include <algorithm>
#include <utility>

namespace layerscope {
namespace {

template <typename Value>
using Changes = std::vector<std::pair<Nanoseconds, Value>>;  // in order; of two at one time, the later holds

Changes<std::int32_t> changes_of_span(std::span<const NamedSpan> spans) {
  Changes<std::int32_t> changes{{0, kNoId}};
  std::int32_t open = kNoId;
  const auto close_until = [&](Nanoseconds time) {
    for (; open != kNoId && spans[open].end <= time; open = spans[open].parent)
      changes.emplace_back(spans[open].end, spans[open].parent);
  };
  for (std::int32_t id = 0; id < std::ssize(spans); ++id) {
    close_until(spans[id].start);
    changes.emplace_back(spans[id].start, open = id);
  }
  close_until(INT64_MAX);
  return changes;
}

// Between two engines, the thread finishes with the first until the longest stretch in which it neither waits
// nor copies. From there it prepares the second.
void add_interlude(const EngineCall& last, const EngineCall& next, std::span<const BlockingCall> blocking,
                   Changes<Position>& changes) {
  using Kind = Position::Kind;
  const auto free_from = [&](std::size_t at) { return at == 0 ? last.end : blocking[at - 1].end; };
  const auto free_for = [&](std::size_t at) {
    return (at == blocking.size() ? next.start : blocking[at].start) - free_from(at);
  };
  std::size_t turn = 0;
  for (std::size_t at = 1; at <= blocking.size(); ++at) turn = free_for(at) > free_for(turn) ? at : turn;
  bool is_awaited = false;
  for (std::size_t at = 0;; ++at) {
    const Position code =
        at < turn ? Position{Kind::kAfter, last.engine} : Position{Kind::kBefore, next.engine};
    changes.emplace_back(free_from(at), code);
    if (at == blocking.size()) return;
    const BlockingCall& call = blocking[at];
    if (call.kind == BlockingCall::Kind::kWait) {
      if (!std::exchange(is_awaited, true))
        changes.emplace_back(call.start, Position{Kind::kEngine, last.engine});
    } else if (call.kind == BlockingCall::Kind::kCopyIn ||
               (call.kind == BlockingCall::Kind::kCopy && at >= turn)) {
      changes.emplace_back(call.start, Position{Kind::kCopyIn, next.engine});
    } else {
      changes.emplace_back(call.start, Position{Kind::kCopyOut, last.engine});
    }
  }
}

Changes<Position> changes_of_position(std::span<const EngineCall> calls,
                                      std::span<const BlockingCall> blocking) {
  Changes<Position> changes{{0, {}}};
  for (std::size_t at = 0; at < calls.size(); ++at) {
    const EngineCall& call = calls[at];
    changes.emplace_back(call.start, Position{Position::Kind::kEngine, call.engine});
    if (at + 1 == calls.size()) {
      changes.emplace_back(call.end, Position{Position::Kind::kAfter, call.engine});
      break;
    }
    const auto first = std::ranges::lower_bound(blocking, call.end, {}, &BlockingCall::start);
    const auto end =
        std::ranges::upper_bound(first, blocking.end(), calls[at + 1].start, {}, &BlockingCall::end);
    add_interlude(call, calls[at + 1], {first, end}, changes);
  }
  return changes;
}

}  // namespace

std::vector<Piece> cut_into_pieces(std::span<const NamedSpan> spans, std::span<const EngineCall> calls,
                                   std::span<const BlockingCall> blocking) {
  const Changes<std::int32_t> names = changes_of_span(spans);
  const Changes<Position> positions = changes_of_position(calls, blocking);
  std::vector<Piece> pieces;
  Piece piece;
  auto name = names.begin();
  auto position = positions.begin();
  while (name != names.end() || position != positions.end()) {
    piece.start = std::min(name == names.end() ? INT64_MAX : name->first,
                           position == positions.end() ? INT64_MAX : position->first);
    for (; name != names.end() && name->first <= piece.start; ++name) piece.span = name->second;
    for (; position != positions.end() && position->first <= piece.start; ++position)
      piece.position = position->second;
    pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace layerscope
