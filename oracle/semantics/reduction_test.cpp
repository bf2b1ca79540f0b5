// The error bounds, against float arithmetic done in many of the ways that a compiler may do it.
#include "oracle/semantics/reduction.h"

#include <gtest/gtest.h>

#include "driver/inputs.h"
#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

constexpr std::array float_types = {Type::F16, Type::BF16, Type::F32, Type::F64};

double fused(Type type, double a, double b, double c) {
  if (type == Type::F64) return std::fma(a, b, c);
  return round_to(type,
                  std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c)));
}

/// `left * right`, not yet multiplied.
struct Term {
  double left;
  double right = 1;
};

/// Combines two terms at a time, picked at random, and fuses half of the additions.
double in_some_order(Op op, Type type, std::vector<Term> terms, Choices& choices) {
  const auto take = [&] {
    std::swap(terms[choices.below(terms.size())], terms.back());
    const Term term = terms.back();
    terms.pop_back();
    return term;
  };
  const auto value = [&](Term term) { return round_to(type, term.left * term.right); };
  while (terms.size() > 1) {
    const Term a = take();
    const double b = value(take());
    terms.push_back({op == Op::Add && choices.chance(1, 2)
                         ? fused(type, a.left, a.right, b)
                         : round_to(type, float_operation(op, value(a), b))});
  }
  return value(terms[0]);
}

/// Calls `test` with the type, two vectors of one length, and a source of choices.
template <class Test>
void for_many_vectors(Test test) {
  for (const Type type : float_types) {
    for (uint64_t seed = 0; seed < 600; ++seed) {
      Choices choices(seed);
      const Shape shape = {choices.between(2, 12)};
      const ValueStyle style = choices.pick(value_styles);
      SCOPED_TRACE(testing::Message() << to_string(type) << ", seed " << seed);
      test(type, generate_values(type, shape, style, seed),
           generate_values(type, shape, style, ~seed), choices);
    }
  }
}

Enclosure element(const Array& array, int64_t offset) {
  return Enclosure::of(array.float_at(offset));
}

TEST(Bounds, HoldForADotProduct) {
  for_many_vectors([](Type type, const Array& x, const Array& y, Choices& choices) {
    FloatSum sum(type, type);
    std::vector<Term> terms;
    for (int64_t i = 0; i < x.size(); ++i) {
      sum.add(enclose(Op::Mul, type, element(x, i), element(y, i)));
      terms.push_back({x.float_at(i), y.float_at(i)});
    }
    for (int order = 0; order < 10; ++order)
      ASSERT_TRUE(sum.result().contains(in_some_order(Op::Add, type, terms, choices)));
  });
}

TEST(Bounds, HoldForAProduct) {
  for_many_vectors([](Type type, const Array& x, const Array&, Choices& choices) {
    FloatProduct product(type, type);
    std::vector<Term> terms;
    for (int64_t i = 0; i < x.size(); ++i) {
      product.add(element(x, i));
      terms.push_back({x.float_at(i)});
    }
    for (int order = 0; order < 10; ++order) {
      ASSERT_TRUE(product.result().contains(in_some_order(Op::Mul, type, terms, choices)));
    }
  });
}

TEST(Bounds, HoldForEachOperationOnAnyMembersOfItsOperands) {
  for_many_vectors([](Type type, const Array& x, const Array& y, Choices& choices) {
    Enclosure a;
    Enclosure b;
    const int64_t members = std::min<int64_t>(x.size(), choices.between(1, 3));
    for (int64_t i = 0; i < members; ++i) {
      a.include(x.float_at(i));
      b.include(y.float_at(i));
    }
    const double p = x.float_at(choices.between(0, members - 1));
    const double q = y.float_at(choices.between(0, members - 1));
    for (const Op op : {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Min, Op::Max, Op::Pow, Op::Fmod}) {
      ASSERT_TRUE(enclose(op, type, a, b).contains(round_to(type, float_operation(op, p, q))));
    }
    for (const Op op : {Op::Neg, Op::Abs, Op::Exp, Op::Log, Op::Sqrt, Op::Tanh, Op::Erf, Op::Floor,
                        Op::Rint, Op::Expm1, Op::Log1p, Op::Sin, Op::Cos, Op::Atan}) {
      ASSERT_TRUE(enclose(op, type, a).contains(round_to(type, float_operation(op, p, 0))));
    }
    for (const Op op : {Op::Lt, Op::Le, Op::Gt, Op::Ge, Op::Eq, Op::Ne}) {
      const Integer answer = decide(op, a, b);
      ASSERT_TRUE(!answer.decided || (answer.value != 0) == float_comparison(op, p, q));
    }
  });
}

TEST(Bounds, AreNearlyReachedByTheWorstOrder) {
  // Added to 1 one at a time, each of these is lost to rounding.
  constexpr int small_terms = 100;
  FloatSum sum(Type::F32, Type::F32);
  sum.add(Enclosure::of(1));
  for (int i = 0; i < small_terms; ++i) sum.add(Enclosure::of(0x1p-24));
  EXPECT_TRUE(sum.result().contains(1));
  EXPECT_TRUE(sum.result().contains(1 + (small_terms * 0x1p-24)));
  EXPECT_FALSE(sum.result().contains(1 + (2.05 * small_terms * 0x1p-24)));
  EXPECT_FALSE(sum.result().contains(1 - 0x1p-24));
}

TEST(Bounds, ExcludeASumThatDropsOrRepeatsATerm) {
  const Array x = generate_values(Type::F32, {500}, ValueStyle::Real, 1);
  FloatSum sum(Type::F32, Type::F32);
  double total = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    sum.add(element(x, i));
    total += x.float_at(i);
  }
  for (int64_t i = 0; i < x.size(); ++i) {
    EXPECT_FALSE(sum.result().contains(total - x.float_at(i)));
    EXPECT_FALSE(sum.result().contains(total + x.float_at(i)));
  }
}

TEST(Bounds, AllowAFunctionItsStatedErrorAndNoMore) {
  const Enclosure e = enclose(Op::Exp, Type::F32, Enclosure::of(1));
  const double ulp = spacing(Type::F32, M_E);
  EXPECT_TRUE(e.contains(round_to(Type::F32, M_E + (3.4 * ulp))));
  EXPECT_FALSE(e.contains(round_to(Type::F32, M_E + (5.1 * ulp))));
  EXPECT_TRUE(enclose(Op::Sqrt, Type::F32, Enclosure::of(2)).is_point());
}

TEST(Scalars, RoundAsTheCompilerDoes) {
  Choices choices(1);
  for (int i = 0; i < 20000; ++i) {
    // Few bits, so that ties are common.
    const double value = std::ldexp(static_cast<double>(choices.between(-8191, 8191)),
                                    static_cast<int>(choices.between(-150, 130)));
    for (const Type type : float_types) ASSERT_EQ(nearest(type, value), round_to(type, value));
  }
}

}  // namespace
}  // namespace tilesmith::oracle
