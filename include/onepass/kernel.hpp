// Statements that are checked, planned and compiled once, and run many times.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "onepass/assign.hpp"

namespace onepass {

/// A box of a destination's indices: from `begin` up to `end` on each axis.
struct ONEPASS_API Window {
  Dims begin;
  Dims end;
  /// Marks an empty part of a window of rank 0, which has no axis to show that.
  bool is_void = false;

  /// Part `part`, from 0, of `parts` near-equal boxes that cover this one. Some may be empty.
  Window split(core::Integer part, core::Integer parts) const;
  /// The same, cut along the given axis.
  Window split(core::Integer part, core::Integer parts, Axis axis) const;

  bool operator==(const Window&) const = default;
};

/// The outcome of a check: true, or false with the reason.
struct Status {
  std::string message;

  bool ok() const { return message.empty(); }
  explicit operator bool() const { return ok(); }
};

/// A prepared assignment. It fixes plain scalars when it is made, reads its tensors on each run,
/// and keeps them alive. Destinations keep their shapes, and the values broadcast to them.
class ONEPASS_API Kernel {
 public:
  /// Tells a kernel to use `to` wherever it uses `from`, or views of it.
  struct Binding {
    const core::Array* from;
    const core::Array* to;
    bool writable;

    template <Operand From, Operand To>
    Binding(const From& old_data, To&& new_data)
        : from(&old_data.untyped()), to(&new_data.untyped()), writable(Writable<To>) {}
    Binding(const core::Array& old_data, const core::Array& new_data)
        : from(&old_data), to(&new_data), writable(true) {}
  };

  /// Holds nothing; running it is an error.
  Kernel() = default;
  /// Any operand may be a placeholder, to be rebound before the first run.
  template <Writable D, Widens<element_t<D>> V>
  Kernel(D&& destination, V&& value)
      : Kernel(std::array{detail::assignment(destination, std::forward<V>(value))}) {}
  template <class... D, Value... V>
  Kernel(const std::tuple<D...>& destinations, V&&... values)
      : Kernel(detail::assignments(destinations, std::forward<V>(values)...)) {}
  explicit Kernel(std::span<const core::Assignment> assignments);

  Kernel(Kernel&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Kernel& operator=(Kernel&& other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Kernel();

  /// Whether `make`, which builds an expression or a kernel, succeeds:
  /// `Kernel::validate([&] { return Kernel(r, a * b); })`.
  template <class Make>
  static Status validate(Make&& make) {
    try {
      std::forward<Make>(make)();
      return {};
    } catch (const Error& error) {
      return {error.what()};
    }
  }

  /// Runs everything, on Onepass's threads. An error where a tensor's storage was replaced or
  /// swapped since it was bound.
  void run() const;
  /// Runs a part of `window()` on the calling thread. Threads may run disjoint parts at once.
  void run(const Window& part) const;

  /// All of the first destination.
  Window window() const;
  /// False where `run` refuses partial windows: with a reduction, a `matmul`, destinations of
  /// several shapes, or a destination that overlaps an input other than element for element.
  bool is_parallelisable() const;

  /// Swaps in other data of the same type, shape and strides. The bindings apply at once, so
  /// `rebind({{u, v}, {v, u}})` exchanges two buffers. After an error the kernel is as it was.
  void rebind(std::span<const Binding> bindings);
  void rebind(std::initializer_list<Binding> bindings) {
    rebind(std::span(bindings.begin(), bindings.size()));
  }
  template <Operand From, Operand To>
  void rebind(const From& from, To&& to) {
    rebind({Binding(from, to)});
  }

  std::string explain() const;

 private:
  struct State;
  State& state() const;

  State* state_ = nullptr;
};

}  // namespace onepass
