#include "read/trtexec/profile_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/layer_rows.hpp"

namespace layerscope {
namespace {

struct PrintedNumber {
  std::optional<double> value;  // empty for the "nan" that a total of 0 gives as a percentage
  std::size_t decimals = 0;

  [[nodiscard]] double rounding() const { return 0.5 * std::pow(10.0, -static_cast<double>(decimals)); }
};

std::optional<PrintedNumber> printed_number(std::string_view word) {
  consume_suffix(word, "%");
  if (word == "nan" || word == "-nan") return PrintedNumber{std::nullopt, 1};
  if (word.empty() || !is_digit(word.back()) || word.front() == '-') return std::nullopt;
  const auto value = parse_local_number(word);
  if (!value) return std::nullopt;
  const std::size_t mark = word.find_last_of(".,");
  return PrintedNumber{value, mark == std::string_view::npos ? 0 : word.size() - mark - 1};
}

// Takes `count` numbers off one end, in their printed order. Padding cannot be trusted, and names hold
// blanks and digits, so only the count tells where the name ends.
std::vector<PrintedNumber> take_numbers(std::string_view& text, std::size_t count, bool from_front) {
  std::vector<PrintedNumber> numbers;
  while (numbers.size() < count) {
    const std::size_t gap = from_front ? text.find_first_of(" \t") : text.find_last_of(" \t");
    if (gap == std::string_view::npos) return {};
    const auto number = printed_number(from_front ? text.substr(0, gap) : text.substr(gap + 1));
    if (!number) return {};
    numbers.insert(from_front ? numbers.end() : numbers.begin(), *number);
    text = trim(from_front ? text.substr(gap) : text.substr(0, gap));
  }
  return numbers;
}

// With no header to vouch for it, a row must have trtexec's very decimals.
std::optional<ProfileRow> parse_row(std::string_view text, bool name_last, bool has_median, bool vouched) {
  const auto numbers = take_numbers(text, has_median ? 4 : 3, name_last);
  if (numbers.empty() || !numbers[0].value || !numbers[1].value) return std::nullopt;
  const PrintedNumber& sum = numbers[0];
  const PrintedNumber& average = numbers[1];
  const bool exact = sum.decimals == 2 && numbers.back().decimals == 1 &&
                     (has_median ? average.decimals == 4 && numbers[2].decimals == 4
                                 : average.decimals == 2 || average.decimals == 4);
  // A row cut short can end in too few numbers, and its name in a whole one.
  const bool cut = sum.decimals == 0 && *sum.value < *average.value;
  if (vouched ? cut : !exact) return std::nullopt;
  return ProfileRow{std::string(text),
                    sum.value,
                    average.value,
                    has_median ? numbers[2].value : std::nullopt,
                    numbers.back().value,
                    std::min(sum.rounding(), 0.005),
                    std::min(average.rounding(), 0.005),
                    {}};
}

// TensorRT 5 and 6: "NAME 12.3% 100 45.67".
std::optional<ProfileRow> parse_counted_row(std::string_view text) {
  const std::string_view whole = text;
  const auto numbers = take_numbers(text, 3, false);
  if (numbers.empty() || numbers[1].decimals != 0 || numbers[2].decimals == 0 ||
      !contains(whole.substr(text.size()), "%"))
    return std::nullopt;
  const double invocations = numbers[1].value.value_or(0);
  if (invocations < 1 || invocations > 1e15 || !numbers[2].value) return std::nullopt;
  return ProfileRow{std::string(text), numbers[2].value,      {}, {},
                    numbers[0].value,  numbers[2].rounding(), 0,  static_cast<std::int64_t>(invocations)};
}

bool is_table_title(std::string_view message) {
  return message.starts_with("=") &&
         (contains_nocase(message, "= Profile (") || contains_nocase(message, "Layer time profile"));
}

bool is_table_header(std::string_view message) {
  constexpr std::size_t kLongest = 400;
  return message.size() < kLongest &&
         (starts_with_nocase(message, "Layer") || starts_with_nocase(message, "Time")) &&
         contains_nocase(message, "Layer") && contains_nocase(message, "Avg.") && contains(message, "%");
}

bool is_total(const ProfileRow& row) {
  return equals_nocase(row.name, "Total") && row.percent.value_or(100) > 99.9;
}

// The counts of iterations that fit every row's sum and average, as far as rounding lets one tell.
struct CountRange {
  double least = 1, most = 0;

