// What one step works on: a copy of the part of the program that concerns it.
// If the step is refused, the original stands.
#pragma once

#include <functional>

#include "ir/site.h"
#include "ir/traverse.h"
#include "schedule/excerpt.h"
#include "schedule/schedule.h"
#include "schedule/schema.h"

namespace tilesmith {

/// What `sample_compute_location` gives when it picks no loop.
inline constexpr LoopId at_root{UINT32_MAX};
inline constexpr LoopId inlined{UINT32_MAX - 1};

class Edit {
 public:
  Edit(const Schedule& base, const Step& step, ProgramExcerpt& excerpt)
      : program(excerpt.program), excerpt_(excerpt), base_(base), step_(step) {}

  Program& program;
  /// What a sampling step drew, so that the trace replays it.
  std::optional<Argument> decision;

  /// All of the program.
  const IndexedProgram& before() const { return base_.indexed(); }
  ProgramExcerpt::Changed changed() const { return excerpt_.changed(); }
  Arena& arena() const { return *program.arena; }
  const ArithOptions& arith() const { return base_.options().arith; }
  bool enforces(const Check& check) const;
  /// Depends on the step's place in its trace alone.
  uint64_t seed() const { return base_.trace().size(); }

  Loop& loop(LoopId id);
  Stage& stage(StageId id);
  Site site(StageId id) const { return *find_site(program, id); }
  LoopPath path(LoopId id) const { return path_to(program, id); }
  /// The body of the loop at `depth` of `path`; at depth 0, the program's.
  std::vector<Node>& body_at(const LoopPath& path, size_t depth);
  /// Which node of that body is, or holds, the stage.
  size_t index_at(const Site& site, size_t depth);
  /// The body that holds a loop, and its place there.
  std::pair<std::vector<Node>&, size_t> place_of(LoopId id);

  /// Takes a stage out, with the loops that are then empty.
  Stage remove(StageId id);

  /// The name that the step gives a result, or else an unused one like `fallback`.
  std::string name_for(size_t result, std::string_view fallback) const;
  /// A let tensor whose name starts with `stem`.
  TensorName add_buffer(const std::string& stem, Type type, std::span<const Axis> axes,
                        Scope scope);

 private:
  const ProgramExcerpt& excerpt_;
  const Schedule& base_;
  const Step& step_;
};

/// The nests have this loop.
Loop& loop_of(std::span<Node> nests, LoopId id);

/// A serial loop with no body yet. Its variable is `stem.id`, which no user can write.
Loop new_loop(Program& program, std::string_view stem, int64_t extent);
StageId new_stage_id(Program& program);
/// Without the id: what the user called it.
std::string_view name_of(const Loop& loop);

/// `inner` under `loops`, outermost first.
Node nested(std::vector<Loop> loops, Node inner);
/// Gives `joined` the hints of one of the loops that it replaces, and a kind that they all have.
void absorb(Loop& joined, const Loop& part, bool is_first);
/// Everything but the body.
Loop header_of(const Loop& loop);

void for_each_stage(std::vector<Node>& body, const std::function<void(Stage&)>& visit);
/// Replaces loop variables in bindings and predicates.
void rebind(Stage& stage, const Substitution& loops);
void rebind(std::vector<Node>& body, const Substitution& loops);
/// Makes a stage read `to` wherever it read `from`.
void redirect_loads(Stage& stage, TensorName from, TensorName to);

}  // namespace tilesmith
