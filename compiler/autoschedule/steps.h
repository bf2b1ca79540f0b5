// Writing a schedule from C++, in the same words as a `.tile` file.
#pragma once

#include <fmt/format.h>

#include <optional>

#include "ir/site.h"
#include "schedule/schedule.h"

namespace tilesmith {

/// A whole number as a step gives it: a literal, or the name of a sample.
struct Number {
  Number(int64_t literal) : value(literal), text(std::to_string(literal)) {}
  Number(int64_t sampled, std::string name) : value(sampled), text(std::move(name)) {}

  int64_t value;
  std::string text;
};

class Steps {
 public:
  using Results = std::vector<std::string>;

  explicit Steps(Schedule start) : schedule_(std::move(start)) {}

  const Schedule& schedule() const { return schedule_; }
  /// Where the stage of this name is now. It lasts until the next step.
  Site site(std::string_view stage) const;
  /// Likewise for a loop: those around it, and then itself.
  LoopPath path(std::string_view loop) const;

  /// A name for the stage that writes `tensor`, or for the input or const itself.
  std::string name_of(TensorName tensor) const;

  /// The names of the results, or nothing if the step is refused.
  template <class... Parts>
  std::optional<Results> attempt(fmt::format_string<Parts...> step, Parts&&... parts) {
    const auto results = apply(fmt::format(step, std::forward<Parts>(parts)...));
    return results ? std::optional(*results) : std::nullopt;
  }

  /// For a step that cannot be refused.
  template <class... Parts>
  Results take(fmt::format_string<Parts...> step, Parts&&... parts) {
    const auto results = apply(fmt::format(step, std::forward<Parts>(parts)...));
    if (!results)
      internal_error("a step that must be legal was refused: " + results.error().reason);
    return *results;
  }

  /// Likewise, for one that names its results itself.
  void define(const std::string& step);

 private:
  Refusable<Results> apply(const std::string& step);

  Schedule schedule_;
};

}  // namespace tilesmith
