#include "lower/gpu/legality.h"

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "ir/build.h"
#include "lower/gpu/cross_thread.h"
#include "lower/gpu/mapping.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith {
namespace {

const Loop* root_of(const Site& site) {
  return site.loops.empty() ? nullptr : site.loops[0];
}

bool in_one_launch(const Site& a, const Site& b) {
  return a.stage == b.stage || shared_depth(a.loops, b.loops) > 0;
}

class LaunchChecks {
 public:
  LaunchChecks(const Program& program, const ArithOptions& options)
      : program_(program), options_(options), sites_(sites_of(program)), users_(sites_) {
    for (const Buffer& buffer : program.buffers)
      homes_[buffer.name] = home_of(users_.of(buffer.name), buffer);
  }

  const std::vector<Site>& sites() const { return sites_; }

  Refusable<void> scope(const Site& site) const {
    const Buffer& buffer = program_.buffer(site.stage->tensor);
    if (buffer.scope == Scope::Global) return {};
    for (const Site& other : users_.of(buffer.name)) {
      if (in_one_launch(site, other)) continue;
      return refuse(
          checks::scope,
          fmt::format("{} is {}, so it does not outlive a kernel, but {} uses it in another",
                      buffer.name.str(), to_string(buffer.scope), other.stage->tensor.str()),
          "compute_at it under a loop of its consumers, or make it global");
    }
    return {};
  }

  /// Of two loops on one axis, the inner one takes the threads, so the outer must not need them.
  Refusable<void> nested_axis(const Site& site) const {
    for (size_t depth = 0; depth < site.loops.size(); ++depth) {
      const Loop& outer = *site.loops[depth];
      const Loop* inner = takes_axis(outer) ? loop_on(outer.kind, site.loops) : &outer;
      if (inner == &outer) continue;
      if (site.varies_with(outer) ||
          (axis_of(*inner).extent > axis_of(outer).extent && reads_copy_of(site, depth, *inner))) {
        return refuse(
            checks::nested_axis,
            fmt::format("{} needs {} for both {} and {}", element_text(*site.stage),
                        to_string(outer.kind), name_of(outer), name_of(*inner)),
            "compute_at a shared tensor after binding the threads, so that it covers them all");
      }
    }
    return {};
  }

  /// A tensor that is fresh in each iteration of a thread loop has one copy for all of them.
  Refusable<void> shared_overlap(const Site& site) const {
    const Buffer& buffer = program_.buffer(site.stage->tensor);
    if (buffer.scope == Scope::Local) return {};
    const std::vector<Site> writers = writers_of(users_.of(buffer.name), buffer.name);
    const LoopPath& home = homes_.at(buffer.name);
    std::vector<Axis> fixed;
    LoopPath threads;
    for (const Loop* loop : home) {
      const auto varies = [&](const Site& writer) { return writer.varies_with(*loop); };
      if (is_thread(loop->kind) && std::ranges::any_of(writers, varies)) {
        threads.push_back(loop);
      } else {
        fixed.push_back(axis_of(*loop));
      }
    }
    if (threads.empty() || writers[0].stage != site.stage) return {};

    std::vector<Access> stores;
    for (const Site& writer : writers) {
      stores.push_back(stores_of(writer, home.size()));
      if (has_no_terms(writer)) stores.back() = results_of(writer, home.size());
      std::ranges::copy(axes_of(threads), std::back_inserter(stores.back().loops));
    }
    if (!buffer.rolling && determines(options_, fixed, stores, axes_of(threads), buffer.shape))
      return {};
    return refuse(
        checks::shared_overlap,
        fmt::format("threads along {} may write the same {}, of which a block has one copy",
                    name_of(*threads.back()), element_text(*site.stage)),
        "make it local, or compute_at it once it is shared and the threads are bound");
  }

  Refusable<void> foreign_local(const Site& site) const {
    if (program_.buffer(site.stage->tensor).scope != Scope::Local || keeps_to_its_writer(site))
      return {};
    return refuse(
        checks::foreign_local,
        fmt::format("{} is local, but may be used by another thread than the one that writes it",
                    element_text(*site.stage)),
        "make it shared");
  }

  Refusable<void> foreign_block(const Site& site) const {
    if (program_.buffer(site.stage->tensor).scope == Scope::Local || keeps_to_its_writer(site))
      return {};
    return refuse(checks::foreign_block,
                  fmt::format("{} may be used by another block than the one that writes it, and "
                              "blocks cannot wait for one another",
                              element_text(*site.stage)),
                  "compute it under the loops of the blocks that use it, or in a nest of its own");
  }

 private:
  Copies copies(TensorName tensor) const {
    return copies_of(program_.buffer(tensor), homes_.at(tensor));
  }

  /// Whether the stage reads what only the iterations of the loop at `depth` have a copy of.
  bool reads_copy_of(const Site& site, size_t depth, const Loop& inner) const {
    return std::ranges::any_of(loads_in(site.stage->definition.value), [&](Expr load) {
      const LoopPath& home = homes_.at(load.tensor());
      return separates(copies(load.tensor()), inner.kind) && home.size() > depth &&
             std::ranges::count(home, &inner) == 0;
    });
  }

  /// An access in terms of the grid. It keeps only the loops that a thread runs by itself.
  Access launched(const Site& site, Access access, const Grid& grid) const {
    const Mapping mapping = mapping_of(site, copies(site.stage->tensor), grid);
    access.condition =
        substitute(without_data(both(mapping.guard, access.condition)), mapping.indices);
    access.indices = substitute(access.indices, mapping.indices);
    std::erase_if(access.loops, [&](const Axis& loop) {
      return loop.extent > 0 && mapping.indices.contains(loop.var);
    });
    return access;
  }

