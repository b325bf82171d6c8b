#include "read/trace/report_layout.hpp"

#include <algorithm>
#include <array>

#include "base/lists.hpp"
#include "base/strings.hpp"
#include "read/csv.hpp"

namespace layerscope {
namespace {

// Titles of more than one word, longest first. Blanks cannot tell them apart once a paste has squeezed them.
constexpr auto kLongTitles = std::to_array<std::string_view>({
    "Total Proj Time", "Total Range Time", "Total GPU Ops",   "Avg GPU Ops",
    "Avg Range Lvl",   "Avg Num Child",    "Total Time",      "Num Calls",
    "Range Instances", "Proj Avg",         "Proj Med",        "Proj Min",
    "Proj Max",        "Proj StdDev",      "Projected Start", "Projected Duration",
    "Orig Start",      "Orig Duration",    "NVTX Range",      "NVTX Inst",
    "Kern Inst",       "Kernel Name",      "Grid Size",       "Block Size",
    "Src Dev",         "Src Ctx",          "Dst Dev",         "Dst Ctx",
    "Unified Memory",  "Virtual Address",
});

std::vector<std::string> text_titles(std::string_view line) {
  std::vector<std::string> titles;
  const std::vector<std::string_view> words = split_words(line);
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::string title(words[at]);
    if (title.starts_with('(') && !titles.empty()) {
      titles.back() += title;
      continue;
    }
    std::string ahead = title;
    for (std::size_t more = 1; more < 3 && at + more < words.size(); ++more) {
      ahead += " " + std::string(words[at + more]);
    }
    const auto* known = std::ranges::find_if(kLongTitles, [&](std::string_view candidate) {
      return equals_nocase(std::string_view(ahead).substr(0, candidate.size()), candidate);
    });
    for (auto more = known == kLongTitles.end() ? 0 : std::count(known->begin(), known->end(), ' '); more > 0;
         --more) {
      title += words[++at];
    }
    titles.push_back(title);
  }
  return titles;
}

bool is_word_of_numbers(std::string_view word) { return !word.empty() && is_digit(word.front()); }

// The words from `first` to `last`, with the blanks between them.
std::string spanned(std::string_view first, std::string_view last) {
  return {first.data(), last.data() + last.size()};
}

// Reads cells from the words of a row that has no columns to go by. A name may hold blanks, so each
// column takes only the words that can be its own.
class LooseRow {
 public:
  LooseRow(const std::vector<ReportColumn>& columns, std::string_view line)
      : columns_(columns), words_(split_words(line)) {}

  std::vector<std::string> cells() {
    std::vector<std::string> cells;
    for (std::size_t column = 0; column < columns_.size() && at_ < words_.size(); ++column) {
      const std::size_t count = std::min(word_count(column), words_.size() - at_);
      cells.push_back(count == 0 ? "" : spanned(words_[at_], words_[at_ + count - 1]));
      at_ += count;
    }
    return cells;
  }

 private:
  // The number of words before the first that passes the test; `otherwise` if none does.
  template <typename Test>
  [[nodiscard]] std::size_t words_before(Test test, std::size_t otherwise) const {
    for (std::size_t at = at_; at < words_.size(); ++at) {
      if (test(words_[at])) return at - at_;
    }
    return otherwise;
  }

  [[nodiscard]] std::size_t word_count(std::size_t column) const {
    const std::string& key = columns_[column].key;
    const std::string_view word = words_[at_];
    if (column + 1 == columns_.size()) return words_.size();
    if (key == "type") return words_before(is_word_of_numbers, 0);  // "GPU activities:", on a first row only
    if (word == "-") return 1;
    if (key == "style") return is_word_of_numbers(word) ? 0 : 1;
    if (key == "gridsize" || key == "blocksize" || key == "gridxyz" || key == "blockxyz") return 3;
    if (key == "device" || key == "srcdev" || key == "dstdev") {  // "TITAN Xp (0)"
      const auto is_index = [](std::string_view part) {
        return part.size() > 2 && part[0] == '(' && is_digit(part[1]);
      };
      return words_before(is_index, 0) + 1;
    }
    if (key == "name" || key == "range" || key == "nvtxrange") {
      const auto is_style = [](std::string_view part) { return part == "PushPop" || part == "StartEnd"; };
      return words_before(is_style, words_before(is_word_of_numbers, 0));
    }
    return is_left_blank(key) ? 0 : 1;
  }

  // nsys leaves blank what a kernel or a copy does not have.
  [[nodiscard]] bool is_left_blank(std::string_view key) const {
    if (!has_column(columns_, "ctx")) return false;
    const bool is_copy = is_among(words_, "[CUDA");
    if (key == "greenctx") return at_ + 1 >= words_.size() || !all_digits(words_[at_ + 1]);
    if (key == "dstmemkd" && words_.back() == "memset]") return true;
    if (key == "bytes" || key == "throughput" || key.ends_with("memkd")) return !is_copy;
    return is_copy &&
           (key.starts_with("grd") || key.starts_with("blk") || key == "regtrd" || key.ends_with("smem"));
  }

