#include "fuzz/campaign/campaign.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

#include "fuzz/campaign/corpus.h"
#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/shift.h"
#include "fuzz/campaign/timeline.h"
#include "fuzz/findings/commit.h"
#include "fuzz/generate/workload_builder.h"
#include "support/files/reading.h"
#include "support/seconds.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using State = CampaignResult::State;

/// A crash of the campaign itself loses no more than this of its counts. It loses no case.
constexpr double seconds_between_checkpoints = 5;
constexpr Clock::duration overtime = 2min;

/// All that decides what a campaign does, but for its seed and its jobs.
std::string settings_of(const CampaignOptions& options) {
  std::string text;
  for (const FuzzTarget* target : options.targets) text += fmt::format("{} ", target->name);
  text += fmt::format("--time {}s", in_seconds(options.time));
  if (options.cases) text += fmt::format(" --cases {}", *options.cases);
  if (!options.context.plant.name.empty()) text += " --plant " + options.context.plant.name;
  if (!options.focus.empty()) text += " --focus " + options.focus;
  if (!options.context.runner.empty()) text += " --runner " + options.context.runner;
  if (!options.context.against.empty()) text += " --against " + options.context.against;
  if (!options.seeds) text += " --empty-corpus";
  return options.stop_at_first ? text + " --first" : text;
}

/// Where the folder's campaign stopped, if these options resume it. Otherwise a new start.
CampaignResult starting_point(const CampaignOptions& options, CampaignFolder& folder) {
  std::optional<CampaignResult> last = folder.last_campaign(options.on_news);
  if (last && last->state != State::Finished && last->settings == settings_of(options) &&
      last->seed == options.seed.value_or(last->seed) &&
      std::ranges::equal(last->targets, options.targets, {}, &TargetResult::name,
                         &FuzzTarget::name)) {
    options.on_news(fmt::format("Resuming after {:.0f} s. Cases so far: {}. Findings: {}",
                                last->seconds, last->cases(), last->findings.size()));
    last->state = State::Running;
    last->jobs = options.jobs;
    last->commit = built_commit();
    ++last->resumptions;
    return *std::move(last);
  }
  folder.start_afresh();
  CampaignResult result = {.settings = settings_of(options),
                           .commit = built_commit(),
                           .seed = options.seed.value_or(std::random_device()()),
                           .jobs = options.jobs,
                           .plant = options.context.plant.name,
                           .focus = options.focus};
  for (const FuzzTarget* target : options.targets)
    result.targets.push_back({std::string(target->name), std::string(target->summary)});
  return result;
}

