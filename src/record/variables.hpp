#pragma once

// The environment variables by which the command sets up the injected library. They are not public.
namespace layerscope::recording {

inline constexpr const char* kFolderVariable = "LAYERSCOPE_RECORD_FOLDER";
inline constexpr const char* kCuptiVariable = "LAYERSCOPE_RECORD_CUPTI";  // paths, best first, between colons
// "BEGIN END WINDOW PERIOD RESTS STAGES FUNCTIONS": the fields of a Schedule.
inline constexpr const char* kScheduleVariable = "LAYERSCOPE_RECORD_SCHEDULE";

}  // namespace layerscope::recording
