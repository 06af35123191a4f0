#pragma once

#include <pthread.h>

#include <mutex>

namespace onepass::core {

/// Guards the little state that threads share, none of it on a cached statement's path. `fork`
/// takes it too, so that a child never inherits it locked.
inline std::unique_lock<std::mutex> global_lock() {
  static constinit std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return std::unique_lock(mutex);
}

}  // namespace onepass::core
