// The first call and a warm one of a workload's default schedule, through the C++ library.
//
//   bench-library FILE.tile THREADS SECONDS

#include <fmt/core.h>

#include "driver/inputs.h"
#include "ir/text/parse.h"
#include "support/files/reading.h"
#include "support/median.h"
#include "support/seconds.h"
#include "tilesmith/compiler.h"

int main(int argc, char** argv) try {
  using namespace tilesmith;
  using Clock = std::chrono::steady_clock;
  if (argc != 4) throw std::invalid_argument("usage: bench-library FILE.tile THREADS SECONDS");
  const std::string text = read_file(argv[1]);
  const Case tile = parse_case(text);
  const Arrays values = inputs_for(tile);
  api::Workload workload(text);
  std::map<std::string, api::View> inputs;
  for (const auto& [name, array] : values) {
    const std::span<const std::byte> bytes = array.bytes();
    if (tile.workload.find(name)->role == Role::Const) {
      workload = workload.with_const(name, bytes.data(), bytes.size());
    } else {
      inputs.try_emplace(name, bytes.data(), bytes.size());
    }
  }

  api::Kernel kernel(api::Schedule::by_default(workload), std::stoi(argv[2]));
  const auto call = [&] {
    const Clock::time_point start = Clock::now();
    kernel.run(inputs);
    return 1000 * in_seconds(Clock::now() - start);
  };
  const double first = call();
  std::vector<double> warm;
  for (double left = 1000 * std::stod(argv[3]); left > 0 || warm.size() < 3;)
    left -= warm.emplace_back(call());
  fmt::print("{{\"first_ms\": {}, \"median_ms\": {}}}\n", first, median(warm));
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 2;
}
