#include "fuzz/campaign/reductions.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fuzz/findings/likeness.h"
#include "fuzz/findings/stored.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

/// A group takes this many cases that merely differ in structure, and more that none explains.
constexpr size_t usual_cases = 3;
constexpr size_t most_cases = 8;
constexpr int64_t waiting_a_group = 3;
constexpr std::chrono::seconds time_a_case(60);

/// On cases that no finding explains. It grows, so that a group is never closed for good.
double tries_allowed(double seconds) {
  return 12 + (seconds / 300);
}

}  // namespace

Reductions::Reductions(const CampaignOptions& options, const CampaignFolder& folder,
                       CampaignResult& result)
    : options_(options), folder_(folder), result_(result) {
  for (const CampaignFinding& finding : result.findings)
    efforts_[finding.failure.blame].signatures_tried.insert(finding.failure.signature());
  if (!fs::exists(folder.unreduced())) return;
  for (const fs::path& file : stored_cases_in(folder.unreduced())) {
    try {
      const auto [target, text, record] = load_case(file);
      if (record) queue_.push_back({{target, record->failure, text, result.seconds}, file});
    } catch (const InputError& error) {
      options.on_news(fmt::format("warning: {}", error.what()));
    }
  }
}

bool Reductions::is_explained(const std::string& signature, std::string_view text) const {
  return std::ranges::any_of(result_.findings, [&](const CampaignFinding& finding) {
    return finding.failure.signature() == signature && explains(finding.listing, text);
  });
}

size_t Reductions::findings_blamed_on(const std::string& blame) const {
  return std::ranges::count(result_.findings, blame,
                            [](const CampaignFinding& finding) { return finding.failure.blame; });
}

bool Reductions::is_wanted(const Sighting& sighting, bool was_explained) {
  const Failure& failure = sighting.failure;
  const Effort& effort = efforts_[failure.blame];
  if (options_.stop_at_first) return result_.findings.empty();
  if (!effort.signatures_tried.contains(failure.signature())) return true;
  const size_t cases = findings_blamed_on(failure.blame);
  if (is_explained(failure.signature(), sighting.text))
    return was_explained && !winding_down_ && cases < usual_cases;
  return cases < most_cases &&
         static_cast<double>(effort.unexplained_tries) < tries_allowed(result_.seconds);
}

void Reductions::add(Sighting sighting) {
  const Failure& failure = sighting.failure;
  const auto alike = std::ranges::count_if(queue_, [&](const Waiting& waiting) {
    return waiting.sighting.failure.signature() == failure.signature();
  });
  const bool was_explained = is_explained(failure.signature(), sighting.text);
  if (was_explained &&
      (alike > 0 || !std::has_single_bit(++efforts_[failure.blame].explained_seen)))
    return;
  if (alike >= waiting_a_group || !is_wanted(sighting, was_explained)) return;

  StoredCase stored = {sighting.target, sighting.text,
                       Record{.failure = failure, .commit = result_.commit}};
  const fs::path file = folder_.unreduced() / name_for(stored);
  if (std::ranges::count(queue_, file, &Waiting::file) > 0) return;
  stored.record->replay =
      replay_command(*sighting.target, {.plant = options_.plant, .runner = options_.runner}, file);
  store_finding(stored, file, Extras::None);
  queue_.push_back({std::move(sighting), file, was_explained});
}

bool Reductions::advance() {
  bool has_news = false;
  if (reducer_) {
    const Waiting& first = queue_.front();
    const bool is_spare = winding_down_ && first.was_explained;
    if (hurried_) reducer_->board().ask_to_stop();
    if (!is_spare && !reducer_->ended()) return false;
    has_news = !is_spare && store(first.sighting, outcome(first.sighting));
    reducer_.reset();
    drop_first();
  }
  while (!queue_.empty() && !is_wanted(queue_.front().sighting, queue_.front().was_explained))
    drop_first();
  if (!queue_.empty()) start(queue_.front());
  return has_news;
}

void Reductions::drop_first() {
  std::error_code ignored;
  fs::remove_all(queue_.front().file, ignored);
  queue_.pop_front();
}

void Reductions::start(const Waiting& waiting) {
  const Sighting& sighting = waiting.sighting;
  Effort& effort = efforts_[sighting.failure.blame];
  effort.signatures_tried.insert(sighting.failure.signature());
  effort.unexplained_tries += waiting.was_explained ? 0 : 1;
  reducer_start_ = Clock::now();
  const auto body = [&](const Board& board) {
    Minimized result = {sighting.text, sighting.failure};
    const auto may_go_on = [&] {
      board.post_phase("reducer");
      return !board.asked_to_stop() && Clock::now() < reducer_start_ + time_a_case;
    };
    if (hurried_) {
      result.failure.detail +=
          "\nThe campaign ended before it was reduced. `tilesmith reduce` does that";
    } else {
      const auto found = minimize(*sighting.target, sighting.text,
                                  {.plant = options_.plant, .runner = options_.runner}, may_go_on);
      // What the machine lacks by now must not take the place of what the worker saw.
      const bool is_lost = !found || (found->failure.kind == missing_resource &&
                                      sighting.failure.kind != missing_resource);
      result = is_lost ? Minimized{sighting.text, sighting.failure, true} : *found;
    }
    board.post_text((result.flaky ? "?" : "!") + to_string(to_json(result.failure)) + '\0' +
                    result.text);
  };
  reducer_ = std::make_unique<Child>(body, Limits{.silence = 4 * Limits{}.silence});
}

Minimized Reductions::outcome(const Sighting& sighting) const {
  if (const auto& death = reducer_->death()) {
    Failure failure = sighting.failure;
    failure.detail += "\nThe reducer failed on it: " + death->detail;
    return {sighting.text, failure};
  }
  const std::string answer = reducer_->board().text();
  const size_t end = answer.find('\0');
  return {answer.substr(end + 1), failure_from(parse_json(answer.substr(1, end - 1))),
          answer[0] == '?'};
}

bool Reductions::store(const Sighting& sighting, const Minimized& found) {
  const FuzzTarget& target = *sighting.target;
  const Failure& failure = found.failure;
  const std::string listing = listing_of(target, found.text);
  const auto is_twin = [&, structure = structure_of(listing)](const CampaignFinding& other) {
    return other.failure.signature() == failure.signature() &&
           structure_of(other.listing) == structure;
  };
  const bool is_group_full = findings_blamed_on(failure.blame) >= usual_cases;
  if (std::ranges::any_of(result_.findings, is_twin) ||
      (is_group_full && is_explained(failure.signature(), listing)))
    return false;

  StoredCase stored = {&target, found.text,
                       Record{.failure = failure, .commit = result_.commit, .flaky = found.flaky}};
  const std::string path = folder_.findings() / name_for(stored);
  stored.record->replay =
      replay_command(target, {.plant = options_.plant, .runner = options_.runner}, path);
  store_finding(stored, path);
  result_.findings.push_back({.target = std::string(target.name),
                              .failure = failure,
                              .flaky = found.flaky,
                              .file = path,
                              .replay = stored.record->replay,
                              .listing = listing,
                              .seen_at = sighting.seen_at,
                              .seconds_to_reduce = in_seconds(Clock::now() - reducer_start_)});
  options_.on_news(fmt::format("{}{}: {}", found.flaky ? "flaky " : "", failure.title(), path));
  return true;
}

}  // namespace tilesmith::fuzz
