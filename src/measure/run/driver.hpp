#pragma once

#include <unistd.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.hpp"
#include "measure/run/job.hpp"
#include "measure/run/outcome.hpp"
#include "measure/run/work_folder.hpp"
#include "read/json.hpp"

namespace layerscope {

// The interpreters to try, in order: that of the environment which this command is installed in, the active
// one, then the system's, which is where JetPack and Debian packages put the bindings.
std::vector<std::string> likely_pythons(const std::string& first = "");

// All that comes back from a step. The answer is there only if it is done.
template <typename Answer>
struct Reply : RunOutcome {
  Answer answer{};
};

// Runs the steps of python/layerscope/driver/, each in a child process of its own. steps.hpp has the requests
// and answers of those that take or give anything.
class Driver {
 public:
  // With no `python`, the first step settles on the first interpreter that suits it.
  Driver(const RunJob& job, const WorkFolder& folder);

  template <typename Request>
  Reply<typename Request::Answer> ask(const Request& request, Deadline deadline = {}) {
    const RawReply raw = exchange({Request::kStep, [&](JsonWriter& json) { request.write(json); }, deadline});
    Reply<typename Request::Answer> reply{raw};
    if (reply.done()) reply.answer = Request::read(raw.answer->root()["answer"]);
    return reply;
  }
  RunOutcome run(std::string_view step) { return exchange({step}); }
  // For a step that the run can do without. If it fails its log goes to failed/STEP.log, so that its
  // errors are not taken for the run's.
  RunOutcome attempt(std::string_view step, const Environment& environment = {});

  // Gives the command for a step that another program starts. Its events go to standard error.
  [[nodiscard]] std::vector<std::string> command_for(std::string_view step) const {
    return command_for({step}, STDERR_FILENO);
  }
  [[nodiscard]] const std::string& python() const { return pythons_.front(); }
  void use_python_of(const Driver& other) { pythons_ = {other.python()}; }

 private:
  struct Step {
    std::string_view name;
    std::function<void(JsonWriter&)> write_request{};
    Deadline deadline{};
  };
  using RawReply = Reply<std::shared_ptr<JsonDocument>>;

  RawReply exchange(const Step& step);
  RawReply start(const Step& step, const std::string& log_path, const Environment& environment);
  [[nodiscard]] std::vector<std::string> command_for(const Step& step, int events) const;

  const RunJob& job_;
  const WorkFolder& folder_;
  std::vector<std::string> pythons_;
};

// What to tell the user when `why` says that no interpreter could be used.
RunOutcome lack_of_bindings(const RunOutcome& why, bool trtexec_would_do, const WorkFolder& folder);

}  // namespace layerscope
