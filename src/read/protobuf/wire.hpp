#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Protocol buffer fields, as views into the file.
namespace layerscope {

// A fault in a message. `at` points into the file, or is null if the fault has no one place.
struct Malformed : std::runtime_error {
  Malformed(const char* place, const std::string& cause) : std::runtime_error(cause), at(place) {}
  const char* at;
};

struct Field {
  std::uint32_t tag = 0;
  protozero::pbf_wire_type wire = protozero::pbf_wire_type::unknown;
  std::uint64_t bits = 0;  // of a field that is not delimited
  std::string_view bytes;  // of one that is

  [[nodiscard]] std::int64_t integer() const { return static_cast<std::int64_t>(bits); }
  [[nodiscard]] bool delimited() const { return wire == protozero::pbf_wire_type::length_delimited; }
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view message) : reader_(message.data(), message.size()) {}
  bool next(Field& field);  // throws Malformed

 private:
  void read_value(Field& field);

  protozero::pbf_reader reader_;
};

template <typename Visit>
void for_each_field(std::string_view message, Visit visit) {
  FieldReader reader(message);
  for (Field field; reader.next(field);) visit(field);
}

// The last delimited field with this tag; empty if there is none.
std::string_view field_bytes(std::string_view message, std::uint32_t tag);

enum class Encoding : std::uint8_t { kVarint, kFloat, kDouble };

// Adds the elements of a repeated field, packed or not, until `numbers` holds more than `most`.
void append_numbers(const Field& field, Encoding encoding, std::size_t most, std::vector<double>& numbers);

}  // namespace layerscope
