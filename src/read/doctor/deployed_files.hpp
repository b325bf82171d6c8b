#pragma once

#include <optional>

#include "model/checkup.hpp"
#include "model/deployed_files.hpp"
#include "read/input.hpp"

// Readers of the files that hold no times.
namespace layerscope {

std::optional<EngineHeader> read_engine_header(const Input& input);  // null if it is no engine

// A UFF model (binary or text), a Caffe prototxt or Caffe weights; null for anything else.
std::optional<LegacyModel> read_legacy_model(const Input& input);

// What it plainly is, by its first bytes, where that is no engine or model; null if nothing known.
const FileKind* other_kind_of(const Input& input);

// For a file with no engine in it. Only its name, or a config, can say what it was meant to be.
std::optional<WrongFile> as_wrong_file(const Input& input, bool named_by_config);

}  // namespace layerscope
