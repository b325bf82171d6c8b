// A beam search. A state is the set of pieces that have run, which holds all that each of them reads from.
#include "analyze/model/align/search.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/lists.hpp"

namespace layerscope::align {
namespace {

// Bounds on the work for one word and one state.
constexpr std::ptrdiff_t kReadyBehind = 12, kReadyAhead = 24;
constexpr std::size_t kMostVisits = 96, kMostPassed = 256;
// A state that costs this much more than the best has never been seen to win.
constexpr double kWidestGap = 12;

// A set that fills up from its low end, and stores only the stretch that is neither full nor empty.
class DoneSet {
 public:
  [[nodiscard]] bool has(int piece) const {
    const std::size_t word = static_cast<std::size_t>(piece) / kBits;
    return word < full_ || (word - full_ < words_.size() && (words_[word - full_] & bit_of(piece)) != 0);
  }

  void add(int piece) {
    const std::size_t word = (static_cast<std::size_t>(piece) / kBits) - full_;
    if (word >= words_.size()) words_.resize(word + 1);
    words_[word] |= bit_of(piece);
    const auto gap = std::ranges::find_if(words_, [](std::uint64_t bits) { return ~bits != 0; });
    full_ += static_cast<std::size_t>(gap - words_.begin());
    words_.erase(words_.begin(), gap);
  }

 private:
  static constexpr std::size_t kBits = 64;
  static std::uint64_t bit_of(int piece) {
    return std::uint64_t{1} << (static_cast<std::size_t>(piece) % kBits);
  }

