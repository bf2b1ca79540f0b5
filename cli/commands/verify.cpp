// tilesmith verify: whether kernels compute their workload on every element, for all inputs.

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/cases/findings.h"
#include "cli/cases/verification.h"
#include "cli/command.h"
#include "cli/job/precision.h"
#include "ir/sizes.h"
#include "support/files/writing.h"
#include "support/process/shell.h"
#include "support/seconds.h"

namespace tilesmith::cli {
namespace {

struct VerifyArguments {
  JobArguments job;
  std::optional<std::string> same_as;
  std::string plant;
  std::string out = "verify-out";
};

/// The command that shows a difference again.
std::string replay_of(const VerifiedPart& part, const VerifyArguments& arguments) {
  std::string command = "tilesmith check " + shell_word(*part.saved);
  const auto add = [&](std::string_view option, const std::string& value) {
    if (!value.empty()) command += fmt::format(" {} {}", option, shell_word(value));
  };
  add("--plant", arguments.plant);
  if (part.is_task) return command;
  add("--db", arguments.job.database);
  add("--target", arguments.job.target);
  if (lowers_precision(arguments.job)) add("--precision", arguments.job.precision);
  for (const std::string& pass : arguments.job.skipped_passes) add("--skip-pass", pass);
  return command;
}

/// Those of the parts that have the verdict, with each form that changes rounding named once.
std::string reasons_for(oracle::Equivalence::Verdict verdict, std::span<const VerifiedPart> parts) {
  std::vector<std::string> reasons;
  for (const VerifiedPart& part : parts) {
    const oracle::Equivalence& own = part.equivalence;
    if (own.verdict != verdict || own.message.empty() ||
        std::ranges::count(reasons, own.message) > 0)
      continue;
    reasons.push_back(own.holds() || parts.size() == 1 ? own.message
                                                       : part.name + ": " + own.message);
  }
  return fmt::to_string(fmt::join(reasons, "; "));
}

Outcome run_verify(const VerifyArguments& arguments, const Console& console) {
  require_writable_folder(arguments.out);
  const auto start = std::chrono::steady_clock::now();
  const VerifyRequest request = {arguments.job, fuzz::find_plant(arguments.plant), arguments.out};
  const auto [parts, sizes] =
      arguments.same_as ? verify_pair(request, *arguments.same_as) : verify_job(request);
  const double seconds = in_seconds(std::chrono::steady_clock::now() - start);

  const VerifiedPart& worst = *std::ranges::max_element(
      parts, {}, [](const VerifiedPart& part) { return part.equivalence.verdict; });
  const std::string_view verdict = to_string(worst.equivalence.verdict);
  const std::string reasons = reasons_for(worst.equivalence.verdict, parts);
  std::string text =
      fmt::format("{}: {}{}{}", arguments.job.file, verdict, reasons.empty() ? "" : ": ", reasons);
  Json::array_t tasks;
  for (const VerifiedPart& part : parts) {
    if (part.saved) text += "\n  to see it: " + replay_of(part, arguments);
    if (!part.is_task) continue;
    tasks.emplace_back(Json::object_t{{"name", part.name},
                                      {"verdict", to_string(part.equivalence.verdict)},
                                      {"message", part.equivalence.message},
                                      {"case", part.saved}});
  }
  for (const SizeValues& covered : sizes)
    text += (&covered == sizes.data() ? "\n  at " : "; ") + to_string(covered);
  if (parts.size() > 1)
    text += fmt::format("\n  {} task{} in {:.1f} s", tasks.size(), tasks.size() == 1 ? "" : "s",
                        seconds);
  console.print(text);
  return {worst.equivalence.holds() ? Exit::Ok : Exit::Finding,
          {{"verdict", verdict},
           {"message", reasons},
           {"case", worst.saved},
           {"seconds", seconds},
           {"sizes", sizes},
           {"tasks", tasks}}};
}

}  // namespace

Command verify_command() {
  const auto arguments = std::make_shared<VerifyArguments>();
  return {
      .usage = {.name = "verify",
                .summary = "Decide whether the kernels compute their workload, on every element "
                           "and for all inputs",
                .example = "tilesmith verify model.onnx --db model.db --target cuda:sm_90",
                .options = job_options(
                    arguments->job,
                    {{"--same-as", &arguments->same_as,
                      "Compare its workload with this file's, and not with its kernels", "FILE"},
                     cpu_option(arguments->job),
                     threads_option(arguments->job),
                     plant_option(arguments->plant),
                     {"--out", &arguments->out, "For the cases that show a difference", "DIR"}})},
      .run = [arguments](const Console& console) { return run_verify(*arguments, console); }};
}

}  // namespace tilesmith::cli
