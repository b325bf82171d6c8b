#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyze/doctor/user_command.hpp"
#include "analyze/doctor/verdict.hpp"
#include "tensorrt/setup.hpp"

// Turns a verdict into the finding and the command that the user reads.
namespace layerscope {

// The verdict in words, with its lines and the next command. `file` is named in the evidence unless empty.
Finding explain_verdict(const Verdict& verdict, const LogRun& run, const RunFacts& facts,
                        std::string_view file);

// "'a', 'b' and 3 more".
std::string some_names(const std::vector<std::string>& names);

// The advice that has to be worked out, where the tables only fill in names.
void add_version_advice(const Verdict& verdict, Finding& finding);

// The user's own command corrected, or else the one that tells more. Empty if there is neither.
std::string next_command(const Verdict& verdict, const LogRun& run, const tensorrt::Setup& setup);

// Why trtexec refused an option and what to use instead, as a sentence; empty if that is not known.
std::string advice_on_option(std::string_view option);
// Replaces or drops the refused options, and any that left trtexec along with them.
void mend_options(const std::vector<std::string>& refused, UserCommand& command);

}  // namespace layerscope
