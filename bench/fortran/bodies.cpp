// Times the statements of rows.F90.
#include "rows/buffer.hpp"

namespace bench {

template <class T>
using Statement = void(Index n, T* r, T* a, T* b, T* c, T* d);

extern "C" {
Statement<float> prepare_sp, multiply_statement, horner_statement, gate_statement, mask_statement;
Statement<double> prepare_dp, arithmetic_statement, log_density_statement, saturation_statement,
    haversine_statement;
}

namespace {

template <class T>
void time(Run& run, Index n, Statement<T>* prepare, Statement<T>* statement, bool reduces = false) {
  Buffer<T> a(n), b(n), c(n), d(n), r(reduces ? 1 : n);
  randomise(a, b, c, d);
  prepare(n, r.data(), a.data(), b.data(), c.data(), d.data());
  run.time([=] { statement(n, r.data(), a.data(), b.data(), c.data(), d.data()); }, r);
}

BENCH(multiply_f90) { time(run, extents[0], prepare_sp, multiply_statement); }
BENCH(arithmetic_f90) { time(run, extents[0], prepare_dp, arithmetic_statement); }
BENCH(horner_f90) { time(run, extents[0], prepare_sp, horner_statement); }
BENCH(log_density_f90) { time(run, extents[0], prepare_dp, log_density_statement, true); }
BENCH(saturation_f90) { time(run, extents[0], prepare_dp, saturation_statement); }
BENCH(haversine_f90) { time(run, extents[0], prepare_dp, haversine_statement); }
BENCH(gate_f90) { time(run, extents[0], prepare_sp, gate_statement); }
BENCH(mask_f90) { time(run, extents[0], prepare_sp, mask_statement); }

}  // namespace
}  // namespace bench
