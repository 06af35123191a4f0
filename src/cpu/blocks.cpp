#include "cpu/blocks.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace onepass::cpu {
namespace {

using Kind = plan::Access::Kind;

constexpr int table_count = 4;

/// A compiled loop steps from row to row itself. Kernels are called for each, so their rows must
/// be longer to pay.
bool has_short_rows(const plan::Program& program, std::int64_t length, const Options& options) {
  const bool moves_only = program.code.empty();
  const std::int64_t loop_bytes = options.target == Target::avx512 ? 48 : 128;
  return length * program.widest() <
         (moves_only || is_one_loop(program, options.target, options.jit) ? loop_bytes : 768);
}

void write_positions(std::byte* buffer, Block from, std::int64_t rows, std::int64_t columns) {
  auto* out = reinterpret_cast<std::int64_t*>(buffer);
  for (std::int64_t row = 0; row < rows; ++row) {
    std::int64_t position = from.data - core::nowhere + row * from.row_stride;
    for (std::int64_t i = 0; i < columns; ++i, position += from.column_stride) *out++ = position;
  }
}

}  // namespace

BlockProgram::Mode BlockProgram::mode_for(const plan::Access& access, const Stream& stream,
                                          bool is_input, std::int64_t row_length) const {
  if (access.kind == Kind::position) return Mode::position;
  const bool is_even = !packed_ || stream.row_stride == row_length * stream.column_stride;
  if (is_input && is_even && stream.column_stride == 0) return Mode::single;
  return is_even && (stream.column_stride == stream.size || row_length == 1) ? Mode::direct
                                                                             : Mode::staged;
}

BlockProgram::BlockProgram(const plan::Pass& pass, const Loop& rows, const Loop& columns,
                           const Options& options)
    : packed_(rows.extent > 1 && columns.extent > 1 &&
              has_short_rows(pass.program, columns.extent, options)) {
  const std::vector<plan::Access> accesses = streams_of(pass);
  const int inputs = pass.program.input_count();
  Recipe recipe{pass.program, {}, options.target, options.jit};
  recipe.program.results.clear();
  for (int i = 0; i < std::ssize(accesses); ++i) {
    const DType type = accesses[i].type;
    Stream stream{Mode::buffered,
                  size_of(type),
                  rows.strides[i],
                  columns.strides[i],
                  kernels_for(options.target).copies[static_cast<int>(type)],
                  static_cast<int>(ports_.size())};
    const int value = i < inputs ? i : pass.program.results[i - inputs];
    if (i < inputs || pass.results[i - inputs].fold == Op::copy) {
      stream.mode = mode_for(accesses[i], stream, i < inputs, columns.extent);
    } else if (value < inputs && !recipe.single[value] && !pass.program.in_place) {
      stream.mode = Mode::direct;
      stream.port = value;
      streams_.push_back(stream);
      continue;
    }
    const bool is_staged = stream.mode == Mode::staged || stream.mode == Mode::position;
    if (i < inputs) {
      recipe.single.push_back(stream.mode == Mode::single);
      stream.repeats = is_staged && !packed_ && stream.row_stride == 0;
    } else {
      recipe.program.results.push_back(value);
    }
    if (is_staged) (i < inputs ? staged_inputs_ : staged_results_).push_back(i);
    if (is_staged || stream.mode == Mode::buffered) buffered_bytes_ += stream.size;
    ports_.push_back(i);
    streams_.push_back(stream);
  }

  only_copies_ = pass.program.code.empty() && streams_.size() == 2 && pass.reduced == 0 &&
                 streams_[0].mode != Mode::position && !pass.program.in_place && is_staged();
  if (!only_copies_ && !recipe.program.results.empty()) executable_ = Executable::get(recipe);
}

void BlockProgram::reserve(std::int64_t elements) {
  scratch_bytes_ = core::round_up(8 * std::ssize(streams_) * table_count, core::cache_line);
  for (Stream& stream : streams_) {
    if (stream.mode == Mode::direct || stream.mode == Mode::single || only_copies_) continue;
    stream.buffer = scratch_bytes_;
    scratch_bytes_ += core::round_up(elements * stream.size, core::cache_line);
  }
  executable_scratch_ = scratch_bytes_;
  if (executable_) scratch_bytes_ += executable_->scratch_bytes();
}

std::vector<std::string> BlockProgram::describe() const {
  if (only_copies_) return {"strided copy"};
  std::vector<std::string> lines =
      executable_ ? executable_->describe() : std::vector<std::string>();
  if (!staged_inputs_.empty()) {
    lines.insert(lines.begin(), core::text("inputs packed into blocks: ", staged_inputs_.size()));
  }
  if (!staged_results_.empty()) {
    lines.push_back(core::text("results unpacked from blocks: ", staged_results_.size()));
  }
  return lines;
}

BlockProgram::Runner::Runner(const BlockProgram& program, std::byte* scratch)
    : program_(program),
      scratch_(scratch),
      origins_(reinterpret_cast<std::byte**>(scratch)),
      pointers_(origins_ + program.streams_.size()),
      row_strides_(reinterpret_cast<std::int64_t*>(pointers_ + program.streams_.size())),
      staged_from_(pointers_ + 2 * program.streams_.size()) {}

void BlockProgram::Runner::run(std::int64_t rows, std::int64_t columns, Traffic traffic) {
  const auto in_memory = [this](int i) {
    return Block{origins_[i], program_.streams_[i].row_stride, program_.streams_[i].column_stride};
  };
  const auto in_buffer = [this](const Stream& staged) {
    return Block{pointers_[staged.port], row_strides_[staged.port], staged.size};
  };
  if (program_.only_copies_)
    return program_.streams_[0].copy(in_memory(1), in_memory(0), rows, columns);

  for (const int i : program_.ports_) {
    const Stream& each = program_.streams_[i];
    const bool is_buffered = each.buffer != 0;
    pointers_[each.port] = is_buffered ? scratch_ + each.buffer : origins_[i];
    row_strides_[each.port] = is_buffered && !each.repeats ? columns * each.size : each.row_stride;
  }
  // A broadcast operand is often the same block as last time.
  const bool same_size = rows == staged_rows_ && columns == staged_columns_;
  staged_rows_ = rows;
  staged_columns_ = columns;
  for (const int i : program_.staged_inputs_) {
    if (same_size && staged_from_[i] == origins_[i]) continue;
    staged_from_[i] = origins_[i];
    const Stream& each = program_.streams_[i];
    const std::int64_t distinct_rows = each.repeats ? 1 : rows;
    if (each.mode == Mode::position) {
      write_positions(pointers_[i], in_memory(i), distinct_rows, columns);
    } else {
      each.copy(in_buffer(each), in_memory(i), distinct_rows, columns);
    }
  }
  if (const Executable* executable = program_.executable_.get()) {
    const bool packed = program_.packed_;
    executable->run(pointers_, row_strides_, packed ? 1 : rows, packed ? rows * columns : columns,
                    scratch_ + program_.executable_scratch_,
                    {traffic.prefetch, traffic.stream && program_.staged_results_.empty()});
  }
  for (const int i : program_.staged_results_) {
    const Stream& each = program_.streams_[i];
    each.copy(in_memory(i), in_buffer(each), rows, columns);
  }
}

Block BlockProgram::Runner::folded(int stream) const {
  const Stream& each = program_.streams_[stream];
  return {pointers_[each.port], row_strides_[each.port], each.size};
}

}  // namespace onepass::cpu
