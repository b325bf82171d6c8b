#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/format.hpp"
#include "base/json_writer.hpp"
#include "model/trace.hpp"

namespace layerscope {

// One row of the trace viewer.
struct EventTrack {
  int pid = 0;
  std::int64_t tid = 0;
  auto operator<=>(const EventTrack&) const = default;
};

// Writes events of Chrome's trace format into an open list. `write_args` writes the members of "args".
class TraceEventWriter {
 public:
  explicit TraceEventWriter(JsonWriter& json) : json_(json) {}

  template <typename WriteArgs>
  void slice(EventTrack track, std::string_view category, std::string_view name, Nanoseconds start,
             Nanoseconds end, WriteArgs write_args) {
    begin("X", track, category, name, start);
    time("dur", end - start);
    end_with(write_args);
  }

  template <typename WriteArgs>
  void instant(EventTrack track, std::string_view category, Nanoseconds at, WriteArgs write_args) {
    begin("i", track, category, category, at);
    end_with(write_args);
  }

  // One end of the arrow from a call to its work.
  void flow(bool is_start, EventTrack track, Nanoseconds at, std::uint32_t correlation, int host) {
    begin(is_start ? "s" : "f", track, "launch", "launch", at);
    json_.field("id", (std::int64_t{host} << 32U) + correlation);
    if (!is_start) json_.field("bp", "e");
    json_.end_object();
  }

  template <typename WriteArgs>
  void name_process(int pid, std::string_view name, WriteArgs write_args) {
    begin("M", {pid, 0}, "__metadata", "process_name", 0);
    end_with([&] {
      json_.field("name", name);
      write_args();
    });
  }

  EventTrack named(EventTrack track, std::string_view name, std::int64_t number = -1) {
    if (!named_.insert(track).second) return track;
    begin("M", track, "__metadata", "thread_name", 0);
    end_with([&] { json_.field("name", number < 0 ? std::string(name) : formatted("{} {}", name, number)); });
    return track;
  }

 private:
  void begin(const char* phase, EventTrack track, std::string_view category, std::string_view name,
             Nanoseconds at) {
    json_.begin_object();
    json_.field("ph", phase);
    json_.field("cat", category);
    json_.field("name", name);
    json_.field("pid", track.pid);
    json_.field("tid", track.tid);
    time("ts", at);
  }

  template <typename WriteArgs>
  void end_with(WriteArgs write_args) {
    json_.key("args").begin_object();
    write_args();
    json_.end_object();
    json_.end_object();
  }

  // Microseconds, written so that no nanosecond is lost.
  void time(std::string_view key, Nanoseconds value) {
    value = std::max<Nanoseconds>(value, 0);
    json_.key(key).raw(formatted("{}.{:03}", value / 1000, value % 1000));
  }

  JsonWriter& json_;
  std::set<EventTrack> named_;
};

}  // namespace layerscope
