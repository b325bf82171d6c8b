#include "read/doctor/fragment_finder.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "base/strings.hpp"

namespace layerscope {
namespace {

// A fragment of 11 bytes holds a whole 8-byte gram at some multiple of 4, wherever it lies, so long
// fragments cost one probe in four bytes. Shorter ones are probed at every byte, by their first four.
constexpr std::size_t kStride = 4;
constexpr std::size_t kLongFragment = sizeof(std::uint64_t) + kStride - 1;
constexpr unsigned kLongBits = 16;
constexpr unsigned kShortBits = 13;

// Setting bit 5 folds case. It also folds some marks together, which the comparison then tells apart.
template <typename Gram>
Gram gram_at(const char* bytes) {
  Gram gram = 0;
  std::memcpy(&gram, bytes, sizeof gram);
  return gram | static_cast<Gram>(0x2020202020202020ULL);
}

std::size_t long_slot(std::uint64_t gram) { return (gram * 0x9E3779B97F4A7C15ULL) >> (64U - kLongBits); }
std::size_t short_slot(std::uint32_t gram) { return (gram * 0x9E3779B1U) >> (32U - kShortBits); }

}  // namespace

FragmentFinder::FragmentFinder(std::vector<std::string_view> fragments)
    : fragments_(std::move(fragments)), long_grams_(1U << kLongBits), short_grams_(1U << kShortBits) {
  for (std::size_t index = 0; index < fragments_.size(); ++index) {
    const std::string_view fragment = fragments_[index];
    if (fragment.size() < kShortest) throw std::invalid_argument("a fragment is too short to search for");
    if (fragment.size() < kLongFragment) {
      const auto gram = gram_at<std::uint32_t>(fragment.data());
      short_grams_[short_slot(gram)] = 1;
      entries_.push_back({gram, index, 0});
      continue;
    }
    // Messages tend to start and end with common words.
    const std::size_t middle = (fragment.size() - kLongFragment) / 2;
    for (std::size_t offset = middle; offset < middle + kStride; ++offset) {
      const auto gram = gram_at<std::uint64_t>(fragment.data() + offset);
      long_grams_[long_slot(gram)] = 1;
      entries_.push_back({gram, index, offset});
    }
  }
  std::ranges::sort(entries_, [](const Entry& a, const Entry& b) { return a.gram < b.gram; });
}

template <typename OnMatch>
bool FragmentFinder::confirm(std::string_view text, std::size_t at, std::uint64_t gram,
                             OnMatch& on_match) const {
  auto entry = std::ranges::partition_point(entries_,
                                            [gram](const Entry& candidate) { return candidate.gram < gram; });
  for (; entry != entries_.end() && entry->gram == gram; ++entry) {
    if (entry->offset > at) continue;
    const bool matches = starts_with_nocase(text.substr(at - entry->offset), fragments_[entry->fragment]);
    if (matches && on_match(entry->fragment, at)) return true;
  }
  return false;
}

// Stops when `on_match(fragment, position)` gives true.
template <typename OnMatch>
void FragmentFinder::search(std::string_view text, OnMatch on_match) const {
  const char* bytes = text.data();
  const std::uint8_t* longs = long_grams_.data();
  const std::uint8_t* shorts = short_grams_.data();
  const auto short_hit = [&](std::size_t at) -> unsigned {
    return shorts[short_slot(gram_at<std::uint32_t>(bytes + at))];
  };
  const auto confirm_short = [&](std::size_t at) {
    return short_hit(at) != 0 && confirm(text, at, gram_at<std::uint32_t>(bytes + at), on_match);
  };
  std::size_t at = 0;
  for (; at + sizeof(std::uint64_t) <= text.size(); at += kStride) {
    const auto gram = gram_at<std::uint64_t>(bytes + at);
    const unsigned long_hit = longs[long_slot(gram)];
    if ((long_hit | short_hit(at) | short_hit(at + 1) | short_hit(at + 2) | short_hit(at + 3)) == 0)
        [[likely]] {
      continue;
    }
    if (long_hit != 0 && confirm(text, at, gram, on_match)) return;
    for (std::size_t step = 0; step < kStride; ++step) {
      if (confirm_short(at + step)) return;
    }
  }
  for (; at + kShortest <= text.size(); ++at) {
    if (confirm_short(at)) return;
  }
}

std::size_t FragmentFinder::find(std::string_view text) const {
  std::size_t found = std::string_view::npos;
  search(text, [&found](std::size_t /*fragment*/, std::size_t at) {
    found = at;
    return true;
  });
  return found;
}

std::vector<std::size_t> FragmentFinder::find_all(std::string_view text) const {
  std::vector<std::size_t> found;
  search(text, [&found](std::size_t fragment, std::size_t /*at*/) {
    const auto place = std::lower_bound(found.begin(), found.end(), fragment);
    if (place == found.end() || *place != fragment) found.insert(place, fragment);
    return false;
  });
  return found;
}

}  // namespace layerscope
