#include "cpu/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "core/float_mode.hpp"
#include "core/memory.hpp"

// Null unless the host program uses OpenMP.
extern "C" [[gnu::weak, gnu::visibility("default")]] int omp_in_parallel();

namespace onepass::cpu {
namespace {

/// A private arena, which one call at a time may use, so that all callers share one budget.
class Pool {
 public:
  static Pool* try_acquire() {
    if ((omp_in_parallel != nullptr && omp_in_parallel() != 0) ||
        taken.exchange(true, std::memory_order_acquire)) {
      return nullptr;
    }
    return &instance();
  }

  static void release() { taken.store(false, std::memory_order_release); }

  void run(const Crew& crew, std::int64_t count, Worker worker, const void* context) {
    // oneTBB prints a warning when it is asked for more threads than there are cores.
    const auto threads = static_cast<int>(std::min<std::int64_t>({crew.threads, count, cores_}));
    const std::span shares(shares_.data(), threads);
    for (int i = 0; i < threads; ++i) {
      shares[i].end = count * (i + 1) / threads;
      shares[i].next.store(count * i / threads, std::memory_order_relaxed);
    }
    const std::int64_t batch = core::divide_up(count, 16 * threads);
    const void* caller = __builtin_thread_pointer();
    const auto work = [&](int own) {
      std::optional<core::Scratch> scratch;
      try {
        if (__builtin_thread_pointer() != caller) scratch.emplace(crew.scratch_bytes);
      } catch (const std::exception&) {
        return;  // out of memory: the caller has its space, and does this share too
      }
      const core::FloatMode mode;
      Items items(shares, own, batch);
      worker(context, items, scratch ? scratch->data() : crew.scratch);
    };
    arena_.execute([&] { tbb::parallel_for(0, threads, work, tbb::static_partitioner()); });
    const auto unfinished = [](const Items::Share& share) { return share.next < share.end; };
    if (std::ranges::any_of(shares, unfinished)) work(0);
  }

 private:
  Pool() : cores_(tbb::info::default_concurrency()), arena_(cores_), shares_(cores_) {
    // The child has none of the workers, and may have inherited their locks.
    pthread_atfork(nullptr, nullptr, [] { taken = true; });
  }

  /// Never destroyed, since the host's static destructors may still evaluate.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  static inline constinit std::atomic<bool> taken = false;
  int cores_;
  tbb::task_arena arena_;
  std::vector<Items::Share> shares_;
};

}  // namespace

int threads_for(double nanoseconds, int budget) {
  if (nanoseconds < threaded_nanoseconds) return 1;
  // Each thread costs about the same to start, and the gain from one more keeps shrinking.
  return static_cast<int>(
      std::min<double>(budget, 2 * std::sqrt(nanoseconds / threaded_nanoseconds)));
}

bool Items::claim() {
  for (; unvisited_ > 0; --unvisited_, current_ = (current_ + 1) % shares_.size()) {
    Share& share = shares_[current_];
    if (share.next.load(std::memory_order_relaxed) >= share.end) continue;
    const std::int64_t first = share.next.fetch_add(batch_, std::memory_order_relaxed);
    if (first >= share.end) continue;
    next_ = first;
    end_ = std::min(first + batch_, share.end);
    return true;
  }
  return false;
}

void run_shared(const Crew& crew, std::int64_t count, Worker worker, const void* context) {
  const std::unique_ptr<Pool, decltype([](Pool*) { Pool::release(); })> pool(Pool::try_acquire());
  if (pool) {
    pool->run(crew, count, worker, context);
  } else {
    Items items(count);
    worker(context, items, crew.scratch);
  }
}

}  // namespace onepass::cpu
