// Writing a schedule from C++. Steps are built as values; only files hold them as text.
#pragma once

#include <optional>

#include "ir/site.h"
#include "schedule/schedule.h"

namespace tilesmith {

/// The names that a trace has given to loops.
using LoopNames = std::vector<std::string>;

/// Without the names that are empty.
LoopNames joined(std::initializer_list<LoopNames> parts);

/// A whole number as a step gives it: a literal, or the name of a sample.
struct Number {
  Number(int64_t literal) : value(literal), argument{.value = literal} {}
  Number(int64_t sampled, std::string name) : value(sampled), argument(word(std::move(name))) {}

  int64_t value;
  Argument argument;
};

/// The factor of a split that takes what the others leave.
inline constexpr std::nullopt_t rest = std::nullopt;

/// One for each primitive that the rules use, with the parameters of docs/steps.md.
namespace step {

using Name = const std::string&;

Step loops(Name stage);
Step split(Name loop, std::initializer_list<std::optional<Number>> factors);
Step fuse(std::span<const std::string> loops);
Step reorder(const LoopNames& loops);
/// `unroll`, `parallel`, `vectorize` or `bind`.
Step run_as(Name loop, LoopKind kind);
Step compute_at(Name stage, Name loop);
Step reverse_compute_at(Name stage, Name loop);
Step compute_inline(Name stage);
Step cache_read(Name stage, Name tensor, Scope scope);
Step cache_factor(Name stage, int64_t side);
Step cache_write(Name stage, Scope scope);
Step set_scope(Name stage, Scope scope);
Step rfactor(Name loop, int64_t axis);
Step transform_layout(Name tensor, IndexMap map, std::optional<int64_t> pad = {});
Step storage_align(Name stage, int64_t axis, int64_t factor, int64_t offset);
Step cooperative_fetch(Name stage, const Number& width);
Step tensorize(Name loop, Name intrinsic);
Step annotate(Name loop_or_stage, std::string_view key, const Number& value);

/// With no weights, the values are equally likely.
Step sample_categorical(std::span<const int64_t> values, std::span<const unsigned> weights,
                        int64_t decision);
Step sample_perfect_tile(Name loop, std::span<const int64_t> decision);
Step sample_compute_location(Name stage, int64_t decision);

}  // namespace step

/// `v0`, `v1` and so on: the parameters of a layout.
std::vector<Expr> layout_parameters(Arena& arena, size_t rank);

/// `(v0, v1, v2) -> [v0, v2, v1]`, for dimension 1 of 3.
IndexMap moved_last(Arena& arena, size_t rank, size_t dimension);

class Steps {
 public:
  using Results = std::vector<std::string>;

  explicit Steps(Schedule start);

  const Schedule& schedule() const { return schedule_; }
  /// Where the stage of this name is now. It lasts until the next step.
  Site site(std::string_view stage) const;
  /// Likewise for a loop: those around it, and then itself.
  LoopPath path(std::string_view loop) const;

  /// A name for the stage that writes `tensor`, or for the input or const itself.
  std::string name_of(TensorName tensor) const;

  /// The names of the results, or nothing if the step is refused.
  std::optional<Results> attempt(Step next);
  /// For a step that cannot be refused. Its results get `names`, or else unused ones.
  Results take(Step next, Results names = {});
  /// Takes back the steps of `trial` unless it returns true.
  bool tentatively(const std::function<bool()>& trial) { return schedule_.tentatively(trial); }

 private:
  /// Of the last step.
  Results note_results();

  Schedule schedule_;
  std::map<Handle, std::string> names_;  ///< Of stages, inputs and consts.
};

}  // namespace tilesmith
