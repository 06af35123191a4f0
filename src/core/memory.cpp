#include "core/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/global_lock.hpp"

namespace onepass::core {
namespace {

constexpr std::int64_t smallest_mapping = 128 << 10;
constexpr std::int64_t largest_page = 64 << 10;
constexpr std::int64_t huge_page = 2 << 20;

bool is_mapped(std::int64_t bytes) { return recycle_memory && bytes >= smallest_mapping; }

/// Sizes come in eighths of a power of two, so that similar requests can share a mapping.
std::int64_t mapped_size(std::int64_t bytes) {
  const auto octave = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(bytes, std::clamp<std::int64_t>(octave / 8, largest_page, 64 << 20));
}

std::byte* map(std::int64_t size) {
  const std::int64_t slack = size >= huge_page ? huge_page : 0;
  void* region =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) return nullptr;
  auto* start = static_cast<std::byte*>(region);
  if (slack == 0) return start;
  const std::int64_t skipped = -reinterpret_cast<std::intptr_t>(start) & (huge_page - 1);
  if (skipped != 0) munmap(start, skipped);
  munmap(start + skipped + size, slack - skipped);
  madvise(start + skipped, size, MADV_HUGEPAGE);
  return start + skipped;
}

/// Freed mappings, oldest first. Callers hold the global lock.
class FreedMappings {
 public:
  std::byte* take(std::int64_t size) {
    for (int i = count_; i-- > 0;) {
      if (mappings_[i].size == size) return remove(i).base;
    }
    return nullptr;
  }

  void keep(std::byte* base, std::int64_t size) {
    if (size > byte_limit) {
      munmap(base, size);
      return;
    }
    while (count_ == std::ssize(mappings_) || bytes_ + size > byte_limit) drop_oldest();
    mappings_[count_++] = {base, size};
    bytes_ += size;
  }

  void clear() {
    while (count_ > 0) drop_oldest();
  }

 private:
  struct Mapping {
    std::byte* base;
    std::int64_t size;
  };
  static constexpr std::int64_t byte_limit = 512 << 20;

  Mapping remove(int index) {
    const Mapping removed = mappings_[index];
    std::shift_left(mappings_.begin() + index, mappings_.begin() + count_--, 1);
    bytes_ -= removed.size;
    return removed;
  }

  void drop_oldest() {
    const Mapping oldest = remove(0);
    munmap(oldest.base, oldest.size);
  }

  std::array<Mapping, 16> mappings_{};
  int count_ = 0;
  std::int64_t bytes_ = 0;
};

constinit FreedMappings freed;

std::byte* obtain_mapping(std::int64_t size) {
  const auto lock = global_lock();
  if (std::byte* reused = freed.take(size)) return reused;
  if (std::byte* fresh = map(size)) return fresh;
  freed.clear();
  return map(size);
}

}  // namespace

Buffer::Buffer(std::int64_t bytes) : size_(bytes) {
  base_ = is_mapped(bytes) ? obtain_mapping(mapped_size(bytes))
                           : static_cast<std::byte*>(std::malloc(bytes + cache_line - 1));
  if (base_ == nullptr)
    fail(Error::Kind::memory, "allocate", "out of memory for ", bytes, " bytes");
}

void Buffer::give_back() noexcept {
  if (is_mapped(size_)) {
    const auto lock = global_lock();
    freed.keep(base_, mapped_size(size_));
  } else {
    std::free(base_);
  }
}

}  // namespace onepass::core
