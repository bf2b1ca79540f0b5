// `sin`, `cos` and `atan`.

#include <array>
#include <numbers>

#include "codegen/elementary/functions.h"

namespace tilesmith::elementary {
namespace {

/// (sin(r) - r) / r^3, in powers of r^2, for |r| up to pi / 4.
constexpr std::array sin_f32 = {-0.1666665459, 0.008332159936, -0.000195151937};
constexpr std::array sin_f64 = {-0.1666666666666663,     0.008333333333322104,
                                -0.00019841269829580307, 2.755731361865722e-06,
                                -2.5050747388011158e-08, 1.589621069422472e-10};

/// (cos(r) - 1) / r^2, likewise.
constexpr std::array cos_f32 = {-0.4999999972, 0.04166662328, -0.001388676274, 2.439036735e-05};
constexpr std::array cos_f64 = {-0.5,
                                0.04166666666666649,
                                -0.001388888888886389,
                                2.4801587285001184e-05,
                                -2.755731333730924e-07,
                                2.087560841400844e-09,
                                -1.1354510004317827e-11};

/// (atan(x) - x) / x^3, in powers of x^2, for |x| up to 1.
constexpr std::array atan_f32 = {-0.3333315148,  0.199937426,   -0.142108028,   0.1066499322,
                                 -0.07550033854, 0.04318592804, -0.01635190303, 0.002916674474};
constexpr std::array atan_f64 = {
    -0.33333333333333065,  0.19999999999951126,   -0.14285714282556722,    0.11111111006503124,
    -0.09090906993980921,  0.07692279736351978,   -0.06666403231329254,    0.058805229706810916,
    -0.052534972466154926, 0.04722250599632207,   -0.04218992799529884,    0.03663814524774844,
    -0.02989792362620416,  0.02197759728779885,   -0.013893752730643194,   0.007191698708259628,
    -0.002882451634969675, 0.0008304524929652441, -0.00015197288117915425, 1.3206275930466744e-05};

/// pi / 2 as a sum. All parts but the last have 33 bits, so that their products with a count of 20
/// bits are exact. Floats do without the last.
constexpr std::array quarter_turn = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                     0x1.b839a252049c1p-104};
constexpr double largest_angle = 0x1p20;

}  // namespace

/// The angle is a count of quarter turns and a rest. Near a zero of the function nearly all of it
/// cancels, so even for floats the rest is taken in doubles.
Real sin_or_cos(Op op, Real x) {
  Builder& b = x.builder();
  const Real size = abs(x);
  Real rest = size.as_double();
  const Whole count = nearest_whole(rest, 2 * std::numbers::inv_pi);
  for (const double part : x.pick(std::span(quarter_turn).first(3), quarter_turn))
    rest = multiply_add(count.real, -part, rest);
  const Real r = rest.rounded_like(x);
  const Real sine = odd_series(x.pick(sin_f32, sin_f64), r);
  const Real square = r * r;
  const Real cosine = multiply_add(polynomial(x.pick(cos_f32, cos_f64), square), square, 1);

  // The cosine is the sine of a quarter turn more. Of the quadrant, bit 0 picks the polynomial and
  // bit 1 the sign.
  llvm::Value* quadrant =
      b.CreateAdd(b.CreateTrunc(count.word, x.words()), x.word(op == Op::Cos ? 1 : 0));
  const Condition is_odd = {&b, b.CreateIsNotNull(b.CreateAnd(quadrant, 1))};
  llvm::Value* flips = b.CreateShl(quadrant, x.type()->getScalarSizeInBits() - 2);
  if (op == Op::Sin) flips = b.CreateXor(flips, x.bits());
  return unless_rare(negated_by(flips, select(is_odd, cosine, sine)), size > largest_angle, op,
                     {x});
}

Real atan(Real x) {
  const Real size = abs(x);
  const Condition is_steep = size > 1;
  const Real angle =
      odd_series(x.pick(atan_f32, atan_f64), select(is_steep, x.number(1) / size, size));
  return with_sign_of(x, select(is_steep, x.number(std::numbers::pi / 2) - angle, angle));
}

}  // namespace tilesmith::elementary
