// bench-elementary [STRIDE]
//
// The largest error of each generated elementary function, with and without fused multiply-adds.
// Exits 1 if one is beyond what the language states, or if a special value is not C's.
//
// A function of one f32 is tried on every STRIDE-th f32, and by default on all. Every function gets
// a sixteenth as many random arguments, and the values at which such functions tend to go wrong.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "driver/compiled_kernel.h"
#include "ir/operators.h"
#include "ir/text/parse.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith {
namespace {

constexpr int64_t batch = int64_t{1} << 14;

/// A type with bits to spare.
template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class T>
T true_value(Op op, T x, T y) {
  switch (op) {
    case Op::Exp: return std::exp(x);
    case Op::Expm1: return std::expm1(x);
    case Op::Log: return std::log(x);
    case Op::Log1p: return std::log1p(x);
    case Op::Tanh: return std::tanh(x);
    case Op::Erf: return std::erf(x);
    case Op::Sin: return std::sin(x);
    case Op::Cos: return std::cos(x);
    case Op::Atan: return std::atan(x);
    case Op::Pow: return std::pow(x, y);
    default: return std::fmod(x, y);
  }
}

/// One function, compiled for one CPU, and the worst that it has done so far.
template <class T>
class Trial {
 public:
  Trial(Op op, const Cpu& cpu) : op_(op), cpu_(cpu.name), kernel_(compiled(op, cpu)) {}

  void add(T x, T y) {
    x_.push_back(x);
    y_.push_back(y);
    if (std::ssize(x_) == batch) run();
  }

  bool report() {
    while (!x_.empty()) add(1, 1);
    fmt::print("{:5} of {} on {:7} {:.2f} ULPs, at {}\n", operator_of(op_).spelling,
               to_string(type), cpu_, worst_,
               fmt::join(std::span(worst_at_).first(is_binary(op_) ? 2 : 1), ", "));
    return worst_ <= operator_of(op_).ulps;
  }

  static bool is_binary(Op op) { return op == Op::Pow || op == Op::Fmod; }

 private:
  static constexpr Type type = std::is_same_v<T, float> ? Type::F32 : Type::F64;

  static CompiledKernel compiled(Op op, const Cpu& cpu) {
    const Case tile = parse_case(fmt::format(
        "input X: {0}[{1}]\ninput Y: {0}[{1}]\noutput Z[i<{1}]: {0} = {2}(X[i]{3})",
        to_string(type), batch, operator_of(op).spelling, is_binary(op) ? ", Y[i]" : ""));
    return CompiledKernel(accepted(compile(tile.workload, {}, compile_options({}, cpu))));
  }

  double ulps_off(T x, T y, T actual) const {
    const auto expected = true_value<Wider<T>>(op_, x, y);
    const auto nearest = static_cast<T>(expected);
    if (std::isnan(expected) || std::isnan(actual))
      return std::isnan(expected) && std::isnan(actual) ? 0 : INFINITY;
    if (std::signbit(actual) != std::signbit(expected)) return INFINITY;
    const bool must_be_exact = x == 0 || y == 0 || std::isinf(x) || std::isinf(y) || expected == 0;
    if (must_be_exact || std::isinf(actual)) return actual == nearest ? 0 : INFINITY;
    return static_cast<double>(std::abs(actual - expected) /
                               oracle::spacing(type, static_cast<double>(expected)));
  }

  void run() {
    std::vector<T> z(batch);
    kernel_.run(std::array<void*, 3>{x_.data(), y_.data(), z.data()}, nullptr, pool_);
    for (int64_t i = 0; i < batch; ++i) {
      const double error = ulps_off(x_[i], is_binary(op_) ? y_[i] : 1, z[i]);
      if (error <= worst_) continue;
      worst_ = error;
      worst_at_ = {x_[i], y_[i]};
    }
    x_.clear();
    y_.clear();
  }

  Op op_;
  std::string cpu_;
  CompiledKernel kernel_;
  ThreadPool pool_{1};
  std::vector<T> x_;
  std::vector<T> y_;
  double worst_ = 0;
  std::array<T, 2> worst_at_ = {};
};

/// With both signs, and with their neighbors.
template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T size : std::initializer_list<T>{
           0, Limits::min(), 0.5, 0.625, 1, 2, 3, 0x1p20, 0x1p23, 0x1p24, std::log(Limits::max()),
           std::log(Limits::denorm_min()), Limits::infinity(), Limits::quiet_NaN()}) {
    for (const T near : {size, std::nextafter(size, T{0}), std::nextafter(size, Limits::max())})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

/// Arguments of every size, of modest size, and where the function is ill-conditioned.
template <class T>
std::pair<T, T> drawn_arguments(Op op, std::mt19937_64& random) {
  using Bits = std::conditional_t<std::is_same_v<T, float>, uint32_t, uint64_t>;
  const auto any = [&] { return std::bit_cast<T>(static_cast<Bits>(random())); };
  const auto share = [&] { return std::uniform_real_distribution<T>(-1, 1)(random); };
  const auto below = [&](int power) {
    return std::ldexp(share(), static_cast<int>(random() % power));
  };
  switch (random() % 4) {
    case 0: return {any(), any()};
    case 1: return {below(11), std::rint(below(6))};
    case 2: return {below(3), below(3)};
    default: break;
  }
  if (op == Op::Sin || op == Op::Cos)
    return {static_cast<T>(std::rint(below(22)) * (std::numbers::pi_v<long double> / 2)), 0};
  if (op == Op::Fmod) {
    const T divisor = any();
    return {std::rint(below(26)) * divisor, divisor};
  }
  const T small = 1 / below(std::numeric_limits<T>::digits);
  if (op != Op::Pow) return {op == Op::Log ? 1 + small : small, 0};
  return {1 + small, share() * std::log(std::numeric_limits<T>::denorm_min()) / std::log1p(small)};
}

template <class T>
bool is_within_its_ulps(Op op, const Cpu& cpu, int64_t stride) {
  Trial<T> trial(op, cpu);
  const std::vector<T> specials = special_values<T>();
  for (const T x : specials) {
    for (const T y : specials) trial.add(x, y);
  }
  if (std::is_same_v<T, float> && !Trial<T>::is_binary(op)) {
    for (int64_t bits = 0; bits <= UINT32_MAX; bits += stride)
      trial.add(std::bit_cast<float>(static_cast<uint32_t>(bits)), 0);
  }
  std::mt19937_64 random(stride);
  for (int64_t drawn = 0; drawn <= UINT32_MAX / 16; drawn += stride) {
    const auto [x, y] = drawn_arguments<T>(op, random);
    trial.add(x, y);
  }
  return trial.report();
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) {
  using namespace tilesmith;
  const int64_t stride = argc == 2 ? std::strtoll(argv[1], nullptr, 10) : 1;
  if (argc > 2 || stride < 1) {
    fmt::print(stderr, "usage: bench-elementary [STRIDE]\n");
    return 2;
  }
  bool passed = true;
  for (const Cpu& cpu : {native_cpu(), cpu_named(to_string(host_architecture))}) {
    for (const Op op : {Op::Exp, Op::Expm1, Op::Log, Op::Log1p, Op::Tanh, Op::Erf, Op::Sin, Op::Cos,
                        Op::Atan, Op::Pow, Op::Fmod}) {
      passed = is_within_its_ulps<float>(op, cpu, stride) && passed;
      passed = is_within_its_ulps<double>(op, cpu, stride) && passed;
    }
  }
  return passed ? 0 : 1;
}
