#pragma once

#include <pthread.h>

#include <utility>

namespace onepass::core {

/// One lazily made `T` for each thread. Unlike a `thread_local` object it stays usable from the
/// host's static and thread-local destructors, and reaching it is a single load.
template <class T>
class PerThread {
 public:
  static T* peek() noexcept { return instance; }
  static T& get() { return instance != nullptr ? *instance : create(); }

 private:
  [[gnu::noinline]] static T& create() {
    static const pthread_key_t key = [] {
      pthread_key_t made = 0;
      pthread_key_create(&made, [](void* /*same*/) { delete std::exchange(instance, nullptr); });
      return made;
    }();
    instance = new T();
    pthread_setspecific(key, instance);
    return *instance;
  }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local T* instance = nullptr;
};

}  // namespace onepass::core
