#include "schedule/legality/dataflow.h"

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/text/print_expr.h"
#include "schedule/legality/neighbourhood.h"
#include "schedule/legality/scans.h"

namespace tilesmith {
namespace {

/// One thing to prove. It names no tensor and ignores the order of loops, so that it is recognized
/// after a cache has been put in between or the loops have been reordered.
struct Claim {
  std::vector<Axis> fixed;
  std::vector<Access> writes;
  Access read;       ///< For a race, only its loop.
  Shape shape = {};  ///< Of the tensor. The same writes need not fill a larger one.

  static bool same(const Access& a, const Access& b) {
    return a.condition == b.condition && a.indices == b.indices &&
           std::ranges::is_permutation(a.loops, b.loops);
  }
  bool has_writes_of(const Claim& other) const {
    return shape == other.shape && std::ranges::equal(writes, other.writes, same);
  }
  bool operator==(const Claim& other) const {
    return same(read, other.read) && has_writes_of(other) &&
           std::ranges::is_permutation(fixed, other.fixed);
  }
};

struct Flow {
  const Stage* reader;  ///< Null for the caller, who reads all of an output.
  TensorName tensor;
  Claim claim;
};

struct Sharing {
  const Loop* loop;
  Site writer;
  Claim claim;
};

/// The writers that a reader relies on: of those before it, the ones that share most loops with it.
struct Supply {
  std::vector<Site> writers;
  size_t depth = 0;
};

/// Some stages in order, and where among them each tensor is written.
class Writers {
 public:
  explicit Writers(std::span<const Site> sites) : sites_(sites) {
    for (size_t place = 0; place < sites.size(); ++place)
      places_.emplace(sites[place].stage->tensor, place);
  }

  std::vector<Site> of(TensorName tensor, size_t first = 0, size_t end = SIZE_MAX) const {
    std::vector<Site> found;
    for (auto next = places_.lower_bound({tensor, first});
         next != places_.lower_bound({tensor, end}); ++next)
      found.push_back(sites_[next->second]);
    return found;
  }

