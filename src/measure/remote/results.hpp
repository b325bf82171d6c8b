#pragma once

#include "measure/record/record.hpp"
#include "measure/remote/message.hpp"
#include "measure/run/run.hpp"

// The results of the verbs as messages.
namespace layerscope::remote {

Message message_of(RunResult result);
Message message_of(RecordResult result);
RunResult run_result_in(const Message& message);
RecordResult record_result_in(const Message& message);

}  // namespace layerscope::remote
