#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyze/doctor/verdict.hpp"

namespace layerscope {

// The verdict in words, with its lines and the next command. `file` is named in the evidence unless empty.
Finding explain_verdict(const Verdict& verdict, const LogRun& run, const RunFacts& facts,
                        std::string_view file);

// "'a', 'b' and 3 more".
std::string some_names(const std::vector<std::string>& names);

// The advice that has to be worked out, where the tables only fill in names.
void add_version_advice(const Verdict& verdict, Finding& finding);

}  // namespace layerscope
