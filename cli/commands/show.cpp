#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/job/job.h"
#include "driver/device_kernel.h"
#include "ir/text/print.h"

namespace tilesmith::cli {
namespace {

struct ShowArguments {
  JobArguments job;
  std::string stage = "schedule";
  std::string task;
};

std::vector<std::string> stage_names() {
  std::vector<std::string> names = {"tile", "schedule"};
  for (const char* target : {"cpu", "cuda"}) {
    for (const std::string_view pass : pass_names(parse_target(target))) {
      if (std::ranges::count(names, pass) == 0) names.emplace_back(pass);
    }
  }
  names.insert(names.end(), {"llvm", "asm", "cuda", "ptx", "opencl"});
  return names;
}

/// The target whose language a stage is in, if it is in one.
std::optional<Target> language_of(const std::string& stage) {
  if (stage != "cuda" && stage != "ptx" && stage != "opencl") return std::nullopt;
  return parse_target(stage == "opencl" ? "opencl" : "cuda");
}

std::string text_at(const std::string& stage, const Job& job, const Task& task) {
  using Goal = CompileOptions::Goal;
  const bool is_schedule = stage == "tile" || stage == "schedule";
  const bool is_source = language_of(stage).has_value();
  const bool is_native = stage == "llvm" || stage == "asm";
  if (is_native
          ? job.target.is_gpu()
          : !is_schedule && !is_source && std::ranges::count(pass_names(job.target), stage) == 0)
    throw InputError(fmt::format("the target {} has no stage `{}`", to_string(job.target), stage));
  CompileOptions options = compile_options(job, is_schedule ? Goal::Schedule
                                                : is_native ? Goal::Code
                                                            : Goal::Kernel);
  options.code.form = stage == "llvm" ? CodeForm::Llvm : CodeForm::Assembly;
  std::string after_pass;
  options.lower.after_pass = [&](std::string_view pass, const Kernel& kernel) {
    if (pass == stage) after_pass = to_string(kernel);
  };
  const Module module = compile_job(job, {&task, 1}, options).front();
  if (stage == "tile")
    return to_string(
        Case{.target = job.target, .workload = task.workload, .trace = module.schedule.trace()});
  if (stage == "schedule") return to_string(module.schedule.program());
  if (stage == "ptx")
    return compile_cuda(device_code({&module.kernel, 1}).source, job.target).images.ptx;
  if (is_source) return device_code({&module.kernel, 1}).source;
  return is_native ? module.code : after_pass;
}

Outcome show(const ShowArguments& arguments, const Console& console) {
  Job job = load_job(arguments.job);
  // A language asks for its own target, unless the file or --target has one for it.
  const std::optional<Target> language = language_of(arguments.stage);
  if (language && job.target.kind != language->kind) job.target = *language;
  const auto& [tasks, calls] = job.parts;
  if (!arguments.task.empty() && std::ranges::count(tasks, arguments.task, &Task::name) == 0) {
    throw InputError(fmt::format("there is no task `{}`", arguments.task));
  }

  const bool has_several = std::ranges::count(tasks, false, &Task::stands_by) > 1;
  std::string text;
  for (size_t task = 0; task < tasks.size(); ++task) {
    if (arguments.task.empty() ? tasks[task].stands_by : tasks[task].name != arguments.task)
      continue;
    if (has_several) {
      text += fmt::format("{}{} task {}, calls: {}\n", text.empty() ? "" : "\n",
                          arguments.stage == "llvm" ? ";"
                          : language                ? "//"
                                                    : "#",
                          tasks[task].name, std::ranges::count(calls, task, &TaskCall::task));
    }
    text += text_at(arguments.stage, job, tasks[task]);
  }
  console.print(text);
  return {.json = {{"stage", arguments.stage}, {"text", text}}};
}

}  // namespace

Command show_command() {
  const auto arguments = std::make_shared<ShowArguments>();
  return {.usage = {.name = "show",
                    .summary = "Print a program after scheduling, after a pass, or as code",
                    .example = "tilesmith show matmul.tile --stage asm",
                    .options = job_options(arguments->job, {{.names = "--stage",
                                                             .to = &arguments->stage,
                                                             .help = "What to print",
                                                             .value_name = "NAME",
                                                             .choices = stage_names()},
                                                            {"--task", &arguments->task,
                                                             "Only this task of a model", "NAME"},
                                                            cpu_option(arguments->job)})},
          .run = [arguments](const Console& console) { return show(*arguments, console); }};
}

}  // namespace tilesmith::cli
