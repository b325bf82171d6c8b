#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The recording format (docs/recording-format.md): a header, then records, all little-endian.
// Within a version, new record types may appear and records may grow at the end.
namespace layerscope::recording {

inline constexpr std::array<char, 8> kMagic{'\x89', 'L', 'S', 'R', 'E', 'C', '\r', '\n'};
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::string_view kExtension = ".lsrec";

struct FileHeader {
  std::array<char, 8> magic = kMagic;
  std::uint32_t version = kVersion;
  std::uint32_t process = 0;
};

// Operating systems reuse process ids, and `exec` keeps one. Linux's fit in this many bits; the rest tell
// namesakes apart.
inline constexpr unsigned kProcessIdBits = 22;

enum class Type : std::uint8_t {
  kThread = 1,
  kString,
  kPush,
  kPop,
  kRangeStart,
  kRangeEnd,
  kCall,
  kKernel,
  kCopy,
  kMemset,
  kGraphNode,
  kSwitch,
  kDevice,
  kDeviceState,
  kDropped,
  kProblem,
  kEnd,
  kHost,
  kInference,
  kUntimed,
  kFunction,
  kWatch,
  kCpuTime,
  kPythonLoop,
};

// Each record follows a 32-bit tag: its type in the low byte, its size in the rest.
constexpr std::uint32_t make_tag(Type type, std::size_t size) {
  return static_cast<std::uint32_t>(type) | static_cast<std::uint32_t>(size << 8U);
}
constexpr Type type_of(std::uint32_t tag) { return static_cast<Type>(tag & 0xFFU); }
constexpr std::size_t size_of(std::uint32_t tag) { return tag >> 8U; }

using Time = std::int64_t;   // nanoseconds of CLOCK_MONOTONIC, which all processes share
using Text = std::uint32_t;  // a String of the same log; 0 is empty

inline constexpr std::size_t kLongestText = 1U << 16U;  // longer names are cut

// What follows, up to the next Thread, continues this log. A log belongs to one thread.
struct Thread {
  static constexpr Type kType = Type::kThread;
  std::uint32_t log, thread;
};

// Followed by the text. Ids count from 1 in each log, and start again when the writer forgets its strings.
struct String {
  static constexpr Type kType = Type::kString;
  Text id;
};

struct Push {
  static constexpr Type kType = Type::kPush;
  Time time;
  Text domain, name;
};

// Ends the log's innermost open Push of the domain.
struct Pop {
  static constexpr Type kType = Type::kPop;
  Time time;
  Text domain;
  std::uint32_t reserved;
};

struct RangeStart {
  static constexpr Type kType = Type::kRangeStart;
  Time time;
  std::uint64_t id;
  Text domain, name;
};

// May be in another log than its start, and so earlier in the file.
struct RangeEnd {
  static constexpr Type kType = Type::kRangeEnd;
  Time time;
  std::uint64_t id;
};

// A call of the CUDA driver.
struct Call {
  static constexpr Type kType = Type::kCall;
  Time start, end;
  std::uint32_t correlation;
  Text name;
};

struct GpuWork {
  Time start, end;
  std::uint64_t graph_node;
  std::uint32_t correlation, device, stream;
  Text name;  // a kernel's, mangled
};

struct Kernel {
  static constexpr Type kType = Type::kKernel;
  GpuWork work;
};

// The same record as it is written now. Release 0.1.0 wrote only its start.
struct KernelWithGrid {
  static constexpr Type kType = Type::kKernel;
  GpuWork work;
  std::uint32_t x, y, z, reserved;
};

// NOLINTNEXTLINE(performance-enum-size): its size is part of the format
enum class Direction : std::uint32_t { kOnDevice, kToDevice, kToHost };

struct Copy {
  static constexpr Type kType = Type::kCopy;
  GpuWork work;
  std::uint64_t bytes;
  Direction direction;
  std::uint32_t pageable;
};

struct Memset {
  static constexpr Type kType = Type::kMemset;
  GpuWork work;
  std::uint64_t bytes;
};

// A kernel, copy or memset that ran, and for which CUPTI gave no usable time.
struct Untimed {
  static constexpr Type kType = Type::kUntimed;
  std::uint32_t correlation, reserved;
};

struct GraphNode {
  static constexpr Type kType = Type::kGraphNode;
  Time time;
  std::uint64_t id, original;  // `original` is 0 unless the node is a clone
};

// Recording goes on or off. The first says how it started.
struct Switch {
  static constexpr Type kType = Type::kSwitch;
  Time time;
  std::uint32_t on, reserved;
};

// A TensorRT inference as its thread saw it: an enqueue range or a graph launch, and the first wait after it.
struct Inference {
  static constexpr Type kType = Type::kInference;
  Time start, launched, awaited;  // `awaited` is 0 if the next inference came first
  std::uint64_t sequence;         // the same for those of one process that run the same layers
  std::uint32_t traced, reserved;
};

// A call in a Python program that took long enough to matter. It is written as it returns.
struct Function {
  static constexpr Type kType = Type::kFunction;
  Time start, end;
  Text name, file;
  std::uint32_t line;         // of its definition; for a native function, of the call
  std::uint32_t caller_line;  // 0 is unknown
  std::uint64_t calls;        // those made inside it, however short, each of which the hook has slowed
};

// NOLINTNEXTLINE(performance-enum-size): its size is part of the format
enum class Watched : std::uint32_t {
  kHost,    // the program's own ranges, copies and waits, while tracing rests
  kPython,  // its Python functions
};

// The recorder begins or ceases to watch something other than the GPU.
struct Watch {
  static constexpr Type kType = Type::kWatch;
  Time time;
  Watched what;
  std::uint32_t on;
};

// How long the log's thread had run on a CPU by then. What it lacks between two of these, it slept.
struct CpuTime {
  static constexpr Type kType = Type::kCpuTime;
  Time time, used;
};

// A stretch that a thread spent in a Python function with a loop, and in none of its calls. It is written
// only for the versions whose hook slows every instruction.
struct PythonLoop {
  static constexpr Type kType = Type::kPythonLoop;
  Time start, end;
};

// A GPU that ran recorded work. 0 is unknown.
struct Device {
  static constexpr Type kType = Type::kDevice;
  std::uint64_t memory_bytes;
  std::uint32_t device;
  Text name;
  std::uint32_t capability_major, capability_minor, multiprocessors;
  std::uint32_t clock_khz, memory_clock_khz, memory_bus_bits;
};

// NVML's view of a GPU while it was in use.
struct DeviceState {
  static constexpr Type kType = Type::kDeviceState;
  Time time;
  std::uint64_t throttle_reasons;  // nvmlClocksEventReason bits
  std::uint32_t device, clock_mhz, memory_clock_mhz, reserved;
};

struct Dropped {
  static constexpr Type kType = Type::kDropped;
  std::uint64_t count;
};

// Why the recorder gave up, in a sentence.
struct Problem {
  static constexpr Type kType = Type::kProblem;
  Text message;
};

// A program or library that is known to drive TensorRT, so that advice can be in its terms.
struct Host {
  static constexpr Type kType = Type::kHost;
  Text name;  // one of kHostNames
};

// How such files' names begin. Nothing else about the process's files is recorded.
inline constexpr std::array<const char*, 5> kHostNames{"trtexec", "libnvds_infer", "tritonserver",
                                                       "libonnxruntime_providers_tensorrt", "libtorchtrt"};

// Without it, the process ended before its last records were written.
struct End {
  static constexpr Type kType = Type::kEnd;
  Time time;
};

}  // namespace layerscope::recording
