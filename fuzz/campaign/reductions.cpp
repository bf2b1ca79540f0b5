#include "fuzz/campaign/reductions.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fuzz/campaign/grouping.h"
#include "fuzz/findings/likeness.h"
#include "fuzz/findings/storing.h"
#include "support/error.h"
#include "support/seconds.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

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
    tries_.try_emplace(finding.failure.signature());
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

bool Reductions::is_wanted(const Sighting& sighting, bool was_explained) {
  const Failure& failure = sighting.failure;
  if (options_.stop_at_first) return result_.findings.empty();
  const auto tries = tries_.find(failure.signature());
  if (tries == tries_.end()) return true;
  if (is_explained(result_.findings, failure.signature(), sighting.text))
    return was_explained && !winding_down_ && has_room(result_.findings, failure, true);
  return has_room(result_.findings, failure, false) &&
         static_cast<double>(tries->second) < tries_allowed(result_.seconds);
}

void Reductions::add(Sighting sighting) {
  const Failure& failure = sighting.failure;
  const auto alike = std::ranges::count_if(queue_, [&](const Waiting& waiting) {
    return waiting.sighting.failure.signature() == failure.signature();
  });
  const bool was_explained = is_explained(result_.findings, failure.signature(), sighting.text);
  if (was_explained && (alike > 0 || !std::has_single_bit(++explained_seen_[failure.blame])))
    return;
  if (alike >= waiting_a_group || !is_wanted(sighting, was_explained)) return;

  StoredCase stored = {sighting.target, sighting.text,
                       Record{.failure = failure, .commit = result_.commit}};
  const fs::path file = place_for(stored, folder_.unreduced());
  if (std::ranges::count(queue_, file, &Waiting::file) > 0) return;
  stored.record->replay = replay_command(*sighting.target, options_.context, file);
  store_finding(stored, file, Extras::None);
  queue_.push_back({std::move(sighting), file, was_explained});
}

bool Reductions::advance() {
  bool has_news = false;
  if (reducer_) {
    const Waiting& first = queue_.front();
    const bool is_spare = winding_down_ && first.was_explained;
    if (hurried_) reducer_->board()->asked_to_stop = true;
    if (!is_spare && !reducer_->ended()) return false;
    has_news = !is_spare && store(first.sighting, outcome(first.sighting));
    reducer_.reset();
    drop_first();
  }
  while (!queue_.empty() && !is_wanted(queue_.front().sighting, queue_.front().was_explained))
    drop_first();
  if (hurried_) store_as_they_are();
  if (!queue_.empty()) start(queue_.front());
  return has_news;
}

void Reductions::store_as_they_are() {
  reducer_.reset();
  for (; !queue_.empty(); drop_first()) {
    const auto& [sighting, file, was_explained] = queue_.front();
    Minimized found = {sighting.text, sighting.failure};
    found.failure.detail +=
        "\nThe campaign ended before it was reduced. `tilesmith reduce` does that";
    reducer_start_ = Clock::now();
    if (is_wanted(sighting, was_explained)) store(sighting, found);
  }
}

void Reductions::drop_first() {
  remove_finding(queue_.front().file);
  queue_.pop_front();
}

void Reductions::start(const Waiting& waiting) {
  const Sighting& sighting = waiting.sighting;
  tries_[sighting.failure.signature()] += waiting.was_explained ? 0 : 1;
  reducer_start_ = Clock::now();
  const auto body = [&](const Board& board) {
    const auto may_go_on = [&] {
      board->phase.post("reducer");
      return !board->asked_to_stop && Clock::now() < reducer_start_ + time_a_case;
    };
    const auto found = minimize(*sighting.target, sighting.text, options_.context, may_go_on);
    // What the machine lacks by now must not take the place of what the worker saw. Nor must the
    // rejection of a near miss, if the worker died before it came to that.
    const auto turned_into = [&](std::string_view kind) {
      return found->failure.kind == kind && sighting.failure.kind != kind;
    };
    const bool is_lost = !found || turned_into(missing_resource) || turned_into(invalid_case);
    const Minimized result = is_lost ? Minimized{sighting.text, sighting.failure, true} : *found;
    board->text.post((result.flaky ? "?" : "!") + print_json(to_json(result.failure)) + '\0' +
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
  const std::string answer = reducer_->board()->text.read();
  const size_t end = answer.find('\0');
  return {answer.substr(end + 1), failure_from(parse_json(answer.substr(1, end - 1))),
          answer[0] == '?'};
}

bool Reductions::store(const Sighting& sighting, const Minimized& found) {
  const FuzzTarget& target = *sighting.target;
  const Failure& failure = found.failure;
  const std::string listing = listing_of(target, found.text);
  if (!is_news(result_.findings, failure, listing)) return false;

  StoredCase stored = {&target, found.text,
                       Record{.failure = failure, .commit = result_.commit, .flaky = found.flaky}};
  const std::string path = place_for(stored, folder_.findings());
  stored.record->replay = replay_command(target, options_.context, path);
  store_finding(stored, path, hurried_ ? Extras::None : Extras::All);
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
