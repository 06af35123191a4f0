#include <gtest/gtest.h>

#include "onepass/onepass.hpp"
#include "support/back_ends.hpp"

namespace onepass::test {
namespace {

TEST(Settings, EveryListedTargetCanBeChosen) {
  std::vector<std::string> chosen;
  on_every_target([&] { chosen.push_back(cpu_target()); });
  EXPECT_EQ(chosen, cpu_targets());
}

}  // namespace
}  // namespace onepass::test
