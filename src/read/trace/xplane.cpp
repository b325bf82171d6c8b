// TensorFlow 2's HOST.xplane.pb: the XSpace message of tsl/profiler/protobuf/xplane.proto. A space has a
// plane for each device, a plane has a line for each thread or stream, and names are kept once, in the
// plane's maps.
#include <unordered_map>

#include "base/format.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "read/format.hpp"
#include "read/protobuf/mapped_file.hpp"
#include "read/protobuf/wire.hpp"
#include "read/trace/tensorflow.hpp"

namespace layerscope {
namespace {

// These are the numbers of the protobuf fields.
constexpr std::uint32_t kSpacePlane = 1;
constexpr std::uint32_t kPlaneName = 2, kPlaneLine = 3, kPlaneEventNames = 4, kPlaneStatNames = 5,
                        kPlaneStat = 6;
constexpr std::uint32_t kMapKey = 1, kMapValue = 2, kMetadataName = 2, kMetadataStat = 5;
constexpr std::uint32_t kLineName = 2, kLineStartNs = 3, kLineEvent = 4, kLineId = 1;
constexpr std::uint32_t kEventName = 1, kEventOffsetPs = 2, kEventDurationPs = 3, kEventStat = 4;
constexpr std::uint32_t kStatName = 1, kStatUnsigned = 3, kStatSigned = 4, kStatText = 5, kStatReference = 7;

std::int64_t integer_field(std::string_view message, std::uint32_t tag) {
  std::int64_t value = 0;
  for_each_field(message, [&](const Field& field) {
    if (field.tag == tag && !field.delimited()) value = field.integer();
  });
  return value;
}

class PlaneReader {
 public:
  PlaneReader(const Input& input, std::string_view plane, TraceBuilder& builder, TensorFlowEvents& file)
      : input_(input),
        plane_(plane),
        builder_(builder),
        file_(file),
        id_(static_cast<std::uint32_t>(file.processes.size())) {
    file.processes[id_] = field_bytes(plane, kPlaneName);
    for_each_field(plane, [&](const Field& field) {
      if (field.tag == kPlaneStatNames)
        stat_names_[integer_field(field.bytes, kMapKey)] =
            field_bytes(field_bytes(field.bytes, kMapValue), kMetadataName);
    });
    for_each_field(plane, [&](const Field& field) {
      if (field.tag != kPlaneEventNames) return;
      const std::string_view metadata = field_bytes(field.bytes, kMapValue);
      TensorFlowEvent& kind = kinds_[integer_field(field.bytes, kMapKey)];
      kind.name = builder_.intern(field_bytes(metadata, kMetadataName));
      add_stats(metadata, kMetadataStat, kind);
    });
  }

  void read_lines() {
    for_each_field(plane_, [&](const Field& field) {
      if (field.tag == kPlaneLine) read_line(field.bytes);
    });
  }

  void read_gpu(GpuFacts& gpu) {
    std::string major, minor;
    for_each_stat(plane_, kPlaneStat, [&](std::string_view key, const std::string& value) {
      const std::optional<double> number = parse_number(value);
      if (key == "compute_cap_major") major = value;
      if (key == "compute_cap_minor") minor = value;
      if (key == "gpu_device_name") gpu.name = value;
      if (key == "core_count") gpu.multiprocessors = number;
      if (key == "memory_size") gpu.memory_bytes = number;
      if (key == "clock_rate" && number) gpu.clock_ghz = *number / 1e6;
    });
    if (all_digits(major) && all_digits(minor)) gpu.compute_capability = major + "." + minor;
  }

 private:
  template <typename Visit>
  void for_each_stat(std::string_view message, std::uint32_t tag, Visit visit) {
    for_each_field(message, [&](const Field& stat) {
      if (stat.tag != tag) return;
      std::string value;
      for_each_field(stat.bytes, [&](const Field& field) {
        if (field.tag == kStatUnsigned || field.tag == kStatSigned) value = std::to_string(field.integer());
        if (field.tag == kStatText) value = field.bytes;
        if (field.tag == kStatReference) value = stat_names_[field.integer()];
      });
      visit(stat_names_[integer_field(stat.bytes, kStatName)], value);
    });
  }

  void add_stats(std::string_view message, std::uint32_t tag, TensorFlowEvent& event) {
    for_each_stat(message, tag, [&](std::string_view key, const std::string& value) {
      note_detail(key, value, event, builder_);
    });
  }

  void read_line(std::string_view line) {
    const auto thread = static_cast<std::uint32_t>(integer_field(line, kLineId));
    file_.threads[{id_, thread}] = field_bytes(line, kLineName);
    const Nanoseconds origin = integer_field(line, kLineStartNs);
    for_each_field(line, [&](const Field& field) {
      if (field.tag != kLineEvent) return;
      Nanoseconds start = 0;
      const bool overflows =
          __builtin_add_overflow(origin, integer_field(field.bytes, kEventOffsetPs) / 1000, &start);
      const auto span = span_of(overflows ? std::nullopt : std::optional(start),
                                (integer_field(field.bytes, kEventDurationPs) / 500 + 1) / 2);
      if (!span) return builder_.skip_untimed();
      if (file_.events.size() == limits::kEvents)
        input_.fail("", "it has too many events", "Record a shorter run");
      TensorFlowEvent& event = file_.events.emplace_back(kinds_[integer_field(field.bytes, kEventName)]);
      event.span = *span;
      event.pid = id_;
      event.tid = thread;
      add_stats(field.bytes, kEventStat, event);
    });
  }

  const Input& input_;
  std::string_view plane_;
  TraceBuilder& builder_;
  TensorFlowEvents& file_;
  std::uint32_t id_;
  std::unordered_map<std::int64_t, std::string_view> stat_names_;
  std::unordered_map<std::int64_t, TensorFlowEvent> kinds_;  // what all events of one name share
};

// The first plane's name comes within the first few bytes.
bool recognise_xplane(const Input& input) {
  constexpr std::size_t kReach = 48;
  const std::string_view head = input.head().substr(0, kReach);
  return head.starts_with('\x0A') && contains(head, "\x12") &&
         (contains(head, "/device:") || contains(head, "/host:") || contains(head, "Task Environment"));
}

void read_xplane(const Input& input, const Options& /*options*/, Evidence& evidence) {
  const MappedFile mapped(input);
  TraceBuilder builder(input);
  TensorFlowEvents file;
  try {
    for_each_field(mapped.bytes(), [&](const Field& field) {
      if (field.tag != kSpacePlane) return;
      PlaneReader plane(input, field.bytes, builder, file);
      plane.read_lines();
      if (evidence.run.gpu.compute_capability.empty()) plane.read_gpu(evidence.run.gpu);
    });
  } catch (const Malformed& fault) {
    input.fail(fault.at == nullptr ? "" : formatted("byte {}", fault.at - mapped.bytes().data()),
               "this TensorFlow profile is cut short or damaged", "Copy it again, or record another");
  }
  convert_tensorflow2_trace(file, builder);
  finish_tensorflow_trace(input, builder, evidence);
}

}  // namespace

const Format kXPlane{"tensorflow-xplane", recognise_xplane, read_xplane};

}  // namespace layerscope
