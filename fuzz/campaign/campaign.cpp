#include "fuzz/campaign/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "fuzz/campaign/shift.h"
#include "fuzz/generate/draft.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;
using std::chrono::seconds;

class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : options_(options), folder_(options.folder), triage_(options, folder_) {
    for (const FuzzTarget* target : options.targets) {
      result_.targets.push_back({.target = target});
      corpora_.push_back(options.seeds ? folder_.corpus(*target) : folder_.new_scratch());
    }
    for (const std::vector<Slice>& slices : plan_slices(options)) {
      jobs_.push_back({.slices = {slices.begin(), slices.end()}});
    }
  }

  CampaignResult run() && {
    for (bool working = true; working; pause()) {
      const bool stop = options_.interrupted() || (options_.stop_at_first && !triage_.idle()) ||
                        (options_.stop_at_first && !triage_.findings().empty());
      working = false;
      for (Job& job : jobs_) working |= tend(job, stop);
      triage_.advance();
      show_status();
    }
    const Clock::time_point overtime_ends = Clock::now() + seconds(120);
    for (triage_.wind_down(); !triage_.idle(); pause()) {
      if (options_.interrupted() || Clock::now() > overtime_ends) triage_.hurry();
      triage_.advance();
    }
    result_.seconds = elapsed();
    result_.findings = triage_.findings();
    return std::move(result_);
  }

 private:
  struct Job {
    std::deque<Slice> slices;  ///< The shift works on the first.
    std::unique_ptr<Shift> shift;
    bool restarting = false;
  };

  static void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Returns whether the job still has work.
  bool tend(Job& job, bool stop) {
    if (job.shift) {
      if (!job.shift->poll(triage_, stop)) return true;
      const size_t target = job.slices.front().target;
      job.slices.pop_front();
      const auto rest = job.shift->close(result_.targets[target], corpora_[target]);
      if (rest) {
        job.slices.push_front(*rest);
        deadly_.insert(job.shift->last_case());
      }
      job.restarting = rest.has_value();
      job.shift.reset();
    }
    std::erase_if(job.slices, [&](const Slice& slice) {
      return stop || slice.cases <= 0 || slice.time <= Clock::duration::zero();
    });
    if (job.slices.empty()) return false;
    job.shift = std::make_unique<Shift>(options_, job.slices.front(), choices_.bits(),
                                        starting_corpus(job), folder_.new_scratch());
    return true;
  }

  /// The seeds, and as much of the corpus as replays in a small part of the slice.
  std::vector<fs::path> starting_corpus(const Job& job) {
    const Slice& slice = job.slices.front();
    const auto most = static_cast<size_t>(job.restarting ? 50 : 5 * (slice.time / seconds(1)));
    std::vector<fs::path> files = files_in(corpora_[slice.target]);
    shuffle(choices_, files);
    files.resize(std::min(files.size(), most));
    if (options_.seeds && !job.restarting) {
      const auto seeds = files_in(*options_.seeds / options_.targets[slice.target]->name);
      files.insert(files.end(), seeds.begin(), seeds.end());
    }
    std::erase_if(files, [&](const fs::path& file) { return deadly_.contains(read_file(file)); });
    return files;
  }

  void show_status() {
    if (elapsed() < next_status_) return;
    next_status_ += std::clamp(next_status_ / 6, 10.0, 300.0);
    std::string line = fmt::format("{:.0f} s:", elapsed());
    for (size_t target = 0; target < result_.targets.size(); ++target) {
      int64_t cases = result_.targets[target].counters["cases"];
      for (const Job& job : jobs_) {
        if (job.shift && job.slices.front().target == target)
          cases += job.shift->counters()["cases"];
      }
      if (cases > 0) line += fmt::format(" {} {},", options_.targets[target]->name, cases);
    }
    options_.on_progress(fmt::format("{} findings {}", line, triage_.findings().size()));
  }

  const CampaignOptions& options_;
  CampaignFolder folder_;
  Triage triage_;
  Choices choices_{options_.seed};
  CampaignResult result_;
  std::vector<fs::path> corpora_;
  std::vector<Job> jobs_;
  std::set<std::string> deadly_;  ///< Cases that killed a worker, and would kill the next.
  Clock::time_point start_ = Clock::now();
  double next_status_ = 10;
};

}  // namespace

int64_t CampaignResult::cases() const {
  int64_t sum = 0;
  for (const TargetResult& target : targets) sum += target.counters["cases"];
  return sum;
}

CampaignResult run_campaign(const CampaignOptions& options) {
  if (!fs::exists(options.fuzzer)) {
    throw MissingDependency(options.fuzzer.string() + " is missing. `ci/build` builds it");
  }
  return Campaign(options).run();
}

}  // namespace tilesmith::fuzz
