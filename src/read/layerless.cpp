// Files that look like profiles and are none, so that no looser reader takes them.
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/json.hpp"

namespace layerscope {
namespace {

bool is_own_output(const Input& input) {
  const std::string_view json = json_head(input).substr(0, 4096);
  return (has_json_key(json, "schema") &&
          (has_json_key(json, "inputs") || has_json_key(json, "warnings") || has_json_key(json, "folder"))) ||
         input.head().starts_with("name,mean_ms,share,basis,") ||
         (starts_with_nocase(input.head(), "<!doctype html>") && contains(input.head(), "Layerscope"));
}

void read_nothing(const Input& /*input*/, const Options& /*options*/, Evidence& /*evidence*/) {}

}  // namespace

const Format kOwnResult{kOwnOutput, is_own_output, read_nothing};

}  // namespace layerscope
