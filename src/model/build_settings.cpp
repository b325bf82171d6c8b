#include "model/build_settings.hpp"

#include "base/overloaded.hpp"
#include "base/strings.hpp"

namespace layerscope {

std::string BuildOption::key() const { return replace_all(flag.substr(2), "-", "_"); }

void write_settings(JsonWriter& json, const BuildSettings& settings) {
  json.key("settings").begin_object();
  for_each_option(
      settings,
      Overloaded{[&](BuildOption option, const std::optional<BuildPrecision>& precision) {
                   json.field_or_null(option.key(), name_of(precision));
                 },
                 [&](BuildOption option, const std::string& text) { json.field_or_null(option.key(), text); },
                 [&](BuildOption option, const auto& value) { json.field(option.key(), value); }});
  json.end_object();
}

}  // namespace layerscope
