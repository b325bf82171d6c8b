#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"
#include "model/options.hpp"
#include "model/string_pool.hpp"
#include "read/input.hpp"

namespace layerscope {

// What an IProfiler hears: a name and a time for each layer of each inference, with no mark between
// inferences. The repeating sequence of names gives them.
class Readings {
 public:
  explicit Readings(const Input& input) : input_(&input) {}
  void add(std::string_view name, double ms);
  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] std::size_t distinct_names() const { return pool_.size() - 1; }
  [[nodiscard]] LayerTable table(const Options& options) const;

 private:
  const Input* input_;
  StringPool pool_;
  std::vector<StringId> names_;
  std::vector<double> times_ms_;
};

Layer layer_with_samples(std::string_view name, std::vector<double> samples_ms);
// "Total" and the like, which programs print beside their layers.
bool names_a_duration(std::string_view name);
// Such a name that cannot be a stage's either, as "Inference time" can.
bool names_a_total(std::string_view name);
// The unit in a column's title, such as "time (us)" or "mean_ms".
std::optional<double> ms_per_unit_in(std::string_view title);
// How surely a title is that of a layer's name, or of its time per inference; 0 if it is not.
int rank_as_name_title(std::string_view title);
int rank_as_time_title(std::string_view title);
// Whether it is that of a point in time with its unit, such as "start_ms".
bool titles_a_moment(std::string_view title, std::string_view which);

}  // namespace layerscope