  [[nodiscard]] std::optional<std::int64_t> only() const {
    return least == most ? std::optional(static_cast<std::int64_t>(most)) : std::nullopt;
  }
};

CountRange infer_iterations(const std::vector<ProfileRow>& rows) {
  double least = 1;
  double most = 1e15;
  for (const ProfileRow& row : rows) {
    if (!row.sum_ms || !row.average_ms) continue;
    const double slack = row.average_rounding + (1e-6 * *row.average_ms);
    least = std::max(least, (*row.sum_ms - row.sum_rounding) / (*row.average_ms + slack));
    if (*row.average_ms > slack)
      most = std::min(most, (*row.sum_ms + row.sum_rounding) / (*row.average_ms - slack));
  }
  return {std::ceil(least), std::floor(most)};
}

}  // namespace

LayerTable layer_times_of(std::vector<ProfileRow> rows, std::optional<std::int64_t> iterations) {
  LayerTable table;
  // Rows merged by name count each of its layers, so the fewest invocations are the inferences.
  for (const ProfileRow& row : rows) {
    if (row.invocations) iterations = std::min(iterations.value_or(*row.invocations), *row.invocations);
  }
  const auto given = static_cast<double>(iterations.value_or(0));
  const CountRange range = iterations ? CountRange{given, given} : infer_iterations(rows);
  table.iterations = iterations ? iterations : range.only();
  // Even a rough count beats an average of two decimals, which makes a short layer 0.
  const double count =
      range.least <= range.most && range.most <= 2 * range.least ? (range.least + range.most) / 2 : 0;
  table.layers.reserve(rows.size());
  for (ProfileRow& row : rows) {
    const double sum_error = row.sum_ms && count > 0
                                 ? ((*row.sum_ms + row.sum_rounding) / range.least) - (*row.sum_ms / count)
                                 : 0;
    const bool by_sum = row.sum_ms && count > 0 && (!row.average_ms || sum_error < row.average_rounding);
    Layer& layer = table.layers.emplace_back();
    layer.name = std::move(row.name);
    layer.mean_ms = layer.spread.mean = by_sum ? *row.sum_ms / count : row.average_ms;
    layer.spread.median = row.median_ms;
    table.resolution_ms = std::max(table.resolution_ms, by_sum ? sum_error : row.average_rounding);
  }
  return table;
}

bool ProfileTableScanner::starts_another(const Line& line) const {
  if (rows_.empty()) return false;
  if (is_table_title(line.message)) return has_title_ || closed_;
  return closed_ && is_table_header(line.message);
}

bool ProfileTableScanner::take(const Line& line) {
  const std::string_view message = line.message;
  if (message.empty() || line.severity == 'V' || line.severity == 'W' || line.severity == 'E') return false;
  if (is_table_title(message)) {
    has_title_ = true;
    iterations_ = parse_integer(replace_all(before(trim(after(message, "(")), " "), ",", ""));
    if (iterations_ <= 0) iterations_.reset();
    return true;
  }
  if (is_table_header(message)) {
    name_last_ = !starts_with_nocase(message, "Layer");
    has_median_ = contains_nocase(message, "Median");
    return true;
  }
  if (closed_ || (!is_digit(message.front()) && !is_digit(message.back()) && !message.ends_with("nan") &&
                  !message.ends_with('%')))
    return false;
  std::optional<ProfileRow> row;
  if (name_last_) {
    row = parse_row(message, *name_last_, has_median_, true);
  } else {
    for (const auto& [last, median] : {std::pair{true, true}, {false, true}, {false, false}}) {
      if (!row) row = parse_row(message, last, median, false);
    }
    if (!row) row = parse_counted_row(message);
  }
  if (!row) return false;
  checked_time(*input_, line_place(line.number), *row->sum_ms + row->average_ms.value_or(0));
  if (rows_.empty()) first_line_ = line.number;
  // Sorted by time, a table has its Total first.
  if (rows_.size() > 1 && row->percent >= 99.95 &&
      std::abs(*row->sum_ms - sum_so_far_ms_) <= 0.01 * sum_so_far_ms_)
    row->name = "Total";  // in whatever language
  sum_so_far_ms_ += *row->sum_ms;
  closed_ = is_total(*row) && !rows_.empty();
  rows_.push_back(std::move(*row));
  check_layer_count(*input_, rows_.size());
  return true;
}

void ProfileTableScanner::finish(Evidence& evidence) {
  const bool announced = has_title_ || name_last_;
  if (!iterations_ && !rows_.empty()) iterations_ = infer_iterations(rows_).only();
  std::optional<ProfileRow> total;
  if (const auto last = std::find_if(rows_.rbegin(), rows_.rend(), is_total); last != rows_.rend()) {
    total = *last;
    rows_.erase(std::next(last).base());
  }
  if (rows_.empty()) {
    if (announced) evidence.warnings.emplace_back("the profile table is cut off before its first row");
    return;
  }
  double sum_ms = 0;
  double percent = 0;
  for (const ProfileRow& row : rows_) {
    sum_ms += *row.sum_ms;
    percent += row.percent.value_or(100);
  }
  // Rounding errors mostly cancel, so they grow with the root of the count.
  const double spread = 2 * std::sqrt(static_cast<double>(rows_.size()));
  const double covered = total && *total->sum_ms > 0 ? sum_ms / *total->sum_ms : percent / 100;
  const bool partial =
      total ? *total->sum_ms - sum_ms > (0.005 * spread) + (1e-4 * sum_ms) : percent < 100 - (0.05 * spread);
  const bool counted_rows = rows_.front().invocations.has_value();
  LayerTable& table =
      evidence.times.emplace(layer_times_of(std::move(rows_), counted_rows ? std::nullopt : iterations_));
  table.omits_zeros = true;
  table.partial = partial || (!total && !counted_rows && !announced && covered < 0.999);
  if (table.partial) {
    evidence.warnings.push_back(
        formatted("the table from line {} is cut: its {} hold about {} of the whole, and shares are of those "
                  "rows alone",
                  first_line_, counted(static_cast<std::int64_t>(table.layers.size()), "row"),
                  format_percent(covered)));
  } else if (covered > 1.02 + (0.0005 * spread)) {
    evidence.warnings.push_back(formatted(
        "the rows from line {} add up to {} of the whole: some were pasted twice, or are of two tables",
        first_line_, format_percent(covered)));
  }
  if (!has_title_ && !counted_rows) {
    evidence.warnings.emplace_back(
        table.iterations
            ? "the table has no title line, so the iteration count was derived from sums and averages"
            : "the table has no title line, so the iteration count is unknown and the times are rougher");
  }
}

}  // namespace layerscope