  /// Where the stage stores to its tensor, and for each place what it stores to.
  static std::vector<std::pair<Site, Access>> stores_by(const Site& site, size_t depth) {
    std::vector<std::pair<Site, Access>> stores;
    const auto reduction = cross_thread_of(site);
    if (reduction) {
      stores.emplace_back(reduction->totals, stores_of(reduction->totals, depth));
      stores.back().second.condition = reduction->guard;
    } else {
      stores.emplace_back(site, stores_of(site, depth));
    }
    if (site.stage->definition.reducer && site.stage->part == Stage::Part::Whole &&
        !(reduction && reduction->is_complete)) {
      const Site start = start_of(site, site.reduction_depth());
      Access results = results_of(site, site.reduction_depth());
      results.loops = axes_of(std::span(start.loops).subspan(depth));
      stores.emplace_back(start, std::move(results));
    }
    return stores;
  }

  /// Whether one loop, entered once in the tensor's life, holds all its uses along `axis`. Its
  /// iterations are independent, and so keep to their own elements.
  static bool has_one_loop_on(LoopKind axis, std::span<const Site> users, size_t depth) {
    const Loop* loop = loop_on(axis, std::span(users[0].loops).subspan(depth));
    const auto between = std::span(users[0].loops).subspan(depth);
    const auto place = std::ranges::find(between, loop);
    const auto is_entered_once = [](const Loop* l) {
      return is_concurrent(l->kind) || axis_of(*l).extent <= 1;
    };
    return loop != nullptr && std::all_of(between.begin(), place, is_entered_once) &&
           std::ranges::all_of(users, [&](const Site& user) {
             return loop_on(axis, user.loops) == loop && user.varies_with(*loop) &&
                    user.reduction_depth() > depth + (place - between.begin());
           });
  }

  /// Whether each element of the stage's tensor is used only by the block that writes it, or for a
  /// local tensor by the thread. That is in doubt along the axes where only some write it.
  bool keeps_to_its_writer(const Site& site) const {
    const Buffer& buffer = program_.buffer(site.stage->tensor);
    std::vector<Site> users;
    std::ranges::copy_if(users_.of(buffer.name), std::back_inserter(users),
                         [&](const Site& user) { return in_one_launch(user, site); });
    if (writers_of(users, buffer.name)[0].stage != site.stage) return true;
    const LoopPath& home = homes_.at(buffer.name);
    const Copies held = copies_of(buffer, home);
    const Grid grid = grid_of(program_, root_of(site));

    std::vector<std::pair<Site, Access>> uses;
    for (const Site& writer : writers_of(users, buffer.name))
      std::ranges::move(stores_by(writer, home.size()), std::back_inserter(uses));
    std::vector<Axis> fixed = axes_of(home);
    std::vector<Axis> in_doubt;
    std::vector<Axis> free;
    bool is_plain = true;
    for (size_t place = 0; place < grid.axes.size(); ++place) {
      const LoopKind axis = Grid::kind_at(place);
      const bool matters = grid[axis].extent > 1 && (is_block(axis) || held == Copies::EachThread);
      const bool is_spread = std::ranges::any_of(uses, [&](const auto& use) {
        return loop_on(axis, std::span(use.first.loops).subspan(home.size())) != nullptr;
      });
      if (matters && (is_spread || held == Copies::One)) {
        in_doubt.push_back(grid[axis]);
        is_plain = is_plain && has_one_loop_on(axis, users, home.size());
      } else {
        (separates(held, axis) ? fixed : free).push_back(grid[axis]);
      }
    }
    if (is_plain) return true;

    for (const Site& reader : readers_of(users, buffer.name)) {
      for (Access& load : loads_of(reader, buffer.name, home.size()))
        uses.emplace_back(reader, std::move(load));
    }
    // The elements of a rolling buffer take turns in its places, so blocks must keep to their own.
    const bool by_place = buffer.rolling && held == Copies::One;
    std::vector<Access> accesses;
    for (auto& [user, access] : uses) {
      if (by_place) access.indices = apply_map(*buffer.layout, access.indices);
      if (!std::ranges::all_of(access.indices, is_index_arithmetic)) return false;
      accesses.push_back(launched(user, std::move(access), grid));
      std::ranges::copy(in_doubt, std::back_inserter(accesses.back().loops));
      std::ranges::copy(free, std::back_inserter(accesses.back().loops));
    }
    return determines(options_, fixed, accesses, in_doubt,
                      by_place ? buffer.stored_shape() : buffer.shape);
  }

  const Program& program_;
  const ArithOptions& options_;
  std::vector<Site> sites_;
  Users users_;
  std::map<TensorName, LoopPath> homes_;
};

}  // namespace

Refusable<void> check_launches(const Program& program, const ArithOptions& options,
                               const CheckNames& waived) {
  const LaunchChecks launches(program, options);
  for (const auto check :
       {&LaunchChecks::scope, &LaunchChecks::nested_axis, &LaunchChecks::shared_overlap,
        &LaunchChecks::foreign_local, &LaunchChecks::foreign_block}) {
    for (const Site& site : launches.sites()) {
      const Refusable<void> passed = (launches.*check)(site);
      if (!passed && !waived.contains(passed.error().check)) return passed;
    }
  }
  return {};
}

}  // namespace tilesmith
