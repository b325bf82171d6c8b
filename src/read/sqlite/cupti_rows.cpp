#include "read/sqlite/cupti_rows.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "base/lists.hpp"
#include "read/trace/names.hpp"

namespace layerscope {

StringTable::StringTable(Database& database, std::string_view table, std::string_view id_column,
                         StringPool& pool)
    : pool_(pool) {
  database.scan(table, {id_column, "value"}, 2,
                [&](const Row& row) { entries_[row.integer(0)].text = row.bytes(1); });
}

std::string_view StringTable::text(std::int64_t id) const {
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? std::string_view() : entry->second.text;
}

StringId StringTable::intern(std::int64_t id, Rewrite rewrite) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return 0;
  Entry& entry = found->second;
  if (entry.id == 0 || entry.rewritten_by != rewrite) {
    entry.id = pool_.intern(rewrite != nullptr ? rewrite(entry.text) : entry.text);
    entry.rewritten_by = rewrite;
  }
  return entry.id;
}

std::string call_name(std::string_view versioned) { return std::string(unversioned_call(versioned)); }

namespace {

// From CUPTI's CUpti_ActivityMemcpyKind.
void describe_copy(std::int64_t copy_kind, bool source_pageable, bool target_pageable, StringPool& strings,
                   GpuOp& op) {
  // Host to device, to an array, and unified memory's; then the same towards the host (cupti_activity.h).
  constexpr std::array<std::int64_t, 3> kToDevice{1, 3, 11};
  constexpr std::array<std::int64_t, 3> kToHost{2, 4, 12};
  if (is_among(kToDevice, copy_kind)) {
    op.kind = GpuOpKind::kCopyToDevice;
    op.name = strings.intern("[CUDA memcpy HtoD]");
    op.pageable = source_pageable;
  } else if (is_among(kToHost, copy_kind)) {
    op.kind = GpuOpKind::kCopyToHost;
    op.name = strings.intern("[CUDA memcpy DtoH]");
    op.pageable = target_pageable;
  } else {
    op.kind = GpuOpKind::kCopyOnDevice;
    op.name = strings.intern("[CUDA memcpy DtoD]");
  }
}

}  // namespace

void read_gpu_work(Database& database, const WorkTables& tables, StringTable& strings, Trace& trace) {
  const auto scan = [&](const char* table, const char* first, const char* second, const auto& complete) {
    database.scan(table,
                  {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "graphNodeId", first,
                   second, "srcKind", "dstKind", "gridX", "gridY", "gridZ"},
                  2, [&](const Row& row) {
                    complete(row, trace.ops.emplace_back(GpuOp{.start = row.integer(0),
                                                               .end = row.integer(1),
                                                               .graph_node = row.u64(6),
                                                               .correlation = row.u32(5),
                                                               .process = tables.process_of(row.u64(2)),
                                                               .device = row.u32(3),
                                                               .stream = row.u32(4)}));
                  });
  };
  for (const char* table : tables.kernels) {
    scan(table, tables.name_column, tables.short_name_column, [&](const Row& row, GpuOp& op) {
      for (const int column : {7, 8}) {
        if (op.name == 0 && !row.is_null(column))
          op.name = strings.intern(row.integer(column), tables.rewrite_name);
      }
      op.blocks = blocks_in_grid(row.u32(11), row.u32(12), row.u32(13));
    });
  }
  scan("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graphId", "bytes", [&](const Row& row, GpuOp& op) {
    op.graph_node = row.u64(7);
    op.kind = GpuOpKind::kWholeGraph;
    op.name = trace.strings.intern("[CUDA graph]");
  });
  for (const char* table : tables.copies) {
    scan(table, "bytes", "copyKind", [&](const Row& row, GpuOp& op) {
      const auto pageable = [&](int column) {
        return !row.is_null(column) && row.integer(column) == tables.pageable;
      };
      op.bytes = row.u64(7);
      describe_copy(row.integer(8), pageable(9), pageable(10), trace.strings, op);
    });
  }
  scan("CUPTI_ACTIVITY_KIND_MEMSET", "bytes", "copyKind", [&](const Row& row, GpuOp& op) {
    op.bytes = row.u64(7);
    op.kind = GpuOpKind::kMemset;
    op.name = trace.strings.intern("[CUDA memset]");
  });
}

void describe_gpu(const Row& row, double clocks_per_ghz, GpuFacts& gpu) {
  if (row.integer(2) > 0) gpu.compute_capability = formatted("{}.{}", row.integer(2), row.integer(3));
  if (row.integer(4) > 0) gpu.multiprocessors = static_cast<double>(row.integer(4));
  if (row.integer(5) > 0) gpu.clock_ghz = static_cast<double>(row.integer(5)) / clocks_per_ghz;
  if (row.integer(6) > 0) gpu.memory_bytes = static_cast<double>(row.integer(6));
}

void finish_trace(const Input& input, const Database& database, std::string_view how_to_record,
                  Trace& trace) {
  if (trace.ops.empty() && database.is_damaged()) {
    input.fail("", "the database is cut short or damaged, and no GPU work could be read from it",
               "Copy or export the trace again");
  }
  if (trace.ops.empty()) input.fail("", "the trace holds no GPU work", how_to_record);
  database.warn_of_damage();

  Nanoseconds last = 0;
  for (const GpuOp& op : trace.ops) last = std::max(last, op.end);
  for (const ApiCall& call : trace.calls) last = std::max(last, call.end);
  for (Range& range : trace.ranges) {
    if (range.end == kStillOpen) range.end = std::max(last, range.start);
  }
}

}  // namespace layerscope
