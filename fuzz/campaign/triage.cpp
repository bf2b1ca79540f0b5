#include "fuzz/campaign/triage.h"

#include <fmt/core.h>

#include <cctype>

namespace tilesmith::fuzz {
namespace {

constexpr size_t cases_a_group = 3;
constexpr int attempts_a_group = 10;
constexpr std::chrono::seconds time_a_case(60);

/// The words and operators of a case, without its numbers.
std::string structure_of(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isdigit(c) != 0 || c == '-' || c == ','; });
  std::erase_if(text, [](unsigned char c) { return c == ' ' || c == '.'; });
  return text;
}

}  // namespace

void Triage::add(Sighting sighting) {
  if (is_wanted(sighting)) queue_.push_back(std::move(sighting));
}

bool Triage::is_wanted(const Sighting& sighting) {
  const Group& group = groups_[sighting.failure.signature()];
  if (options_.stop_at_first && !findings_.empty()) return false;
  if (winding_down_) return group.attempts == 0;
  return group.attempts < attempts_a_group && group.structures.size() < cases_a_group;
}

void Triage::advance() {
  if (reducer_) {
    const Sighting& sighting = queue_.front();
    const bool spare = winding_down_ && !groups_[sighting.failure.signature()].structures.empty();
    if (hurried_) reducer_->board().ask_to_stop();
    if (!spare && !reducer_->ended()) return;
    if (!spare) store(*sighting.target, outcome(sighting));
    reducer_.reset();
    queue_.pop_front();
  }
  while (!queue_.empty() && !is_wanted(queue_.front())) queue_.pop_front();
  if (!queue_.empty()) start(queue_.front());
}

void Triage::start(const Sighting& sighting) {
  ++groups_[sighting.failure.signature()].attempts;
  const auto body = [&](const Board& board) {
    const Clock::time_point deadline = Clock::now() + time_a_case;
    const auto found = minimize(
        *sighting.target, sighting.text, {.plant = options_.plant, .runner = options_.runner}, [&] {
          board.post_phase("reducer");
          return !hurried_ && !board.asked_to_stop() && Clock::now() < deadline;
        });
    const Minimized result = found.value_or(Minimized{sighting.text, sighting.failure, true});
    board.post_text((result.flaky ? "?" : "!") + serialize(result.failure) + '\0' + result.text);
  };
  reducer_ = std::make_unique<Child>(body, Limits{.silence = 4 * Limits{}.silence});
}

Minimized Triage::outcome(const Sighting& sighting) const {
  if (const auto& death = reducer_->death()) {
    Failure failure = sighting.failure;
    failure.detail += "\nThe reducer failed on it: " + death->detail;
    return {sighting.text, failure};
  }
  const std::string answer = reducer_->board().text();
  const size_t end = answer.find('\0');
  return {answer.substr(end + 1), deserialize_failure(answer.substr(1, end - 1)), answer[0] == '?'};
}

void Triage::store(const FuzzTarget& target, const Minimized& finding) {
  std::set<std::string>& structures = groups_[finding.failure.signature()].structures;
  if (structures.size() >= cases_a_group) return;
  if (!structures.insert(structure_of(finding.text)).second) return;
  const std::string path = folder_.finding(target, finding.failure, finding.text);
  const std::string replay =
      replay_command(target, {.plant = options_.plant, .runner = options_.runner}, path);
  write_finding(target, finding, replay, path);
  findings_.push_back({.target = &target,
                       .failure = finding.failure,
                       .flaky = finding.flaky,
                       .file = path,
                       .replay = replay});
  options_.on_progress(fmt::format("{}{}, blamed on {}: {}", finding.flaky ? "flaky " : "",
                                   finding.failure.kind, finding.failure.blame, path));
}

}  // namespace tilesmith::fuzz
