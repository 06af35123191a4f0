#include <algorithm>

#include "boundary.hpp"
#include "onepass/kernel.hpp"

struct onepass_kernel {
  onepass::Kernel value;
};

using namespace onepass;
using namespace onepass::c;

onepass_status onepass_kernel_create(onepass_kernel** result, int count,
                                     const onepass_assignment* assignments) {
  return make(__func__, result,
              [&](Call call) { return Kernel(call.assignments(count, assignments)); });
}

void onepass_kernel_free(onepass_kernel* kernel) { delete kernel; }

onepass_status onepass_kernel_run(const onepass_kernel* kernel) {
  return guard(__func__, [&](Call call) { call.present(kernel, "kernel")->value.run(); });
}

onepass_status onepass_kernel_run_part(const onepass_kernel* kernel, int64_t part, int64_t parts) {
  return guard(__func__, [&](Call call) {
    const Kernel& prepared = call.present(kernel, "kernel")->value;
    prepared.run(prepared.window().split(part, parts));
  });
}

onepass_status onepass_kernel_run_window(const onepass_kernel* kernel,
                                         const onepass_window* window) {
  return guard(__func__, [&](Call call) {
    const int rank = call.present(window, "window")->rank;
    if (rank > max_rank) core::refuse_rank();
    call.present(kernel, "kernel")
        ->value.run(
            {call.list(rank, window->begin, "window"), call.list(rank, window->end, "window")});
  });
}

onepass_status onepass_kernel_window(onepass_window* window, const onepass_kernel* kernel) {
  return guard(__func__, [&](Call call) {
    const Window whole = call.present(kernel, "kernel")->value.window();
    *call.present(window, "window") = {whole.end.size(), {}, {}};
    std::ranges::copy(whole.end, window->end);
  });
}

onepass_status onepass_kernel_is_parallelisable(bool* answer, const onepass_kernel* kernel) {
  return guard(__func__, [&](Call call) {
    *call.present(answer, "answer") = call.present(kernel, "kernel")->value.is_parallelisable();
  });
}

onepass_status onepass_kernel_rebind(onepass_kernel* kernel, int count,
                                     const onepass_binding* bindings) {
  return guard(__func__, [&](Call call) {
    std::vector<Kernel::Binding> arrays;
    for (const onepass_binding& each : call.list(count, bindings, "bindings")) {
      arrays.emplace_back(call.array(each.from, "from"), call.array(each.to, "to"));
    }
    call.present(kernel, "kernel")->value.rebind(arrays);
  });
}
