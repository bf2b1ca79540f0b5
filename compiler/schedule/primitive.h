// What a primitive is. To add one, write a file in primitives/ and a row in table.cpp.
#pragma once

#include <fmt/core.h>

#include "schedule/arguments.h"
#include "schedule/edit.h"
#include "schedule/schema.h"

namespace tilesmith {

using Results = std::vector<Handle>;
using Outcome = Refusable<Results>;

struct Primitive {
  Schema schema;
  enum class Gives : uint8_t { Nothing, Loops, Stages, Integers } gives = Gives::Nothing;
  /// The arguments fit the schema, and their loops and stages exist.
  Outcome (*apply)(Edit& edit, const Arguments& arguments) = nullptr;
};

const Primitive* find_primitive(std::string_view name);

inline std::unexpected<Refusal> refuse(const Check& check, std::string reason,
                                       std::string hint = {}) {
  return std::unexpected(Refusal{std::string(check.name), std::move(reason), std::move(hint)});
}

namespace checks {

inline constexpr Check stale{"step.stale"};
inline constexpr Check results{"step.results"};
inline constexpr Check too_large{"step.too_large"};
inline constexpr Check decomposed{"step.decomposed"};
inline constexpr Check order{"dataflow.order", true};
inline constexpr Check coverage{"dataflow.coverage", true};
inline constexpr Check race{"dataflow.race", true};
inline constexpr Check repeat{"dataflow.repeat", true};
inline constexpr Check scan{"dataflow.scan", true};
inline constexpr Check pinned{"dataflow.pinned"};

}  // namespace checks

/// Refuses unless the stage alone writes its tensor, as a step that moves or removes it requires.
Refusable<void> check_sole_writer(const Edit& edit, StageId stage);
/// Likewise, among the stages under one loop.
Refusable<void> check_sole_writer_under(const Edit& edit, StageId stage, LoopId loop);

/// Refuses beyond `max_elements`, so that no later arithmetic on extents overflows.
Refusable<int64_t> checked_product(std::span<const int64_t> extents);

}  // namespace tilesmith
