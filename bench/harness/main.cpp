// The command line of every benchmark program. It prints tab-separated lines for bench/driver.
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/harness.hpp"

namespace bench {
namespace {

constexpr const char* usage = R"(usage:
  about                             the library and its version
  list                              each case (group/row/size) and its description
  time REPETITIONS SECONDS CASE...  each case, its median time and its first call's, in seconds
)";

std::string case_name(const Row& row, const Extents& extents) {
  std::string name = row.group + '/' + row.name;
  char separator = '/';
  for (const Index extent : extents) {
    name += separator + std::to_string(extent);
    separator = 'x';
  }
  return name;
}

/// A program with no bodies of its own times the plain loops.
Body body_of(const Row& row) {
  if (bodies().empty()) return row.loop;
  return bodies().contains(row.name) ? bodies().at(row.name) : nullptr;
}

void list_cases() {
  for (const Row& row : rows()) {
    if (body_of(row) == nullptr) continue;
    for (const Extents& extents : row.sizes) {
      std::cout << case_name(row, extents) << '\t' << row.description << '\n';
    }
  }
}

Timing time_case(const std::string& name, Effort effort) {
  for (const Row& row : rows()) {
    for (const Extents& extents : row.sizes) {
      if (case_name(row, extents) == name && body_of(row) != nullptr) {
        return Run::measure(body_of(row), row.loop, extents, effort);
      }
    }
  }
  throw std::runtime_error("no such case");
}

/// Goes on after a case fails, so that one run shows every failure.
bool time_cases(const std::vector<std::string>& names, Effort effort) {
  bool passed = true;
  for (const std::string& name : names) {
    try {
      const Timing timing = time_case(name, effort);
      std::cout << name << '\t' << timing.median << '\t' << timing.first << '\n' << std::flush;
    } catch (const std::exception& error) {
      std::cerr << about() << ": " << name << ": " << error.what() << '\n';
      passed = false;
    }
  }
  return passed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::string command = argc > 1 ? argv[1] : "";
  if (command == "about") {
    std::cout << bench::about() << '\n';
  } else if (command == "list") {
    bench::list_cases();
  } else if (command == "time" && argc >= 4) {
    const bench::Effort effort{std::stoi(argv[2]), std::stod(argv[3])};
    return bench::time_cases({argv + 4, argv + argc}, effort) ? 0 : 1;
  } else {
    std::cerr << bench::usage;
    return 2;
  }
}
