#pragma once

#include <optional>

#include "model/deployed_files.hpp"
#include "read/input.hpp"

namespace layerscope {

// What it plainly is, by its first bytes, where that is no engine or model; null if nothing known.
const FileKind* other_kind_of(const Input& input);

// For a file with no engine in it. Only its name, or a config, can say what it was meant to be.
std::optional<WrongFile> as_wrong_file(const Input& input, bool named_by_config);

}  // namespace layerscope
