#include "analyze/model/shapes/site.hpp"

#include <numeric>

#include "base/strings.hpp"

namespace layerscope::onnx {

const Facts& Site::tensor(int id) const {
  static const Facts kNothing;
  return id == kAbsent ? kNothing : facts_[id];
}

double Site::dim(std::size_t input, int axis) const {
  const std::optional<Numbers>& dims = in(input).dims;
  if (!dims) return kUnknownNumber;
  const std::optional<std::size_t> index = axis_index(axis, dims->size());
  return index ? (*dims)[*index] : kUnknownNumber;
}

double Site::scalar(std::size_t input) const {
  const std::optional<Numbers>& values = in(input).values;
  return values && values->size() == 1 ? values->front() : kUnknownNumber;
}

double Site::number(std::string_view attribute, double otherwise) const {
  const Attribute* found = node_.attribute(attribute);
  return found == nullptr ? otherwise : element_or(found->numbers, 0, otherwise);
}

Numbers Site::numbers(std::string_view attribute) const {
  const Attribute* found = node_.attribute(attribute);
  return found == nullptr ? Numbers{} : found->numbers;
}

std::string_view Site::text(std::string_view attribute, std::string_view otherwise) const {
  const Attribute* found = node_.attribute(attribute);
  return found == nullptr || found->text.empty() ? otherwise : found->text;
}

std::optional<Numbers> Site::list(std::string_view attribute, std::size_t input) const {
  if (!has(input)) return numbers(attribute);
  if (in(input).values) return in(input).values;
  const double length = in(input).elements();
  if (length <= kMostFoldedValues) return Numbers(static_cast<std::size_t>(length), kUnknownNumber);
  return std::nullopt;
}

double element_or(const Numbers& numbers, std::size_t index, double otherwise) {
  return index < numbers.size() ? numbers[index] : otherwise;
}

std::optional<std::size_t> axis_index(double axis, std::size_t rank) {
  const double index = axis < 0 ? axis + static_cast<double>(rank) : axis;
  if (index >= 0 && index < static_cast<double>(rank)) return static_cast<std::size_t>(index);
  return std::nullopt;
}

std::optional<std::vector<std::size_t>> axis_indices(const Numbers& axes, std::size_t rank) {
  std::vector<std::size_t> indices;
  for (const double axis : axes) {
    const std::optional<std::size_t> index = axis_index(axis, rank);
    if (!index) return std::nullopt;
    indices.push_back(*index);
  }
  return indices;
}

Numbers every_axis(std::size_t rank) {
  Numbers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Numbers broadcast(const Numbers& a, const Numbers& b) {
  const Numbers& shorter = a.size() < b.size() ? a : b;
  Numbers result = a.size() < b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    double& size = result[result.size() - shorter.size() + i];
    if (shorter[i] != 1 && (size == 1 || std::isnan(size))) size = shorter[i];
  }
  return result;
}

void RuleTable::add(std::string_view operators, Rule rule) {
  for (const std::string_view op : split_words(operators)) rules_[op] = rule;
}

Rule RuleTable::find(std::string_view op) const {
  const auto found = rules_.find(op);
  return found == rules_.end() ? nullptr : found->second;
}

}  // namespace layerscope::onnx
