#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "analyze/frame/named_spans.hpp"
#include "analyze/frame/thread_use.hpp"

namespace layerscope {

// Where an instant lies among a thread's engines, which needs no name of the user's.
struct Position {
  enum class Kind : std::uint8_t { kBefore, kCopyIn, kEngine, kCopyOut, kAfter };
  Kind kind = Kind::kBefore;
  std::int32_t engine = kNoId;

  auto operator<=>(const Position&) const = default;
};

// A stretch of a thread's time, which lasts until the next piece starts.
struct Piece {
  Nanoseconds start = 0;
  std::int32_t span = kNoId;  // the innermost around it
  Position position;
};

// Cuts all of a thread's time into pieces, from time 0 on.
std::vector<Piece> cut_into_pieces(std::span<const NamedSpan> spans, std::span<const EngineCall> calls,
                                   std::span<const BlockingCall> blocking);

// Calls `visit(piece, start, end)` for each piece's part of the turn.
template <typename Visit>
void for_each_piece(std::span<const Piece> pieces, const Turn& turn, const Visit& visit) {
  for (auto piece = std::prev(std::ranges::upper_bound(pieces, turn.start, {}, &Piece::start));
       piece != pieces.end() && piece->start < turn.end; ++piece) {
    const auto next = std::next(piece);
    visit(*piece, std::max(piece->start, turn.start),
          next == pieces.end() ? turn.end : std::min(next->start, turn.end));
  }
}

}  // namespace layerscope
