#include "read/saved/saved_file.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "model/saved_json.hpp"

namespace layerscope {

bool is_saved_as(const Input& input, std::string_view format) {
  const std::string_view head = json_head(input);
  // A tool that sorts keys still leaves "format" ahead of the long lists.
  return has_json_key(head, "format") && contains(head, formatted("\"{}\"", format)) &&
         !has_json_key(head, "schema");
}

void require_version(const Input& input, Json root, std::string_view what) {
  const std::int64_t version = root["version"].integer().value_or(0);
  if (version < 1)
    input.fail("version", "this is not a version number", formatted("Save the {} again", what));
  if (version > kSavedVersion) {
    input.fail("",
               formatted("this {} has format version {}, and this Layerscope reads up to {}", what, version,
                         kSavedVersion),
               "Upgrade Layerscope");
  }
}

std::optional<double> saved_amount(Json value) {
  return value.number() >= 0.0 && value.number() < 1e15 ? value.number() : std::nullopt;
}

}  // namespace layerscope
