#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/evidence.hpp"
#include "model/run.hpp"
#include "model/trace.hpp"
#include "read/sqlite/database.hpp"

// What the databases of Nsight Systems and nvprof have in common: both store CUPTI's records.
namespace layerscope {

// A table of strings by id. It also holds the process's environment and output, so a string enters the
// trace only when an event names it.
class StringTable {
 public:
  using Rewrite = std::string (*)(std::string_view);

  StringTable(Database& database, std::string_view table, std::string_view id_column, StringPool& pool);

  [[nodiscard]] std::string_view text(std::int64_t id) const;  // empty if there is none
  StringId intern(std::int64_t id, Rewrite rewrite = nullptr);

 private:
  struct Entry {
    std::string text;
    StringId id = 0;
    Rewrite rewritten_by = nullptr;
  };
  std::unordered_map<std::int64_t, Entry> entries_;
  StringPool& pool_;
};

// "cudaLaunchKernel_ptsz_v7000" gives "cudaLaunchKernel".
std::string call_name(std::string_view versioned);

// Where the two differ in their tables of GPU work.
struct WorkTables {
  std::vector<const char*> kernels, copies;
  const char *name_column, *short_name_column;
  StringTable::Rewrite rewrite_name;
  std::int64_t pageable;  // the number of that kind of memory
  std::function<std::uint32_t(std::uint64_t global_id)> process_of;
};

void read_gpu_work(Database& database, const WorkTables& tables, StringTable& strings, Trace& trace);

// From columns 2 to 6: the compute capability's two parts, multiprocessors, the clock and the memory.
void describe_gpu(const Row& row, double clocks_per_ghz, GpuFacts& gpu);

// Ends the ranges that were still open when recording stopped, and refuses a trace with no work in it.
inline constexpr Nanoseconds kStillOpen = INT64_MAX;
void finish_trace(const Input& input, const Database& database, std::string_view how_to_record, Trace& trace);

}  // namespace layerscope
