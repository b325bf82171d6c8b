#include "measure/record/record.hpp"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/lists.hpp"
#include "base/system.hpp"
#include "base/temp_file.hpp"
#include "measure/failure_log.hpp"
#include "measure/machine/board_watch.hpp"
#include "measure/record/find_cupti.hpp"
#include "measure/record/injection.hpp"
#include "measure/record/side_process.hpp"
#include "measure/record/survivors.hpp"
#include "record/variables.hpp"

namespace layerscope {
namespace {

// One inference in fifty is recorded.
constexpr double kSampleWindowSeconds = 0.1;
constexpr double kSamplePeriodSeconds = 5;

recording::Time to_nanoseconds(double seconds) {
  constexpr double kLongestSeconds = 1e9;
  return static_cast<recording::Time>(std::min(seconds, kLongestSeconds) * 1e9);
}

recording::Schedule schedule_of(const RecordRequest& request) {
  recording::Schedule schedule;
  schedule.begin = recording::now() + to_nanoseconds(request.delay.value_or(0));
  if (request.duration) schedule.end = schedule.begin + to_nanoseconds(*request.duration);
  if (request.sample || request.sample_window || request.sample_period) {
    schedule.window = to_nanoseconds(request.sample_window.value_or(kSampleWindowSeconds));
    schedule.period = to_nanoseconds(request.sample_period.value_or(kSamplePeriodSeconds));
    if (schedule.window >= schedule.period) {
      throw Error(
          "--sample-window must be shorter than --sample-period. To trace everything, give only "
          "--every-inference.");
    }
    if (request.every_inference) throw Error("--every-inference cannot go with sampling. Drop one of them.");
  }
  schedule.rests = schedule.period == 0 && !request.every_inference;
  schedule.stages = true;
  schedule.functions = request.functions;
  return schedule;
}

std::vector<std::string> cupti_for(const RecordRequest& request) {
  if (request.cupti.empty()) return find_cupti(request.program.front());
  std::vector<std::string> found = cupti_at(request.cupti);
  if (found.empty())
    throw Error(request.cupti, "", "there is no CUPTI library there", "Give libcupti.so or its folder");
  return found;
}

// Such as a daemon. One that has not yet started CUDA needs the recorder's file to stay.
bool follow_survivors(Injection& injection, bool waits, const std::string& folder) {
  if (injection.environment.empty()) return false;
  // The schedule holds the moment at which this recording began, so no other has the same.
  const auto& [name, value] = *std::ranges::find(injection.environment, recording::kScheduleVariable,
                                                 &Environment::value_type::first);
  const std::string mark = formatted("{}={}", name, value);
  const std::vector<pid_t> survivors = surviving_processes(mark);
  if (survivors.empty()) return false;
  tell_user(formatted(
      "The program has ended, but process {}{} that it started is still running and being recorded. {}",
      survivors.front(), survivors.size() > 1 ? formatted(", with {} more,", survivors.size() - 1) : "",
      waits ? "Waiting for it."
            : formatted("Give --wait to wait for it, or later run: {}", how_to_open(folder))));
  if (waits) {
    wait_for_survivors(mark);
    return false;
  }
  const SideProcess keeper([&](int /*socket*/) {
    setsid();
    close(STDERR_FILENO);
    wait_for_survivors(mark);
    injection.library_folder.reset();
  });
  if (keeper.started() && injection.library_folder) injection.library_folder->release();
  return true;
}

}  // namespace

RecordingFolder make_recording_folder(const std::string& asked) {
  RecordingFolder folder{asked.empty() ? unused_name("layerscope-recording") : asked};
  std::error_code error;
  folder.is_new = std::filesystem::create_directories(folder.path, error);
  if (!error && access(folder.path.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw Error(folder.path, "", formatted("cannot record there ({})", error.message()),
                "Choose a folder with -o");
  }
  if (!recordings_in(folder.path).empty()) {
    throw Error(folder.path, "", "it already holds a recording, and two runs would be mixed",
                "Remove it, or choose another folder with -o");
  }
  if (!paths_under(folder.path, formatted("/{}", kBoardFile)).empty()) {
    throw Error(folder.path, "", formatted("it holds a {}, as a recording does", kBoardFile),
                "Choose another folder with -o");
  }
  return folder;
}

std::vector<std::string> recorded_files(const std::string& folder) {
  std::vector<std::string> files = recordings_in(folder);
  if (!files.empty()) extend(files, paths_under(folder, formatted("/{}", kBoardFile)));
  return files;
}

void tell_user(const std::string& message) { write_all(STDERR_FILENO, "layerscope: " + message + "\n"); }

std::string how_to_open(const std::string& folder) {
  return "layerscope show " + printable(shell_quote(folder));
}

RecordResult record_program(const RecordRequest& request) {
  if (request.program.empty()) throw Error("Give the program to record: layerscope record -- PROGRAM ARGS");
  const std::vector<std::string> cupti = cupti_for(request);
  const recording::Schedule schedule = schedule_of(request);
  const RecordingFolder folder = make_recording_folder(request.output);
  Injection injection = prepare_injection({folder.path, cupti, schedule});
  if (!injection.problem.empty()) {
    tell_user(injection.problem + " The program runs unrecorded.");
  } else if (cupti.empty()) {
    tell_user("CUPTI was not found, so GPU work is recorded only if the program brings its own. " +
              how_to_install_cupti());
  }

  const ScratchFolder scratch;
  Program program{.words = request.program, .environment = injection.environment};
  if (request.diagnose && !scratch.path().empty()) program.error_log = scratch.path() + "/stderr";
  if (request.duration && injection.problem.empty()) {
    program.alarm = schedule.end + (recording::kSecond / 2);  // time for the last flush
    program.on_alarm = [&] {
      tell_user("Recording has ended, and the program carries on. To open it: " + how_to_open(folder.path));
    };
  }
  BoardWatch board;
  RecordResult result{.end = run_as_itself(program), .folder = folder.path};
  try {
    if (!recordings_in(folder.path).empty()) board.save_in(folder.path);
  } catch (const Error& error) {  // which must not take the place of the program's exit status
    tell_user(error.what());
  }
  const bool goes_on = follow_survivors(injection, request.wait, folder.path);
  result.recordings = recorded_files(folder.path);
  result.is_partial = schedule.period > 0 || request.duration || request.delay;
  if (folder.is_new && !goes_on) rmdir(folder.path.c_str());  // only if it is empty

  const ProgramEnd& end = result.end;
  if (end.start_error != 0) {
    result.problem =
        formatted("Cannot run {}: {}.", quoted_name(program.words.front()), std::strerror(end.start_error));
  } else if (result.recordings.empty() && injection.problem.empty() && !goes_on) {
    result.problem =
        "Nothing was recorded: the program used neither CUDA nor NVTX, or ran them with a cleared "
        "environment, as sudo and docker do.";
  }
  const bool was_asked_to_stop = end.signal == SIGINT || end.signal == SIGTERM;
  if (end.status != 0 && !was_asked_to_stop && access(program.error_log.c_str(), R_OK) == 0) {
    try {
      result.findings = diagnose_failure(program.error_log);
    } catch (const std::exception& error) {
      tell_user(formatted("The program's output could not be diagnosed: {}", error.what()));
    }
  }
  return result;
}

}  // namespace layerscope
