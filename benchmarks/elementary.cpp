// The largest error of the generated `exp`, `tanh` and `erf` over every f32, with and without fused
// multiply-adds. Exits 1 if one is beyond what the language states.
#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "driver/compiled_kernel.h"
#include "ir/operators.h"
#include "ir/text/parse.h"
#include "oracle/semantics/scalar.h"

namespace tilesmith {
namespace {

constexpr int64_t batch = int64_t{1} << 16;

double ulps_between(float actual, double expected) {
  if (std::isnan(expected) || std::isnan(actual))
    return std::isnan(expected) && std::isnan(actual) ? 0 : INFINITY;
  if (std::isinf(actual) && actual == static_cast<float>(expected)) return 0;
  return std::abs(actual - expected) / oracle::spacing(Type::F32, expected);
}

bool is_within_its_ulps(Op op, const Cpu& cpu) {
  const Operator& function = operator_of(op);
  const Case tile = parse_case(
      fmt::format("input X: f32[{0}]\noutput Y[i<{0}]: f32 = {1}(X[i])", batch, function.spelling));
  ThreadPool pool(1);
  const CompiledKernel kernel(accepted(compile(tile.workload, {}, compile_options({}, cpu))));
  std::vector<float> x(batch);
  std::vector<float> y(batch);
  std::pair<double, float> worst;
  for (int64_t first = 0; first <= UINT32_MAX; first += batch) {
    for (int64_t i = 0; i < batch; ++i)
      x[i] = std::bit_cast<float>(static_cast<uint32_t>(first + i));
    kernel.run(std::array<void*, 2>{x.data(), y.data()}, nullptr, pool);
    for (int64_t i = 0; i < batch; ++i) {
      const double error = ulps_between(y[i], oracle::float_operation(op, x[i], 0));
      if (error > worst.first) worst = {error, x[i]};
    }
  }
  fmt::print("{:5} on {:7} {:.2f} ULPs, at {}\n", function.spelling, cpu.name, worst.first,
             worst.second);
  return worst.first <= function.ulps;
}

}  // namespace
}  // namespace tilesmith

int main() {
  using namespace tilesmith;
  bool passed = true;
  for (const Cpu& cpu : {native_cpu(), cpu_named(to_string(host_architecture))}) {
    for (const Op op : {Op::Exp, Op::Tanh, Op::Erf}) passed = is_within_its_ulps(op, cpu) && passed;
  }
  return passed ? 0 : 1;
}
