#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.hpp"

namespace layerscope {

// Writes valid JSON whatever bytes the names hold. Unknown values and non-finite numbers become null.
class JsonWriter {
 public:
  enum class Layout : std::uint8_t { kCompact, kIndented };
  explicit JsonWriter(Layout layout = Layout::kCompact);
  // Compact, and handed to `drain` as it grows. `take` gives the rest.
  explicit JsonWriter(Sink drain);
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;
  ~JsonWriter();

  void begin_object();
  bool begin_object_if(std::string_view name, bool known);  // or writes null; gives `known`
  void end_object();
  void begin_array();
  void end_array();
  JsonWriter& key(std::string_view name);

  void null();
  void raw(std::string_view json);
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth);
  void value(double number);
  void value(std::int64_t number);
  template <std::integral Integer>
  void value(Integer number) {
    value(static_cast<std::int64_t>(number));
  }
  template <typename T>
  void value(const std::optional<T>& known) {
    known ? value(*known) : null();
  }
  template <typename T>
  void value(const std::vector<T>& items) {
    begin_array();
    for (const T& item : items) value(item);
    end_array();
  }

  template <typename T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  // For the model's strings, where empty means unknown.
  void field_or_null(std::string_view name, std::string_view text);

  // "name": [{…}, …], with `write_members(item)` filling each object.
  template <typename Items, typename WriteMembers>
  void objects(std::string_view name, const Items& items, WriteMembers write_members) {
    key(name).begin_array();
    for (const auto& item : items) {
      begin_object();
      write_members(item);
      end_object();
    }
    end_array();
  }

  std::string take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace layerscope
