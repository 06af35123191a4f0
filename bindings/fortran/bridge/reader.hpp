// Turns what the tensors have recorded into the engine's expressions, for one statement.
#pragma once

#include <memory>
#include <vector>

#include "record.hpp"
#include "value.hpp"

namespace onepass::fortran {

/// The elements of a tensor that has some, else null.
inline const ArrayBlock* array_block(const State& tensor) {
  const Block* block = tensor.is_formula() ? nullptr : onepass_fortran_block(&tensor);
  return block != nullptr && block->is_array() ? static_cast<const ArrayBlock*>(block) : nullptr;
}

/// An engine array, with the layout that it was made from.
struct Wrapped {
  Layout layout;
  core::Array array;

  Wrapped(const Layout& given, std::byte* data);

  bool is(const Layout& given, const std::byte* data) const {
    if (layout.data != data || layout.type != given.type || layout.rank != given.rank) return false;
    for (int axis = 0; axis < given.rank; ++axis) {
      if (layout.axes[axis] != given.axes[axis]) return false;
    }
    return true;
  }
};

/// A variable that a kernel uses, and the elements that it had.
struct Watch {
  const State* variable;
  std::shared_ptr<const Wrapped> storage;  ///< null where it was an expression
  bool is_owned;

  bool is_current() const {
    const ArrayBlock* block = array_block(*variable);
    return storage && block != nullptr && storage->is(block->layout, block->data());
  }
};

class Reader {
 public:
  /// A kernel passes `watches`. Its expressions then hold nothing that ends with the statement.
  explicit Reader(std::vector<Watch>* watches = nullptr);

  Value read(const State& tensor);
  /// Valid while the reader lives.
  const core::Array& array(const Layout& layout, std::byte* data);
  const core::Array& array(const State& variable, const ArrayBlock& block);

  /// Runs the statement. An index out of range is reported as the caller wrote it.
  template <class Statement>
  void run(Statement&& statement) const {
    try {
      statement();
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::index) check_lookups();
      throw;
    }
  }

 private:
  struct Cache;
  struct Lookup {
    Expression indices;
    std::int64_t extent;
  };

  Value read_variable(const State& variable);
  Value read_formula(const Entry* entries);
  Value read_block(const Block& block);
  Value apply(int function, Value* operands);
  void note_lookup(Call call);
  void check_lookups() const;

  Cache& cache_;
  std::vector<Watch>* watches_;
  std::vector<std::unique_ptr<Wrapped>> retired_;
  std::vector<Lookup> lookups_;
};

}  // namespace onepass::fortran
