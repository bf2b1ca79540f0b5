// `exp`, and the functions that are built on it.

#include <array>
#include <numbers>

#include "codegen/elementary/functions.h"

namespace tilesmith::elementary {
namespace {

/// (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2.
constexpr std::array exp_f32 = {0.49999994, 0.166665211, 0.0416682623, 0.00836867187,
                                0.00138209655};
constexpr std::array exp_f64 = {0.5,
                                0.16666666666666677,
                                0.0416666666666667,
                                0.008333333333321612,
                                0.001388888888886708,
                                0.00019841269886161137,
                                2.480158736004862e-05,
                                2.755724418493244e-06,
                                2.7557243208455015e-07,
                                2.510904219048437e-08,
                                2.092430176390685e-09};

/// (tanh(x) - x) / x^3, in powers of x^2, for |x| up to 0.625.
constexpr std::array tanh_f32 = {-0.333332807, 0.133314058, -0.0537365153, 0.0206281673,
                                 -0.0056922962};
constexpr std::array tanh_f64 = {
    -0.33333333333332854,    0.13333333333261893,   -0.05396825393119043,   0.021869487574554883,
    -0.008863220984690388,   0.003591989043055523,  -0.0014549582640159056, 0.0005863146836013691,
    -0.00022856071705975158, 7.714064438358456e-05, -1.607085484611385e-05};

/// (erf(x) - x) / x, in powers of x^2, for |x| up to 1.
constexpr std::array erf_f32 = {0.128379121,   -0.37612322,   0.112801455,
                                -0.0267102756, 0.00491627585, -0.000562592351};
constexpr std::array erf_f64 = {
    0.12837916709551256,     -0.3761263890318355,     0.11283791670945247,
    -0.026866170643275126,   0.0052239776074150075,   -0.0008548325989313083,
    0.00012055295309615569,  -1.4924744464755018e-05, 1.6447515344380736e-06,
    -1.6209158854142053e-07, 1.3722905689729363e-08,  -7.801062599140802e-10};

/// log(1 - erf(x)), in powers of x - 1, for x from 1 to 4, or to 6 in doubles.
constexpr std::array erf_tail_f32 = {-1.84960556,   -2.63896036,   -0.843213022,
                                     -0.0410623848, 0.00906295981, -0.00116279733};
constexpr std::array erf_tail_f64 = {
    -1.8496055099332482,     -2.6389675142347757,     -0.8431072563594162,
    -0.041561098025058515,   0.010033825179229893,    -0.0019779012177911517,
    0.0002373164461065628,   2.6296290119045968e-05,  -2.719889454693474e-05,
    9.671261723715885e-06,   -2.131817929382031e-06,  2.0471818072807195e-07,
    5.806405720431114e-08,   -3.3412360641811115e-08, 8.524702804457949e-09,
    -1.3202059559435287e-09, 1.1944760136577709e-10,  -4.871042113556735e-12};

/// Stands for (1 + excess) * 2^power.
struct ExpParts {
  Real excess;
  llvm::Value* power;
};

/// For |x| up to somewhat beyond where the result vanishes or overflows.
ExpParts exp_parts(Real x, Accuracy accuracy = Accuracy::Full) {
  const Whole power = nearest_whole(x, std::numbers::log2e);
  const auto [high, low] = ln2_parts(x);
  const Real r = multiply_add(power.real, -low, multiply_add(power.real, -high, x));
  const Real curve = polynomial(accuracy == Accuracy::Full ? x.pick(exp_f32, exp_f64) : exp_f32, r);
  return {multiply_add(curve, r * r, r), power.word};
}

/// Here the result has overflowed, and its power of two is still only one too large.
Real short_of_overflow(Real x) {
  return at_most(x, x.is_double() ? 710 : 89);
}

}  // namespace

Real modest_exp(Real x, Accuracy accuracy) {
  const auto [excess, power] = exp_parts(x, accuracy);
  return (excess + 1) * x.two_to(power);
}

Real exp(Real x, bool scales) {
  Builder& b = x.builder();
  // Some CPUs take a hundred cycles to underflow, and masked scores of attention all would.
  const Condition vanishes = x < (x.is_double() ? -746 : -104);
  const auto [excess, power] = exp_parts(select(vanishes, 0, short_of_overflow(x)));
  const Real fraction = excess + 1;
  if (scales) return select(vanishes, 0, x.with(b.CreateLdexp(fraction.value(), power)));
  // In two halves, since the result may be subnormal or infinite.
  llvm::Value* half = b.CreateAShr(power, 1);
  return select(vanishes, 0, fraction * x.two_to(half) * x.two_to(b.CreateSub(power, half)));
}

Real expm1(Real x) {
  const auto [excess, power] = exp_parts(at_least(short_of_overflow(x), -40));
  // Half the result, since 2^power may overflow where the result does not.
  const Real scale = x.two_to(x.builder().CreateSub(power, x.word(1)));
  const Real half = multiply_add(excess, scale, scale - 0.5);
  // Halving would lose a subnormal's last bit, and the sum a zero's sign.
  return select(abs(x) < 0x1p-60, x, half + half);
}

Real tanh(Real x) {
  const Real size = at_most(abs(x), x.is_double() ? 20 : 10);
  const Real near = odd_series(x.pick(tanh_f32, tanh_f64), size);
  const Real far = x.number(1) - x.number(2) / (modest_exp(size + size) + 1);
  return with_sign_of(x, select(size > 0.625, far, near));
}

Real erf(Real x) {
  const Real size = at_most(abs(x), x.is_double() ? 6 : 4);
  const Real near = multiply_add(polynomial(x.pick(erf_f32, erf_f64), size * size), size, size);
  const Real far =
      x.number(1) - modest_exp(polynomial(x.pick(erf_tail_f32, erf_tail_f64), size - 1));
  return with_sign_of(x, select(size > 1, far, near));
}

}  // namespace tilesmith::elementary
