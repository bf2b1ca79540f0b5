// Counts the work in the kernels of a fixed set of generated cases, and holds it to the stored
// counts. So a pass that stops optimizing is noticed, with no timing.
//
//   bench-waste FILE            fails if a count is above that in FILE
//   bench-waste FILE --store    writes the counts there

#include <fmt/ranges.h>

#include <sstream>

#include "driver/compile.h"
#include "driver/inputs.h"
#include "fuzz/generate/layers.h"
#include "fuzz/generate/tuned.h"
#include "fuzz/generate/walk.h"
#include "fuzz/generate/workload.h"
#include "oracle/interpret/interpreter.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

constexpr std::array columns = {"loads",    "stores",        "divisions", "operations", "guards",
                                "barriers", "serial-stores", "workspace", "refusals"};
using Counts = std::array<int64_t, columns.size()>;

enum class Steps : uint8_t { Default, Tuned, Blind };

/// So many rows of so many cases. A rise in one row is not made up for by a fall in another.
struct Group {
  std::string_view name;
  std::string_view target;
  Steps steps;
  int rows;
  int cases;
  bool has_layers = false;
};

constexpr auto groups = std::to_array<Group>({
    {"cpu-default", "cpu", Steps::Default, 10, 20},
    {"cpu-tuned", "cpu", Steps::Tuned, 10, 20},
    {"cpu-blind", "cpu", Steps::Blind, 10, 20},
    {"cpu-layers", "cpu", Steps::Default, 4, 6, true},
    {"gpu-default", "cuda", Steps::Default, 10, 20},
    {"gpu-tuned", "cuda", Steps::Tuned, 10, 20},
    {"gpu-blind", "cuda", Steps::Blind, 5, 20},
    {"gpu-layers", "cuda", Steps::Default, 4, 4, true},
});

void add_case(const Group& group, uint64_t seed, Counts& counts) {
  Choices choices(seed);
  Case tile = {.target = parse_target(group.target),
               .seed = seed,
               .workload = group.has_layers ? fuzz::generate_layer(choices, 0x1p19)
                                            : fuzz::generate_workload(choices)};
  if (group.steps == Steps::Tuned) tile.trace = fuzz::draw_trace(tile);
  if (group.steps == Steps::Blind) {
    fuzz::Context context;
    fuzz::Walk walk(choices, context, tile);
    walk.on_refusal = [&](const auto&...) { ++counts.back(); };
    walk.wander(8);
    walk.settle();
    tile.trace = walk.trace();
  }
  // In a tiny cache, small workloads get the schedules of large ones.
  Cpu cpu = cpu_named(choices.pick({"x86-64-v4", "x86-64-v4", "x86-64-v3", "aarch64"}));
  cpu.cache_bytes = choices.pick({1 << 8, 1 << 13, 1 << 19});
  const auto module = compile(tile.workload, tile.trace,
                              compile_options(tile.target, cpu, CompileOptions::Goal::Kernel));
  if (!module) {
    ++counts.back();
    return;
  }
  const auto [loads, stores, divisions, operations, guards, barriers, serial] =
      oracle::effort_of(module->kernel, inputs_for(tile));
  const Counts own = {loads,  stores,   divisions, operations,
                      guards, barriers, serial,    module->kernel.workspace.total(1),
                      0};
  std::ranges::transform(counts, own, counts.begin(), std::plus());
}

int run(const std::string& file, bool stores) {
  std::string table = fmt::format("{:16}{:>14}\n", "cases", fmt::join(columns, ""));
  std::istringstream stored(stores ? table : read_file(file));
  stored.ignore(std::ssize(table));
  int rises = 0;
  int falls = 0;
  for (const Group& group : groups) {
    for (int row = 0; row < group.rows; ++row) {
      const std::string name = fmt::format("{}-{}", group.name, row);
      Counts counts{};
      for (int i = 0; i < group.cases; ++i) add_case(group, mix(mix_text(0, name), i), counts);
      table += fmt::format("{:16}{:14}\n", name, fmt::join(counts, ""));
      if (stores) continue;
      if (std::string found; !(stored >> found) || found != name)
        throw InputError(fmt::format("{} has no row {}", file, name));
      for (size_t column = 0; column < counts.size(); ++column) {
        int64_t before = 0;
        stored >> before;
        falls += counts[column] < before ? 1 : 0;
        if (counts[column] <= before) continue;
        fmt::print("{}: {} rose from {} to {}\n", name, columns[column], before, counts[column]);
        ++rises;
      }
    }
  }
  if (stores)
    write_file(file, table, [](const std::filesystem::path& old) {
      return opening_of(old).starts_with("cases  ");
    });
  if (rises + falls > 0)
    fmt::print("{} counts rose and {} fell. If that is meant: bench-waste {} --store\n", rises,
               falls, file);
  return rises > 0 ? 1 : 0;
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  const bool stores = argc == 3 && std::string_view(argv[2]) == "--store";
  if (argc != 2 && !stores)
    throw tilesmith::InputError("give the file of counts, and perhaps --store");
  return tilesmith::run(argv[1], stores);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 2;
}
