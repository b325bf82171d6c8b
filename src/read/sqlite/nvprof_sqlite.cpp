// nvprof's database (.nvvp, .nvprof): CUPTI's records as they came, with mangled names and numbered calls.
#include <array>
#include <unordered_map>

#include "base/error.hpp"
#include "read/format.hpp"
#include "read/sqlite/cupti_rows.hpp"
#include "read/sqlite/database.hpp"
#include "read/trace/names.hpp"

namespace layerscope {
namespace {

struct NumberedCall {
  std::string_view name;
  std::array<std::int64_t, 4> ids;
};

// The calls that the analysis tells apart, from CUPTI's cupti_runtime_cbid.h and cupti_driver_cbid.h.
constexpr std::array<NumberedCall, 14> kRuntimeCalls{{
    {"cudaLaunchKernel", {13, 211, 213, 214}},
    {"cudaLaunchCooperativeKernel", {269, 270}},
    {"cudaGraphLaunch", {311, 312}},
    {"cudaMalloc", {20}},
    {"cudaFree", {22}},
    {"cudaMemcpy", {31, 215}},
    {"cudaMemcpy2D", {32, 216}},
    {"cudaMemcpyAsync", {41, 225}},
    {"cudaMemcpy2DAsync", {44, 228}},
    {"cudaMemsetAsync", {51, 235}},
    {"cudaStreamSynchronize", {131, 239}},
    {"cudaDeviceSynchronize", {126, 165}},
    {"cudaEventSynchronize", {137}},
    {"cudaEventElapsedTime", {139}},
}};
constexpr std::array<NumberedCall, 12> kDriverCalls{{
    {"cuLaunchKernel", {307, 442}},
    {"cuGraphLaunch", {514, 515}},
    {"cuMemAlloc", {29, 243}},
    {"cuMemFree", {33, 245}},
    {"cuMemcpyHtoD", {43, 276, 397}},
    {"cuMemcpyDtoH", {45, 278, 398}},
    {"cuMemcpyHtoDAsync", {60, 277, 421}},
    {"cuMemcpyDtoHAsync", {62, 279, 422}},
    {"cuCtxSynchronize", {17}},
    {"cuStreamSynchronize", {126, 440}},
    {"cuEventSynchronize", {121}},
    {"cuEventElapsedTime", {123}},
}};

std::uint32_t little_endian_word(std::string_view blob, std::size_t at) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < 4 && at + i < blob.size(); ++i) {
    word |= static_cast<std::uint32_t>(static_cast<unsigned char>(blob[at + i])) << (8 * i);
  }
  return word;
}

class NvprofReader {
 public:
  NvprofReader(Database& database, Trace& trace)
      : database_(database), trace_(trace), strings_(database, "StringTable", "_id_", trace.strings) {}

  template <std::size_t Count>
  void read_calls(std::string_view table, const std::array<NumberedCall, Count>& known) {
    std::unordered_map<std::int64_t, StringId> names;
    for (const NumberedCall& call : known) {
      for (const std::int64_t id : call.ids) {
        if (id != 0) names[id] = trace_.strings.intern(call.name);
      }
    }
    database_.scan(table, {"start", "end", "correlationId", "processId", "threadId", "cbid"}, 2,
                   [&](const Row& row) {
                     const auto name = names.find(row.integer(5));
                     process_ = row.u32(3);
                     trace_.calls.push_back({.start = row.integer(0),
                                             .end = row.integer(1),
                                             .correlation = row.u32(2),
                                             .process = process_,
                                             .thread = row.u32(4),
                                             .name = name == names.end() ? 0 : name->second});
                   });
  }

  void read_work() {
    read_gpu_work(database_,
                  {{"CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL", "CUPTI_ACTIVITY_KIND_KERNEL"},
                   {"CUPTI_ACTIVITY_KIND_MEMCPY", "CUPTI_ACTIVITY_KIND_MEMCPY2"},
                   "name",
                   "name",
                   demangled,
                   1,
                   [this](std::uint64_t) { return process_; }},
                  strings_, trace_);
  }

  // A range is two rows with one id. Push and pop cannot be told from start and end.
  void read_ranges() {
    constexpr std::uint64_t kStarts = 2;
    constexpr std::uint64_t kEnds = 4;
    std::unordered_map<std::int64_t, Range> starts;
    std::unordered_map<std::int64_t, Nanoseconds> ends;
    std::vector<std::int64_t> ids;
    database_.scan("CUPTI_ACTIVITY_KIND_MARKER", {"flags", "timestamp", "id", "objectId", "name", "domain"},
                   3, [&](const Row& row) {
                     if ((row.u64(0) & kEnds) != 0) ends[row.integer(2)] = row.integer(1);
                     if ((row.u64(0) & kStarts) == 0) return;
                     const std::string_view owner = row.bytes(3);
                     const Range range{.start = row.integer(1),
                                       .end = kStillOpen,
                                       .process = little_endian_word(owner, 0),
                                       .thread = little_endian_word(owner, 4),
                                       .name = row.integer(4) == 0 ? 0 : strings_.intern(row.integer(4)),
                                       .domain = row.integer(5) == 0 ? 0 : strings_.intern(row.integer(5))};
                     if (starts.emplace(row.integer(2), range).second) ids.push_back(row.integer(2));
                   });
    for (const std::int64_t id : ids) {
      Range& range = trace_.ranges.emplace_back(starts[id]);
      if (const auto end = ends.find(id); end != ends.end()) range.end = end->second;
    }
  }

  void read_gpu(GpuFacts& gpu) {
    database_.scan("CUPTI_ACTIVITY_KIND_DEVICE",
                   {"id", "name", "computeCapabilityMajor", "computeCapabilityMinor", "numMultiprocessors",
                    "coreClockRate", "globalMemorySize"},
                   0, [&](const Row& row) {
                     if (trace_.ops.empty() || row.u32(0) != trace_.ops.front().device) return;
                     if (row.integer(1) != 0) gpu.name = strings_.text(row.integer(1));
                     describe_gpu(row, 1e6, gpu);
                   });
  }

 private:
  Database& database_;
  Trace& trace_;
  StringTable strings_;
  std::uint32_t process_ = 0;  // a file holds one process, which only the calls name
};

bool recognise_nvprof_sqlite(const Input& input) {
  try {
    return is_sqlite(input) && Database(input, input.plain_path()).mentions("StringTable");
  } catch (const Error&) {
    return false;
  }
}

void read_nvprof_sqlite(const Input& input, const Options& /*options*/, Evidence& evidence) {
  Database database(input, input.plain_path());
  evidence.trace = std::make_shared<Trace>();
  NvprofReader reader(database, *evidence.trace);
  reader.read_calls("CUPTI_ACTIVITY_KIND_RUNTIME", kRuntimeCalls);
  reader.read_calls("CUPTI_ACTIVITY_KIND_DRIVER", kDriverCalls);
  reader.read_work();
  reader.read_ranges();
  reader.read_gpu(evidence.run.gpu);
  finish_trace(input, database, "Record it again with: nvprof -o trace.nvvp PROGRAM", *evidence.trace);
}

}  // namespace

const Format kNvprofSqlite{"nvprof-sqlite", recognise_nvprof_sqlite, read_nvprof_sqlite};

}  // namespace layerscope
