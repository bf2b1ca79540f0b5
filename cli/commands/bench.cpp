#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "cli/command.h"
#include "cli/job/precision.h"
#include "cli/job/runner.h"
#include "cli/job/simulate.h"
#include "ir/sizes.h"
#include "support/files/writing.h"
#include "support/median.h"
#include "support/text/spelling.h"
#include "tune/store/structure.h"

namespace tilesmith::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct BenchArguments {
  JobArguments job;
  Duration time = std::chrono::seconds(1);
  bool profile = false;
  bool perf_map = false;
  bool simulate = false;
};

double milliseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

/// Calls `work`, which gives its own time, again and again for `time`.
std::vector<double> sample(Duration time, size_t least, const std::function<double()>& work) {
  constexpr size_t most = 100'000;
  std::vector<double> samples;
  const auto deadline = Clock::now() + time;
  while (samples.size() < least || (samples.size() < most && Clock::now() < deadline))
    samples.push_back(work());
  return samples;
}

/// Each task's time within whole runs, where the caches are as its neighbours leave them.
Json::array_t profile(const Job& job, const Runner& runner, Duration time, const Console& console) {
  const auto& [tasks, calls] = job.parts;
  std::vector<std::vector<double>> samples(tasks.size());
  sample(time, 3, [&] {
    for (std::vector<double>& task : samples) task.push_back(0);
    auto last = Clock::now();
    runner.run([&](size_t call) {
      const auto now = Clock::now();
      // A guard, and what it falls back on, count for the task that they stand by.
      size_t task = calls[call].task;
      while (tasks[task].stands_by) --task;
      samples[task].back() += milliseconds(now - std::exchange(last, now));
    });
    return 0.0;
  });

  std::vector<double> totals(tasks.size());
  std::ranges::transform(samples, totals.begin(), median<double>);
  const double whole = std::reduce(totals.begin(), totals.end());
  Json::array_t rows;
  console.print(fmt::format("\n{:24} {:>5} {:>10} {:>8} {:>6}  output", "task", "calls", "total ms",
                            "GFLOP/s", "share"));
  for (size_t task = 0; task < tasks.size(); ++task) {
    if (tasks[task].stands_by) continue;
    const int64_t count = std::ranges::count(calls, task, &TaskCall::task);
    const Workload workload = at_sizes(tasks[task].workload, job.sizes);
    const double gflops = static_cast<double>(count) * tune::flop_of(workload) / totals[task] / 1e6;
    const double share = totals[task] / whole;
    const Tensor& output = workload.tensors.back();
    console.print(fmt::format("{:24} {:5} {:10.3f} {:8.1f} {:5.1f}%  {}", tasks[task].name, count,
                              totals[task], gflops, 100 * share,
                              to_string(output.type, output.shape)));
    rows.emplace_back(Json::object_t{{"name", tasks[task].name},
                                     {"calls", count},
                                     {"total_ms", totals[task]},
                                     {"gflops", gflops},
                                     {"share", share}});
  }
  return rows;
}

/// `perf` looks for the names of generated code in this one place.
void write_perf_map(const Job& job, const Runner& runner) {
  if (runner.code.empty())
    throw InputError("--perf-map needs a .tile or an .onnx file, run on this machine's CPU");
  // An earlier process may have had this number. No sample falls in a function of no size.
  static constexpr std::string_view mark = "0 0 tilesmith\n";
  std::string map(mark);
  for (size_t task = 0; task < runner.code.size(); ++task) {
    const std::span<const std::byte> text = runner.code[task].text();
    map += fmt::format("{:x} {:x} {}\n", std::bit_cast<uintptr_t>(text.data()), text.size(),
                       job.parts.tasks[task].name);
  }
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  write_file(path, map,
             [](const std::filesystem::path& file) { return opening_of(file).starts_with(mark); });
  Console::note("The names of the tasks are in " + path);
}

