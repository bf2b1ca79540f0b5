// tilesmith gpu-bundle: packs GPU cases for another machine, and judges what they gave there.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "cli/cases/case_files.h"
#include "cli/command.h"
#include "cli/job/tile_file.h"
#include "fuzz/bundle/bundle.h"
#include "fuzz/generate/case.h"
#include "support/error.h"

namespace tilesmith::cli {
namespace {

struct BundleArguments {
  std::vector<std::string> paths;
  std::string out;
  std::string read;
  std::string target = "cuda";
  std::optional<int64_t> cases;
  std::optional<uint64_t> seed;
};

Outcome write(const BundleArguments& arguments, const Console& console) {
  Target target = parse_target(arguments.target);
  if (target.kind != Target::Kind::Cuda || target.model == native_model)
    throw InputError("a bundle is for `cuda`, or for an architecture such as `cuda:sm_90`");
  // No real GPU has the 1,024 threads along z that plain `cuda` allows.
  target.limits.extents.back() = 64;
  std::vector<Case> stored;
  for (const std::filesystem::path& path : cases_in(arguments.paths)) {
    if (!is_model_folder(path)) stored.emplace_back(load_tile(path, {}).tile).target = target;
  }

  fuzz::BundleWriter bundle(arguments.out);
  const auto refused =
      std::ranges::count_if(stored, [&](const Case& tile) { return !bundle.add(tile); });
  const uint64_t seed = arguments.seed.value_or(std::random_device()());
  const int64_t goal = bundle.size() + arguments.cases.value_or(arguments.paths.empty() ? 1000 : 0);
  Choices choices(seed);
  fuzz::Context context;
  while (bundle.size() < goal) {
    const auto generate =
        choices.chance(1, 4) ? fuzz::generate_case : fuzz::generate_gpu_shaped_case;
    if (bundle.add(generate(choices, context, target, fuzz::Extents::Closed)) &&
        bundle.size() % 250 == 0)
      Console::note(fmt::format("{} of {} cases", bundle.size(), goal));
  }
  if (bundle.size() == 0)
    throw InputError("there is no case to bundle: a CUDA device refuses all that were given");
  bundle.finish();

  console.print(
      fmt::format("{} cases in {}, from the seed {}", bundle.size(), arguments.out, seed));
  if (refused > 0)
    console.print(fmt::format("{} of the files are refused, and so are left out", refused));
  console.print(fmt::format(
      "On a machine with a GPU: {0}/run.sh\nThen: tilesmith gpu-bundle --read {0}", arguments.out));
  return {.json = {{"folder", arguments.out},
                   {"cases", bundle.size()},
                   {"refused", refused},
                   {"seed", seed}}};
}

Outcome read(const BundleArguments& arguments, const Console& console) {
  const auto [device, cases, sanitizers] = fuzz::read_bundle(arguments.read);
  Json::array_t outcomes;
  int failed = 0;
  double total = 0;
  for (const auto& [file, failure, milliseconds] : cases) {
    if (failure) console.print(fmt::format("{}: {}", file, *failure));
    failed += failure ? 1 : 0;
    total += milliseconds.value_or(0);
    outcomes.emplace_back(Json::object_t{{"file", file},
                                         {"ok", !failure},
                                         {"message", failure ? Json(*failure) : Json()},
                                         {"ms", milliseconds ? Json(*milliseconds) : Json()}});
  }
  const auto passed = std::ssize(cases) - failed;
  console.print(
      fmt::format("{} passed and {} failed on {}. Those that passed took {:.4g} ms in all", passed,
                  failed, device.empty() ? "no device" : device, total));

  Json::object_t tools;
  bool is_clean = failed == 0;
  for (const auto& [tool, outcome] : sanitizers) {
    console.print(fmt::format("compute-sanitizer {}: {}{}", tool, outcome,
                              outcome == "failed" ? fmt::format(", see {}.log", tool) : ""));
    tools.emplace_back(tool, outcome);
    is_clean = is_clean && (outcome == "passed" || outcome == "skipped");
  }
  return {is_clean ? Exit::Ok : Exit::Finding,
          {{"device", device},
           {"passed", passed},
           {"failed", failed},
           {"sanitizers", tools},
           {"cases", outcomes}}};
}

Outcome run_gpu_bundle(const BundleArguments& arguments, const Console& console) {
  if (arguments.out.empty() == arguments.read.empty())
    throw InputError("give either -o DIR to write a bundle, or --read DIR to judge one");
  return arguments.read.empty() ? write(arguments, console) : read(arguments, console);
}

}  // namespace

Command gpu_bundle_command() {
  const auto arguments = std::make_shared<BundleArguments>();
  return {
      .usage =
          {.name = "gpu-bundle",
           .summary =
               "Pack GPU cases for a machine that has only a CUDA Toolkit, or judge its results",
           .example = "tilesmith gpu-bundle regressions/gpu --cases 1000 -o bundle",
           .options = {{"PATH", &arguments->paths, "A .tile file to pack, or a folder of them"},
                       {"-o,--output", &arguments->out, "A new folder for the bundle", "DIR"},
                       {"--cases", &arguments->cases,
                        "How many cases to generate: 1000, or none if a PATH is given", "N"},
                       {"--seed", &arguments->seed, "Without one, a new one is drawn", "S"},
                       {"--target", &arguments->target, "Whose limits the cases keep to", "T"},
                       {"--read", &arguments->read, "Judge the results.txt in this bundle",
                        "DIR"}}},
      .run = [arguments](const Console& console) { return run_gpu_bundle(*arguments, console); }};
}

}  // namespace tilesmith::cli
