#include "analyze/doctor/catalogue.hpp"

#include <algorithm>
#include <vector>

namespace layerscope {
namespace {

// Causes and fixes follow the maintainers' answers in the threads that the signs cite, where there is one.
const std::vector<Failure>& failures() {
  static const std::vector<Failure> table = {
      {"layerscope-bug", "Layerscope's own code failed. That is no fault of the model or of TensorRT.",
       "Please report it with this log. Until it is fixed, `layerscope run --trtexec PATH` or `layerscope "
       "record` may do the job."},
      {"missing-plugin", "The engine uses a plugin that this process has not loaded.",
       "Load the plugin's library before the engine: [[<known-host><plugins>||--plugins=LIB for trtexec "
       "(--staticPlugins from 8.6) and `layerscope run`, ctypes.CDLL in Python, LD_PRELOAD for Triton, "
       "custom-lib-path in DeepStream]].[[ One that only exports getCreators needs <dynamic-plugins>.]] For "
       "NVIDIA's own plugins, call initLibNvInferPlugins first."},
      {"device-mismatch", "The engine was built for another kind of GPU.",
       "Rebuild the engine on the GPU that will run it. With several GPUs, set the same CUDA_VISIBLE_DEVICES "
       "for building and running.",
       "The engine was built on another model of GPU. That may cost speed, but it does not stop the engine "
       "from loading."},
      {"version-mismatch",
       "The engine was built by another release of TensorRT; a different patch release is enough.",
       "Rebuild the engine with the TensorRT that will run it. For Triton, build in the container of the "
       "same month. `layerscope doctor ENGINE` shows which release built it."},
      {"platform-mismatch",
       "The engine was built on another operating system or processor, such as Windows for Linux, or x86 for "
       "Jetson.",
       "Ship the ONNX model, and build the engine on the target."},
      {"corrupt-engine",
       "The file is not a whole engine that this runtime knows. It may be cut short, be a model, have an "
       "exporter's metadata in front, or come from a distant release.",
       "The log cannot tell which, but the file can: run `layerscope doctor` on it. Then copy it again, "
       "strip the prefix, or rebuild."},
      {"engine-not-found",
       "The engine file could not be opened: the path is wrong, or permission is lacking.",
       "Check the path. In DeepStream, point model-engine-file at the file that the build wrote, in a folder "
       "that it can write to.",
       "The engine file could not be opened, so DeepStream builds a new one. That is normal once, but costs "
       "minutes if it happens at every start."},
      {"batch-mismatch",
       "The engine does not match the configuration; most often its batch is smaller than the one asked for.",
       "Export the model with a dynamic batch or the wanted one, delete the old engine, and rebuild. Or "
       "lower batch-size to the engine's.",
       "The engine does not match the config, most often in its batch, so DeepStream rebuilds it. If the "
       "model's batch is fixed, the new engine will fail in the same way."},
      {"missing-library",
       "A library could not be loaded: it is absent, off the search path, or there only in another major "
       "version.",
       "Install the major version that the name asks for, and put its folder on LD_LIBRARY_PATH (PATH on "
       "Windows). pip keeps TensorRT in site-packages/tensorrt_libs. A link from one major version to "
       "another does not work. `layerscope doctor` with no file lists what is installed.",
       "A library could not be loaded, and the program went on without it. TensorFlow says this on import; "
       "it matters only if you mean to use TensorRT."},
      {"library-skew",
       "A library of another version than expected came first on the search path. This is usually harmless.",
       "Align the versions only if something else fails."},
      {"driver-too-old",
       "The NVIDIA driver is older than this package's CUDA needs, or the process sees no driver at all.",
       "Update the driver, or install the TensorRT build for your CUDA (such as tensorrt-cu12). Start "
       "containers with --gpus all."},
      {"no-gpu", "CUDA sees no GPU.",
       "Check that nvidia-smi lists one and that CUDA_VISIBLE_DEVICES does not hide it. Start containers "
       "with --gpus all, or --runtime nvidia on Jetson."},
      {"unsupported-gpu", "This release of TensorRT does not support this GPU.",
       "Upgrade TensorRT for a newer GPU. For an older one, stay with a release that lists it in the support "
       "matrix."},
      {"unsupported-precision",
       "The model asks for a type that this GPU lacks. FP8 begins with Ada and Hopper, and FP4 with "
       "Blackwell.",
       "Quantise to INT8 or stay in FP16, or build on a newer GPU. No other release of TensorRT helps."},
      {"shadowed-module",
       "Python imported something of your own in place of TensorRT's package: a file tensorrt.py, or a "
       "folder of that name.",
       "Rename it. `python3 -c 'import tensorrt; print(tensorrt)'`, run in the same folder, shows which it "
       "is."},
      {"unfinished-build",
       "The log ends inside the build, with no verdict. The build was killed or is still going, or the log "
       "is cut.",
       "Check that the engine file exists, and look in `dmesg` for a kill for lack of memory."},
      {"unknown-option", "This release of trtexec does not have an option that it was given.",
       "Check the spelling against `trtexec --help`, and write values as --name=value."},
      {"removed-api", "The program was written for another major version of TensorRT.",
       "Port it with NVIDIA's migration guide, or install the version that it was written for."},
      {"mixed-install",
       "TensorRT's libraries come from different releases, such as a builder resource that another install "
       "left.",
       "Keep one release on LD_LIBRARY_PATH, or on PATH in Windows, and remove the others' libraries. "
       "`layerscope doctor` with no file lists what is installed."},
      {"profiler-crash", "A Python subclass of IProfiler failed when TensorRT made or called it.",
       "Call trt.IProfiler.__init__(self), define report_layer_time(self, layer_name, ms), let it raise "
       "nothing, and keep the object alive as long as the context. Or use layerscope.Profiler, or "
       "`layerscope record`, which needs no profiler.",
       "A Python subclass of IProfiler raised an error, so some layers' times are lost."},
      {"strong-typing-conflict",
       "A precision was set on a strongly typed network, which takes its types from the model.",
       "Drop the precision flag or call, and cast the model instead; or drop --stronglyTyped.",
       "A precision flag was ignored, since a strongly typed network takes its types from the model."},
      {"unsupported-node", "The parser refuses a node: its operator, or the way in which it is used.",
       "Rewrite that part of the model, or fold constants. TensorRT-RTX takes fewer operators than TensorRT.",
       "", "unsupported-op"},
      {"accuracy-mismatch",
       "The outputs differ by more than the tolerance. Polygraphy's default, 1e-5, is too strict for FP16 or "
       "TF32.",
       "Set --atol and --rtol to suit the precision, about 1e-3 for FP16 or TF32. For a large difference or "
       "NaN, keep the layers that overflow in FP32."},
      {"unsupported-op",
       "The parser has no code for an operator of the model. It looks for a plugin only as a last resort, so "
       "\"plugin not found\" misleads.",
       "For a standard operator, [[<upgrade>upgrade TensorRT, ]]fold constants, or rewrite that part of the "
       "model. For a custom one, load its plugin library before parsing[[ (<known-host><plugins>)]]. "
       "`layerscope doctor MODEL.onnx` lists all such operators at once."},
      {"non-constant-input", "The parser needs an input of a node as a constant, but the graph computes it.",
       "Fold constants with `polygraphy surgeon sanitize --fold-constants`[[<upgrade>, or upgrade "
       "TensorRT]]."},
      {"unsupported-dtype", "A tensor has a type that TensorRT does not take there.",
       "Cast it in the model, to float or int32, and export again."},
      {"asymmetric-quantization",
       "A quantize or dequantize node has a zero point other than 0, and TensorRT takes only symmetric "
       "quantization.",
       "Quantize again, symmetric and signed (INT8)."},
      {"unreadable-onnx", "The ONNX model could not be read whole.",
       "Check the path, and that the file is not cut short or a Git LFS pointer: `layerscope doctor "
       "MODEL.onnx` tells."},
      {"no-network-output",
       "The network has no output. Nearly always, parsing failed and the program did not notice.",
       "Check the parser's result and print its errors. In a network built by hand, mark an output."},
      {"int64-weights",
       "The model has 64-bit integers. That is routine for exported models, and is not the cause of any "
       "error.",
       "Nothing.", "", "", "", Purpose::kBackground},
      {"legacy-op", "The UFF and Caffe parsers know few operators, and the model has one that they lack.",
       "Move to ONNX.", "", "unsupported-op"},
      {"legacy-model",
       "The UFF or Caffe parser could not read the model. Both were deprecated in TensorRT 7 and are gone "
       "from 10.",
       "Move to ONNX."},
      {"missing-file", "A file that the config names could not be opened.",
       "Correct the path. A relative one starts at the config's folder; `layerscope doctor CONFIG` checks "
       "them all."},
      {"config-mismatch", "The host's configuration does not describe this model.",
       "Compare its names and shapes with the model's; `polygraphy inspect model` lists them."},
      {"out-of-memory", "There was too little free memory.",
       "Lower the largest shape or the batch, stop other work on the GPU, or use FP16. A larger workspace "
       "does not help.",
       "The GPU lacked the free memory to try some kernels, so the engine may be slower than it could be."},
      {"workspace-too-small", "The builder's limit on scratch memory excluded every kernel for a layer.",
       "[[Raise the limit: <workspace>. If that changes nothing, no kernel fits the node at all: see "
       "no-implementation.||No limit was set, and this release's default is all of the GPU's memory. Free "
       "the GPU or lower the largest shape; failing that, see no-implementation.]]",
       "The builder's limit on scratch memory excluded some kernels, which may have been faster.", "",
       "[[Raise the limit: <workspace>.||Free the GPU's memory before building.]]"},
      {"compiler-crash",
       "TensorRT's compiler failed one of its own assertions, which is a bug in TensorRT that some types and "
       "branches bring out.",
       "Fold constants with `polygraphy surgeon sanitize --fold-constants`, which also removes an If whose "
       "condition is fixed[[<upgrade>, or upgrade TensorRT]]. With verbose logging, the last ForeignNode "
       "before the crash names the nodes."},
      {"no-implementation",
       "No kernel fits a node's types, shapes or forced precision. At times this is a bug in TensorRT.",
       "[[Raise the workspace once (<workspace>). ]]Relax precision constraints[[<upgrade>, and upgrade]]. "
       "Then cut the model down to that node with `polygraphy debug reduce`."},
      {"missing-profile", "A dynamic input has no valid range of shapes.",
       "Give each dynamic input its range of shapes[[: <shape-ranges>]]. `layerscope doctor MODEL.onnx` "
       "lists the inputs.",
       "A dynamic input was given no shape, so the times describe a default one, which is usually far "
       "smaller than yours."},
      {"data-dependent-shape",
       "A shape depends on the data, as after NonZero. TensorRT 8 then needs an optimisation profile even "
       "though all inputs are fixed, and the engine was built with none.",
       "Build again with `config.add_optimization_profile(builder.create_optimization_profile())`."},
      {"shape-out-of-profile",
       "An input's shape lies outside the range fixed when the engine was built. TensorRT only returns "
       "false, so later errors and wrong output follow from it.",
       "Resize the input, or rebuild with a range that covers it. Check the result of the call that sets the "
       "shape."},
      {"shape-conflict",
       "The graph cannot run at this shape: a size was frozen at export, or two inputs disagree.",
       "Export with true dynamic axes, or use shapes that the source model accepts."},
      {"shape-not-set", "Inference began before every dynamic input had a shape.",
       "Call set_input_shape (set_binding_shape before 8.5) on the context for each input."},
      {"bad-input-name", "A shape or buffer was given for an input that is absent or not dynamic.",
       "Use the model's own input names; `polygraphy inspect model` lists them."},
      {"address-not-set", "A tensor has no buffer. enqueueV3 (execute_async_v3) takes no list of them.",
       "[[<provider-binds>||Call setTensorAddress (set_tensor_address) for every input and output first.]]"},
      {"wrong-cuda-context",
       "The engine, stream or buffers belong to another CUDA context: that of another thread or GPU, or of "
       "PyCUDA beside PyTorch.",
       "Use the primary context alone (pycuda.autoprimaryctx, not autoinit), and select the device in each "
       "thread before allocating."},
      {"illegal-memory-access",
       "A kernel touched memory that is not its own: a buffer is too small, freed or on the host, or a "
       "plugin overran. Every later CUDA call fails too.",
       "Size the buffers from the context's shapes and types. If trtexec runs the engine, the fault is in "
       "the caller; compute-sanitizer finds it."},
      {"calibration-failed", "INT8 was asked for, but calibration gave no scales.",
       "Supply a working calibrator or its cache, or a model with quantize and dequantize nodes.",
       "Calibration saw only zeros in some tensors, so their scales mean nothing."},
      {"fp16-range",
       "Some values may not fit FP16. That is a risk to accuracy, and never the reason that a build stopped.",
       "Compare the outputs with FP32's, as `layerscope accuracy` does. If they differ, keep the affected "
       "layers in FP32, and export "
       "LayerNorm as one node (opset 17)."},
      {"dla-fallback", "A layer cannot run on the DLA, and the build was not allowed to put it on the GPU.",
       "Replace those layers, or move them to the ends of the model so that the DLA gets one piece. "
       "Constants among them cost little.",
       "Some layers cannot run on the DLA and run on the GPU instead. Each crossing costs a copy and a "
       "wait."},
      {"dla-unavailable", "The device has no DLA core of that number.",
       "Choose a core that exists, or drop the DLA[[ (<dla-core>)]]. Xavier, AGX Orin and Orin NX have a "
       "DLA; Orin Nano "
       "and discrete GPUs have none."},
      {"precision-fallback", "Some layers run in a wider type than was asked for.",
       "[[Allow FP16 along with INT8 (<fp16-beside-int8>), or the rest runs in FP32. ]]Supply the missing "
       "scales."},
      {"enqueue-bound", "Launching the work takes about as long as running it, so the GPU waits for the CPU.",
       "Use [[a CUDA graph (<cuda-graph>) or ]]a larger batch."},
      {"transfer-bound", "Copies between host and GPU take as long as the inference.",
       "Use pinned memory and narrower types, overlap copies with compute, and keep pre- and post-processing "
       "on the GPU."},
      {"profiler-overhead", "Timing each layer slows the run, so this run gives no true latency.",
       "Take shares from the table, and the latency from [[<separate-profile-run>||a run with no "
       "profiler]]."},
      {"unstable-timing",
       "GPU time varies between inferences, so small differences between runs mean nothing.",
       "Lock the clocks, warm up, [[use <spin-wait>, ]]and clear the GPU of other work. On Windows, use TCC "
       "mode."},
      {"default-stream", "Inference runs on the default CUDA stream, which costs extra synchronization.",
       "Pass a stream of your own."},
      {"cuda-graph-ignored",
       "The engine could not be captured, so the times are those of a run without a CUDA graph.",
       "Move data-dependent shapes, loops and synchronizing plugins out of the engine."},
      {"tensorrt-not-used", "TensorRT ran none of the model, so any time measured is the framework's own.",
       "Fix the failure that came first; often it is a missing library. ONNX Runtime has its TensorRT "
       "provider only in onnxruntime-gpu."},
      {"low-tensorrt-coverage", "TensorRT runs the model only in part, and each cut costs a hand-over.",
       "Replace the operators at the cuts, or move them out of the model. Raise the smallest segment size "
       "([[<smallest-engine>||minimum_segment_size, trt_min_subgraph_size or min_block_size]]) so that tiny "
       "engines go."},
      {"build-in-timed-region",
       "Engines were built after inference had begun, so times around those calls include the build.",
       "Build ahead for every shape[[ (<build-ahead>)]], cache the engines, and leave the first calls out of "
       "the timing."},
      {"unknown-error",
       "This is the first error in the log. Its cause is unknown: it is none of the known failures.",
       "Start from this line, not the last. Search NVIDIA's TensorRT issues for its words, and run again "
       "with verbose logging.",
       "The log holds an error whose cause is unknown."},
      {"unknown-cause",
       "The run failed for an unknown reason: the log shows only what followed from the failure.",
       "Run again with verbose logging and keep standard error too (2>&1): the cause is printed there, "
       "before these lines.",
       "", "unknown-error"},
  };
  return table;
}

}  // namespace

const Failure* find_failure(std::string_view topic) {
  const auto found = std::find_if(failures().begin(), failures().end(),
                                  [topic](const Failure& row) { return row.topic == topic; });
  return found == failures().end() ? nullptr : &*found;
}

}  // namespace layerscope
