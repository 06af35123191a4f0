// What comes before the elements in a `.npy` file.
#pragma once

#include <string>

#include "io/file.hpp"
#include "onepass/dtype.hpp"
#include "onepass/shape.hpp"

namespace onepass::io {

struct NpyHeader {
  DType type = DType::boolean;
  bool swapped = false;  ///< the byte order is not this machine's
  bool fortran_order = false;
  Shape shape;
};

/// Leaves the file at its first element. An error unless it is long enough for all of them.
NpyHeader read_npy_header(InputFile& file);

/// For row-major elements in this machine's byte order. NumPy has no `bfloat16`.
std::string npy_header(DType type, const Shape& shape);

}  // namespace onepass::io
