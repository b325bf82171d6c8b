#include "read/protobuf/wire.hpp"

#include <bit>
#include <cstring>

#include "base/format.hpp"

namespace layerscope {

bool FieldReader::next(Field& field) {
  const char* const start = reader_.data().data();
  try {
    if (!reader_.next()) return false;
    field = {reader_.tag(), reader_.wire_type(), 0, {}};
    read_value(field);
    return true;
  } catch (const protozero::end_of_buffer_exception&) {
    throw Malformed(start, "a field is cut short");
  } catch (const protozero::exception&) {
    throw Malformed(start, "these bytes are not a field of a model");
  }
}

void FieldReader::read_value(Field& field) {
  switch (field.wire) {
    case protozero::pbf_wire_type::varint:
      field.bits = reader_.get_uint64();
      return;
    case protozero::pbf_wire_type::fixed32:
      field.bits = reader_.get_fixed32();
      return;
    case protozero::pbf_wire_type::fixed64:
      field.bits = reader_.get_fixed64();
      return;
    default:
      break;
  }
  // The library keeps only 32 bits of a length, so a huge false one could pass as small.
  const char* content = reader_.data().data();
  const char* const end = content + reader_.length();
  const std::uint64_t length = protozero::decode_varint(&content, end);
  const auto left = static_cast<std::uint64_t>(end - content);
  if (length > left) {
    throw Malformed(
        reader_.data().data(),
        formatted("a field claims {} bytes but only {} follow, so the model is cut short or damaged", length,
                  left));
  }
  field.bytes = {content, length};
  reader_ = protozero::pbf_reader(content + length, left - length);
}

std::string_view field_bytes(std::string_view message, std::uint32_t tag) {
  std::string_view bytes;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == tag) bytes = field.bytes;
  });
  return bytes;
}

namespace {

double number_from_bits(std::uint64_t bits, Encoding encoding) {
  if (encoding == Encoding::kFloat) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (encoding == Encoding::kDouble) return std::bit_cast<double>(bits);
  return static_cast<double>(static_cast<std::int64_t>(bits));
}

std::uint64_t take_packed(const char*& position, const char* end, Encoding encoding) {
  if (encoding == Encoding::kVarint) return protozero::decode_varint(&position, end);
  const std::size_t width = encoding == Encoding::kFloat ? sizeof(float) : sizeof(double);
  if (static_cast<std::size_t>(end - position) < width) throw protozero::end_of_buffer_exception();
  std::uint64_t bits = 0;
  std::memcpy(&bits, position, width);
  position += width;
  return bits;
}

}  // namespace

void append_numbers(const Field& field, Encoding encoding, std::size_t most, std::vector<double>& numbers) {
  if (!field.delimited()) {
    if (numbers.size() <= most) numbers.push_back(number_from_bits(field.bits, encoding));
    return;
  }
  const char* position = field.bytes.data();
  const char* const end = position + field.bytes.size();
  try {
    while (position != end && numbers.size() <= most) {
      numbers.push_back(number_from_bits(take_packed(position, end, encoding), encoding));
    }
  } catch (const protozero::exception&) {
    throw Malformed(position, "a list of numbers is damaged");
  }
}

}  // namespace layerscope
