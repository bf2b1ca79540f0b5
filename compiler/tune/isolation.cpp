#include "tune/isolation.h"

#include <csignal>
#include <cstring>
#include <map>
#include <utility>

#include "support/machine/available_cpus.h"
#include "support/process/child.h"

namespace tilesmith::tune {
namespace {

using Kind = Failure::Kind;

Fallible<std::string> result_of(const Child& child) {
  const std::optional<Death>& death = child.death();
  if (!death) return child.board()->text.read();
  // Nothing in the child sends that signal, but a system that is short of memory does.
  const bool was_killed =
      death->kind == "out-of-memory" || death->detail.starts_with(strsignal(SIGKILL));
  return std::unexpected(Failure{was_killed ? Kind::Machinery : Kind::InternalError, "build",
                                 death->kind + ": " + death->detail});
}

}  // namespace

std::vector<Fallible<std::string>> in_children(size_t count,
                                               const std::function<std::string(size_t)>& work) {
  const Limits limits = {.silence = std::chrono::minutes(1), .resident_bytes = most_memory()};
  std::vector<Fallible<std::string>> results(count);
  std::map<size_t, Child> running;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && std::ssize(running) < available_cpus(); ++next) {
      try {
        running.try_emplace(
            next, [&](const Board& board) { board->text.post(work(next)); }, limits);
      } catch (const MissingDependency& error) {
        results[next] = std::unexpected(Failure{Kind::Machinery, "build", error.what()});
      }
    }
    // Only the oldest is waited for.
    std::chrono::milliseconds patience(1);
    for (auto entry = running.begin(); entry != running.end();) {
      const bool has_ended = entry->second.ended(std::exchange(patience, {}));
      if (has_ended) results[entry->first] = result_of(entry->second);
      entry = has_ended ? running.erase(entry) : std::next(entry);
    }
  }
  return results;
}

}  // namespace tilesmith::tune
