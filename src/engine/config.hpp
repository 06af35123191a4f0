#pragma once

#include <atomic>
#include <cstdint>

#include "cpu/target.hpp"

namespace onepass::core {

/// The settings that plans depend on, small enough to read and compare as one word.
struct alignas(8) Config {
  std::int32_t threads = 0;  ///< 0 until the environment has been read
  cpu::Target target = cpu::Target::baseline;
  bool jit = false;
  bool check = false;
  bool unused = false;

  friend bool operator==(Config a, Config b) {
    return __builtin_bit_cast(std::uint64_t, a) == __builtin_bit_cast(std::uint64_t, b);
  }
};

extern std::atomic<Config> current_config;

Config load_config();

inline Config config() {
  const Config now = current_config.load(std::memory_order_relaxed);
  return now.threads != 0 ? now : load_config();
}

}  // namespace onepass::core
