// Writing a schedule from C++, in the same words as a `.tile` file.
#pragma once

#include <fmt/format.h>

#include <optional>

#include "ir/site.h"
#include "schedule/schedule.h"

namespace tilesmith {

class Steps {
 public:
  using Results = std::vector<std::string>;

  explicit Steps(Schedule start) : schedule_(std::move(start)) {}

  const Schedule& schedule() const { return schedule_; }
  /// Where the stage of this name is now. It lasts until the next step.
  Site site(std::string_view stage) const;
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
      internal_error("a step of the default schedule was refused: " + results.error().reason);
    return *results;
  }

 private:
  Refusable<Results> apply(const std::string& step);

  Schedule schedule_;
};

}  // namespace tilesmith
