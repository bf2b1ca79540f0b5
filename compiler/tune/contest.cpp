#include "tune/contest.h"

#include <algorithm>

namespace tilesmith::tune {
namespace {

/// Kernels that take longer meet once, and others twice.
constexpr double long_ms = 200;
/// Both have kept to the limit before, so a stall of the machine should not be taken for a hang.
constexpr double leniency = 10;
constexpr int most_rounds = 6;

std::optional<Failure> keep_outputs(remote::Worker& worker) {
  worker.keep_outputs();
  return std::nullopt;
}

}  // namespace

Inspection inspection_by(const std::shared_ptr<Judge>& judge, const Program& program) {
  return
      [judge, asked = judge->offsets(program)](remote::Worker& worker) -> std::optional<Failure> {
        if (judge->straying())
          return Failure{Failure::Kind::WrongValue, rewriting_phase, *judge->straying()};
        const std::optional<std::string> fault = judge->fault(asked, worker.inspect(asked));
        if (!fault) return std::nullopt;
        return Failure{Failure::Kind::WrongValue, "run", *fault};
      };
}

double duel_seconds(double ms) {
  return 0.1 + ((ms > long_ms ? 4 : 16) * ms / 1000);
}

void Contest::log(const Failure& failure, const Workload& workload, const std::string& trace) {
  const Target& target = session_.options.freedom.platform.target;
  // Only the task itself shows what its form should have computed.
  if (failure.phase == rewriting_phase)
    return session_.failures.add(failure, task_.name, target, task_.workload, "");
  session_.failures.add(failure, task_.name, target, workload, trace);
}

Fallible<double> Contest::time(const Contender& contender, Pace pace, const Inspection& inspect) {
  const auto report = [&](const Failure& failure) {
    log(failure, contender.workload, contender.record.trace);
  };
  pace.cold_weights = session_.cold_weights;
  std::optional<Failure> fault;
  const auto afterwards = [&](remote::Worker& worker) {
    fault = inspect ? inspect(worker) : std::nullopt;
  };
  const Fallible<double> ms =
      session_.measurer.time(contender.package, contender.values, pace, afterwards, report);
  if (!ms) fault = ms.error();
  if (!fault) return ms;
  report(*fault);
  return std::unexpected(*fault);
}

Duel Contest::duel(const Contender& incumbent, Contest& theirs, const Contender& challenger,
                   double default_ms, const Inspection& inspect) {
  const Pace pace = {.limit_seconds = leniency * pace_for(default_ms, 0).limit_seconds};
  const auto improve = [](Fallible<double>& best, const Fallible<double>& ms) {
    best = ms ? std::min(*best, *ms) : ms;
    return ms.has_value();
  };
  Duel times;
  bool checks = inspect != nullptr;
  for (int round = 0; round < (default_ms > long_ms ? 1 : 2) || (checks && round < most_rounds);
       ++round) {
    if (!improve(times.incumbent_ms, time(incumbent, pace, checks ? keep_outputs : nullptr))) break;
    const int64_t losses = session_.measurer.losses();
    if (!improve(times.challenger_ms, theirs.time(challenger, pace, checks ? inspect : nullptr)))
      break;
    // A new worker had nothing to compare the outputs with.
    checks = checks && session_.measurer.losses() > losses;
  }
  return times;
}

}  // namespace tilesmith::tune
