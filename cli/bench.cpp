#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/runner.h"

namespace tilesmith::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct BenchArguments {
  JobArguments job;

  Duration time = std::chrono::seconds(1);
  bool profile = false;
};

double milliseconds(Clock::duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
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
Json::List profile(const Job& job, const Runner& runner, Duration time, const Console& console) {
  const auto& [tasks, calls] = job.parts;
  std::vector<std::vector<double>> samples(tasks.size());
  sample(time, 3, [&] {
    for (std::vector<double>& task : samples) task.push_back(0);
    auto last = Clock::now();
    runner.run([&](size_t call) {
      const auto now = Clock::now();
      samples[calls[call].task].back() += milliseconds(now - std::exchange(last, now));
    });
    return 0.0;
  });

  Json::List rows;
  console.print(fmt::format("\n{:24} {:>5} {:>10}  output", "task", "calls", "total ms"));
  for (size_t task = 0; task < tasks.size(); ++task) {
    const std::string& name = tasks[task].name;
    const int64_t count = std::ranges::count(calls, task, &TaskCall::task);
    const double total = median(samples[task]);
    const Tensor& output = tasks[task].workload.tensors.back();
    console.print(fmt::format("{:24} {:5} {:10.3f}  {}", name, count, total,
                              to_string(output.type, output.shape)));
    rows.emplace_back(Json::Object{{"name", name}, {"calls", count}, {"total_ms", total}});
  }
  return rows;
}

Outcome bench(const BenchArguments& arguments, const Console& console) {
  const auto start = Clock::now();
  const Job job = load_runnable_job(arguments.job);
  if (job.library && arguments.profile)
    throw InputError("--profile needs the file that the library was compiled from");
  if (job.worker && arguments.profile) throw InputError("--profile cannot be used with --runner");
  const Runner runner = runner_for(job, StandIn::Nothing);
  const double compile_ms = milliseconds(Clock::now() - start);

  sample(arguments.time / 5, 1, runner.time);
  const std::vector<double> samples = sample(arguments.time, 3, runner.time);
  const double middle = median(samples);
  const auto [least, most] = std::ranges::minmax(samples);
  console.print(fmt::format(
      "median {:.4g} ms (least {:.4g}, most {:.4g}) over {} runs, {}; "
      "{} in {:.2f} s",
      middle, least, most, samples.size(),
      runner.device.empty() ? fmt::format("--threads {}", job.threads) : "on " + runner.device,
      job.library ? "loaded" : "compiled", compile_ms / 1000));

  Outcome outcome = {.json = {{"median_ms", middle},
                              {"min_ms", least},
                              {"max_ms", most},
                              {"runs", samples.size()},
                              {"threads", job.threads},
                              {"device", runner.device.empty() ? Json() : Json(runner.device)},
                              {"compile_ms", compile_ms}}};
  if (arguments.profile) {
    outcome.json.emplace_back("tasks", profile(job, runner, arguments.time, console));
  }
  return outcome;
}

}  // namespace

Command bench_command() {
  const auto arguments = std::make_shared<BenchArguments>();
  return {.usage = {.name = "bench",
                    .summary = "Compile a program and time its warm runs",
                    .example = "tilesmith bench model.onnx --threads 2 --time 5s",
                    .options = job_options(
                        arguments->job,
                        {threads_option(arguments->job),
                         runner_option(arguments->job.runner),
                         {"--time", &arguments->time, "How long to measure", "DURATION"},
                         {"--profile", &arguments->profile, "Also time each task"}})},
          .run = [arguments](const Console& console) { return bench(*arguments, console); }};
}

}  // namespace tilesmith::cli
