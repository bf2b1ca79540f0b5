#include "tune/task_tuner.h"

#include <fmt/format.h>

#include <utility>

#include "schedule/default_schedule.h"
#include "tune/build.h"

namespace tilesmith::tune {
namespace {

/// A challenger's time must be below this share of the incumbent's.
constexpr double margin = 0.99;
/// Kernels that take longer meet once, and others twice.
constexpr double long_ms = 200;
constexpr int64_t similar_records = 3;

using Package = remote::KernelPackage;

}  // namespace

TaskTuner::TaskTuner(Session& session, const Task& task, size_t number)
    : session_(session),
      platform_(session.options.freedom.platform),
      workload_(task.workload),
      number_(number),
      key_(key_of(task.workload, platform_)),
      status_{.name = task.name, .flop = key_.flop} {
  update_status();
}

void TaskTuner::update_status() {
  const Database& database = session_.database;
  status_.trials = database.trials(key_);
  status_.failures = database.failures(key_);
  status_.best_ms = status_.default_ms = database.default_ms(key_);
  status_.form = "default";
  for (const Record& winner : allowed_winners(database, key_, session_.options.freedom)) {
    if (passed_over_.contains(winner.id)) continue;
    status_.best_ms = winner.ms;
    status_.form = winner.form;
    break;
  }
}

void TaskTuner::log(const Failure& failure, const Workload& workload, const std::string& trace) {
  session_.failures.add(failure, status_.name, platform_.target, workload, trace);
}

void TaskTuner::stop(const Failure& failure) {
  log(failure, workload_, "");
  throw Stopped({failure.kind, failure.phase,
                 fmt::format("the default schedule of {} cannot be measured: {}", status_.name,
                             to_string(failure))});
}

bool TaskTuner::is_done() const {
  // Its own runs, and a duel.
  return is_used_up_ || !session_.has_time_for(6 * status_.default_ms.value_or(0) / 1000);
}

Fallible<double> TaskTuner::time(const Contender& contender, Pace pace, const Inspection& inspect) {
  pace.cold_weights = session_.cold_weights;
  session_.measurer.on_retry = [&](const Failure& failure) {
    log(failure, contender.workload, contender.record.trace);
  };
  std::optional<Failure> fault;
  const Fallible<double> ms = session_.measurer.time(contender.package, contender.judge->values(),
                                                     pace, [&](remote::Worker& worker) {
                                                       if (inspect) fault = inspect(worker);
                                                     });
  session_.measurer.on_retry = nullptr;
  return ms && fault ? std::unexpected(*fault) : ms;
}

TaskTuner::Inspection TaskTuner::inspection(const Contender& contender, const Program& program) {
  return [judge = contender.judge, asked = contender.judge->offsets(program)](
             remote::Worker& worker) -> std::optional<Failure> {
    const std::optional<std::string> fault = judge->fault(asked, worker.inspect(asked));
    if (!fault) return std::nullopt;
    return Failure{Failure::Kind::WrongValue, "run", *fault};
  };
}

void TaskTuner::measure_default() {
  if (default_) return;
  const auto schedule = [&] {
    return default_schedule(workload_, {.target = platform_.target}, model_of(platform_.cpu));
  };
  const Fallible<Package> package =
      each_isolated<Package>(session_.options.isolation, 1,
                             [&](size_t) { return package_of(schedule(), platform_.cpu); })[0];
  if (!package) stop(package.error());
  Contender contender = {*package, session_.options.judge_for(workload_, std::nullopt), workload_};
  const Program program = schedule().program();
  const Fallible<double> ms =
      time(contender, {.limit_seconds = session_.options.default_limit_seconds},
           inspection(contender, program));
  if (!ms) stop(ms.error());
  default_ = std::move(contender);
  session_.database.set_default_ms(key_, *ms);
  session_.model.add(number_, features_of(program, key_.flop), *ms);
  update_status();
}

void TaskTuner::begin_search() {
  const TuneOptions& options = session_.options;
  const Database& database = session_.database;
  search_.emplace(spaces_of(workload_, options.freedom, options.own_schedule), platform_,
                  options.isolation, mix(mix(options.seed, number_), status_.trials));
  search_->on_failure = [this](const Candidate& candidate, const Failure& failure) {
    log(failure, search_->spaces()[candidate.space].workload, candidate.trace);
  };
  for (const auto& [record, candidate] : search_->recall(workload_, database.records(key_))) {
    if (candidate) {
      session_.model.add(number_, candidate->features, record.ms);
    } else if (passed_over_.insert(record.id).second) {
      session_.warnings.push_back(passed_over(record, status_.name, candidate.error()));
    }
  }
  search_->start_from(database.similar(key_, similar_records));
  // Stored times may be from another day.
  follow_database();
  confirm();
}

/// Another run may have found a better one.
void TaskTuner::follow_database() {
  for (const Record& winner : allowed_winners(session_.database, key_, session_.options.freedom)) {
    if (best_ && best_->record.id == winner.id) return;
    if (passed_over_.contains(winner.id)) continue;
    const Fallible<Package> package =
        each_isolated<Package>(session_.options.isolation, 1, [&](size_t) -> Fallible<Package> {
          const Fallible<Revived> revived = revive(winner, workload_, platform_.target);
          if (!revived) return std::unexpected(revived.error());
          return package_of(revived->schedule, platform_.cpu);
        })[0];
    if (package) {
      const Workload workload = revive(winner, workload_, platform_.target)->workload;
      best_ = {*package, session_.options.judge_for(workload, std::nullopt), workload, winner};
      is_confirmed_ = false;
      return;
    }
    passed_over_.insert(winner.id);
    session_.warnings.push_back(passed_over(winner, status_.name, package.error()));
  }
  best_.reset();
}

std::shared_ptr<Judge> TaskTuner::judge_of(size_t space) {
  const Space& form = search_->spaces()[space];
  if (!changes_rounding(form.name)) return default_->judge;
  if (!judges_.contains(space))
    judges_[space] = session_.options.judge_for(form.workload, workload_);
  return judges_[space];
}

void TaskTuner::tune(size_t count) {
  measure_default();
  if (!search_) begin_search();
  const double before = *status_.best_ms;
  const std::vector<Candidate> candidates = search_->propose(count, &session_.model);
  if (candidates.empty()) {
    is_used_up_ = true;
    if (status_.trials == status_.failures)
      session_.warnings.push_back(
          fmt::format("{} has no valid candidate, and keeps its default schedule", status_.name));
  }
  const auto packages =
      build_all(search_->spaces(), candidates, platform_, session_.options.isolation);
  for (size_t i = 0; i < candidates.size() && !is_done(); ++i) {
    try_candidate(candidates[i], packages[i]);
    update_status();
    session_.on_trial();
  }
  recent_gain_ = (recent_gain_ + std::max(0.0, 1 - (*status_.best_ms / before))) / 2;
}

void TaskTuner::try_candidate(const Candidate& candidate, const Fallible<Package>& package) {
  const Space& space = search_->spaces()[candidate.space];
  Contender contender = {.judge = judge_of(candidate.space),
                         .workload = space.workload,
                         .record = {.form = space.name,
                                    .workload = text_without_values(space.workload),
                                    .trace = candidate.trace}};
  if (package) contender.package = *package;
  const Pace pace = pace_for(*status_.default_ms, *status_.best_ms);
  Fallible<double> ms = package ? time(contender, pace) : std::unexpected(package.error());

  bool wins = false;
  if (ms && *ms < margin * *status_.best_ms) {
    follow_database();
    const Program program = schedule_of(space, candidate, platform_.target).program();
    const Fallible<Duel> times =
        duel(best_ ? *best_ : *default_, contender, inspection(contender, program));
    ms = times ? Fallible<double>(times->challenger_ms) : std::unexpected(times.error());
    wins = times && times->challenger_ms < margin * times->incumbent_ms;
    // If the machine has become faster, every candidate would otherwise be a would-be best.
    if (times && !best_) session_.database.set_default_ms(key_, times->incumbent_ms);
    if (times && best_) session_.database.set_ms(best_->record.id, times->incumbent_ms);
  }

  ++session_.trials;
  if (!ms) log(ms.error(), space.workload, candidate.trace);
  if (!ms && ms.error().kind == Failure::Kind::Machinery) {
    // It says nothing of the candidate, so nothing is stored. The search goes on if the default
    // runs.
    if (!package) throw Stopped(ms.error());
    time_again(*default_, pace);
    return;
  }
  Record& record = contender.record;
  if (ms) {
    record.ms = *ms;
  } else {
    record.failure = to_string(ms.error());
  }
  record.id = session_.database.add(key_, record, wins, session_.options.run, session_.spent());
  search_->learn(candidate, record.ms);
  session_.model.add(number_, candidate.features, record.ms);
  if (!wins) return;
  if (!best_) session_.reserved_seconds += 0.15 + (4 * *status_.default_ms / 1000);
  best_ = std::move(contender);
  is_confirmed_ = false;
}

double TaskTuner::time_again(const Contender& contender, const Pace& pace,
                             const Inspection& inspect) {
  const Fallible<double> ms =
      time(contender,
           {.limit_seconds = session_.options.default_limit_seconds, .repeat_ms = pace.repeat_ms},
           inspect);
  if (ms) return *ms;
  if (contender.record.id == 0) stop(ms.error());
  log(ms.error(), contender.workload, contender.record.trace);
  // A best that fails now and then must not be compiled into anything.
  if (ms.error().is_fault()) session_.database.demote(contender.record.id);
  return time_again(*default_, pace, inspect);
}

Fallible<TaskTuner::Duel> TaskTuner::duel(const Contender& incumbent, const Contender& challenger,
                                          const Inspection& inspect) {
  const Inspection keep = [](remote::Worker& worker) {
    worker.keep_outputs();
    return std::nullopt;
  };
  const Pace pace = pace_for(*status_.default_ms, INFINITY);
  Duel times;
  for (int round = 0; round < (*status_.default_ms > long_ms ? 1 : 2); ++round) {
    const bool checks = round == 0 && inspect;
    times.incumbent_ms =
        std::min(times.incumbent_ms, time_again(incumbent, pace, checks ? keep : nullptr));
    const Fallible<double> ms = time(challenger, pace, checks ? inspect : nullptr);
    if (!ms) return std::unexpected(ms.error());
    times.challenger_ms = std::min(times.challenger_ms, *ms);
  }
  return times;
}

void TaskTuner::confirm() {
  while (best_ && !std::exchange(is_confirmed_, true)) {
    const Record record = best_->record;
    const Fallible<Duel> times = duel(*default_, *best_, nullptr);
    if (times) {
      session_.database.set_default_ms(key_, times->incumbent_ms);
      session_.database.set_ms(record.id, times->challenger_ms);
      if (times->challenger_ms >= times->incumbent_ms) session_.database.demote(record.id);
    } else {
      log(times.error(), best_->workload, record.trace);
      if (times.error().kind != Failure::Kind::Machinery) session_.database.demote(record.id);
    }
    follow_database();
  }
  update_status();
}

}  // namespace tilesmith::tune
