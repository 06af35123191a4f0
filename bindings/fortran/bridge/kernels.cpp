// Kernels. Fortran holds a number rather than an address, so a copy that the compiler made of a
// kernel can neither free it nor reach it once it is freed.
#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "onepass/kernel.hpp"
#include "statements.hpp"

namespace onepass::fortran {
namespace {

using Kind = Error::Kind;

struct Prepared {
  Kernel kernel;
  std::vector<Watch> watches;

  void check_current() const {
    for (const Watch& watch : watches) {
      if (!watch.is_owned || watch.is_current()) continue;
      core::fail(Kind::value, "kernel", "the storage of a tensor of the shape ",
                 watch.storage->array->shape, " was replaced; prepare the kernel again");
    }
  }
};

/// The component of a Fortran `kernel`. 0 stands for none.
using Ticket = std::int64_t;

class Registry {
 public:
  /// Never destroyed, since Fortran may finalize a kernel at any time.
  static Registry& instance() {
    static auto* registry = new Registry;
    return *registry;
  }

  /// Frees what the ticket had, if it is the original and no copy, and gives it `prepared`.
  void set(Ticket& ticket, std::shared_ptr<Prepared> prepared) {
    const std::lock_guard lock(mutex_);
    const Ticket issued = prepared ? ++last_ : 0;
    if (prepared) holders_.emplace(issued, Holder{&ticket, std::move(prepared)});
    const auto old = holders_.find(std::exchange(ticket, issued));
    if (old != holders_.end() && old->second.original == &ticket) holders_.erase(old);
  }

  std::shared_ptr<Prepared> get(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    const auto found = holders_.find(ticket);
    if (found == holders_.end()) {
      core::fail(Kind::value, "kernel", "it was never prepared, or is a copy of one that is gone");
    }
    return found->second.prepared;
  }

 private:
  struct Holder {
    const Ticket* original;
    std::shared_ptr<Prepared> prepared;
  };

  std::mutex mutex_;
  std::unordered_map<Ticket, Holder> holders_;
  Ticket last_ = 0;
};

}  // namespace

extern "C" {

int onepass_fortran_prepare(Ticket* ticket, int count, const State* const* tensors,
                            const State* const* values) {
  return guard([&] {
    auto prepared = std::make_shared<Prepared>();
    Reader reader(&prepared->watches);
    std::vector<core::Assignment> assignments;
    for (int i = 0; i < count; ++i) {
      const ArrayBlock& block = existing_elements("kernel", *tensors[i]);
      const core::Array& elements = reader.array(*tensors[i], block);
      assignments.push_back(
          {&elements, nullptr, conforming(reader.read(*values[i]), elements, block.layout.type)});
    }
    prepared->kernel = Kernel(assignments);
    Registry::instance().set(*ticket, std::move(prepared));
  });
}

/// Where `other` is 0, this only frees.
int onepass_fortran_share(Ticket* ticket, Ticket other) {
  return guard([&] {
    Registry& registry = Registry::instance();
    registry.set(*ticket, other != 0 ? registry.get(other) : nullptr);
  });
}

/// Everything where `part` is null.
int onepass_fortran_run(Ticket ticket, const int* part, const int* parts) {
  return guard([&] {
    const std::shared_ptr<Prepared> prepared = Registry::instance().get(ticket);
    prepared->check_current();
    const Kernel& kernel = prepared->kernel;
    if (part == nullptr) return kernel.run();
    if (*part < 1 || *part > *parts) {
      core::fail(Kind::index, "kernel", "there is no part ", *part, " of ", *parts);
    }
    kernel.run(kernel.window().split(*part - 1, *parts));
  });
}

int onepass_fortran_is_parallelisable(Ticket ticket, bool* answer) {
  return guard([&] { *answer = Registry::instance().get(ticket)->kernel.is_parallelisable(); });
}

int onepass_fortran_rebind(Ticket ticket, int count, const State* const* from,
                           const State* const* to) {
  return guard([&] {
    const std::shared_ptr<Prepared> prepared = Registry::instance().get(ticket);
    std::vector<Watch> watches = prepared->watches;
    std::erase_if(watches, [&](const Watch& watch) {
      return std::find(from, from + count, watch.variable) != from + count;
    });
    Reader reader(&watches);
    std::vector<Kernel::Binding> bindings;
    for (int i = 0; i < count; ++i) {
      const ArrayBlock& old_block = existing_elements("rebind", *from[i]);
      const ArrayBlock& new_block = existing_elements("rebind", *to[i]);
      bindings.emplace_back(reader.array(old_block.layout, old_block.data()),
                            reader.array(*to[i], new_block));
    }
    prepared->kernel.rebind(bindings);
    prepared->watches = std::move(watches);
  });
}

}  // extern "C"

}  // namespace onepass::fortran
