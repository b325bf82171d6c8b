#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tensorrt/operators.hpp"

// The marks that kernel names carry. No vendor specifies them, so the meanings are by convention.
// In each table the first row that matches wins. Marks are in lower case; a leading ^ ties one to the
// start of the name, and a trailing $ to the end of the function's own name.
namespace layerscope::kernel_table {

enum Source : std::uint8_t {
  kTensorRtTrace,    // nvprof and Nsight Systems traces of TensorRT 8
  kTensorRtLibrary,  // strings in libnvinfer_lean 11.4 and libtensorrt_rtx 1.7
  kTactics,          // TacticName in layer information of TensorRT 8 to 10
  kPyTorchTrace,     // traces of PyTorch 2.11 with cuDNN 9 on an H200
  kPyProf,           // the Tensor Core marks that NVIDIA's PyProf lists
  kConvention,       // general knowledge of the library's names; not checked against a trace
};

enum Cores : std::uint8_t { kUnknown, kTensor, kPlain };

struct Library {
  std::string_view mark, name;
  bool proves_tensorrt;
  Source source;
};

inline constexpr auto kLibraries = std::to_array<Library>({
    {"^trt_", "TensorRT", true, kTensorRtTrace},
    {"_trt$", "TensorRT", true, kTensorRtLibrary},
    {"cask_trt::", "TensorRT", true, kTensorRtTrace},
    {"xmma_trt::", "TensorRT", true, kConvention},
    {"^__myl_", "TensorRT", true, kTactics},
    {"_gemm_mha_v", "TensorRT", true, kTensorRtLibrary},
    {"generatednativepointwise", "TensorRT", true, kTensorRtTrace},
    {"genericreformat::", "TensorRT", true, kTensorRtLibrary},
    {"cuint8::", "TensorRT", true, kTensorRtTrace},
    {"nvinfer1::", "TensorRT", true, kTensorRtTrace},
    {"curesizelayer::", "TensorRT", true, kTensorRtTrace},
    {"cuslicelayer::", "TensorRT", true, kTensorRtLibrary},
    {"cueltwise::", "TensorRT", true, kTensorRtLibrary},
    {"cupad::", "TensorRT", true, kTensorRtLibrary},
    {"cucastlayer::", "TensorRT", true, kTensorRtLibrary},
    {"cufilllayer::", "TensorRT", true, kTensorRtLibrary},
    {"cutensor", "cuTENSOR", false, kTensorRtTrace},
    {"at::native::", "PyTorch", false, kPyTorchTrace},
    {"at::cuda::", "PyTorch", false, kConvention},
    {"pytorch_flash::", "PyTorch", false, kConvention},
    {"^triton_", "Triton", false, kConvention},
    {"onnxruntime::", "ONNX Runtime", false, kConvention},
    {"tensorflow::", "TensorFlow", false, kConvention},
    {"eigen::", "Eigen", false, kConvention},
    {"^nccl", "NCCL", false, kConvention},
    {"cudnn", "cuDNN", false, kPyTorchTrace},
    {"^convolve_common_engine", "cuDNN", false, kPyTorchTrace},
    {"^nhwcaddpaddingkernel", "cuDNN", false, kPyTorchTrace},
    {"^implicit_convolve_", "cuDNN", false, kConvention},
    {"^precomputed_convolve_", "cuDNN", false, kConvention},
    {"^nvjet_", "cuBLAS", false, kPyTorchTrace},
    {"cublas", "cuBLAS", false, kTactics},
    {"cutlass", "CUTLASS", false, kPyTorchTrace},
    {"_xmma_", "", false, kTactics},  // shared by TensorRT, cuDNN and cuBLAS
    {"gemm_", "cuBLAS", false, kConvention},
    {"^gemv", "cuBLAS", false, kConvention},
    {"cub::", "CUB", false, kConvention},
    {"thrust::", "Thrust", false, kConvention},
});

struct Task {
  std::string_view mark;
  Operation operation;
  std::string_view words;
  Cores cores;
  Source source;
};

inline constexpr std::string_view kBuilderDelay = "delay while timing tactics";

inline constexpr auto kTasks = std::to_array<Task>({
    {"::delaykernel$", Operation::kUnknown, kBuilderDelay, kPlain, kTensorRtLibrary},
    {"^delaykernel$", Operation::kUnknown, kBuilderDelay, kPlain, kTensorRtLibrary},
    {"computeoffsetskernel", Operation::kUnknown, "set-up of a convolution", kPlain, kTensorRtTrace},
    {"init_device_workspace", Operation::kUnknown, "set-up of a workspace", kPlain, kPyTorchTrace},
    {"^nccl", Operation::kUnknown, "exchange between GPUs", kPlain, kConvention},
    {"_mha_", Operation::kAttention, "fused attention", kUnknown, kTensorRtLibrary},
    {"fmha", Operation::kAttention, "fused attention", kUnknown, kConvention},
    {"flash_fwd", Operation::kAttention, "fused attention", kTensor, kConvention},
    {"sdpa", Operation::kAttention, "fused attention", kUnknown, kConvention},
    {"^__myl_", Operation::kUnknown, "compiled fusion", kUnknown, kTactics},
    {"^triton_", Operation::kUnknown, "compiled fusion", kUnknown, kConvention},
    // "cuInt8" says nothing of the precision: nchwToNchhw2<float> turns FP32 into FP16.
    {"cuint8::", Operation::kReformat, "reformat", kPlain, kTensorRtTrace},
    {"genericreformat::", Operation::kReformat, "reformat", kPlain, kTensorRtLibrary},
    {"permutationkernel", Operation::kReformat, "change of layout", kPlain, kTensorRtTrace},
    {"nchwtonhwc", Operation::kReformat, "change of layout", kPlain, kConvention},
    {"nhwctonchw", Operation::kReformat, "change of layout", kPlain, kConvention},
    {"swapdimension", Operation::kReformat, "change of layout", kPlain, kConvention},
    {"converttensor", Operation::kReformat, "change of type", kPlain, kPyTorchTrace},
    {"addpaddingkernel", Operation::kReformat, "padding of channels", kPlain, kPyTorchTrace},
    {"direct_copy_kernel", Operation::kCopy, "copy or cast", kPlain, kPyTorchTrace},
    {"cucastlayer::", Operation::kCast, "cast", kPlain, kTensorRtLibrary},
    {"pool", Operation::kPooling, "pooling", kPlain, kTactics},
    {"softmax", Operation::kSoftmax, "softmax", kPlain, kConvention},
    {"batch_norm", Operation::kNormalization, "batch normalisation", kPlain, kPyTorchTrace},
    {"bn_fw", Operation::kNormalization, "batch normalisation", kPlain, kConvention},
    {"layer_norm", Operation::kNormalization, "layer normalisation", kPlain, kConvention},
    {"layernorm", Operation::kNormalization, "layer normalisation", kPlain, kConvention},
    {"resize", Operation::kResize, "resize", kPlain, kTensorRtTrace},
    {"upsample", Operation::kResize, "resize", kPlain, kConvention},
    {"cuslicelayer::", Operation::kSlice, "slice", kPlain, kTensorRtLibrary},
    {"cupad::", Operation::kPadding, "padding", kPlain, kTensorRtLibrary},
    {"cufilllayer::", Operation::kFill, "fill", kPlain, kTensorRtLibrary},
    {"fillfunctor", Operation::kFill, "fill", kPlain, kConvention},
    {"distribution_", Operation::kFill, "random numbers", kPlain, kPyTorchTrace},
    {"catarray", Operation::kConcatenation, "concatenation", kPlain, kConvention},
    {"deconv", Operation::kDeconvolution, "transposed convolution", kUnknown, kConvention},
    {"dgrad", Operation::kDeconvolution, "transposed convolution", kUnknown, kConvention},
    {"wgrad", Operation::kConvolution, "convolution's weight gradient", kUnknown, kConvention},
    {"winograd", Operation::kConvolution, "Winograd convolution", kUnknown, kTensorRtTrace},
    {"depthwise", Operation::kConvolution, "depthwise convolution", kUnknown, kConvention},
    {"fprop", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"convolve", Operation::kConvolution, "convolution", kUnknown, kPyTorchTrace},
    {"conv2d", Operation::kConvolution, "convolution", kUnknown, kConvention},
    {"_conv_", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"first_layer", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"gemv", Operation::kMatMul, "matrix-vector multiplication", kPlain, kTactics},
    {"gemm", Operation::kMatMul, "matrix multiplication", kUnknown, kTactics},
    {"^nvjet_", Operation::kMatMul, "matrix multiplication", kUnknown, kPyTorchTrace},
    {"_cublas_smalln_", Operation::kMatMul, "matrix multiplication with few columns", kPlain, kTensorRtTrace},
    {"scudnn", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"hcudnn", Operation::kConvolution, "convolution", kUnknown, kTensorRtTrace},
    {"icudnn", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"884cudnn", Operation::kConvolution, "convolution", kUnknown, kPyProf},
    {"688cudnn", Operation::kConvolution, "convolution", kUnknown, kTensorRtTrace},
    {"816cudnn", Operation::kConvolution, "convolution", kUnknown, kTactics},
    {"832cudnn", Operation::kConvolution, "convolution", kUnknown, kConvention},
    {"reduce", Operation::kReduce, "reduction", kPlain, kPyTorchTrace},
    {"topk", Operation::kTopK, "top-k", kPlain, kConvention},
    {"gather", Operation::kGather, "gather", kPlain, kConvention},
    {"nativepointwise", Operation::kPointWise, "fused pointwise operations", kPlain, kTensorRtTrace},
    {"launch_clamp", Operation::kActivation, "activation", kPlain, kPyTorchTrace},
    {"activation", Operation::kActivation, "activation", kPlain, kConvention},
    {"cueltwise::", Operation::kElementWise, "elementwise operation", kPlain, kTensorRtLibrary},
    {"elementwise", Operation::kElementWise, "elementwise operation", kPlain, kPyTorchTrace},
    {"eigenmetakernel", Operation::kElementWise, "elementwise operation", kPlain, kConvention},
});

// The instruction that does the arithmetic.
struct Math {
  std::string_view mark, precision;
  Cores cores;
  Source source;
};

// In h884, s1688 and the like the letter is the accumulator and the digits are the instruction's shape.
// A type before it (turing_fp16_i8816cudnn) is the output's.
inline constexpr auto kMath = std::to_array<Math>({
    {"i8816", "int8", kTensor, kPyProf},
    {"i16832", "int8", kTensor, kConvention},
    {"imma", "int8", kTensor, kTensorRtLibrary},
    {"h884", "fp16", kTensor, kPyProf},
    {"h1688", "fp16", kTensor, kPyProf},
    {"h16816", "fp16", kTensor, kPyProf},
    {"tensorop_s1688gemm_f16", "fp16", kTensor, kConvention},
    {"tensorop_s1688f16", "fp16", kTensor, kConvention},
    {"tensorop_s1688gemm", "tf32", kTensor, kConvention},
    {"s884", "fp16", kTensor, kPyProf},
    {"s1688", "fp16", kTensor, kPyProf},
    {"s16816", "fp16", kTensor, kPyProf},
    {"s161616", "fp16", kTensor, kConvention},
    {"d884", "fp64", kTensor, kConvention},
    {"hmma", "fp16", kTensor, kPyProf},
    {"_hsh_", "fp16", kTensor, kPyTorchTrace},
    {"_hss_", "fp16", kTensor, kConvention},
    {"_hhh_", "fp16", kTensor, kConvention},
    {"_tst_", "bf16", kTensor, kConvention},
    {"_tss_", "bf16", kTensor, kConvention},
    {"_qq", "fp8", kTensor, kConvention},
    {"tensor16", "", kTensor, kTactics},
    {"tensor8x8", "", kTensor, kTactics},
    {"tensorop", "", kTensor, kPyTorchTrace},
    {"warpgroupsize", "", kTensor, kPyTorchTrace},
    {"icudnn", "int8", kPlain, kTactics},
    {"int8x4", "int8", kPlain, kTactics},
    {"igemm", "int8", kPlain, kConvention},
    {"idp4a", "int8", kPlain, kConvention},
    {"hcudnn", "fp16", kPlain, kTensorRtTrace},
    {"hgemm", "fp16", kPlain, kConvention},
    {"fp16x2", "fp16", kPlain, kTensorRtTrace},
    {"scudnn", "fp32", kPlain, kTactics},
    {"sgemm", "fp32", kPlain, kConvention},
    {"dgemm", "fp64", kPlain, kConvention},
    {"ffma", "fp32", kPlain, kTactics},
    {"simt", "", kPlain, kConvention},
    {"convolve_common_engine_float", "fp32", kPlain, kPyTorchTrace},
    {"^sm50_", "", kPlain, kTactics},  // runs on GPUs that have no Tensor Cores
    {"^maxwell_", "", kPlain, kTensorRtTrace},
});

struct Type {
  std::string_view mark, precision;
};

// As spelled in sm80_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32.
inline constexpr auto kTypes = std::to_array<Type>({
    {"tf32", "tf32"},
    {"bf16", "bf16"},
    {"f16", "fp16"},
    {"fp16", "fp16"},
    {"f32", "fp32"},
    {"fp32", "fp32"},
    {"f64", "fp64"},
    {"e4m3", "fp8"},
    {"e5m2", "fp8"},
    {"e2m1", "fp4"},
    {"i8", "int8"},
    {"int8", "int8"},
    {"u8", "int8"},
    {"i32", "int32"},
});

}  // namespace layerscope::kernel_table
