#pragma once

#include <atomic>

#include "base/error.hpp"

namespace layerscope {

// Set by whoever starts work in a thread of its own, and may give up waiting for it.
inline thread_local const std::atomic<bool>* cancelled = nullptr;

inline void stop_if_cancelled() {
  if (cancelled != nullptr && *cancelled) throw Error("cancelled.");
}

}  // namespace layerscope