/// Returns the time of the first run. Random values can make a size or an index that the model
/// rejects.
double warm_up(const BenchArguments& arguments, const Job& job, const Runner& runner) try {
  return sample(arguments.time / 5, 1, runner.time).front();
} catch (const InputError& error) {
  if (arguments.job.inputs.size() >= job.inputs.size()) throw;
  throw InputError(error.what() + on_a_hint_line("the inputs that were not given are random. Give "
                                                 "those that matter with --input or --shape"));
}

void note_compiled_inputs(const JobArguments& arguments, const Job& job) {
  if (job.tile || job.library) return;
  for (const std::string& given : arguments.inputs) {
    const auto is_given = [&](const Port& port) { return given.starts_with(port.name + '='); };
    if (std::ranges::any_of(job.model.inputs, is_given)) continue;
    Console::note(
        fmt::format("The model is compiled for the values of --input {}, so what follows from them "
                    "alone is not timed. To time that too, export the model and bench its library.",
                    given));
  }
}

Outcome bench(const BenchArguments& arguments, const Console& console) {
  const auto start = Clock::now();
  const Job job = load_runnable_job(arguments.job);
  if (arguments.simulate) return simulate(job, console);
  if (job.library && arguments.profile)
    throw InputError("--profile needs the file that the library was compiled from");
  if (job.worker && arguments.profile) throw InputError("--profile cannot be used with --runner");
  const Runner runner = runner_for(job, StandIn::Nothing);
  const double compile_ms = milliseconds(Clock::now() - start);

  if (arguments.perf_map) write_perf_map(job, runner);
  Console::status("timing");
  const double first = warm_up(arguments, job, runner);
  const std::vector<double> samples = sample(arguments.time, 3, runner.time);
  const double middle = median(samples);
  const auto [least, most] = std::ranges::minmax(samples);
  console.print(fmt::format(
      "median {:.4g} ms (least {:.4g}, most {:.4g}) over {} runs, {}; "
      "{} in {:.2f} s",
      middle, least, most, samples.size(),
      runner.device.empty() ? fmt::format("--threads {}", job.threads) : "on " + runner.device,
      job.library ? "loaded" : "compiled", compile_ms / 1000));

  if (const SizeValues sizes = with_labels(job.model, job.sizes); !sizes.empty())
    console.print("at " + to_string(sizes));
  Outcome outcome = {.json = {{"median_ms", middle},
                              {"min_ms", least},
                              {"max_ms", most},
                              {"first_ms", first},
                              {"runs", samples.size()},
                              {"threads", job.threads},
                              {"device", runner.device.empty() ? Json() : Json(runner.device)},
                              {"compile_ms", compile_ms}}};
  if (runner.time_kernels) {
    const double kernels = median(sample(arguments.time, 3, runner.time_kernels));
    console.print(
        fmt::format("the kernels alone: median {:.4g} ms, by the device's clock", kernels));
    outcome.json.emplace_back("kernels_ms", kernels);
  }
  note_compiled_inputs(arguments.job, job);
  if (arguments.profile) {
    outcome.json.emplace_back("tasks", profile(job, runner, arguments.time, console));
  }
  report_precision(arguments.job, console, outcome);
  return outcome;
}

}  // namespace

Command bench_command() {
  const auto arguments = std::make_shared<BenchArguments>();
  return {.usage = {.name = "bench",
                    .summary = "Compile a program and time its warm runs",
                    .example = "tilesmith bench model.onnx --threads 2 --time 5s",
                    .options = job_options(
                        arguments->job, {threads_option(arguments->job),
                                         runner_option(arguments->job.runner),
                                         {"--time", &arguments->time, "How long to measure"},
                                         {"--profile", &arguments->profile, "Also time each task"},
                                         {"--simulate", &arguments->simulate,
                                          "Count what CUDA kernels do, with no GPU"},
                                         {"--perf-map", &arguments->perf_map,
                                          "Name the tasks' code for Linux's perf"}})},
          .run = [arguments](const Console& console) { return bench(*arguments, console); }};
}

}  // namespace tilesmith::cli
