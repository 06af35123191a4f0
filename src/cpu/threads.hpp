// Sharing work among threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace onepass::cpu {

/// How many threads pay off for work that one would do in this time.
int threads_for(double nanoseconds, int budget);

/// The least work that is ever shared.
inline constexpr double threaded_nanoseconds = 4000;
/// Less work than this is not worth waking a thread for.
inline constexpr double brief_nanoseconds = 40000;

/// Hands one thread its items. It starts on its own share, the same on every call so that its data
/// stays in that core's cache, and then helps with the others'.
class Items {
 public:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  /// All of them, for a thread that works alone.
  explicit Items(std::int64_t count) : end_(count) {}
  Items(std::span<Share> shares, std::size_t own, std::int64_t batch)
      : shares_(shares), current_(own), unvisited_(shares.size()), batch_(batch) {}

  bool take(std::int64_t& item) {
    if (next_ == end_ && (unvisited_ == 0 || !claim())) return false;
    item = next_++;
    return true;
  }

 private:
  bool claim();

  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  std::span<Share> shares_;
  std::size_t current_ = 0;
  std::size_t unvisited_ = 0;
  std::int64_t batch_ = 1;
};

/// Where a piece of work runs.
struct Crew {
  int threads;
  /// The calling thread's scratch space. Each helper gets as much.
  std::byte* scratch;
  std::int64_t scratch_bytes;
  bool is_brief = false;
};

using Worker = void (*)(const void* context, Items& items, std::byte* scratch);

void run_shared(const Crew& crew, std::int64_t count, Worker worker, const void* context);

/// Calls `work(items, scratch)` on up to `crew.threads` threads, until `count` items are taken.
/// The caller does it all while another call has the pool, inside an OpenMP region, or after
/// `fork`.
template <class Work>
void share_out(const Crew& crew, std::int64_t count, const Work& work) {
  if (crew.threads <= 1 || count <= 1) {
    Items items(count);
    work(items, crew.scratch);
    return;
  }
  const Worker worker = [](const void* context, Items& items, std::byte* scratch) {
    (*static_cast<const Work*>(context))(items, scratch);
  };
  run_shared(crew, count, worker, &work);
}

}  // namespace onepass::cpu
