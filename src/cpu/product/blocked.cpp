// Any product, in blocks that stay in the caches. What the kernels cannot use as it is, for its
// strides or its type, is copied a block at a time.
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "cpu/product/blocking.hpp"
#include "cpu/product/product_pass.hpp"

namespace onepass::cpu {
namespace {

class BlockedProduct final : public ProductPass {
 public:
  BlockedProduct(const plan::Pass& pass, const Method& method, const Options& options)
      : ProductPass(pass, method, options),
        cuts_(method, batch_size_, threads_),
        size_(method.size()),
        copy_(table_.copies[static_cast<int>(method.type)]) {
    const auto given = static_cast<int>(method.type);
    const auto wide = static_cast<int>(product_type(method.type));
    if (method.converts()) {
      widen_ = table_.casts[wide][given];
      narrow_ = table_.casts[given][wide];
    }
    const auto reserve = [&](bool needed, std::int64_t elements) {
      const std::int64_t bytes = needed ? core::round_up(elements * size_, core::cache_line) : 0;
      return std::exchange(scratch_bytes_, scratch_bytes_ + bytes);
    };
    const Trio<std::int64_t> elements{std::min(cuts_.band, method.m) * cuts_.layer,
                                      cuts_.layer * cuts_.columns.longest,
                                      cuts_.rows.longest * cuts_.columns.longest};
    copies_ = {reserve(cuts_.copied.a, elements.a), reserve(cuts_.copied.b, elements.b),
               reserve(cuts_.copied.c, elements.c)};
    const std::int64_t whole = cuts_.depth.count > 1 ? method.m * method.n : 0;
    unconverted_ =
        reserve(method.converts(), std::max({elements.a, elements.b, elements.c, whole}));
    worker_bytes_ = scratch_bytes_;
    partial_bytes_ = core::round_up(whole * size_, core::cache_line);
    scratch_bytes_ += cuts_.depth.count * partial_bytes_;
  }

  void run(const Bindings& bindings, std::byte* scratch) const override {
    const Operands operands = find_operands(bindings);
    if (cuts_.depth.count > 1) return share_depth(operands, scratch);
    const std::int64_t pieces = cuts_.rows.count * cuts_.columns.count;
    share_out(crew(scratch), batch_size_ * pieces, [&](Items& items, std::byte* space) {
      for (std::int64_t item = 0; items.take(item);) {
        const Matrices matrices = at(operands.matrices, item / pieces);
        const Piece piece = cut_out(matrices, item % pieces, 0);
        compute(piece, operands.scales, cuts_.copied.c, space);
      }
    });
  }

  std::vector<std::string> describe() const override {
    return description(core::text(method_.kernel_name(), " on blocks of ", cuts_.rows.longest,
                                  " x ", cuts_.columns.longest, " x ", cuts_.layer));
  }

 private:
  struct Piece {
    Block a;
    Block b;
    Block c;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t depth;
  };

  Piece cut_out(const Matrices& matrices, std::int64_t number, std::int64_t slab) const {
    const std::int64_t i = number % cuts_.rows.count;
    const std::int64_t j = number / cuts_.rows.count;
    const std::int64_t row = cuts_.rows.start(i);
    const std::int64_t column = cuts_.columns.start(j);
    const std::int64_t level = cuts_.depth.start(slab);
    return {from_cell(method_.strides.a.at(matrices.a), row, level),
            from_cell(method_.strides.b.at(matrices.b), level, column),
            from_cell(method_.strides.c.at(matrices.c), row, column),
            cuts_.rows.size(i),
            cuts_.columns.size(j),
            cuts_.depth.size(slab)};
  }

  /// Each slab of the depth has a result of its own. They are added in order.
  void share_depth(const Operands& operands, std::byte* scratch) const {
    const auto [m, n] = std::array{method_.m, method_.n};
    const Block result = method_.strides.c.at(operands.matrices.c);
    std::byte* total = scratch + worker_bytes_;
    if (operands.scales.adds) copy_in(total, result, m, n, scratch);
    const std::int64_t pieces = cuts_.rows.count * cuts_.columns.count;
    Crew workers = crew(scratch);
    workers.scratch_bytes = worker_bytes_;
    share_out(workers, cuts_.depth.count * pieces, [&](Items& items, std::byte* space) {
      for (std::int64_t item = 0; items.take(item);) {
        const std::int64_t slab = item / pieces;
        const std::int64_t number = item % pieces;
        Piece piece = cut_out(operands.matrices, number, slab);
        piece.c = from_cell({total + slab * partial_bytes_, n * size_, size_},
                            cuts_.rows.start(number % cuts_.rows.count),
                            cuts_.columns.start(number / cuts_.rows.count));
        Scales scales = operands.scales;
        scales.adds = scales.adds && slab == 0;
        compute(piece, scales, false, space);
      }
    });
    const TileKernel add = table_.at(Op::add, product_type(method_.type));
    for (std::int64_t slab = 1; slab < cuts_.depth.count; ++slab) {
      add(total, total, total + slab * partial_bytes_, nullptr, m * n);
    }
    copy_out(result, total, m, n, scratch);
  }