  std::size_t full_ = 0;
  std::vector<std::uint64_t> words_;
};

std::uint64_t scrambled(int piece) {  // SplitMix64
  std::uint64_t bits = (static_cast<std::uint64_t>(piece) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

struct State {
  DoneSet done;
  std::vector<int> ready;  // not done, though all before them are; last first, as the work is at the low end
  std::uint64_t hash = 0;  // of `done`
  double cost = 0;
  int last = 0;      // the piece that showed last
  int history = -1;  // its latest choice
};

struct Choice {
  int earlier = -1;
  int kernel_word = 0;
  const Reading* reading = nullptr;
};

// A state's successor, before it is known to be worth making.
struct Option {
  double cost = 0;
  std::uint64_t hash = 0;
  std::size_t state = 0;
  const Reading* reading = nullptr;  // null leaves the word unexplained
  std::size_t from = 0, to = 0;      // the pieces that it completes, in `completed_`
};

class Search {
 public:
  Search(const std::vector<Piece>& pieces, std::vector<KernelWord>& kernel_words,
         const SearchOptions& options)
      : pieces_(pieces),
        kernel_words_(kernel_words),
        options_(options),
        visited_(pieces.size()),
        passed_(pieces.size()) {
    State& start = states_.emplace_back();
    for (int piece = static_cast<int>(pieces.size()) - 1; piece >= 0; --piece) {
      if (pieces[piece].before.empty()) start.ready.push_back(piece);
      due_.push_back(piece);
    }
    std::ranges::stable_sort(due_, std::greater{}, [&](int piece) { return pieces[piece].span.last; });
  }

  void run() {
    for (int kernel_word = 0; kernel_word < std::ssize(kernel_words_); ++kernel_word) {
      pass_overdue(kernel_words_[kernel_word].row);
      if (kernel_words_[kernel_word].pieces.empty()) {
        explain(kernel_word);
      } else {
        settle(kernel_words_[kernel_word].pieces);
      }
    }
    for (State& state : states_) {
      for (int piece = 0; options_.whole && piece < std::ssize(pieces_); ++piece) {
        if (!state.done.has(piece)) state.cost += pieces_[piece].unseen_cost;
      }
    }
    const State& best = *std::ranges::min_element(states_, {}, &State::cost);
    for (int at = best.history; at >= 0; at = choices_[at].earlier)
      kernel_words_[choices_[at].kernel_word].pieces = choices_[at].reading->pieces;
  }

 private:
  void complete(State& state, std::span<const int> pieces) const {
    const auto place_of = [&](int piece) {
      return std::ranges::lower_bound(state.ready, piece, std::greater{});
    };
    const auto is_done = [&](int piece) { return state.done.has(piece); };
    for (const int piece : pieces) {
      state.done.add(piece);
      state.hash ^= scrambled(piece);
      if (const auto at = place_of(piece); at != state.ready.end() && *at == piece) state.ready.erase(at);
    }
    for (const int piece : pieces) {
      for (const int next : pieces_[piece].after) {
        if (is_done(next) || !std::ranges::all_of(pieces_[next].before, is_done)) continue;
        if (const auto at = place_of(next); at == state.ready.end() || *at != next)
          state.ready.insert(at, next);
      }
    }
  }

  // Appends `wanted`, and all that must have run before them, to `completed_`. Gives the cost of the latter,
  // or infinity once it is past the limits.
  double collect(const State& state, std::span<const int> wanted, double most_cost, std::size_t most_pieces) {
    const std::size_t start = completed_.size();
    ++pass_;
    const auto take = [&](int piece) {
      return !state.done.has(piece) && std::exchange(passed_[piece], pass_) != pass_;
    };
    std::ranges::copy_if(wanted, std::back_inserter(completed_), take);
    double cost = 0;
    for (std::size_t at = start; at < completed_.size(); ++at) {
      for (const int earlier : pieces_[completed_[at]].before) {
        if (!take(earlier)) continue;
        completed_.push_back(earlier);
        cost += pieces_[earlier].unseen_cost;
      }
      if (cost > most_cost || completed_.size() - start > most_pieces) return INFINITY;
    }
    return cost;
  }

  void force(State& state, std::span<const int> pieces) {
    completed_.clear();
    state.cost += collect(state, pieces, INFINITY, SIZE_MAX);
    complete(state, completed_);
  }

  void settle(std::span<const int> pieces) {
    for (State& state : states_) {
      force(state, pieces);
      state.last = pieces.back();
    }
  }

  void pass_overdue(int row) {
    for (; !due_.empty() && pieces_[due_.back()].span.last < row; due_.pop_back()) {
      for (State& state : states_) {
        if (state.done.has(due_.back())) continue;
        state.cost += pieces_[due_.back()].unseen_cost;
        force(state, {&due_.back(), 1});
      }
    }
  }

  void consider(std::size_t id, const KernelWord& kernel_word, const Reading& reading) {
    const State& state = states_[id];
    const auto is_open = [&](int piece) {
      return !state.done.has(piece) && pieces_[piece].span.first <= kernel_word.row;
    };
    if ((reading.words & set_of(kernel_word.word)) == 0 || !std::ranges::all_of(reading.pieces, is_open))
      return;
    Option option{state.cost + reading.cost, state.hash, id, &reading, completed_.size()};
    option.cost += collect(state, reading.pieces, options_.most_unseen, kMostPassed);
    if (std::isinf(option.cost)) {
      completed_.resize(option.from);
      return;
    }
    option.to = completed_.size();
    if (reading.repeats) option.from += reading.pieces.size();
    for (std::size_t at = option.from; at < option.to; ++at) option.hash ^= scrambled(completed_[at]);
    option.cost += std::min(options_.most_for_jump,
                            options_.cost_per_place * std::abs(reading.pieces.front() - state.last - 1));
    if (options_.extra_cost) option.cost += options_.extra_cost(kernel_word, reading);
    found_.push_back(option);
  }

  // Looks at the ready pieces nearest to the last one, and at those a little further on.
  void find_options(std::size_t id, const KernelWord& kernel_word) {
    const State& state = states_[id];
    found_.push_back({state.cost + kernel_word.unexplained_cost, state.hash, id});
    const auto middle = std::ranges::lower_bound(state.ready, state.last, std::greater{});
    queue_.clear();
    for (auto at = middle + std::min(kReadyBehind, state.ready.end() - middle);
         at != middle - std::min(kReadyAhead, middle - state.ready.begin());) {
      queue_.emplace_back(*--at, 0);
    }
    ++visit_;
    for (std::size_t at = 0; at < queue_.size(); ++at) {
      const auto [piece, passed] = queue_[at];
      if (pieces_[piece].span.first > kernel_word.row) continue;
      for (const Reading& reading : pieces_[piece].readings) consider(id, kernel_word, reading);
      const double further = passed + pieces_[piece].unseen_cost;
      for (const int next : pieces_[piece].after) {
        if (further > options_.most_unseen || queue_.size() >= kMostVisits) break;
        if (std::exchange(visited_[next], visit_) != visit_) queue_.emplace_back(next, further);
      }
    }
  }

  void explain(int kernel_word) {
    found_.clear();
    completed_.clear();
    for (std::size_t id = 0; id < states_.size(); ++id) find_options(id, kernel_words_[kernel_word]);
    std::ranges::stable_sort(found_, {}, &Option::cost);
    std::size_t kept = 0;
    for (const Option& option : found_) {
      if (kept == options_.width || option.cost > found_.front().cost + kWidestGap) break;
      if (std::ranges::any_of(std::span(next_).first(kept),
                              [&](const State& one) { return one.hash == option.hash; }))
        continue;
      if (kept == next_.size()) next_.emplace_back();
      State& state = next_[kept++] = states_[option.state];
      state.cost = option.cost;
      if (option.reading == nullptr) continue;
      complete(state, std::span(completed_).subspan(option.from, option.to - option.from));
      state.last = option.reading->pieces.back();
      choices_.push_back({state.history, kernel_word, option.reading});
      state.history = static_cast<int>(choices_.size()) - 1;
    }
    next_.resize(kept);
    std::swap(states_, next_);
  }

  const std::vector<Piece>& pieces_;
  std::vector<KernelWord>& kernel_words_;
  const SearchOptions& options_;
  std::vector<State> states_, next_;
  std::vector<Choice> choices_;
  std::vector<int> due_;  // pieces, the one that must run soonest last
  // These buffers are reused for each word, to save allocations.
  std::vector<Option> found_;
  std::vector<int> completed_;
  std::vector<std::pair<int, double>> queue_;
  std::vector<std::uint64_t> visited_, passed_;
  std::uint64_t visit_ = 0, pass_ = 0;
};

}  // namespace

void search(const std::vector<Piece>& pieces, std::vector<KernelWord>& kernel_words,
            const SearchOptions& options) {
  Search(pieces, kernel_words, options).run();
}

}  // namespace layerscope::align