 private:
  std::span<const Site> sites_;
  std::set<std::pair<TensorName, size_t>> places_;
};

Supply supply_of(std::vector<Site> earlier_writers, const LoopPath& reader) {
  Supply supply;
  for (Site& writer : earlier_writers) {
    const size_t depth = shared_depth(writer.loops, reader);
    if (writer.stage->part == Stage::Part::Start || depth < supply.depth) continue;
    if (depth > supply.depth) supply = {.depth = depth};
    supply.writers.push_back(std::move(writer));
  }
  return supply;
}

/// A start that passed another writer of its tensor would come too late, or undo that one's work.
Refusable<void> check_starts(std::span<const Site> old_sites, std::span<const Site> sites) {
  const auto old_place = [&](const Site& site) {
    return std::ranges::find(old_sites, site.stage->id, [](const Site& s) { return s.stage->id; });
  };
  for (const Site& start : sites) {
    if (start.stage->part != Stage::Part::Start || old_place(start) == old_sites.end()) continue;
    for (const Site& other : sites) {
      if (other.stage->tensor == start.stage->tensor && old_place(other) != old_sites.end() &&
          (&other < &start) != (old_place(other) < old_place(start))) {
        return refuse(checks::order, fmt::format("{} would be updated before it is started",
                                                 start.stage->tensor.str()));
      }
    }
  }
  return {};
}

/// The stage's executions, by element and term.
Access terms_of(const Site& site, size_t depth) {
  Access terms = stores_of(site, depth);
  std::ranges::copy(site.stage->reduction_bindings, std::back_inserter(terms.indices));
  return terms;
}

Shape shape_of_terms(const Definition& definition) {
  Shape shape = extents_of(definition.axes);
  std::ranges::copy(extents_of(definition.reduction_axes), std::back_inserter(shape));
  return shape;
}

/// Whether the supply holds every term of each element that is read. The parts of a partitioned
/// reduction hold only some each.
bool has_all_terms(const Edit& edit, const Supply& supply, const Site& reader) {
  const Stage& writer = *supply.writers[0].stage;
  std::vector<Access> terms;
  terms.reserve(supply.writers.size());
  for (const Site& part : supply.writers) terms.push_back(terms_of(part, supply.depth));
  const std::vector<Axis> fixed = axes_of(std::span(reader.loops).first(supply.depth));
  return std::ranges::all_of(loads_of(reader, writer.tensor, supply.depth), [&](Access read) {
    for (const Axis& axis : writer.definition.reduction_axes) {
      read.loops.push_back(axis);
      read.indices.push_back(axis.var);
    }
    return covers(edit.arith(), fixed, terms, read, shape_of_terms(writer.definition));
  });
}

Refusable<void> check_order(const Edit& edit, const Neighbourhood& near) {
  const std::span<const Site> sites = near.after;
  const Writers writers(sites);
  for (size_t i = 0; i < sites.size(); ++i) {
    const Site& reader = sites[i];
    const std::string& name = reader.stage->tensor.str();
    for (const TensorName tensor : inputs_of(*reader.stage)) {
      if (!near.tensors.contains(tensor)) continue;
      const Supply supply = supply_of(writers.of(tensor, 0, i), reader.loops);
      const auto as_near = [&](const Site& later) {
        return shared_depth(later.loops, reader.loops) >= supply.depth;
      };
      if (supply.writers.empty() || std::ranges::any_of(writers.of(tensor, i), as_near)) {
        return refuse(checks::order,
                      fmt::format("{} would read {} before it is computed", name, tensor.str()));
      }
      for (const Site& writer : supply.writers) {
        if (const size_t depth = writer.reduction_depth(); depth < supply.depth) {
          return refuse(
              checks::order,
              fmt::format("{} would read partial results of {}, inside its reduction loop {}", name,
                          tensor.str(), name_of(*writer.loops[depth])));
        }
      }
      const auto carries_on = [](const Site& later) {
        return later.stage->part == Stage::Part::Update && later.stage->definition.reducer;
      };
      if (std::ranges::any_of(writers.of(tensor, i), carries_on) &&
          !has_all_terms(edit, supply, reader)) {
        return refuse(
            checks::order,
            fmt::format("{} would read partial results of {}, before its last part has run", name,
                        tensor.str()));
      }
    }
  }
  return check_starts(near.before, sites);
}

Claim whole_claim(Arena& arena, std::vector<Site> writers, const Buffer& buffer) {
  const std::vector<Axis> all = element_axes(arena, buffer.shape);
  Claim claim{.read = {all, arena.boolean(true), variables_of(all)}, .shape = buffer.shape};
  for (const Site& writer : supply_of(std::move(writers), {}).writers)
    claim.writes.push_back(results_of(writer, 0));
  return claim;
}

std::vector<Flow> flows_of(const Edit& edit, const auto& program, std::span<const Site> sites,
                           const std::set<TensorName>& tensors) {
  std::vector<Flow> flows;
  const Writers writers(sites);
  for (size_t i = 0; i < sites.size(); ++i) {
    for (const GuardedLoad& read : guarded_loads_in(sites[i].stage->definition.value)) {
      const TensorName tensor = read.load.tensor();
      if (!tensors.contains(tensor) || tensor == sites[i].stage->tensor) continue;
      const Supply supply = supply_of(writers.of(tensor, 0, i), sites[i].loops);
      Claim claim{.fixed = axes_of(std::span(sites[i].loops).first(supply.depth)),
                  .read = access_of(sites[i], read, supply.depth),
                  .shape = program.buffer(tensor).shape};
      for (const Site& writer : supply.writers)
        claim.writes.push_back(results_of(writer, supply.depth));
      flows.push_back({sites[i].stage, tensor, std::move(claim)});
    }
  }
  for (const Buffer& buffer : edit.program.buffers) {
    if (buffer.role == Role::Output && tensors.contains(buffer.name))
      flows.push_back(
          {nullptr, buffer.name, whole_claim(edit.arena(), writers.of(buffer.name), buffer)});
  }
  return flows;
}

Refusable<void> check_coverage(const Edit& edit, const Neighbourhood& near,
                               const Established& established) {
  const std::vector<Flow> known = flows_of(edit, edit.before(), near.before, near.tensors);
  auto next = known.begin();
  for (const auto& [reader, tensor, claim] :
       flows_of(edit, edit.program, near.after, near.tensors)) {
    // Most are as they were, and in the same order.
    if (const auto same = std::ranges::find(next, known.end(), claim, &Flow::claim);
        same != known.end()) {
      next = same;
      continue;
    }
    const Buffer& buffer = edit.program.buffer(tensor);
    const bool over_whole_run = claim.fixed.empty();
    // An output has its own flow, and stages that filled one still fill the cache that replaced it.
    const auto filled_an_output = [&](const Flow& flow) {
      return flow.reader == nullptr && flow.claim.has_writes_of(claim);
    };
    const bool is_whole = reader != nullptr && (buffer.role == Role::Output ||
                                                std::ranges::any_of(known, filled_an_output));
    if (tensor == established.serves_readers ||
        (over_whole_run && (tensor == established.lost_nothing || is_whole)) ||
        std::ranges::count(known, claim, &Flow::claim) > 0 ||
        covers(edit.arith(), claim.fixed, claim.writes, claim.read, buffer.shape)) {
      continue;
    }
    return refuse(
        checks::coverage,
        reader == nullptr
            ? fmt::format("some elements of the output {} may never be written", tensor.str())
            : fmt::format("{} may read elements of {} that are not computed where it runs",
                          reader->tensor.str(), tensor.str()));
  }
  return {};
}

/// For the loop at `depth` of a writer, with the other writers of its tensor under that loop.
Sharing sharing_at(std::span<const Site> writers, const Site& writer, size_t depth) {
  const Loop& loop = *writer.loops[depth];
  Claim claim{.fixed = axes_of(std::span(writer.loops).first(depth)),
              .read = {.loops = {axis_of(loop)}}};
  for (const Site& other : writers) {
    if (!other.is_under(loop.id)) continue;
    // An empty reduction stores only its start, which runs under copies of these loops.
    const bool is_empty = has_no_terms(other);
    Access stores = is_empty ? results_of(other, depth + 1) : stores_of(other, depth + 1);
    if ((is_empty && other.reduces_over(loop)) || other.reduces_across(loop)) continue;
    stores.loops.insert(stores.loops.begin(), axis_of(loop));
    claim.writes.push_back(std::move(stores));
  }
  return {&loop, writer, std::move(claim)};
}

/// Each concurrent loop, with each tensor that is written under it and lives outside it.
std::vector<Sharing> sharings_of(const auto& program, std::span<const Site> sites,
                                 const std::set<TensorName>& tensors) {
  std::vector<Sharing> sharings;
  const Users users(sites);
  for (const Site& site : sites) {
    if (!tensors.contains(site.stage->tensor) ||
        std::ranges::none_of(site.loops, is_concurrent, &Loop::kind))
      continue;
    const std::span<const Site> own = users.of(site.stage->tensor);
    const std::vector<Site> writers = writers_of(own, site.stage->tensor);
    for (size_t depth = home_of(own, program.buffer(site.stage->tensor)).size();
         depth < site.loops.size(); ++depth) {
      if (is_concurrent(site.loops[depth]->kind))
        sharings.push_back(sharing_at(writers, site, depth));
    }
  }
  return sharings;
}

std::optional<Sharing> first_race(const Edit& edit, const Neighbourhood& near) {
  std::vector<Sharing> known = sharings_of(edit.before(), near.before, near.tensors);
  for (Sharing& sharing : sharings_of(edit.program, near.after, near.tensors)) {
    const Claim& claim = sharing.claim;
    if (std::ranges::count(known, claim, &Sharing::claim) > 0) continue;
    const Shape& shape = edit.program.buffer(sharing.writer.stage->tensor).shape;
    if (!determines(edit.arith(), claim.fixed, claim.writes, claim.read.loops, shape))
      return sharing;
    known.push_back(std::move(sharing));
  }
  return std::nullopt;
}

Refusable<void> check_repeats_in(const Edit& edit, const Neighbourhood& near) {
  const auto inside = [](const Site& site) {
    return axes_of(std::span(site.loops).subspan(site.reduction_depth()));
  };
  for (const Site& site : near.after) {
    if (!site.stage->definition.reducer || site.stage->part != Stage::Part::Whole) continue;
    const std::optional<Site> before = site.stage->id.value < edit.before().ids_used()
                                           ? edit.before().site(site.stage->id)
                                           : std::nullopt;
    if (before && std::ranges::is_permutation(inside(*before), inside(site))) continue;
    if (auto once = check_no_repeat(edit, site, site.reduction_depth()); !once) return once;
  }
  return {};
}

}  // namespace

Refusable<void> check_no_repeat(const Edit& edit, const Site& site, size_t depth) {
  const Stage& stage = *site.stage;
  const Access terms = terms_of(site, depth);
  if (!edit.enforces(checks::repeat) ||
      determines(edit.arith(), axes_of(std::span(site.loops).first(depth)), {&terms, 1},
                 terms.loops, shape_of_terms(stage.definition))) {
    return {};
  }
  return refuse(checks::repeat, fmt::format("{} is computed more than once inside {}, and would "
                                            "take in its terms again without starting again",
                                            element_text(stage), name_of(*site.loops[depth])));
}

Refusable<void> check_repeats(const Edit& edit) {
  return check_repeats_in(edit, neighbourhood_of(edit));
}

Refusable<void> check_dataflow(const Edit& edit, const Established& established) {
  const Neighbourhood near = neighbourhood_of(edit);
  if (auto ordered = check_order(edit, near); !ordered) {
    // Coverage has no meaning where the order is wrong.
    return edit.enforces(checks::order) ? ordered : Refusable<void>();
  }
  if (edit.enforces(checks::coverage)) {
    if (auto covered = check_coverage(edit, near, established); !covered) return covered;
  }
  if (const auto race = edit.enforces(checks::race) ? first_race(edit, near) : std::nullopt) {
    return refuse(checks::race, fmt::format("iterations of the {} loop {} may write the same {}",
                                            to_string(race->loop->kind), name_of(*race->loop),
                                            element_text(*race->writer.stage)));
  }
  return check_repeats_in(edit, near);
}

Outcome checked(const Edit& edit, Results results, const Established& established) {
  if (const auto sound = check_dataflow(edit, established); !sound)
    return std::unexpected(sound.error());
  return results;
}

bool is_written_whole(const Edit& edit, TensorName tensor) {
  const Buffer& buffer = edit.program.buffer(tensor);
  const Claim claim = whole_claim(edit.arena(), writers_of(edit.program, tensor), buffer);
  return covers(edit.arith(), {}, claim.writes, claim.read, buffer.shape);
}

std::optional<Site> racing_stage(const Edit& edit) {
  const auto race = first_race(edit, neighbourhood_of(edit));
  return race ? std::optional(race->writer) : std::nullopt;
}

bool has_independent_iterations(const Program& program, const Node& nest,
                                const std::set<TensorName>& outside, LoopId id,
                                const ArithOptions& options) {
  const std::vector<Site> sites = sites_of({&nest, 1});
  const size_t depth = path_to({&nest, 1}, id).size() - 1;
  return std::ranges::all_of(sites, [&](const Site& site) {
    const Buffer& buffer = program.buffer(site.stage->tensor);
    if (!site.is_under(id)) return true;
    if (carries_along(site, *site.loops[depth])) return false;
    if (!outside.contains(buffer.name) && home_of(sites, buffer).size() > depth) return true;
    if ((buffer.rolling && buffer.rolling->loop == id) || site.reduces_over(*site.loops[depth]))
      return false;
    const Claim claim = sharing_at(writers_of(sites, buffer.name), site, depth).claim;
    return determines(options, claim.fixed, claim.writes, claim.read.loops, buffer.shape);
  });
}

std::string element_text(const Stage& stage) {
  return fmt::format("{}[{}]", stage.tensor.str(),
                     print_indices(variables_of(stage.definition.axes)));
}

}  // namespace tilesmith
