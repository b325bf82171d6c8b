#pragma once

#include "model/evidence.hpp"
#include "read/input.hpp"

// A home-made profiler's file has no signature, and many other files are names with numbers too.
namespace layerscope {

// What the file says of its numbers, apart from the names.
struct TableClues {
  bool says_layer = false;  // in a key, a title or a label
  bool has_unit = false;    // of time
};

// Gives `evidence` the table only if something shows that its rows are layers, and first takes off a row that
// is their total. Otherwise the file's format says what it is.
void accept_if_layers(const Input& input, LayerTable table, TableClues clues, Evidence& evidence);

}  // namespace layerscope
