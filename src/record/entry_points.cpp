#include "record/nvtx_hooks.hpp"
#include "record/process.hpp"

// What the recorder exports (exports.map).
namespace recording = layerscope::recording;

// Called by the CUDA driver as it starts, through CUDA_INJECTION64_PATH. It never reports failure, which is
// no concern of the program's.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  recording::guarded([] {
    if (recording::Recorder* recorder = recording::this_process()) recorder->attach_to_cuda();
  });
  return 1;
}

// Called through NVTX_INJECTION64_PATH.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(recording::NvtxExportTables tables) {
  return recording::install_nvtx_hooks(tables) ? 1 : 0;
}

// For `layerscope run`'s child. Synchronise the GPU before switching off. Gives 1 if GPU work can be traced,
// which is known once CUDA has started.
extern "C" [[gnu::visibility("default")]] int layerscope_record_switch(int on) {
  bool tracing = false;
  recording::guarded([&] {
    if (recording::Recorder* recorder = recording::this_process())
      tracing = recorder->switch_by_hand(on != 0);
  });
  return tracing ? 1 : 0;
}
