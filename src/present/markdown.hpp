#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "present/terminal.hpp"

namespace layerscope {

// Inside a code span nothing is markup, a link or a mention. In a table, a bar still ends the cell.
std::string code_span(std::string_view name);

// For text that is mostly the product's own words, but may quote a file's.
std::string plain_markdown(std::string_view words);

// The table has a blank line before it, and bars are left out.
std::string markdown_table(const std::vector<Column>& columns, const std::vector<std::vector<Cell>>& rows);

}  // namespace layerscope
