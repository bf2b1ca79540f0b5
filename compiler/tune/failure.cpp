#include "tune/failure.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "ir/text/print.h"
#include "support/files/writing.h"
#include "support/text/ascii.h"

namespace tilesmith::tune {
namespace {

constexpr size_t files_a_group = 5;

std::string cause_of(const Failure& failure) {
  std::string text = failure.message.substr(0, failure.message.find('\n'));
  if (failure.kind == Failure::Kind::WrongValue) text.clear();
  if (failure.kind == Failure::Kind::Refused) text.erase(0, text.rfind('['));
  std::erase_if(text, [](char c) { return !is_letter(c); });
  return to_string(Failure{failure.kind, failure.phase, text});
}

}  // namespace

std::string_view to_string(Failure::Kind kind) {
  constexpr std::array names = {"refused",     "unfit",          "hang",     "crash",
                                "wrong-value", "internal-error", "machinery"};
  return names[static_cast<size_t>(kind)];
}

std::string to_string(const Failure& failure) {
  return fmt::format("{} in {}: {}", to_string(failure.kind), failure.phase, failure.message);
}

std::optional<Failure> parse_failure(const std::string& text) {
  const size_t colon = text.find(": ");
  for (auto kind = Failure::Kind::Refused; kind < Failure::Kind::Machinery;
       kind = static_cast<Failure::Kind>(std::to_underlying(kind) + 1)) {
    const std::string start = fmt::format("{} in ", to_string(kind));
    if (text.starts_with(start) && colon != std::string::npos)
      return Failure{kind, text.substr(start.size(), colon - start.size()), text.substr(colon + 2)};
  }
  return std::nullopt;
}

Failure failure_of(const Refusal& refusal) {
  return {Failure::Kind::Refused, "build", fmt::format("{} [{}]", refusal.reason, refusal.check)};
}

void FailureLog::add(const Failure& failure, const std::string& task, const Target& target,
                     const Workload& workload, const std::string& trace) {
  const std::string cause = cause_of(failure);
  const size_t place = std::ranges::find(causes_, cause) - causes_.begin();
  if (place == causes_.size()) {
    causes_.push_back(cause);
    groups_.push_back({.first = failure});
  }
  FailureGroup& group = groups_[place];
  ++group.count;
  if (std::ranges::count(group.tasks, task) == 0) group.tasks.push_back(task);
  if (group.files.size() == files_a_group) return;

  Case tile = {.comments = {fmt::format("A candidate for the task {:?}", task), to_string(failure)},
               .target = target,
               // It was measured on generated values.
               .workload = without_values(workload)};
  if (failure.phase == rewriting_phase)
    tile.comments.emplace_back("`tilesmith check --forms` replays it");
  const std::string text = to_string(tile) + (trace.empty() ? "" : "schedule\n" + trace);
  // By its contents, so a file of this name is this case, or what someone has made of it.
  const std::string file = std::filesystem::path(folder_) /
                           fmt::format("{}-{:08x}.tile", to_string(failure.kind),
                                       static_cast<uint32_t>(std::hash<std::string>()(text)));
  if (std::error_code absent; !std::filesystem::exists(file, absent)) write_file(file, text);
  if (std::ranges::count(group.files, file) == 0) group.files.push_back(file);
}

}  // namespace tilesmith::tune
