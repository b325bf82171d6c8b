#include "tensorrt/kernel_names.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/strings.hpp"
#include "tensorrt/compiled_kernels.hpp"
#include "tensorrt/kernel_table.hpp"

namespace layerscope {
namespace {

namespace table = kernel_table;

// A name in lower case, without its return type and parameters, whose types would mislead.
class KernelName {
 public:
  explicit KernelName(std::string_view name) {
    constexpr std::size_t kLongestRead = 4096;
    name = trim(name.substr(0, kLongestRead));
    consume(name, "void ");
    text_ = replace_all(replace_all(to_lower(name), "(anonymous namespace)", ""), "<unnamed>", "");
    int depth = 0;
    for (std::size_t at = 0; at < text_.size(); ++at) {
      if (text_[at] == '<') ++depth;
      if (text_[at] == '>') --depth;
      if (text_[at] == '(' && depth == 0) text_.resize(at);
    }
  }

  [[nodiscard]] std::string_view text() const { return text_; }

  [[nodiscard]] bool has(std::string_view mark) const {
    const bool at_start = consume(mark, "^");
    const bool at_end = consume_suffix(mark, "$");
    const std::string_view function = before(text_, "<");
    if (!at_start && !at_end) return contains(text_, mark);
    return (!at_start || function.starts_with(mark)) && (!at_end || function.ends_with(mark));
  }

  template <typename Rows>
  [[nodiscard]] const typename Rows::value_type* first_match(const Rows& rows) const {
    for (const auto& row : rows) {
      if (has(row.mark)) return &row;
    }
    return nullptr;
  }

 private:
  std::string text_;
};

// "tf32f32" gives tf32. Empty unless the word is made of types alone.
std::string_view leading_type(std::string_view word) {
  std::string_view first;
  while (!word.empty()) {
    const auto* type = std::find_if(table::kTypes.begin(), table::kTypes.end(),
                                    [&](const table::Type& row) { return word.starts_with(row.mark); });
    if (type == table::kTypes.end()) return {};
    word.remove_prefix(type->mark.size());
    if (first.empty()) first = type->precision;
  }
  return first;
}

// An xmma name has up to three words of types in a row: the tensors, the arithmetic, the epilogue.
std::string_view xmma_precision(const std::vector<std::string_view>& words) {
  const auto tensors =
      std::ranges::find_if(words, [](std::string_view word) { return !leading_type(word).empty(); });
  if (tensors == words.end()) return {};
  const std::string_view math = tensors + 1 == words.end() ? "" : leading_type(tensors[1]);
  // A lone type there (f16f16_f32_f16) is only the accumulator's.
  const bool is_pair = !math.empty() && tensors[1].size() > 4;
  return is_pair ? math : leading_type(*tensors);
}

std::string_view arithmetic_precision(const KernelName& name, const std::vector<std::string_view>& words,
                                      const table::Math* math) {
  if (name.has("_xmma_") || name.has("first_layer")) {
    if (const std::string_view spelled = xmma_precision(words); !spelled.empty()) return spelled;
  }
  if (math == nullptr) return {};
  if (math->cores == table::kTensor && math->precision != "int8") {
    if (name.has("tf32")) return "tf32";
    if (name.has("e4m3") || name.has("e5m2")) return "fp8";
    if (name.has("bf16")) return "bf16";
  }
  return math->precision;
}

bool is_tile(std::string_view word) {
  const std::vector<std::string_view> sizes = split(word, "x");
  return sizes.size() >= 2 && sizes.size() <= 3 && std::ranges::all_of(sizes, all_digits);
}

std::string_view find_tile(const std::vector<std::string_view>& words) {
  for (std::string_view word : words) {
    if (!consume(word, "tilesize")) consume(word, "tile");
    if (is_tile(word)) return word;
  }
  return {};
}

std::string in_words(const KernelInfo& info, std::string_view operation) {
  std::vector<std::string> parts;
  if (!info.library.empty()) {
    parts.push_back(info.library + " " + std::string(operation.empty() ? "kernel" : operation));
  } else if (!operation.empty()) {
    parts.emplace_back(operation);
  }
  std::string math = to_upper(info.precision);
  const bool could_use_cores = is_one_of(info.operation, "Convolution Deconvolution MatMul");
  if (info.tensor_cores && (*info.tensor_cores || could_use_cores)) {
    math += math.empty() ? "" : " ";
    math += *info.tensor_cores ? "on Tensor Cores" : "without Tensor Cores";
  }
  if (!math.empty()) parts.push_back(math);
  if (!info.tile.empty()) parts.push_back(info.tile + " tile");
  return join(parts, ", ");
}

}  // namespace

Operation kernel_operation(std::string_view name) {
  if (const Operation computed = operation_of_generated(name); computed != Operation::kUnknown)
    return computed;
  const table::Task* const task = KernelName(name).first_match(table::kTasks);
  return task == nullptr ? Operation::kUnknown : task->operation;
}

KernelInfo describe_kernel(std::string_view name) {
  const KernelName kernel(name);
  const std::vector<std::string_view> words = split(before(kernel.text(), ">"), "_");
  const table::Task* operation = kernel.first_match(table::kTasks);
  // A compiled fusion is named after the user's operations, so nothing else in its name is a mark.
  const bool is_fusion = kernel.has("^__myl_") || kernel.has("^triton_");
  const bool is_plain = operation != nullptr && operation->cores == table::kPlain;
  const table::Math* math = is_fusion || is_plain ? nullptr : kernel.first_match(table::kMath);

  KernelInfo info;
  if (const table::Library* library = kernel.first_match(table::kLibraries)) {
    info.library = library->name;
    info.proves_tensorrt = library->proves_tensorrt;
  }
  table::Cores cores = math != nullptr ? math->cores : table::kUnknown;
  if (operation != nullptr) {
    info.operation = name_of(operation->operation);
    info.builder_only = operation->words == table::kBuilderDelay;
    if (cores == table::kUnknown) cores = operation->cores;
  }
  std::string task(operation != nullptr ? operation->words : "");
  if (const Operation computed = operation_of_generated(name); computed != Operation::kUnknown) {
    info.operation = name_of(computed);
    task = computed == Operation::kAttention ? "fused attention" : "compiled " + info.operation;
  }
  if (cores != table::kUnknown) info.tensor_cores = cores == table::kTensor;
  info.precision = arithmetic_precision(kernel, words, math);
  if (math != nullptr || kernel.has("^nvjet_")) info.tile = find_tile(words);
  info.description = in_words(info, task);
  return info;
}

}  // namespace layerscope
