#pragma once

#include <optional>
#include <string_view>

#include "read/json.hpp"

// What the files that Layerscope saves have in common.
namespace layerscope {

bool is_saved_as(const Input& input, std::string_view format);
// Refuses a file that a later release wrote. `what` is its name in the message, such as "profile".
void require_version(const Input& input, Json root, std::string_view what);
// Null unless it is 0 or more, and small enough for sums of it to stay finite.
std::optional<double> saved_amount(Json value);

}  // namespace layerscope
