// Nsight Systems' SQLite export. Tables exist only when they have rows, and columns vary by release.
#include "read/sqlite/nsys_sqlite.hpp"

#include <map>
#include <utility>

#include "base/error.hpp"
#include "read/format.hpp"
#include "read/sqlite/cupti_rows.hpp"
#include "read/sqlite/database.hpp"
#include "tensorrt/hosts.hpp"

namespace layerscope {
namespace {

// A global id packs a machine, a process and a thread, the last two in 24 bits each.
constexpr std::uint64_t kIdMask = 0xFFFFFF;
std::uint32_t thread_of(std::uint64_t global_id) { return static_cast<std::uint32_t>(global_id & kIdMask); }
std::uint32_t process_of(std::uint64_t global_id) { return thread_of(global_id >> 24U); }

class NsysReader {
 public:
  NsysReader(Database& database, Trace& trace)
      : database_(database), trace_(trace), strings_(database, "StringIds", "id", trace.strings) {}

  void read_work() {
    read_gpu_work(database_,
                  {{"CUPTI_ACTIVITY_KIND_KERNEL"},
                   {"CUPTI_ACTIVITY_KIND_MEMCPY"},
                   "demangledName",
                   "shortName",
                   nullptr,
                   0,
                   process_of},
                  strings_, trace_);
  }

  void read_calls() {
    for (const char* table : {"CUPTI_ACTIVITY_KIND_RUNTIME", "CUPTI_ACTIVITY_KIND_DRIVER"}) {
      database_.scan(table, {"start", "end", "globalTid", "correlationId", "nameId"}, 2, [&](const Row& row) {
        const std::uint64_t global_id = row.u64(2);
        trace_.calls.push_back({.start = row.integer(0),
                                .end = row.integer(1),
                                .correlation = row.u32(3),
                                .process = process_of(global_id),
                                .thread = thread_of(global_id),
                                .name = strings_.intern(row.integer(4), call_name)});
      });
    }
  }

  void read_graph_nodes() {
    database_.scan("CUDA_GRAPH_NODE_EVENTS", {"start", "globalTid", "graphNodeId", "originalGraphNodeId"}, 0,
                   [&](const Row& row) {
                     trace_.graph_nodes.push_back({.time = row.integer(0),
                                                   .id = row.u64(2),
                                                   .original = row.u64(3),
                                                   .process = process_of(row.u64(1)),
                                                   .thread = thread_of(row.u64(1))});
                   });
  }

  void read_ranges() {
    enum : std::uint8_t {
      kPushPop = 59,
      kStartEnd = 60,
      kTextPushPop = 70,
      kTextStartEnd = 71,
      kDomain = 75
    };
    std::map<std::pair<std::uint32_t, std::uint32_t>, StringId> domains;
    database_.scan("NVTX_EVENTS",
                   {"start", "end", "eventType", "globalTid", "endGlobalTid", "domainId", "text", "textId"},
                   1, [&](const Row& row) {
                     const std::int64_t type = row.integer(2);
                     const std::uint64_t global_id = row.u64(3);
                     const bool nested = type == kPushPop || type == kTextPushPop;
                     if (type == kDomain) domains[{process_of(global_id), row.u32(5)}] = range_name(row);
                     if (!nested && type != kStartEnd && type != kTextStartEnd) return;
                     // A range that ends on another thread says nothing about this one's launches.
                     if (row.u64(4) != 0 && row.u64(4) != global_id) return;
                     trace_.ranges.push_back({.start = row.integer(0),
                                              .end = row.integer(1) == 0 ? kStillOpen : row.integer(1),
                                              .process = process_of(global_id),
                                              .thread = thread_of(global_id),
                                              .name = range_name(row),
                                              .domain = row.u32(5),
                                              .kind = nested ? RangeKind::kNested : RangeKind::kFree});
                   });
    // Until here `domain` was the file's number, as the row that names it may come late.
    for (Range& range : trace_.ranges) {
      const auto domain = domains.find({range.process, range.domain});
      range.domain = domain == domains.end() ? 0 : domain->second;
    }
  }

  // The GPU that ran the first work. Its device number is the process's own, not the machine's.
  void read_gpu(GpuFacts& gpu) {
    const GpuOp& first = trace_.ops.front();
    std::int64_t gpu_id = first.device;
    database_.scan("TARGET_INFO_CUDA_DEVICE", {"pid", "cudaId", "gpuId"}, 0, [&](const Row& row) {
      if (row.u32(0) == first.process && row.u32(1) == first.device) gpu_id = row.integer(2);
    });
    database_.scan("TARGET_INFO_GPU",
                   {"id", "name", "computeMajor", "computeMinor", "smCount", "clockRate", "totalMemory"}, 0,
                   [&](const Row& row) {
                     if (row.integer(0) != gpu_id) return;
                     gpu.name = row.bytes(1);
                     describe_gpu(row, 1e9, gpu);
                   });
  }

  Host read_host() {
    Host host = Host::kUnknown;
    database_.scan("PROCESSES", {"globalPid", "name"}, 0, [&](const Row& row) {
      if (process_of(row.u64(0)) == trace_.ops.front().process)
        host = tensorrt::host_of_program(row.bytes(1));
    });
    return host;
  }

 private:
  // A registered string, or else the text. Old exports store 0 for "no id".
  StringId range_name(const Row& row) {
    const std::string_view text = row.bytes(6);
    const bool registered = !row.is_null(7) && (row.integer(7) != 0 || text.empty());
    const StringId name = registered ? strings_.intern(row.integer(7)) : 0;
    return name != 0 ? name : trace_.strings.intern(text);
  }

  Database& database_;
  Trace& trace_;
  StringTable strings_;
};

bool recognise_nsys_sqlite(const Input& input) {
  if (!is_sqlite(input)) return false;
  try {
    const Database database(input, input.plain_path());
    if (database.mentions("StringTable")) return false;
    return database.mentions("StringIds") || database.mentions("CUPTI_ACTIVITY_KIND_KERNEL") ||
           database.is_damaged();
  } catch (const Error&) {
    return true;  // reading it reports the cause
  }
}

void read_nsys_sqlite(const Input& input, const Options& /*options*/, Evidence& evidence) {
  read_nsys_database(input, input.plain_path(), evidence);
}

}  // namespace

void read_nsys_database(const Input& input, const std::string& path, Evidence& evidence) {
  Database database(input, path);
  evidence.trace = std::make_shared<Trace>();
  NsysReader reader(database, *evidence.trace);
  reader.read_work();
  reader.read_calls();
  reader.read_graph_nodes();
  reader.read_ranges();
  if (!evidence.trace->ops.empty()) {
    reader.read_gpu(evidence.run.gpu);
    evidence.run.host = reader.read_host();
  }
  finish_trace(input, database,
               "Record it again with: nsys profile --trace=cuda,nvtx --cuda-graph-trace=node PROGRAM",
               *evidence.trace);
}

const Format kNsysSqlite{"nsys-sqlite", recognise_nsys_sqlite, read_nsys_sqlite};

}  // namespace layerscope
