#include "read/onnx/tensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "read/protobuf/wire.hpp"

namespace layerscope::onnx {
namespace {

constexpr std::size_t kMostRank = 32;
constexpr double kMostRealValues = 8;       // enough for Resize's scales
constexpr double kMostZeroPoints = 65'536;  // one a channel

struct TensorData {
  std::string_view raw;
  std::vector<double> listed;
};

std::optional<Shape> shape_from(const std::vector<double>& dimensions) {
  if (dimensions.size() > kMostRank) return std::nullopt;
  Shape shape;
  for (const double size : dimensions) {
    shape.push_back(size >= 0 && size < 0x1p53 ? static_cast<std::int64_t>(size) : -1);
  }
  return shape;
}

double half_value(unsigned bits) {
  const unsigned exponent = (bits >> 10U) & 31U;
  const unsigned fraction = bits & 1023U;
  double size = std::numeric_limits<double>::infinity();
  if (exponent == 0) size = std::ldexp(fraction, -24);
  if (exponent != 0 && exponent != 31) size = std::ldexp(fraction + 1024, static_cast<int>(exponent) - 25);
  return (bits & 0x8000U) != 0 ? -size : size;
}

template <typename Element>
std::vector<double> raw_elements(std::string_view raw, std::size_t count) {
  if (raw.size() != count * sizeof(Element)) return {};
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    Element element{};
    std::memcpy(&element, raw.data() + (i * sizeof element), sizeof element);
    values[i] = static_cast<double>(element);
  }
  return values;
}

std::vector<double> raw_values(std::string_view raw, std::string_view dtype, std::size_t count) {
  if (dtype == "int64") return raw_elements<std::int64_t>(raw, count);
  if (dtype == "int32") return raw_elements<std::int32_t>(raw, count);
  if (dtype == "fp32") return raw_elements<float>(raw, count);
  if (dtype == "fp64") return raw_elements<double>(raw, count);
  if (dtype == "fp16") return raw_elements<std::uint16_t>(raw, count);
  return raw_elements<std::uint8_t>(raw, count);
}

// The most elements worth reading of such a tensor: it may be a shape, a scale or a zero point.
double readable_elements(const SourceTensor& tensor) {
  const std::string& dtype = tensor.dtype;
  if (dtype == "int64" || dtype == "int32" || dtype == "bool") return kMostValues;
  if (dtype == "fp32" || dtype == "fp16" || dtype == "fp64") return kMostRealValues;
  return contains(dtype, "int") && tensor.shape->size() <= 1 ? kMostZeroPoints : -1;
}

TensorData tensor_data(std::string_view message, std::size_t count) {
  TensorData data;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == 9) data.raw = field.bytes;
    if (field.tag == 4) append_numbers(field, Encoding::kFloat, count, data.listed);
    if (field.tag == 5 || field.tag == 7) append_numbers(field, Encoding::kVarint, count, data.listed);
    if (field.tag == 10) append_numbers(field, Encoding::kDouble, count, data.listed);
  });
  return data;
}

void read_small_values(std::string_view message, SourceTensor& tensor) {
  const std::optional<double> elements = element_count(tensor);
  if (!tensor.shape || !elements || *elements > readable_elements(tensor)) return;
  const auto count = static_cast<std::size_t>(*elements);
  const TensorData data = tensor_data(message, count);
  if (contains(tensor.dtype, "int") && (!data.raw.empty() || !data.listed.empty())) {
    tensor.all_zero = data.raw.find_first_not_of('\0') == std::string_view::npos &&
                      std::ranges::all_of(data.listed, [](double x) { return x == 0; });
    if (tensor.dtype != "int64" && tensor.dtype != "int32") return;
  }
  std::vector<double> values = data.raw.empty() ? data.listed : raw_values(data.raw, tensor.dtype, count);
  if (values.size() != count) return;
  if (tensor.dtype == "fp16") {
    for (double& value : values)
      value = value >= 0 && value < 65'536 ? half_value(static_cast<unsigned>(value)) : 0;
  }
  tensor.values = std::move(values);
}

void read_external_entry(std::string_view entry, StoredTensor& stored) {
  const std::string_view key = field_bytes(entry, 1);
  const std::string_view value = field_bytes(entry, 2);
  if (key == "location") stored.location = value;
  if (key == "offset" || key == "length") {
    stored.end_offset +=
        static_cast<std::uint64_t>(std::max<std::int64_t>(parse_integer(value).value_or(0), 0));
  }
}

void read_declared_shape(std::string_view message, SourceTensor& tensor) {
  std::vector<double> dimensions;
  for_each_field(message, [&](const Field& dimension) {
    if (dimension.tag != 1 || dimensions.size() > kMostRank) return;
    dimensions.push_back(-1);
    tensor.dimension_names.emplace_back();
    for_each_field(dimension.bytes, [&](const Field& field) {
      if (field.tag == 1) dimensions.back() = static_cast<double>(field.integer());
      if (field.tag == 2) tensor.dimension_names.back() = field.bytes;
    });
  });
  tensor.shape = shape_from(dimensions);
}

}  // namespace

std::string dtype_name(std::int64_t code) {
  static constexpr std::array<std::string_view, 27> kNames{
      "",          "fp32",       "uint8", "int8",    "uint16",      "int16",   "int32",
      "int64",     "string",     "bool",  "fp16",    "fp64",        "uint32",  "uint64",
      "complex64", "complex128", "bf16",  "fp8",     "fp8e4m3fnuz", "fp8e5m2", "fp8e5m2fnuz",
      "uint4",     "int4",       "fp4",   "fp8e8m0", "uint2",       "int2"};
  if (code < 0 || code >= std::ssize(kNames)) return formatted("type {}", code);
  return std::string(kNames.at(static_cast<std::size_t>(code)));
}

StoredTensor decode_tensor(std::string_view message) {
  StoredTensor stored;
  std::vector<double> dimensions;
  bool external = false;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == 1) append_numbers(field, Encoding::kVarint, kMostRank, dimensions);
    if (field.tag == 2) stored.tensor.dtype = dtype_name(field.integer());
    if (field.tag == 8) stored.name = field.bytes;
    if (field.tag == 13) read_external_entry(field.bytes, stored);
    if (field.tag == 14) external = field.bits == 1;
  });
  stored.tensor.stored = true;
  stored.tensor.shape = shape_from(dimensions);
  if (!external) {
    stored.location = {};
    read_small_values(message, stored.tensor);
  }
  return stored;
}

StoredTensor decode_sparse_tensor(std::string_view message) {
  StoredTensor stored = decode_tensor(field_bytes(message, 1));
  std::vector<double> dimensions;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == 3) append_numbers(field, Encoding::kVarint, kMostRank, dimensions);
  });
  stored.tensor.shape = shape_from(dimensions);
  stored.tensor.values.reset();
  return stored;
}

DeclaredTensor decode_value_info(std::string_view message) {
  DeclaredTensor declared{field_bytes(message, 1), {}};
  for_each_field(field_bytes(message, 2), [&](const Field& kind) {
    if (kind.tag == 4) declared.tensor.dtype = "sequence";
    if (kind.tag == 5) declared.tensor.dtype = "map";
    if (kind.tag == 9) declared.tensor.dtype = "optional";
    if (kind.tag != 1) return;
    for_each_field(kind.bytes, [&](const Field& field) {
      if (field.tag == 1) declared.tensor.dtype = dtype_name(field.integer());
      if (field.tag == 2) read_declared_shape(field.bytes, declared.tensor);
    });
  });
  return declared;
}

}  // namespace layerscope::onnx