  const std::vector<ReportColumn>& columns_;
  std::vector<std::string_view> words_;
  std::size_t at_ = 0;
};

bool holds_fraction(const ReportColumn& column) {
  const std::string& key = column.key;
  if (key.ends_with('%') || contains(key, "avg") || key.ends_with("med") || key.ends_with("stddev"))
    return true;
  const std::optional<double> unit = ms_per_unit(column.unit);
  return unit ? *unit > 1e-5 : contains(column.unit, "B");
}

// Unquoted commas cut a row into more cells than there are columns: decimal commas do, and those in a name,
// which comes last. A row that fits neither way gives no cells.
std::vector<std::string> fit_cells(const std::vector<ReportColumn>& columns, std::vector<std::string> cells,
                                   char separator) {
  if (cells.size() <= columns.size() || separator != ',') return cells;
  const bool has_decimal_commas =
      all_digits(cells[columns.size() - 1]) || std::ranges::none_of(cells, [](const std::string& cell) {
        return contains(cell, ".") && parse_number(cell);
      });
  std::vector<std::string> fitted;
  std::size_t at = 0;
  for (const ReportColumn& column : columns) {
    if (at == cells.size()) return {};
    fitted.push_back(cells[at++]);
    if (has_decimal_commas && holds_fraction(column) && at < cells.size() && all_digits(fitted.back()) &&
        all_digits(cells[at]))
      fitted.back() += "." + cells[at++];
  }
  if (all_digits(fitted.back()) && at < cells.size()) return {};
  for (; at < cells.size(); ++at) fitted.back() += ", " + cells[at];
  return fitted;
}

}  // namespace

std::optional<ReportLayout> ReportLayout::of_header(std::string_view line) {
  constexpr std::size_t kLongestHeader = 2000;
  if (line.size() > kLongestHeader || !(contains_nocase(line, "time") || contains_nocase(line, "duration")))
    return std::nullopt;
  ReportLayout layout;
  layout.separator_ = csv_separator(line);
  for (const std::string& title : layout.is_csv() ? csv_cells(line, layout.separator_) : text_titles(line)) {
    layout.columns_.push_back(parse_column_title(title));
  }
  const bool is_summary =
      layout.has("totaltime") || layout.has("totalprojtime") || (layout.has("time") && layout.has("calls"));
  const bool is_list = layout.has("projectedstart") || (layout.has("start") && layout.has("duration"));
  constexpr std::size_t kFewestColumns = 4;
  if ((!is_summary && !is_list) || layout.columns_.size() < kFewestColumns) return std::nullopt;
  return layout;
}

std::string ReportLayout::signature() const {
  std::string keys;
  for (const ReportColumn& column : columns_) keys += column.key + " ";
  return keys;
}

bool ReportLayout::absorb(std::string_view line) {
  if (contains(line, "--") && line.find_first_not_of(" \t-+|:=") == std::string_view::npos) {
    extents_.clear();
    for (const std::string_view dashes : split_words(line)) {
      const auto first = static_cast<std::size_t>(dashes.data() - line.data());
      extents_.push_back({first, first + dashes.size()});
    }
    return true;
  }
  if (!is_csv() || std::ranges::any_of(line, is_digit)) return false;
  const std::vector<std::string> units = csv_cells(line, separator_);
  const auto is_unit = [](const std::string& cell) { return ms_per_unit(cell).has_value(); };
  if (std::ranges::none_of(units, is_unit)) return false;
  for (std::size_t at = 0; at < units.size() && at < columns_.size(); ++at) columns_[at].unit = units[at];
  return true;
}

ReportRow ReportLayout::row(std::string_view line) const {
  if (is_csv()) return {columns_, fit_cells(columns_, csv_cells(line, separator_), separator_)};
  std::optional<std::vector<std::string>> cells = aligned_cells(line);
  return {columns_, cells ? std::move(*cells) : LooseRow(columns_, line).cells()};
}

std::optional<std::vector<std::string>> ReportLayout::aligned_cells(std::string_view line) const {
  if (extents_.size() != columns_.size()) return std::nullopt;
  std::vector<std::string> cells(extents_.size());
  std::size_t column = 0;
  std::size_t characters = 0;
  for (const char c : line) {
    const bool continues = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U && characters > 0;
    const std::size_t position = continues ? characters - 1 : characters++;
    if (position >= extents_[column].last && column + 1 < extents_.size()) ++column;
    if (position >= extents_[column].first) {
      cells[column] += c;
    } else if (c != ' ') {
      return std::nullopt;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

}  // namespace layerscope
