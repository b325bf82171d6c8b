#pragma once

#include <string>

#include "model/checkup.hpp"
#include "present/terminal.hpp"

// What `doctor` found.
namespace layerscope {

std::string checkup_json(const Checkup& checkup);  // as in schema/doctor.schema.json

std::string checkup_text(const Checkup& checkup, TerminalStyle style);

}  // namespace layerscope
