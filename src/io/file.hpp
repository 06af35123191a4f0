// Files whose failures become errors that give the operation, the path and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "core/fail.hpp"

namespace onepass::io {

template <class... Parts>
[[noreturn]] void refuse_file(const char* operation, const std::string& path,
                              const Parts&... cause) {
  core::fail(Error::Kind::file, operation, '\'', path, "': ", cause...);
}

/// Owns a file descriptor, which is negative if opening failed.
class Handle {
 public:
  explicit Handle(int descriptor) : descriptor_(descriptor) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { close(); }

  int get() const { return descriptor_; }
  /// Whether it succeeded.
  bool close();

 private:
  int descriptor_;
};

/// A regular file, read from the start.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  std::int64_t remaining() const { return size_ - position_; }
  /// An error where the file ends first.
  void read(void* to, std::int64_t bytes);
  void skip(std::int64_t bytes) { position_ += bytes; }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    refuse_file("load", path_, cause...);
  }

 private:
  std::string path_;
  Handle handle_;
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
};

using Bytes = std::span<const std::byte>;

/// Gives the file these contents in one step, or leaves it as it was. It follows symbolic links,
/// and an existing file keeps its permissions. A device or a pipe is written in place.
void replace_file(const std::string& path, std::initializer_list<Bytes> contents);

}  // namespace onepass::io