class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : options_(options),
        folder_(options.folder, options.fuzzer, options.seeds.has_value()),
        result_(starting_point(options, folder_)),
        reductions_(options, folder_, result_),
        choices_(result_.seed + static_cast<uint64_t>(result_.resumptions)),
        gains_(options.targets.size()),
        jobs_(static_cast<size_t>(options.jobs)) {}

  CampaignResult run() && {
    look_around();
    if (options_.on_start) options_.on_start();
    for (bool goes_on = true; goes_on && !should_stop();) goes_on = work_a_round();
    // An interrupt from here on only hurries the reductions: there is nothing left to resume.
    const bool was_cut_short = options_.interrupted();
    const Clock::time_point deadline = Clock::now() + overtime;
    for (reductions_.wind_down(); reductions_.waiting() > 0; tick()) {
      if (options_.interrupted() || Clock::now() > deadline) reductions_.hurry();
      if (is_out_of_patience()) reductions_.store_as_they_are();
    }
    result_.state = was_cut_short ? State::Interrupted : State::Finished;
    next_checkpoint_ = 0;
    CampaignResult last = look_around();
    if (!was_cut_short) folder_.finish();
    return last;
  }

 private:
  struct Job {
    std::deque<Slice> slices;  ///< The shift works on the first.
    std::unique_ptr<Shift> shift;
    bool restarting = false;
  };

  double elapsed() const { return resumed_at_ + in_seconds(Clock::now() - start_); }

  bool should_stop() const {
    return options_.interrupted() ||
           (options_.stop_at_first && (reductions_.waiting() > 0 || !result_.findings.empty()));
  }

  /// After an interrupt, workers and the reducer get a moment to end in good order.
  bool is_out_of_patience() {
    if (!options_.interrupted()) return false;
    patience_ends_ = std::min(patience_ends_, Clock::now() + 200ms);
    return Clock::now() > patience_ends_;
  }

  /// Returns whether there is time for another.
  bool work_a_round() {
    const auto left = options_.time - std::chrono::duration_cast<Clock::duration>(
                                          std::chrono::duration<double>(elapsed()));
    // Shares of a number of cases are given out at once.
    const Clock::duration length = options_.cases ? left : length_of_round(options_.time, left);
    const auto cases =
        options_.cases ? std::optional(*options_.cases - result_.cases()) : std::nullopt;
    const auto slices =
        plan_slices(shares_for(options_.targets, gains_), length, cases, options_.jobs);
    for (size_t job = 0; job < jobs_.size(); ++job)
      jobs_[job].slices.assign(slices[job].begin(), slices[job].end());

    for (size_t target = 0; target < gains_.size(); ++target)
      gains_[target] = {-covered_by(target).features(), -result_.targets[target].seconds};
    for (bool working = true; working; tick()) {
      working = false;
      for (Job& job : jobs_) working |= tend(job);
    }
    for (size_t target = 0; target < gains_.size(); ++target) {
      gains_[target].features += covered_by(target).features();
      gains_[target].seconds += result_.targets[target].seconds;
      trim_corpus(folder_.corpus(*options_.targets[target]));
    }
    return length < left;
  }

  Covered covered_by(size_t target) const {
    return Covered(folder_.coverage(*options_.targets[target]));
  }

  /// Returns whether the job still has work.
  bool tend(Job& job) {
    Leftovers leftovers;
    if (job.shift) {
      const bool has_ended = job.shift->poll(should_stop()) || is_out_of_patience();
      for (Sighting& sighting : job.shift->take_sightings()) {
        sighting.seen_at = elapsed();
        reductions_.add(std::move(sighting));
      }
      if (!has_ended) return true;
      job.shift->add_to(result_.targets[job.slices.front().target]);
      job.slices.pop_front();
      const std::optional<Slice> rest = job.shift->rest();
      if (rest) {
        job.slices.push_front(*rest);
        leftovers = job.shift->leftovers();
        deadly_.insert(mix_text(0, job.shift->last_case()));
      }
      job.restarting = rest.has_value();
      job.shift.reset();
    }
    // Leftovers get a worker, even if their slice is spent.
    std::erase_if(job.slices, [&](const Slice& slice) {
      const bool is_spent = slice.cases <= 0 || slice.time <= Clock::duration::zero();
      return should_stop() || (is_spent && leftovers.empty());
    });
    if (job.slices.empty()) return false;
    job.shift = std::make_unique<Shift>(options_, folder_, job.slices.front(), choices_.bits(),
                                        starting_corpus(job), std::move(leftovers));
    return true;
  }

  /// The seeds, and as much of the corpus as replays in a small part of the slice.
  std::vector<fs::path> starting_corpus(const Job& job) {
    const Slice& slice = job.slices.front();
    const FuzzTarget& target = *options_.targets[slice.target];
    // Cases that added coverage are the slower ones.
    const double rate = std::max(cases_per_cpu_second(result_.targets[slice.target]), 10.0);
    const auto most = static_cast<size_t>(
        std::min(rate * in_seconds(slice.time) / 16, job.restarting ? 50.0 : 5000.0));
    std::vector<fs::path> files = files_in(folder_.corpus(target));
    shuffle(choices_, files);
    files.resize(std::min(files.size(), most));
    if (options_.seeds && !job.restarting)
      std::ranges::move(files_in(*options_.seeds / target.name), std::back_inserter(files));
    if (!deadly_.empty())
      std::erase_if(files, [&](const fs::path& file) {
        return deadly_.contains(mix_text(0, read_file(file)));
      });
    return files;
  }

  void tick() {
    std::this_thread::sleep_for(20ms);
    if (reductions_.advance()) next_look_ = next_checkpoint_ = 0;
    if (elapsed() >= next_look_) look_around();
  }

  /// The result, with the work of the shifts that are under way.
  CampaignResult look_around() {
    result_.seconds = elapsed();
    next_look_ = result_.seconds + 1;
    Covered all;
    for (size_t target = 0; target < result_.targets.size(); ++target) {
      const Covered own = covered_by(target);
      result_.targets[target].edges = own.edges();
      all.add(own);
    }
    CampaignResult now = result_;
    Moment moment = {.seconds = now.seconds,
                     .edges = all.edges(),
                     .findings = std::ssize(now.findings),
                     .own_bytes = resident_bytes(getpid())};
    for (const Job& job : jobs_) {
      if (!job.shift) continue;
      job.shift->add_to(now.targets[job.slices.front().target]);
      moment.worker_bytes += job.shift->resident_bytes();
    }
    moment.cases = now.cases();
    extend(result_.timeline, moment);
    now.timeline = result_.timeline;

    if (now.seconds >= next_checkpoint_) {
      folder_.save(now);
      next_checkpoint_ = now.seconds + seconds_between_checkpoints;
    }
    options_.on_status(now, reductions_.waiting());
    return now;
  }

  const CampaignOptions& options_;
  CampaignFolder folder_;
  CampaignResult result_;  ///< Of the shifts that have ended.
  Reductions reductions_;
  Choices choices_;
  std::vector<Gain> gains_;  ///< Of the last round.
  std::vector<Job> jobs_;
  std::set<uint64_t> deadly_;  ///< Hashes of cases that killed a worker, and would kill the next.
  Clock::time_point start_ = Clock::now();
  double resumed_at_ = result_.seconds;
  Clock::time_point patience_ends_ = Clock::time_point::max();
  double next_look_ = 0;
  double next_checkpoint_ = 0;
};

}  // namespace

CampaignResult run_campaign(const CampaignOptions& options) {
  require_fuzzer(options.fuzzer);
  return Campaign(options).run();
}

}  // namespace tilesmith::fuzz
