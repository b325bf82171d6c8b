#include "analyze/findings/stage_advice.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"

namespace layerscope {
namespace {

struct StageAdvice {
  Activity activity;
  std::string_view in_program, in_deepstream;
};

constexpr auto kStageAdvice = std::to_array<StageAdvice>({
    {Activity::kInput,
     "Read and decode the next frame in another thread, or decode on the GPU. PyNvVideoCodec, DALI and "
     "nvJPEG do "
     "that, and leave the frame there.",
     "Lower the sources' resolution or rate, or skip frames with drop-frame-interval. A decoder's latency "
     "also holds "
     "the frames that it keeps for reordering, which low-latency-mode ends."},
    {Activity::kBatching, "Make smaller batches, or wait less long for them.",
     "Set [streammux] batch-size to the number of sources, and batched-push-timeout to one frame's time. "
     "`layerscope doctor` checks both in the app's config."},
    {Activity::kPreprocessing,
     "Upload the frame as 8-bit pixels, and resize and normalise it on the GPU. Use torch's interpolate, "
     "CV-CUDA or "
     "NPP, or put those steps at the start of the model.",
     "Give the muxer the model's own width and height, so that each frame is scaled once."},
    {Activity::kPostprocessing,
     "Raise the confidence threshold, or put NMS in the model so that only its results come back. "
     "Ultralytics "
     "exports that with nms=True, and ONNX has NonMaxSuppression.",
     "Raise pre-cluster-threshold, lower topk, or parse the boxes on the GPU."},
    {Activity::kTracking, "Track fewer objects or on smaller frames, or track in another thread.",
     "Use a lighter tracker config, such as NvSORT or NvDCF's max_perf, or lower tracker-width and "
     "tracker-height."},
    {Activity::kOutput, "Draw, show and save in another thread, or only for some frames.",
     "Draw on the GPU ([osd] process-mode=1) or at a lower resolution, or leave the drawing out. A sink with "
     "sync=1 "
     "also holds the pipeline to the stream's own rate."},
    {Activity::kUnknown, "Make its largest parts faster, or run it in another thread beside the engine.",
     "Give that element less to do, or put a queue before it so that it has a thread of its own."},
});

// With this many launches, a stage's time goes to launching its kernels one by one.
constexpr double kManyLaunches = 300;

std::string advise_on_engine(const Assessment& profile) {
  if (profile.run.host == Host::kDeepStream) {
    return "Build it in FP16 or INT8 (network-mode), or skip frames with interval. `layerscope run` on its "
           "nvinfer "
           "config gives its layers.";
  }
  return profile.total_ms
             ? "Make the engine faster, by the other findings or with `layerscope tune` on its model."
             : "Run the program under `layerscope record`, which gives the layers inside this stage.";
}

}  // namespace

Activity activity_of(const Stage& stage) {
  if (stage.kind == StageKind::kEngine) return Activity::kInference;
  if (stage.kind != StageKind::kNamed) return Activity::kUnknown;
  const auto outside_engines = [](std::string_view name) {
    const Activity activity = activity_named(name);
    return activity == Activity::kInference ? Activity::kUnknown : activity;
  };
  Activity activity = outside_engines(stage.name);
  for (const StagePart& part : stage.parts) {
    if (activity == Activity::kUnknown && 2 * part.mean_ms > stage.mean_ms)
      activity = outside_engines(part.name);
  }
  return activity;
}

bool works_on_cpu(const Assessment& profile, const Stage& stage) {
  return profile.run.host != Host::kDeepStream && 2 * stage.gpu_ms.value_or(0) < stage.mean_ms &&
         2 * stage.awake_ms() > stage.mean_ms - stage.idle_ms - stage.engine_wait_ms;
}

std::string advise_on_stage(const Assessment& profile, const Stage& stage) {
  if (stage.kind == StageKind::kEngine) return advise_on_engine(profile);
  if (stage.kind == StageKind::kCopies)
    return "Copy less, such as 8-bit pixels in and only the results out, and from pinned memory.";
  if (stage.kind != StageKind::kNamed && profile.run.host != Host::kDeepStream) {
    return "If it goes on resizing, normalising or NMS on the CPU, do those on the GPU. To have its "
           "parts named, "
           "put NVTX ranges around them, or run a Python program under `layerscope record`.";
  }
  const Activity activity = activity_of(stage);
  const StageAdvice& advice = *std::find_if(kStageAdvice.begin(), kStageAdvice.end() - 1,
                                            [&](const StageAdvice& row) { return row.activity == activity; });
  if (profile.run.host == Host::kDeepStream) return std::string(advice.in_deepstream);
  if (stage.launches >= kManyLaunches && works_on_cpu(profile, stage)) {
    return formatted(
        "Replace its loop of {:.0f} small kernels with one call{}.", stage.launches,
        activity == Activity::kPostprocessing
            ? ", such as torchvision.ops.nms. Or raise the confidence threshold, so that fewer boxes reach it"
            : " on whole tensors, or capture it as a CUDA graph");
  }
  if (2 * stage.gpu_ms.value_or(0) >= stage.mean_ms)
    return "Its time is on the GPU already, so give it less to do: smaller frames, fewer boxes or narrower "
           "types.";
  return std::string(advice.in_program);
}

}  // namespace layerscope
