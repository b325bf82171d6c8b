#include "read/layer_rows.hpp"

#include "base/format.hpp"
#include "base/limits.hpp"

namespace layerscope {

void check_layer_count(const Input& input, std::size_t count) {
  if (count <= limits::kLayers) return;
  input.fail("", formatted("it lists more than {} layers, the limit", format_count(limits::kLayers)),
             "Check that it is the right file");
}

double checked_time(const Input& input, std::string_view place, double ms) {
  constexpr double kLongest = 1e15;
  if (ms >= 0 && ms <= kLongest) return ms;
  input.fail(place, formatted("{} cannot be a time", ms), "Fix it there, or measure again");
}

std::size_t choose_run(const Input& input, std::size_t count, std::size_t usual, std::optional<int> asked,
                       bool is_sweep) {
  if (count <= 1 && asked.value_or(1) == 1) return 0;
  const std::size_t chosen = asked ? static_cast<std::size_t>(*asked - 1) : usual;
  if (chosen >= count)
    input.fail("", "it holds " + counted(static_cast<std::int64_t>(count), "run"),
               formatted("Give --run from 1 to {}", count));
  input.warn(formatted("it holds {} runs; {} run {}{} (--run picks another)", count,
                       is_sweep ? "all but the sweep is of" : "this is", chosen + 1,
                       chosen + 1 == count ? ", the last" : ""));
  return chosen;
}

}  // namespace layerscope
