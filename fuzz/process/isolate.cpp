#include "fuzz/process/isolate.h"
#include <map>
#include <utility>

namespace tilesmith::fuzz {

std::expected<std::string, Failure> isolated(
    const std::function<std::string(const Board&)>& compute, Limits limits) {
  Child child([&](const Board& board) { board.post_text(compute(board)); }, limits);
  while (!child.ended(std::chrono::milliseconds(20))) continue;
  if (child.death()) return std::unexpected(*child.death());
  return child.board().text();
}

std::vector<std::expected<std::string, std::string>> isolated_each(
    size_t count, const std::function<std::string(size_t)>& compute, int jobs, Limits limits) {
  std::vector<std::expected<std::string, std::string>> results(count);
  std::map<size_t, Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && std::ssize(running) < jobs; ++next)
      running.try_emplace(
          next, [&](const Board& board) { board.post_text(compute(next)); }, limits);
    // Only the oldest is waited for.
    std::chrono::milliseconds patience(1);
    for (auto entry = running.begin(); entry != running.end();) {
      auto& [number, child] = *entry;
      if (!child.ended(std::exchange(patience, {}))) {
        ++entry;
        continue;
      }
      results[number] = child.board().text();
      if (const auto& death = child.death())
        results[number] = std::unexpected(death->kind + ": " + death->detail);
      entry = running.erase(entry);
    }
  }
  return results;
}

std::optional<Failure> run_isolated(const FuzzTarget& target, std::string_view text,
                                    const Context& context, Limits limits) {
  const auto answer = isolated(
      [&](const Board& board) {
        Context own = context;
        own.on_phase = [&](std::string_view phase) { board.post_phase(phase); };
        board.post_phase(target.name);
        const std::optional<Failure> failure = run_case(target, text, own);
        return failure ? serialize(*failure) : "";
      },
      limits);
  if (!answer) return answer.error();
  if (answer->empty()) return std::nullopt;
  return deserialize_failure(*answer);
}

}  // namespace tilesmith::fuzz
