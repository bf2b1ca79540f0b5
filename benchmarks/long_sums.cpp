// The error of long f32 sums along each axis, under default schedules and draws from the tuner's
// space, in native code and in the GPU simulator. It exits with 1 beyond a relative error of 1e-5.
//
//   bench-long-sums [BITS [DRAWS]]    2^BITS terms, by default 26, and 3 draws

#include <fmt/core.h>

#include <cmath>

#include "fuzz/generate/tuned.h"
#include "graph/executable.h"
#include "ir/text/parse.h"
#include "oracle/interpret/interpreter.h"
#include "support/choices.h"

namespace tilesmith {
namespace {

constexpr int64_t results = 2;

Array sums_of(const Case& tile, const Arrays& inputs) {
  const std::array code = {
      accepted(compile(tile.workload, tile.trace, compile_options(tile.target)))};
  if (tile.target.is_gpu())
    return oracle::interpret(code[0].kernel, inputs).value().outputs.at("Y");
  ThreadPool pool(available_cpus());
  return Executable(whole_model(tile.workload), single_task("sum", tile.workload).calls, code, pool)
      .run(inputs)
      .at("Y");
}

/// Returns the worst error.
double measure(int64_t terms, bool is_along_rows, uint64_t draws) {
  Array x(Type::F32, is_along_rows ? Shape{results, terms} : Shape{terms, results});
  std::array<double, results> exact = {};
  Choices choices(1);
  for (int64_t offset = 0; offset < x.size(); ++offset) {
    // Equal terms round alike, which is the worst for a chain of additions.
    const int64_t result = is_along_rows ? offset / terms : offset % results;
    x.set_float(offset, result == 0 ? 0.1 : static_cast<double>(choices.below(1 << 24)) * 0x1p-24);
    exact[result] += x.float_at(offset);
  }
  double worst = 0;
  for (const std::string target : {"cpu", "cuda"}) {
    Case tile = parse_case(fmt::format(
        "target {}\ninput X: {}\noutput Y[i<{}]: f32 = sum(k<{}; X[{}])", target,
        to_string(x.type(), x.shape()), results, terms, is_along_rows ? "i, k" : "k, i"));
    for (uint64_t draw = 0; draw <= draws; ++draw) {
      tile.seed = draw;
      if (draw > 0) tile.trace = fuzz::draw_trace(tile);
      const Array sums = sums_of(tile, {{"X", x}});
      double error = 0;
      for (int64_t i = 0; i < results; ++i)
        error = std::max(error, std::abs((sums.float_at(i) / exact[i]) - 1));
      fmt::print("{:8}{:6}{:10}{:.1e}\n", is_along_rows ? "rows" : "columns", target,
                 draw == 0 ? "default" : fmt::format("draw {}", draw), error);
      std::fflush(stdout);
      worst = std::max(worst, error);
    }
  }
  return worst;
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  const int64_t terms = int64_t{1} << (argc > 1 ? std::stoi(argv[1]) : 26);
  const uint64_t draws = argc > 2 ? std::stoul(argv[2]) : 3;
  const double rows = tilesmith::measure(terms, true, draws);
  return std::max(rows, tilesmith::measure(terms, false, draws)) <= 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
