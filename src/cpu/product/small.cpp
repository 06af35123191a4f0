// Matrices that fit the first cache, alone or in batches. Their kernel calls are listed ahead, and
// in a batch each call goes through many matrices.
#include "core/memory.hpp"
#include "cpu/product/product_pass.hpp"

namespace onepass::cpu {
namespace {

using core::divide_up;

/// The most that one matrix, or one group of a batch, may take up.
constexpr std::int64_t cached_bytes = 32 << 10;

class SmallProduct final : public ProductPass {
 public:
  SmallProduct(const plan::Pass& pass, const Method& method, const Options& options)
      : ProductPass(pass, method, options), line_(batch_.back()) {
    const auto [m, n, k] = std::array{method.m, method.n, method.k};
    const std::int64_t size = method.size();
    group_ = std::clamp<std::int64_t>(cached_bytes / 2 / (size * (m * k + k * n + m * n)), 1,
                                      line_.extent);
    groups_in_line_ = divide_up(line_.extent, group_);
    b_ = method.strides.b;
    b_step_ = line_.strides[1];
    if (method.must_copy_b() && !method.dots && b_.row == size && group_ == 1) {
      const ProductKernels::Width& width = method.kernels->width_for(std::min(n, method.panel()));
      turn_ = width.turn;
      b_ = {size * core::round_up(n, std::min(width.columns, method.kernels->lanes)), size};
      scratch_bytes_ = core::round_up(k * b_.row, core::cache_line);
    } else if (method.must_copy_b()) {
      // The copies of a group stand side by side, as one wide matrix.
      const std::int64_t width = b_step_ == 0 ? n : n * group_;
      copy_ = table_.copies[static_cast<int>(method.type)];
      b_ = method.dots ? MatrixStrides{size, k * size} : MatrixStrides{width * size, size};
      if (b_step_ != 0) b_step_ = n * b_.column;
      scratch_bytes_ = core::round_up(k * width * size, core::cache_line);
    }
    list_calls();
    is_one_call_ =
        batch_size_ == 1 && calls_.size() == 1 && !method.must_copy_b() && has_fixed_scales();
  }

  /// Whether the batch has work for all the threads that would pay.
  bool can_share() const { return batch_size_ >= threads_; }

  void run(const Bindings& bindings, std::byte* scratch) const override {
    if (!is_one_call_) return run_calls(bindings, scratch);
    const Matrices at = find_matrices(bindings);
    const Call& call = calls_.front();
    call.kernel(call.tile, fixed_scales(), at.a, at.b, at.c, call.count);
  }

  std::vector<std::string> describe() const override { return description(method_.kernel_name()); }

 private:
  struct Call {
    ProductKernel kernel;
    Tile tile;
    Trio<std::int64_t> offsets;
    /// Tiles for each matrix.
    std::int64_t count;
  };

  void list_calls() {
    const MatrixStrides a = method_.strides.a;
    const MatrixStrides c = method_.strides.c;
    for (std::int64_t column = 0; column < method_.n; column += method_.panel()) {
      const std::int64_t columns = std::min(method_.panel(), method_.n - column);
      method_.for_each_run(
          method_.m, columns,
          [&](ProductKernel kernel, std::int64_t row, std::int64_t rows, std::int64_t count) {
            Tile tile{rows,     columns, method_.k, a.row,
                      a.column, b_.row,  c.row,     {rows * a.row, 0, rows * c.row}};
            const auto add = [&](std::int64_t first, std::int64_t tiles) {
              calls_.push_back(
                  {kernel,
                   tile,
                   {first * a.row, column * b_.column, first * c.row + column * c.column},
                   tiles});
            };
            if (group_ == 1) return add(row, count);
            tile.step = {line_.strides[0], b_step_, line_.strides[2]};
            for (std::int64_t i = 0; i < count; ++i) add(row + i * rows, 1);
          });
    }
  }

  [[gnu::noinline]] void run_calls(const Bindings& bindings, std::byte* scratch) const {
    const Operands operands = find_operands(bindings);
    if (batch_size_ > 1) return run_batch(operands, scratch);
    multiply(operands.matrices, 1, operands.scales, scratch);
  }

  [[gnu::noinline]] void run_batch(const Operands& operands, std::byte* scratch) const {
    const std::int64_t lines = batch_size_ / line_.extent;
    share_out(crew(scratch), lines * groups_in_line_, [&](Items& items, std::byte* space) {
      for (std::int64_t item = 0; items.take(item);) {
        const std::int64_t first = item % groups_in_line_ * group_;
        multiply(at(operands.matrices, item / groups_in_line_ * line_.extent + first),
                 std::min(group_, line_.extent - first), operands.scales, space);
      }
    });
  }

  [[gnu::always_inline]] void multiply(Matrices at, std::int64_t count, const Scales& scales,
                                       std::byte* scratch) const {
    if (turn_ != nullptr) {
      turn_(scratch, b_.row, at.b, method_.strides.b.column, method_.k, method_.n);
      at.b = scratch;
    } else if (copy_ != nullptr) {
      copy_b(scratch, at.b, b_step_ == 0 ? 1 : count);
      at.b = scratch;
    }
    for (const Call& call : calls_) {
      call.kernel(call.tile, scales, at.a + call.offsets.a, at.b + call.offsets.b,
                  at.c + call.offsets.c, call.count * count);
    }
  }

  [[gnu::noinline]] void copy_b(std::byte* to, std::byte* from, std::int64_t count) const {
    const MatrixStrides given = method_.strides.b;
    if (line_.strides[1] == method_.n * given.column) {
      return copy_(b_.at(to), given.at(from), method_.k, method_.n * count);
    }
    for (; count > 0; --count, to += b_step_, from += line_.strides[1]) {
      copy_(b_.at(to), given.at(from), method_.k, method_.n);
    }
  }

  /// The innermost loop of the batch, which is taken in groups.
  const Loop& line_;
  std::int64_t group_;
  std::int64_t groups_in_line_;
  /// How the kernels see `b`, which may be a copy.
  MatrixStrides b_{};
  std::int64_t b_step_;
  TurnKernel turn_ = nullptr;
  CopyKernel copy_ = nullptr;
  std::vector<Call> calls_;
  bool is_one_call_;
};

}  // namespace

std::unique_ptr<PreparedPass> prepare_small_product(const plan::Pass& pass, const Method& method,
                                                    const Options& options) {
  const std::int64_t largest =
      std::max({method.m * method.k, method.k * method.n, method.m * method.n});
  if (method.must_copy_a() || method.must_copy_c() || largest > cached_bytes / method.size()) {
    return nullptr;
  }
  auto small = std::make_unique<SmallProduct>(pass, method, options);
  return small->can_share() ? std::move(small) : nullptr;
}

}  // namespace onepass::cpu
