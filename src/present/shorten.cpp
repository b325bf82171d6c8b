#include "present/shorten.hpp"

#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/escape.hpp"
#include "base/format.hpp"

namespace layerscope {
namespace {

// Takes the first character off valid UTF-8, and gives its width.
int take_cells(std::string_view& text) {
  const auto* next = text.begin();
  const auto code = static_cast<utf8proc_int32_t>(utf8::next(next, text.end()));
  text = {next, text.end()};
  return utf8proc_charwidth(code);
}

std::size_t character_start(std::string_view text, std::size_t at) {
  while (at > 0 && at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80) --at;
  return at;
}

std::string_view first_cells(std::string_view text, int width) {
  std::string_view rest = text;
  for (std::string_view next = rest; !next.empty() && (width -= take_cells(next)) >= 0;) {
    rest = next;
  }
  return text.substr(0, text.size() - rest.size());
}

std::string_view last_cells(std::string_view text, int width) {
  std::size_t start = text.size();
  while (start > 0) {
    const std::size_t earlier = character_start(text, start - 1);
    width -= display_width(text.substr(earlier, start - earlier));
    if (width < 0) break;
    start = earlier;
  }
  return text.substr(start);
}

std::string keep_ends(std::string_view name, int width, std::string_view ellipsis) {
  if (display_width(name) <= width) return std::string(name);
  const int room = width - display_width(ellipsis);
  return formatted("{}{}{}", first_cells(name, room * 3 / 5), ellipsis,
                   last_cells(name, room - (room * 3 / 5)));
}

std::string keep_around(std::string_view name, std::size_t at, int width, std::string_view ellipsis) {
  const int room = width - (2 * display_width(ellipsis));
  at = character_start(name, std::min(at, name.size()));
  const std::string_view lead_in = last_cells(name.substr(0, at), room / 3);
  const std::string_view rest = name.substr(at - lead_in.size());
  const std::string_view window = first_cells(rest, room - (room / 4));
  return formatted("{}{}{}{}", first_cells(name, room / 4), ellipsis, window,
                   window.size() < rest.size() ? ellipsis : "");
}

std::size_t first_difference(std::string_view a, std::string_view b) {
  return static_cast<std::size_t>(std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin());
}

}  // namespace

int display_width(std::string_view text) {
  int width = 0;
  while (!text.empty()) width += take_cells(text);
  return width;
}

std::string cut_at_end(std::string_view text, int width, std::string_view ellipsis) {
  constexpr std::size_t kLongestWordDropped = 20;
  std::size_t kept = first_cells(text, width - display_width(ellipsis)).size();
  if (const std::size_t space = text.rfind(' ', kept);
      space != std::string_view::npos && kept - space <= kLongestWordDropped)
    kept = space;
  return std::string(text.substr(0, kept)).append(ellipsis);
}

std::vector<std::string> shorten_distinctly(std::vector<std::string> names, int width,
                                            std::string_view ellipsis) {
  for (std::string& name : names) name = valid_utf8(name);
  std::map<std::string, std::set<std::string_view>> by_short_form;
  for (const std::string& name : names) by_short_form[keep_ends(name, width, ellipsis)].insert(name);

  std::map<std::string_view, std::string> chosen;
  std::map<std::string, int> uses;
  for (const auto& [short_form, alike] : by_short_form) {
    const std::vector<std::string_view> sorted(alike.begin(), alike.end());
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      // In sorted order a name's closest likenesses are its neighbours.
      const std::size_t from_previous = i > 0 ? first_difference(sorted[i], sorted[i - 1]) : 0;
      const std::size_t from_next = i + 1 < sorted.size() ? first_difference(sorted[i], sorted[i + 1]) : 0;
      std::string shown = sorted.size() == 1
                              ? short_form
                              : keep_around(sorted[i], std::max(from_previous, from_next), width, ellipsis);
      if (const int use = ++uses[shown]; use > 1) {
        const std::string mark = formatted(" #{}", use);
        shown = formatted("{}{}", first_cells(shown, width - display_width(mark)), mark);
      }
      chosen[sorted[i]] = std::move(shown);
    }
  }
  std::vector<std::string> shortened;
  shortened.reserve(names.size());
  for (const std::string& name : names) shortened.push_back(chosen[name]);
  return shortened;
}

}  // namespace layerscope
