#pragma once

#include <functional>

#include "measure/remote/link.hpp"

namespace layerscope::remote {

// Does the work in a process of its own, and passes its output on. Gives its answer, or "stopped" if it had
// none. A "stop" is given to it as Ctrl-C. If the link is lost, it is ended before that is thrown.
Message work_and_relay(Link& link, bool has_terminal, const std::function<Message()>& work);

}  // namespace layerscope::remote
