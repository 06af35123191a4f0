#pragma once

#include <Eigen/Core>
#include <utility>
#ifdef EIGEN_USE_THREADS
#include <Eigen/ThreadPool>
#include <thread>
#endif

namespace bench {

template <class T>
using Vector = Eigen::Array<T, Eigen::Dynamic, 1>;
template <class T, int Columns = Eigen::Dynamic>
using Matrix = Eigen::Array<T, Eigen::Dynamic, Columns, Eigen::RowMajor>;

#ifdef EIGEN_USE_THREADS
inline Eigen::ThreadPool pool(static_cast<int>(std::thread::hardware_concurrency()));
inline Eigen::CoreThreadPoolDevice device(pool);
#endif

/// `into(r) = e` is `r = e`, on all cores in the program that has threads.
template <class Destination>
decltype(auto) into(Destination&& destination) {
#ifdef EIGEN_USE_THREADS
  return destination.device(device);
#else
  return std::forward<Destination>(destination);
#endif
}

}  // namespace bench
