#pragma once

#include <cstddef>
#include <string>

#include "base/json_writer.hpp"
#include "model/diff.hpp"
#include "present/terminal.hpp"

// A diff as JSON, text and Markdown.
namespace layerscope {

// Writes members into an object that the caller has opened. schema/diff.schema.json describes them.
void write_diff(JsonWriter& json, const Diff& diff);
// What `diff --json` prints.
std::string diff_json(const Diff& diff);

inline constexpr std::size_t kDiffTop = 15;

// Each lists the `top` largest changes, or all if that is 0.
std::string diff_text(const Diff& diff, TerminalStyle style, std::size_t top = kDiffTop);
std::string diff_markdown(const Diff& diff, std::size_t top = kDiffTop);

}  // namespace layerscope
