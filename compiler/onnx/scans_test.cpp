// The operators that are made of scans, scatters and passes, at lengths that ONNX's node tests do
// not reach. Each model is compiled once, with open sizes, and held to the plain algorithm.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "onnx/testing.h"

namespace tilesmith {
namespace {

class OpenModel {
 public:
  explicit OpenModel(const std::string& graph)
      : model_(import_model(onnx_model(graph))),
        parts_(optimize(model_, {})),
        executable_(model_, parts_.calls, compile_tasks(parts_.tasks), pool_) {}

  Array run(const Arrays& inputs) { return executable_.run(inputs).at("y"); }

 private:
  ThreadPool pool_{2};
  Model model_;
  Partition parts_;
  Executable executable_;
};

/// Whole numbers up to `most`.
Array drawn_floats(const Shape& shape, int64_t most, Choices& choices) {
  Array values(Type::F32, shape);
  for (int64_t offset = 0; offset < values.size(); ++offset)
    values.set_float(offset, static_cast<double>(choices.between(0, most)));
  return values;
}

std::vector<int64_t> integers_in(const Array& values) {
  std::vector<int64_t> integers(values.size());
  for (int64_t offset = 0; offset < values.size(); ++offset)
    integers[offset] = values.int_at(offset);
  return integers;
}

std::vector<int64_t> stable_order(const Array& keys, bool largest) {
  std::vector<int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](int64_t k) {
    return std::pair(std::isnan(keys.float_at(k)),
                     std::isnan(keys.float_at(k)) ? 0 : keys.float_at(k));
  };
  std::ranges::stable_sort(
      order, [&](int64_t a, int64_t b) { return largest ? key(a) > key(b) : key(a) < key(b); });
  return order;
}

TEST(TopK, RanksLongRowsWithTiesAndNaN) {
  Choices choices(0);
  for (const bool largest : {false, true}) {
    OpenModel model("(float[n] x) => (int64 y) <int64[1] k = {50}> { v, y = TopK<largest = " +
                    std::to_string(static_cast<int>(largest)) + ">(x, k) }");
    for (const int64_t length : {50, 51, 1000, 150'001}) {
      Array x = drawn_floats({length}, length / 8, choices);
      for (int odd = 0; odd < 40; ++odd)
        x.set_float(choices.between(0, length - 1), choices.pick({NAN, INFINITY, -INFINITY}));
      std::vector<int64_t> expected = stable_order(x, largest);
      expected.resize(50);
      EXPECT_EQ(integers_in(model.run({{"x", x}})), expected) << length;
    }
  }
}

TEST(TopK, SortsRowsOfEveryWidthOfEntry) {
  Choices choices(0);
  for (const auto& [type, length] :
       {std::pair{Type::F16, 7}, {Type::U8, 17}, {Type::U32, 100}, {Type::I64, 257}}) {
    const Array x = drawn_floats({length}, 20, choices);
    OpenModel model(
        fmt::format("(float[{0}] x) => (int64 y) <int64[1] k = {{{0}}}> {{ "
                    "c = Cast<to = {1}>(x) v, y = TopK<largest = 0>(c, k) }}",
                    length, onnx_code(type)));
    EXPECT_EQ(integers_in(model.run({{"x", x}})), stable_order(x, false)) << length;
  }
}

TEST(ArgMax, SettlesTiesAndNaNInLongRows) {
  Choices choices(0);
  for (const bool takes_last : {false, true}) {
    OpenModel model("(float[n] x) => (int64 y) { y = ArgMax<select_last_index = " +
                    std::to_string(static_cast<int>(takes_last)) + ">(x) }");
    for (const double odd : {9.0, static_cast<double>(NAN)}) {
      Array x = drawn_floats({5000}, 8, choices);
      for (const int64_t place : {77, 1030, 4990}) x.set_float(place, odd);
      EXPECT_EQ(model.run({{"x", x}}).int_at(0), takes_last ? 4990 : 77);
    }
  }
}

TEST(TopK, PutsABlockOfNaNBehindOneWithAnInfinity) {
  Array x(Type::F32, {4096});
  for (int64_t k = 0; k < x.size(); ++k) x.set_float(k, k == 4000 ? INFINITY : NAN);
  OpenModel model(
      "(float[4096] x) => (int64 y) <int64[1] k = {2}> { v, y = TopK<largest = 0>(x, k) }");
  EXPECT_EQ(integers_in(model.run({{"x", x}})), (std::vector<int64_t>{4000, 0}));
}

TEST(TopK, FindsTheFirstOfItsOneLargest) {
  Array x(Type::F32, {5000});
  for (int64_t k = 0; k < x.size(); ++k) x.set_float(k, k % 1000 == 999 ? NAN : INFINITY);
  OpenModel model("(float[n] x) => (int64 y) <int64[1] k = {1}> { v, y = TopK(x, k) }");
  EXPECT_EQ(integers_in(model.run({{"x", x}})), std::vector<int64_t>{999});
}

TEST(TopK, TakesItsCountFromData) {
  Choices choices(0);
  OpenModel model("(float[100000] x, int64[1] k) => (int64 y) { v, y = TopK(x, k) }");
  const Array x = drawn_floats({100'000}, 5000, choices);
  for (const int64_t count : {0, 1, 77, 100'000}) {
    std::vector<int64_t> expected = stable_order(x, true);
    expected.resize(count);
    const Array k = array_of("i64[1] = [" + std::to_string(count) + "]");
    EXPECT_EQ(integers_in(model.run({{"x", x}, {"k", k}})), expected) << count;
  }
}

TEST(TopK, RanksRowsWhoseLengthALoopDecides) {
  OpenModel model(R"((float[9, 2] x, int64 trips) => (int64 y)
      <int64[1] k = {3}, int64[1] one = {1}, int64[1] end = {99}, bool yes = {1}> {
    rest = Loop(trips, yes, x) <body = body (int64 i, bool go, float[?, ?] a)
                                        => (bool on, float[?, ?] b) {
      on = Identity(go)
      b = Slice(a, one, end)
    }>
    v, y = TopK<axis = 0>(rest, k)
  })");
  const Array x = array_of("f32[9, 2] = [9, 9, 8, 8, 1, 7, 5, 2, 3, 6, 7, 0, 2, 4, 6, 1, 0, 5]");
  EXPECT_EQ(integers_in(model.run({{"x", x}, {"trips", array_of("i64[] = [2]")}})),
            (std::vector<int64_t>{3, 0, 5, 2, 1, 6}));
}

/// For one image and class, with the thresholds 0.25 and 10.
std::vector<int64_t> greedy_choice(const Array& boxes, const Array& scores, size_t limit) {
  const auto overlap = [&](int64_t a, int64_t b) {
    double area = 1;
    for (int64_t axis = 0; axis < 2; ++axis) {
      const auto ends = [&](int64_t box) {
        return std::minmax(
            {boxes.float_at((4 * box) + axis), boxes.float_at((4 * box) + axis + 2)});
      };
      area *= std::max(
          std::min(ends(a).second, ends(b).second) - std::max(ends(a).first, ends(b).first), 0.0);
    }
    return area;
  };
  std::vector<int64_t> kept;
  std::vector<int64_t> triples;
  for (const int64_t box : stable_order(scores, true)) {
    const auto hides = [&](int64_t other) {
      return 5 * overlap(box, other) > overlap(box, box) + overlap(other, other);
    };
    if (kept.size() == limit || scores.float_at(box) <= 10 || std::ranges::any_of(kept, hides))
      continue;
    kept.push_back(box);
    triples.insert(triples.end(), {0, 0, box});
  }
  return triples;
}

TEST(NonMaxSuppression, ChoosesGreedilyUpToItsLimit) {
  Choices choices(0);
  for (const int64_t limit : {int64_t{7}, int64_t{100}, INT64_MAX}) {
    OpenModel model(
        "(float[1, n, 4] b, float[1, 1, n] s) => (int64 y) <int64 m = {" + std::to_string(limit) +
        "}, float o = {0.25}, float t = {10}> { y = NonMaxSuppression(b, s, m, o, t) }");
    for (const int64_t count : {1, 6, 15, 300, 2000}) {
      const Array boxes = drawn_floats({1, count, 4}, 12, choices);
      const Array scores = drawn_floats({1, 1, count}, 100, choices);
      EXPECT_EQ(integers_in(model.run({{"b", boxes}, {"s", scores}})),
                greedy_choice(boxes, scores, limit))
          << count << " boxes, at most " << limit;
    }
  }
}

/// With a step for each pair of an element and an update, this would take hours.
TEST(ScatterND, AssignsThroughAMaskOfAMillionElements) {
  OpenModel model(R"((float[n] x) => (float y) <float half = {0.5}> {
    m = Greater(x, half) a = NonZero(m) at = Transpose(a)
    picked = Compress(x, m) negated = Neg(picked) y = ScatterND(x, at, negated) })");
  Choices choices(0);
  for (const int64_t most : {0, 3}) {
    const Array x = drawn_floats({1'000'000}, most, choices);
    const Array y = model.run({{"x", x}});
    for (int64_t k = 0; k < x.size(); ++k) ASSERT_EQ(y.float_at(k), -x.float_at(k)) << k;
  }
}

TEST(DFT, AFactoredLengthGivesTheDefiningSums) {
  Choices choices(0);
  for (const int64_t length : {32, 256, 2048, 4096}) {
    const Array x = drawn_floats({1, length, 2}, 9, choices);
    const Array y =
        OpenModel("(float[n, " + std::to_string(length) + ", 2] x) => (float y) { y = DFT(x) }")
            .run({{"x", x}});
    for (int64_t k = 0; k < length; k += 7) {
      std::complex<double> sum;
      for (int64_t t = 0; t < length; ++t) {
        const double turns = static_cast<double>(k * t) / static_cast<double>(length);
        sum += std::complex(x.float_at(2 * t), x.float_at((2 * t) + 1)) *
               std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      const std::complex actual(y.float_at(2 * k), y.float_at((2 * k) + 1));
      ASSERT_LE(std::abs(actual - sum), 1e-6 * (std::abs(sum) + 1)) << k << " of " << length;
    }
  }
}

TEST(DFT, AHugeElementSparesThePartsThatItMeetsAtAQuarterTurn) {
  for (const int64_t length : {18, 64}) {
    OpenModel model("(float[1, " + std::to_string(length) + ", 1] x) => (float y) { y = DFT(x) }");
    for (int64_t t = 0; t < length; ++t) {
      Array x(Type::F32, {1, length, 1});
      x.set_float(t, 1e30);
      const Array y = model.run({{"x", x}});
      for (int64_t k = 0; k < length; ++k) {
        if (4 * k * t % length != 0) continue;
        const int64_t spared = 1 - (4 * k * t / length % 2);
        ASSERT_EQ(y.float_at((2 * k) + spared), 0) << t << " to " << k << " of " << length;
      }
    }
  }
}

TEST(CumSum, StaysAccurateOverMillionsOfTerms) {
  Array x(Type::F32, {1 << 22});
  for (int64_t k = 0; k < x.size(); ++k) x.set_float(k, 0.1);
  const Array y =
      OpenModel("(float[n] x) => (float y) <int64 a = {0}> { y = CumSum(x, a) }").run({{"x", x}});
  EXPECT_NEAR(y.float_at(x.size() - 1), 419430.4, 0.05);
}

}  // namespace
}  // namespace tilesmith
