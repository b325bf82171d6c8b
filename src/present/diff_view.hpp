#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/diff.hpp"
#include "present/terminal.hpp"

// What a diff says, in words and tables, for the terminal and for Markdown alike.
namespace layerscope {

struct DiffTable {
  std::string title;
  std::vector<Column> columns;  // those of kind kName hold text from the user's files
  std::vector<std::vector<Cell>> rows;
};

struct DiffView {
  Cell verdict;  // "Faster", "Slower", "No change"
  std::string headline;
  std::string frame;  // what became of the whole frame, as the rest of a sentence; empty if there is none
  std::string setup;  // empty if nothing is known to differ
  std::string gate;   // empty if none was asked for
  DiffTable runs;
  std::vector<DiffTable> tables;
};

// `top` groups are listed; the rest are one row, so that each table adds up.
DiffView view_of_diff(const Diff& diff, std::size_t top);

}  // namespace layerscope
