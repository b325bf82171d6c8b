#include "record/python_calls.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string>
#include <utility>

#include "record/python_object.hpp"

namespace layerscope::recording {
namespace {

// The interpreter's PyTrace_ constants.
constexpr int kCall = 0, kReturn = 3, kNativeCall = 4, kNativeException = 5, kNativeReturn = 6;

// Most calls are shorter than this, and cost only two readings of the clock.
constexpr Time kShortestCall = 20'000;
constexpr std::size_t kDeepestCall = 256;

// A path from its package or from the working folder, or else a bare name. Recordings are passed around, and
// the rest would tell of the user's machine.
std::string_view short_path(std::string_view path, std::string_view package) {
  static const std::string& working_folder = *new std::string([] {
    std::array<char, PATH_MAX> folder{};
    return getcwd(folder.data(), folder.size()) == nullptr ? "/" : std::string(folder.data()) + "/";
  }());
  if (package.empty() && path.starts_with(working_folder) && working_folder != "/")
    return path.substr(working_folder.size());
  std::size_t slash = path.rfind('/');
  for (auto folders = package.empty() ? 0 : 1 + std::ranges::count(package, '.');
       folders > 0 && slash != std::string_view::npos && slash > 0; --folders)
    slash = path.rfind('/', slash - 1);
  return path.substr(slash + 1);
}

void write_call(const PythonApi& api, PyObject* frame, PyObject* native, Function call, ThreadLog& log) {
  std::string name, path, package;
  {
    const KeptError kept(api);
    const Reference code(api, frame, "f_code");
    path = code["co_filename"].text();
    package = Reference(api, frame, "f_globals").item("__package__").text();
    if (native != nullptr) {
      name = Reference(api, native, "__name__").text();
      call.line = call.caller_line = Reference(api, frame, "f_lineno").line();
    } else {
      name = code["co_name"].text();
      // "__call__" says nothing without its class, which Python gives from 3.11.
      if (std::string whole = name.starts_with("__") ? code["co_qualname"].text() : ""; !whole.empty())
        name = std::move(whole);
      call.line = code["co_firstlineno"].line();
      call.caller_line = Reference(api, frame, "f_back")["f_lineno"].line();
    }
  }
  // Only now is the log locked, since Python may run any code above, and that may open a range.
  ThreadLog::Writer writer(log);
  if (!writer.has_room()) return;
  call.name = writer.text(name);
  call.file = writer.text(short_path(path, package));
  writer.add(call);
}

}  // namespace

Time PythonCalls::take(const PythonApi& api, PyObject* frame, int event, PyObject* callee, Time time,
                       std::uint64_t session, ThreadLog& log) {
  const bool is_new = std::exchange(session_, session) != session;
  if (is_new) open_.clear();
  const Time since = std::exchange(last_event_, time);
  const bool was_in_python = !is_new && event != kNativeReturn && event != kNativeException &&
                             (open_.empty() || !open_.back().is_native);
  const bool was_looping = was_in_python && loops_.take(api, frame, event == kCall, {since, time}, log);
  follow(api, frame, event, callee, time, log);
  constexpr Time kCostOfAnEvent = 100, kLoopOverItsCost = 2;
  return kCostOfAnEvent + (was_looping ? (time - since) / kLoopOverItsCost : 0);
}

void PythonCalls::follow(const PythonApi& api, PyObject* frame, int event, PyObject* callee, Time time,
                         ThreadLog& log) {
  if (event == kCall || event == kNativeCall) {
    ++calls_;
    if (open_.size() < kDeepestCall) open_.push_back({frame, time, calls_, event == kNativeCall});
    return;
  }
  const bool is_native = event == kNativeReturn || event == kNativeException;
  if (!is_native && event != kReturn) return;
  // It is the innermost, unless it began before the hook was set or greenlets have switched stacks.
  const auto call = std::find_if(open_.rbegin(), open_.rend(), [&](const OpenCall& one) {
    return one.frame == frame && one.is_native == is_native;
  });
  if (call == open_.rend()) return;
  const Function record{call->start, time, 0, 0, 0, 0, calls_ - call->calls_before};
  open_.erase(std::prev(call.base()), open_.end());
  if (time - record.start >= kShortestCall) write_call(api, frame, is_native ? callee : nullptr, record, log);
}

}  // namespace layerscope::recording
