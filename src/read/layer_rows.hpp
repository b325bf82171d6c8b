#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/evidence.hpp"
#include "read/input.hpp"

namespace layerscope {

// Refuses the input once it lists more layers than the limit.
void check_layer_count(const Input& input, std::size_t count);
// Refuses a time that is negative, or too large for sums of it to stay finite.
double checked_time(const Input& input, std::string_view place, double ms);
// Which of `count` runs to show, from 0: the one asked for, else `usual`. Says so if there are several.
std::size_t choose_run(const Input& input, std::size_t count, std::size_t usual, std::optional<int> asked,
                       bool is_sweep = false);

}  // namespace layerscope
