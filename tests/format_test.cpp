// The expected texts are NumPy 2.4's `str`.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <locale>
#include <onepass/onepass.hpp>
#include <sstream>
#include <string>

namespace onepass::test {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();

template <class T = double>
std::string row(std::initializer_list<T> values) {
  return to_string(Tensor<T>::create(values));
}

template <class T>
std::string single(T value) {
  return to_string(Tensor<T>::scalar(value));
}

TEST(Format, AlignsIntegersAndBooleans) {
  EXPECT_EQ(to_string(Tensor<int>({2, 2}, {1, -20, 300, 4})), "[[  1 -20]\n [300   4]]");
  EXPECT_EQ(row<std::int8_t>({65, -128}), "[  65 -128]");
  EXPECT_EQ(row<std::uint64_t>({UINT64_MAX}), "[18446744073709551615]");
  EXPECT_EQ(row<bool>({true, false}), "[ True False]");
  EXPECT_EQ(row<bool>({true}), "[ True]");
}

TEST(Format, AlignsFloatsOnThePoint) {
  EXPECT_EQ(row({1.0, 2.0}), "[1. 2.]");
  EXPECT_EQ(row({1.5, -20.25, 0.0, -0.0}), "[  1.5  -20.25   0.    -0.  ]");
  EXPECT_EQ(row({1.0 / 3, 0.1 + 0.2}), "[0.33333333 0.3       ]");
  EXPECT_EQ(row({0.9999999999}), "[1.]");
  EXPECT_EQ(row({1.0, std::nan(""), -inf}), "[  1.  nan -inf]");
  EXPECT_EQ(row({inf, std::nan("")}), "[inf nan]");
}

TEST(Format, ShowsOnlyTheDigitsThatATypeHas) {
  EXPECT_EQ(row({0.1F, 1.0F / 3}), "[0.1        0.33333334]");
  EXPECT_EQ(row<float16>({0.1, 3.14159}), "[0.1  3.14]");
  EXPECT_EQ(row<bfloat16>({0.1, 3.14159}), "[0.1  3.14]");
}

TEST(Format, SwitchesToExponentsForExtremeOrUnlikeSizes) {
  EXPECT_EQ(row({1.0, 1000.0}), "[   1. 1000.]");
  EXPECT_EQ(row({1.0, 1001.0}), "[1.000e+00 1.001e+03]");
  EXPECT_EQ(row({1e-4}), "[0.0001]");
  EXPECT_EQ(row({9e-5}), "[9.e-05]");
  EXPECT_EQ(row({99999999.0}), "[99999999.]");
  EXPECT_EQ(row({1e8}), "[1.e+08]");
  EXPECT_EQ(row({1e6F}), "[1.e+06]");
  EXPECT_EQ(row({-1.5e-300, 0.0, inf}), "[-1.5e-300  0.0e+000       inf]");
}

TEST(Format, WritesRankZeroInFull) {
  EXPECT_EQ(single(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(single(2.0), "2.0");
  EXPECT_EQ(single(1e15), "1000000000000000.0");
  EXPECT_EQ(single(1e16), "1e+16");
  EXPECT_EQ(single(5e-324), "5e-324");
  EXPECT_EQ(single(0.1F), "0.1");
  EXPECT_EQ(single(-inf), "-inf");
  EXPECT_EQ(single(true), "True");
  EXPECT_EQ(single(-7), "-7");
}

TEST(Format, WritesEmptyTensorsAndPlaceholders) {
  EXPECT_EQ(to_string(zeros({3, 0})), "[]");
  EXPECT_EQ(to_string(Tensor<float>::placeholder({2, 3}) + 1),
            "placeholder(float32, shape=(2, 3))");
}

TEST(Format, SeparatesHigherAxesWithBlankLines) {
  EXPECT_EQ(to_string(reshape(arange(8), {2, 2, 1, 2})),
            "[[[[0 1]]\n\n  [[2 3]]]\n\n\n [[[4 5]]\n\n  [[6 7]]]]");
}

TEST(Format, WrapsLongRows) {
  EXPECT_EQ(to_string(arange(26)),
            "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  EXPECT_EQ(to_string(reshape(arange(16) * 0.5, {1, 16})),
            "[[0.  0.5 1.  1.5 2.  2.5 3.  3.5 4.  4.5 5.  5.5 6.  6.5 7.  7.5]]");
  EXPECT_EQ(to_string(reshape(arange(20) * 0.5 + 0.5, {1, 20})),
            "[[ 0.5  1.   1.5  2.   2.5  3.   3.5  4.   4.5  5.   5.5  6.   6.5  7.\n"
            "   7.5  8.   8.5  9.   9.5 10. ]]");
}

TEST(Format, SummarisesMoreThanAThousandElements) {
  EXPECT_EQ(to_string(arange(1000)).find("..."), std::string::npos);
  EXPECT_EQ(to_string(arange(1001)), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(to_string(transpose(reshape(arange(1200), {2, 600}))),
            "[[   0  600]\n [   1  601]\n [   2  602]\n ...\n"
            " [ 597 1197]\n [ 598 1198]\n [ 599 1199]]");
}

TEST(Format, EvaluatesOnlyWhatItShows) {
  int calls = 0;
  const auto counted = apply(zeros<int>({300, 300}), [&](int x) { return ++calls, x; });
  const std::string line = "[0 0 0 ... 0 0 0]";
  const std::string three = line + "\n " + line + "\n " + line;
  EXPECT_EQ(to_string(counted), "[" + three + "\n ...\n " + three + "]");
  EXPECT_EQ(calls, 36);
  EXPECT_EQ(to_string(broadcast_to(zeros<int>({1}), {1LL << 50})), line);
}

TEST(Format, IgnoresTheLocaleAndTheRoundingMode) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto values = Tensor<float>::create({1234.5F, 1000.1F});
  const std::locale before = std::locale::global(std::locale(std::locale(), new Commas));
  std::fesetround(FE_UPWARD);
  std::ostringstream stream;
  stream << values << Tensor<int>::placeholder({1000});
  std::fesetround(FE_TONEAREST);
  std::locale::global(before);
  EXPECT_EQ(stream.str(), "[1234.5 1000.1]placeholder(int32, shape=(1000,))");
}

}  // namespace
}  // namespace onepass::test