  void compute(const Piece& piece, Scales scales, bool copies_c, std::byte* scratch) const {
    Block c = piece.c;
    if (copies_c) {
      c = {scratch + copies_.c, piece.columns * size_, size_};
      if (scales.adds) copy_in(c.data, piece.c, piece.rows, piece.columns, scratch);
    }
    // Even a depth of 0 has a layer, which writes the result.
    for (std::int64_t level = 0; level == 0 || level < piece.depth; level += cuts_.layer) {
      compute_layer({from_cell(piece.a, 0, level), from_cell(piece.b, level, 0), c, piece.rows,
                     piece.columns, std::min(cuts_.layer, piece.depth - level)},
                    scales, scratch);
      scales = adding(scales);
    }
    if (copies_c) copy_out(piece.c, c.data, piece.rows, piece.columns, scratch);
  }

  void compute_layer(const Piece& layer, const Scales& scales, std::byte* scratch) const {
    const std::int64_t panel = method_.panel();
    const auto panel_at = [&](std::int64_t column, std::int64_t columns) -> Block {
      if (!cuts_.copied.b) return from_cell(layer.b, 0, column);
      return {scratch + copies_.b + column * layer.depth * size_, columns * size_, size_};
    };
    for (std::int64_t column = 0; cuts_.copied.b && column < layer.columns; column += panel) {
      const std::int64_t columns = std::min(panel, layer.columns - column);
      copy_in(panel_at(column, columns).data, from_cell(layer.b, 0, column), layer.depth, columns,
              scratch);
    }
    const std::int64_t whole_panels = layer.columns / panel;
    const std::int64_t panel_step =
        panel * (cuts_.copied.b ? layer.depth * size_ : layer.b.column_stride);

    for (std::int64_t top = 0; top < layer.rows; top += cuts_.band) {
      const std::int64_t band = std::min(cuts_.band, layer.rows - top);
      Block a = from_cell(layer.a, top, 0);
      if (cuts_.copied.a) {
        copy_in(scratch + copies_.a, a, band, layer.depth, scratch);
        a = {scratch + copies_.a, layer.depth * size_, size_};
      }
      const auto sweep = [&](std::int64_t column, std::int64_t columns, std::int64_t panels) {
        multiply_panels({a, panel_at(column, columns), from_cell(layer.c, top, column), band,
                         columns, layer.depth},
                        panels, panel_step, scales);
      };
      if (whole_panels != 0) sweep(0, panel, whole_panels);
      if (layer.columns % panel != 0) sweep(whole_panels * panel, layer.columns % panel, 1);
    }
  }

  /// Multiplies a band by the piece's panel, and by those that follow it.
  void multiply_panels(const Piece& piece, std::int64_t panels, std::int64_t panel_step,
                       const Scales& scales) const {
    const auto multiply = [&](ProductKernel kernel, std::int64_t row, std::int64_t rows,
                              std::int64_t count) {
      const Trio<std::int64_t> down{rows * piece.a.row_stride, 0, rows * piece.c.row_stride};
      const Trio<std::int64_t> across{0, panel_step, piece.columns * piece.c.column_stride};
      const Tile tile{rows,
                      piece.columns,
                      piece.depth,
                      piece.a.row_stride,
                      piece.a.column_stride,
                      piece.b.row_stride,
                      piece.c.row_stride,
                      panels == 1 ? down : across};
      const std::byte* a = from_cell(piece.a, row, 0).data;
      std::byte* c = from_cell(piece.c, row, 0).data;
      if (panels == 1) return kernel(tile, scales, a, piece.b.data, c, count);
      for (; count > 0; --count, a += down.a, c += down.c) {
        kernel(tile, scales, a, piece.b.data, c, panels);
      }
    };
    method_.for_each_run(piece.rows, piece.columns, multiply);
  }

  /// Makes a row-major copy in the product type.
  void copy_in(std::byte* to, Block from, std::int64_t rows, std::int64_t columns,
               std::byte* scratch) const {
    const std::int64_t given = size_of(method_.type);
    std::byte* packed = widen_ != nullptr ? scratch + unconverted_ : to;
    copy_({packed, columns * given, given}, from, rows, columns);
    if (widen_ != nullptr) widen_(to, packed, nullptr, nullptr, rows * columns);
  }

  /// The reverse.
  void copy_out(Block to, std::byte* from, std::int64_t rows, std::int64_t columns,
                std::byte* scratch) const {
    const std::int64_t given = size_of(method_.type);
    std::byte* packed = narrow_ != nullptr ? scratch + unconverted_ : from;
    if (narrow_ != nullptr) narrow_(packed, from, nullptr, nullptr, rows * columns);
    copy_(to, {packed, columns * given, given}, rows, columns);
  }

  const Blocking cuts_;
  const std::int64_t size_;
  const CopyKernel copy_;
  TileKernel widen_ = nullptr;
  TileKernel narrow_ = nullptr;

  // Offsets in each thread's scratch space. After them the caller's has the slabs' results.
  Trio<std::int64_t> copies_{};
  std::int64_t unconverted_;
  std::int64_t worker_bytes_;
  std::int64_t partial_bytes_;
};

}  // namespace

std::unique_ptr<PreparedPass> prepare_blocked_product(const plan::Pass& pass, const Method& method,
                                                      const Options& options) {
  return std::make_unique<BlockedProduct>(pass, method, options);
}

}  // namespace onepass::cpu
