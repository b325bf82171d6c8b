// From TensorRT 10 the range around a compiled kernel has the name of its row, less the row's number. Names
// recur in every block, and auxiliary streams reorder kernels, so they are paired by name and occurrence.
#include "analyze/join/match_kernels.hpp"

#include <algorithm>
#include <unordered_map>

#include "tensorrt/compiled_kernels.hpp"
#include "tensorrt/layer_names.hpp"

namespace layerscope {
namespace {

bool has_code_hash(const KernelName& name) { return without_code_hash(name.kernel) != name.kernel; }

// What a generated kernel computes. A list with names only has that in the range.
std::string generated_stem(const KernelName& name) {
  const std::string_view stem = name.kernel.empty() ? name.range : without_code_hash(name.kernel);
  return std::string(is_generated_kernel(stem) || is_fused_attention(stem) ? stem : "");
}

class KernelMatcher {
 public:
  KernelMatcher(const std::vector<KernelName>& launched, const std::vector<KernelName>& listed)
      : launched_(launched), listed_(listed), matches_(launched.size(), kUnmatched), taken_(listed.size()) {}

  std::vector<int> take() {
    pair_by([](const KernelName& name) { return name.range.empty() ? "" : name.range + '\n' + name.kernel; });
    pair_by([](const KernelName& name) { return name.range; });
    pair_by([](const KernelName& name) { return name.kernel; });
    pair_by(generated_stem);
    for (std::size_t first = 0, end = 0; first < matches_.size(); first = end + 1) {
      for (end = first; end < matches_.size() && matches_[end] == kUnmatched;) ++end;
      if (end > first) fill_gap(first, end);
    }
    share_rows();
    if (is_other_code()) std::ranges::fill(matches_, kUnmatched);
    return std::move(matches_);
  }

 private:
  void pair(std::size_t kernel, std::size_t row) {
    matches_[kernel] = static_cast<int>(row);
    taken_[row] = true;
  }

  // Occurrences can be trusted only where both sides have as many.
  template <typename Key>
  void pair_by(Key key_of) {
    std::unordered_map<std::string, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> alike;
    for (std::size_t at = 0; at < launched_.size(); ++at) {
      if (matches_[at] == kUnmatched) alike[key_of(launched_[at])].first.push_back(at);
    }
    for (std::size_t at = 0; at < listed_.size(); ++at) {
      if (!taken_[at]) alike[key_of(listed_[at])].second.push_back(at);
    }
    for (const auto& [key, places] : alike) {
      const auto& [kernels, rows] = places;
      if (key.empty() || kernels.size() != rows.size()) continue;
      for (std::size_t at = 0; at < kernels.size(); ++at) pair(kernels[at], rows[at]);
    }
  }

  // The kernels from `first` to before `end` can only be rows between those of their neighbours.
  void fill_gap(std::size_t first, std::size_t end) {
    constexpr std::size_t kSpareRows = 64;  // keeps the search linear
    const std::size_t from = first == 0 ? 0 : static_cast<std::size_t>(matches_[first - 1]) + 1;
    const std::size_t to = end == matches_.size() ? listed_.size() : static_cast<std::size_t>(matches_[end]);
    if (to < from || to - from > end - first + kSpareRows) return;
    std::vector<std::size_t> rows;
    for (std::size_t row = from; row < to; ++row) {
      if (!taken_[row]) rows.push_back(row);
    }
    const bool is_one_for_one = rows.size() == end - first;
    std::size_t next = 0;
    for (std::size_t at = first; at < end; ++at) {
      const KernelName& own = launched_[at];
      if (own.range.empty() || (next < rows.size() && listed_[rows[next]].range.empty())) {
        if (!is_one_for_one || generated_stem(own) != generated_stem(listed_[rows[at - first]])) continue;
        pair(at, rows[at - first]);
        next = at - first + 1;
        continue;
      }
      for (std::size_t ahead = next; ahead < std::min(rows.size(), next + kSpareRows); ++ahead) {
        if (listed_[rows[ahead]].range != own.range) continue;
        if (ahead > next && at > 0 && launched_[at - 1].range == own.range) break;  // more of the same row
        pair(at, rows[ahead]);
        next = ahead + 1;
        break;
      }
    }
  }

  // One row may launch several kernels, and a loop launches its rows again.
  void share_rows() {
    std::unordered_map<std::string_view, int> only_row;
    for (std::size_t row = 0; row < listed_.size(); ++row) {
      const auto [entry, is_new] = only_row.try_emplace(listed_[row].range, static_cast<int>(row));
      if (!is_new) entry->second = kUnmatched;
    }
    const auto follow = [&](std::size_t at, std::size_t neighbour) {
      const std::string& range = launched_[at].range;
      if (matches_[at] == kUnmatched && !range.empty() && range == launched_[neighbour].range)
        matches_[at] = matches_[neighbour];
    };
    for (std::size_t at = 0; at < launched_.size(); ++at) {
      const auto found = only_row.find(launched_[at].range);
      if (matches_[at] == kUnmatched && found != only_row.end() && !found->first.empty())
        matches_[at] = found->second;
      if (at > 0) follow(at, at - 1);
    }
    for (std::size_t at = launched_.size(); at-- > 1;) follow(at - 1, at);
  }

  [[nodiscard]] bool is_other_code() const {
    int balance = 0;
    for (std::size_t at = 0; at < launched_.size(); ++at) {
      if (matches_[at] == kUnmatched) continue;
      const KernelName& row = listed_[static_cast<std::size_t>(matches_[at])];
      if (has_code_hash(launched_[at]) && has_code_hash(row))
        balance += launched_[at].kernel == row.kernel ? 1 : -1;
    }
    return balance < 0;
  }

  const std::vector<KernelName>& launched_;
  const std::vector<KernelName>& listed_;
  std::vector<int> matches_;
  std::vector<bool> taken_;
};

}  // namespace

KernelName kernel_name_of(const Layer& row) {
  if (row.is_step) return {without_profile_mark(row.detail.range), std::string(through_code_hash(row.name))};
  const std::string unmarked = without_profile_mark(row.name);
  std::string_view range = unmarked;
  consume_compiler_step(range);
  return {std::string(range), std::string(through_code_hash(row.detail.tactic))};
}

std::vector<std::size_t> compiled_rows(const std::vector<Layer>& layers) {
  std::vector<std::size_t> rows;
  for (std::size_t id = 0; id < layers.size(); ++id) {
    if (!layers[id].decode_name || compiler_region(layers[id].name).empty()) continue;
    const DecodedName name = decode_layer_name(layers[id].name);
    const bool launches = !layers[id].detail.tactic.empty() || name.role == Role::kCompute;
    if (name.compiled && launches) rows.push_back(id);
  }
  return rows;
}

std::vector<int> match_kernels(const std::vector<KernelName>& launched,
                               const std::vector<KernelName>& listed) {
  return KernelMatcher(launched, listed).take();
}

}  // namespace layerscope
