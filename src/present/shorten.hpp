#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace layerscope {

// Counts the terminal cells that a text takes. It must be valid UTF-8.
int display_width(std::string_view text);

// Cut after a word where one ends near `width`.
std::string cut_at_end(std::string_view text, int width, std::string_view ellipsis);

// Each name cut to `width` around an ellipsis, keeping the part in which it differs from the others.
std::vector<std::string> shorten_distinctly(std::vector<std::string> names, int width,
                                            std::string_view ellipsis);

}  // namespace layerscope
