#include "tensorrt/compiled_kernels.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace layerscope {

bool is_generated_kernel(std::string_view name) { return name.starts_with("__myl_"); }

std::vector<std::string_view> generated_words(std::string_view kernel) {
  constexpr std::size_t kMostWords = 256;
  if (contains(kernel, "_mha") || contains(kernel, "fmha"))
    return {"Mat", "Mat", "Exp", "Mul", "Mul", "Div", "Add", "Sel"};
  std::vector<std::string_view> words;
  if (kernel.starts_with("__mye") && contains(kernel, "+__mye")) {  // products merged side by side
    words.resize(std::min(split(kernel, "+").size(), kMostWords), "Fc");
  }
  if (!consume(kernel, "__myl_")) return words;
  if (kernel.starts_with("bb")) kernel = after(after(kernel, "_"), "_");  // "bb0_3_AddMul" before TensorRT 10
  kernel = before(kernel, "_");
  while (!kernel.empty() && words.size() < kMostWords) {
    words.push_back(kernel.substr(0, kernel.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1)));
    kernel.remove_prefix(words.back().size());
  }
  return words;
}

Kind kind_of_generated(std::string_view kernel) {
  const std::vector<std::string_view> words =
      is_generated_kernel(kernel) ? generated_words(kernel) : std::vector<std::string_view>{};
  const auto has = [&](std::string_view start) {
    return std::ranges::any_of(words, [&](std::string_view word) { return word.starts_with(start); });
  };
  const auto moves = [](std::string_view word) {
    return is_one_of(word.substr(0, 3), "Res Cas Tra Mov Sli Con Gat Rep Pad") && word != "Resi" &&
           word != "Conv";
  };
  if (has("Fc")) return Kind::kMatMul;
  if (has("Exp") && has("Sum")) return Kind::kSoftmax;
  return !words.empty() && std::ranges::all_of(words, moves) ? Kind::kMovement : Kind::kUnknown;
}

}  // namespace layerscope
