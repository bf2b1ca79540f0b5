#include "tune/task_tuner.h"

#include "ir/text/print.h"
#include "tune/search/build.h"

namespace tilesmith::tune {
namespace {

/// A challenger's time must be below this share of the incumbent's.
constexpr double margin = 0.99;
/// A best that gains less on the default has more likely been lucky, and may lose in a whole model.
constexpr double margin_on_default = 0.97;
constexpr int64_t similar_records = 3;

template <class T>
bool is_machinery(const Fallible<T>& result) {
  return !result && result.error().kind == Failure::Kind::Machinery;
}

}  // namespace

TaskTuner::TaskTuner(Session& session, const Task& task, size_t number)
    : session_(session),
      platform_(session.options.freedom.platform),
      workload_(task.workload),
      usual_(default_form(workload_, session.options.freedom)),
      number_(number),
      key_(key_of(task.workload, platform_)),
      status_{.name = task.name, .flop = key_.flop},
      contest_(session, task) {
  for (const Record& winner : allowed_winners(session_.database, key_, session_.options.freedom)) {
    const Fallible<Revived> revived = revive(winner, workload_, platform_.target);
    if (revived) break;
    pass_over(winner, revived.error());
  }
  if (session_.resumes()) recall_earlier_run();
  update_status();
}

/// What it found must still be in the report.
void TaskTuner::recall_earlier_run() {
  for (const Record& record : session_.database.records(key_)) {
    const std::optional<Failure> failure = parse_failure(record.failure);
    if (!failure) continue;
    // The file is what shows whether the trace replays.
    if (const auto form = workload_of(record, workload_))
      contest_.log(*failure, *form, record.trace);
  }
}

void TaskTuner::pass_over(const Record& record, const Failure& failure) {
  if (passed_over_.insert(record.id).second)
    session_.warnings.push_back(passed_over(record, status_.name, failure));
}

void TaskTuner::update_status() {
  const Database& database = session_.database;
  status_.trials = database.trials(key_);
  status_.failures = database.failures(key_) + untried_failures_;
  status_.best_ms = status_.default_ms = database.default_ms(key_);
  status_.form = "default";
  for (const Record& winner : allowed_winners(database, key_, session_.options.freedom)) {
    if (passed_over_.contains(winner.id)) continue;
    status_.best_ms = winner.ms;
    status_.form = winner.form;
    break;
  }
}

bool TaskTuner::is_done() const {
  // Its own runs, a duel, and its verification.
  return is_used_up_ || !session_.has_time_for(std::max(6 * status_.default_ms.value_or(0) / 1000,
                                                        1.5 * duel_seconds_) +
                                               verify_seconds_);
}

Fallible<remote::KernelPackage> TaskTuner::build_default() const {
  return each_isolated<Package>(
      1, [&](size_t) { return package_of(usual_.workload, {}, platform_); })[0];
}

Fallible<void> TaskTuner::measure_default() {
  if (default_) return {};
  const Fallible<Package> package = build_default();
  if (!package) {
    contest_.log(package.error(), usual_.workload, "");
    return std::unexpected(package.error());
  }
  const auto judge = judge_of(name_of_form(usual_.winograd_tile), usual_.workload);
  Contender contender = {*package, judge->values(), usual_.workload};
  const Program program = program_of(usual_.workload, {}, platform_);
  const Fallible<double> ms =
      contest_.time(contender, {.limit_seconds = session_.options.default_limit_seconds},
                    inspection_by(judge, program));
  if (!ms) return std::unexpected(ms.error());
  default_ = std::move(contender);
  session_.database.set_default_ms(key_, *ms);
  session_.model.add(number_, features_of(program, key_.flop), *ms);
  update_status();
  return {};
}

const Contender& TaskTuner::champion() {
  if (const Fallible<void> measured = measure_default(); !measured)
    throw Stopped(status_.name, measured.error());
  follow_database();
  return best_ ? *best_ : *default_;
}

void TaskTuner::set_ms(const Contender& contender, double ms) {
  if (contender.record.id == 0) {
    session_.database.set_default_ms(key_, ms);
  } else {
    session_.database.set_ms(contender.record.id, ms);
  }
}

/// A best that fails now and then must not be compiled into anything.
void TaskTuner::unseat(const Failure& failure) {
  if (!best_) throw Stopped(status_.name, failure);
  session_.database.demote(best_->record.id);
  update_status();
}

void TaskTuner::meet(TaskTuner& other) {
  const Contender& own = champion();
  const Contender& theirs = other.champion();
  const auto [own_ms, their_ms] = contest_.duel(
      own, other.contest_, theirs, std::max(*status_.default_ms, *other.status_.default_ms));
  if (is_machinery(own_ms) || is_machinery(their_ms)) return;
  if (!own_ms || !their_ms) {
    (own_ms ? other : *this).unseat(own_ms ? their_ms.error() : own_ms.error());
    return meet(other);
  }
  set_ms(own, *own_ms);
  other.set_ms(theirs, *their_ms);
  for (TaskTuner* task : {this, &other}) {
    task->update_status();
    if (!task->best_ || task->status_.best_ms < task->status_.default_ms) continue;
    task->confirmed_.erase(task->best_->record.id);
    task->confirm();
  }
}

void TaskTuner::begin_search() {
  champion();
  const TuneOptions& options = session_.options;
  const Database& database = session_.database;
  search_.emplace(spaces_of(workload_, options.freedom, options.own_schedule), platform_,
                  mix(mix(options.seed, number_), status_.trials));
  search_->may_go_on = [this] { return !is_done(); };
  search_->on_failure = [this](const Candidate& candidate, const Failure& failure) {
    ++untried_failures_;
    contest_.log(failure, search_->spaces()[candidate.space].workload, candidate.trace);
  };
  for (const auto& [record, candidate] : search_->recall(workload_, database.records(key_))) {
    if (candidate) {
      session_.model.add(number_, candidate->features, record.ms);
    } else if (!is_machinery(candidate)) {
      pass_over(record, candidate.error());
    }
  }
  search_->start_from(database.similar(key_, similar_records));
  // Stored times may be from another day.
  confirm();
}

/// Another run may have found a better one.
void TaskTuner::follow_database() {
  for (const Record& winner : allowed_winners(session_.database, key_, session_.options.freedom)) {
    if (best_ && best_->record.id == winner.id) return;
    if (passed_over_.contains(winner.id)) continue;
    const Fallible<Package> package = each_isolated<Package>(1, [&](size_t) -> Fallible<Package> {
      const Fallible<Revived> revived = revive(winner, workload_, platform_.target);
      if (!revived) return std::unexpected(revived.error());
      return package_of(revived->workload, revived->schedule.trace(), platform_);
    })[0];
    if (is_machinery(package)) throw Stopped(status_.name, package.error());
    if (!package) {
      pass_over(winner, package.error());
      continue;
    }
    const Workload workload = revive(winner, workload_, platform_.target)->workload;
    best_ = {*package, renamed(default_->values, workload_, workload), workload, winner};
    return;
  }
  best_.reset();
}

std::shared_ptr<Judge> TaskTuner::judge_of(const std::string& form, const Workload& workload) {
  const bool is_rewritten = changes_rounding(form);
  std::shared_ptr<Judge>& judge = judges_[is_rewritten ? form : ""];
  if (!judge)
    judge = session_.options.judge_for(workload,
                                       is_rewritten ? std::optional(workload_) : std::nullopt);
  return judge;
}

void TaskTuner::tune(size_t count) {
  if (!search_) begin_search();
  const double before = *status_.best_ms;
  const std::vector<Candidate> candidates = search_->propose(count, &session_.model);
  if (candidates.empty() && !is_done()) {
    is_used_up_ = true;
    if (status_.trials == session_.database.failures(key_))
      session_.warnings.push_back(status_.name +
                                  " has no valid candidate, and keeps its default schedule");
  }
  update_status();
  if (is_done()) return;
  const auto packages = build_all(search_->spaces(), candidates, platform_);
  for (size_t i = 0; i < candidates.size() && !is_done(); ++i) {
    try_candidate(candidates[i], packages[i]);
    update_status();
    session_.on_trial();
  }
  recent_gain_ = (recent_gain_ + std::max(0.0, 1 - (*status_.best_ms / before))) / 2;
}

void TaskTuner::try_candidate(const Candidate& candidate, const Fallible<Package>& package) {
  const Space& space = search_->spaces()[candidate.space];
  Contender contender = {package.value_or(Package()),
                         default_->values,
                         space.workload,
                         {.form = space.name,
                          .workload = to_string(without_values(space.workload)),
                          .trace = candidate.trace}};
  if (!package) contest_.log(package.error(), space.workload, candidate.trace);
  Fallible<double> ms =
      package ? contest_.time(contender, pace_for(*status_.default_ms, *status_.best_ms))
              : std::unexpected(package.error());
  std::optional<int64_t> beaten;
  if (ms && *ms < margin * *status_.best_ms) {
    const Program program = program_of(space.workload, trace_of(space, candidate), platform_);
    ms = challenge(contender, inspection_by(judge_of(space.name, space.workload), program), beaten);
  }
  if (const std::optional<Failure> failure = beaten ? objection_to(candidate) : std::nullopt) {
    contest_.log(*failure, space.workload, candidate.trace);
    ms = std::unexpected(*failure);
    beaten.reset();
  }

  ++session_.trials;
  if (is_machinery(ms)) {
    // It says nothing of the candidate, so nothing is stored. The search goes on if the default
    // can.
    ++untried_failures_;
    default_.reset();
    if (const Fallible<void> again = measure_default(); !again)
      throw Stopped(status_.name, again.error());
    return;
  }
  Record& record = contender.record;
  if (ms) {
    record.ms = *ms;
  } else {
    record.failure = to_string(ms.error());
  }
  record.id = session_.database.add(key_, record, beaten, session_.options.run, session_.spent());
  search_->learn(candidate, record.ms);
  session_.model.add(number_, candidate.features, record.ms);
  if (!beaten) return;
  if (!best_) session_.reserved_seconds += duel_seconds_;
  best_ = std::move(contender);
}

std::optional<Failure> TaskTuner::objection_to(const Candidate& winner) {
  const Space& space = search_->spaces()[winner.space];
  const auto options =
      compile_options(platform_.target, platform_.cpu, CompileOptions::Goal::Kernel);
  const double start = session_.spent().seconds;
  const Module module = accepted(compile(space.workload, trace_of(space, winner), options));
  auto failure = judge_of(space.name, space.workload)
                     ->objection(module.kernel, module.schedule.program(), platform_);
  verify_seconds_ = session_.spent().seconds - start;
  return failure;
}

Fallible<double> TaskTuner::challenge(const Contender& contender, const Inspection& inspect,
                                      std::optional<int64_t>& beaten) {
  const Contender& incumbent = champion();
  const double start = session_.spent().seconds;
  const auto [incumbent_ms, ms] =
      contest_.duel(incumbent, contest_, contender, *status_.default_ms, inspect);
  duel_seconds_ = session_.spent().seconds - start;
  if (is_machinery(incumbent_ms)) return incumbent_ms;
  if (!incumbent_ms) {
    unseat(incumbent_ms.error());
    return challenge(contender, inspect, beaten);
  }
  // If the machine has become faster, every candidate would otherwise be a would-be best.
  set_ms(incumbent, *incumbent_ms);
  confirmed_.erase(incumbent.record.id);
  if (ms && *ms < margin * *incumbent_ms) beaten = incumbent.record.id;
  return ms;
}

void TaskTuner::confirm() {
  if (!search_ && !best_) return;
  for (follow_database(); best_ && confirmed_.insert(best_->record.id).second; follow_database()) {
    const auto [default_ms, ms] = contest_.duel(*default_, contest_, *best_, *status_.default_ms);
    if (!default_ms) throw Stopped(status_.name, default_ms.error());
    set_ms(*default_, *default_ms);
    if (ms) set_ms(*best_, *ms);
    if (ms ? *ms >= margin_on_default * *default_ms : !is_machinery(ms))
      session_.database.demote(best_->record.id);
  }
  update_status();
}

}  // namespace tilesmith::tune
