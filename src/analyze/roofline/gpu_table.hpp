#pragma once

#include <span>
#include <string_view>

// A GPU's peak is its multiprocessors x its clock x its architecture's operations per clock.
namespace layerscope {

// Dense operations per multiprocessor and clock; 0 where the hardware has no such arithmetic.
struct Architecture {
  std::string_view compute_capability;
  struct {
    double fp32, fp16, int8;
  } cuda_cores;
  struct {
    double tf32, fp16, bf16, fp8, int8, fp4;
  } tensor_cores;
  std::string_view source;
};

struct GpuModel {
  std::string_view name;
  std::string_view compute_capability;
  double multiprocessors, boost_ghz, gigabytes_per_s, cache_mebibytes;
  std::string_view source;
  double tensor_rate = 1;       // of its architecture's: 0 with no Tensor Cores
  double jetson_gigabytes = 0;  // Jetson modules report only their chip, so memory tells them apart
};

// What a chip says of itself that must not replace the listed figure.
struct Misreport {
  std::string_view compute_capability{};
  bool base_clock = false;  // it runs above the clock that it reports, though it is a Jetson
  bool memory_clock = false;
  std::string_view source{};
};

Misreport misreport_of(std::string_view compute_capability);               // all false for most
const Architecture* architecture_of(std::string_view compute_capability);  // null if it is not listed
// `type` is int8, fp8 or bf16. A chip that is not listed is taken to have them all.
bool lacks_arithmetic(std::string_view compute_capability, std::string_view type);
std::span<const GpuModel> known_gpus();

}  // namespace layerscope
