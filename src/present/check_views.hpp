#pragma once

#include <string>

#include "model/budget_check.hpp"
#include "present/terminal.hpp"

namespace layerscope {

std::string check_text(const BudgetCheck& check, TerminalStyle style);
std::string check_json(const BudgetCheck& check);

}  // namespace layerscope
