#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "arith/enumerate.h"
#include "autoschedule/autoschedule.h"
#include "fuzz/arith/generate.h"
#include "fuzz/generate/case.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/lower.h"
#include "support/overloaded.h"

namespace tilesmith::fuzz {
namespace {

constexpr int64_t min_telling_nodes = 16;
constexpr int64_t max_site_nodes = 400;
constexpr int max_cases = 6;

/// A load or a store, with the loops and the guards around it.
struct Site {
  TensorName tensor;
  std::vector<Axis> loops;
  Ask ask;
  int64_t nodes = 0;
};

class SiteFinder {
 public:
  explicit SiteFinder(const Kernel& kernel) : guard_(kernel.arena->boolean(true)) {
    for (const Buffer& buffer : kernel.parameters) shapes_[buffer.name] = buffer.shape;
    visit(kernel.body);
  }

  std::vector<Site> sites;

 private:
  void visit(const Block& block) {
    const Substitution outer_values = values_;
    for (const Statement& statement : block) {
      match(
          statement, [](const Launch&) {}, [](const Barrier&) {}, [](const Instruction&) {},
          [&](const For& loop) { visit_loop(loop); },
          [&](const If& branch) {
            visit_under(branch.condition, branch.then);
            visit_under(negation(branch.condition), branch.otherwise);
          },
          [&](const Allocate& allocate) {
            shapes_[allocate.buffer.name] = allocate.buffer.shape;
            visit(allocate.body);
          },
          [&](const Assign& assign) { values_[assign.var] = substitute(assign.value, values_); },
          [&](const Store& store) {
            add(store.tensor, store.indices, guard_);
            for (const auto& [load, guard] : guarded_loads_in(store.value)) {
              add(load.tensor(), load.operands(), narrowed(guard));
            }
          });
    }
    values_ = outer_values;
  }

  void visit_loop(const For& loop) {
    if (!loop.extent.is_const() || loop.extent.int_value() <= 0) return;
    loops_.push_back({loop.var, loop.extent.int_value()});
    visit(loop.body);
    loops_.pop_back();
  }

  /// The present guard, and the parts of `condition` that are not about data.
  Expr narrowed(Expr condition) const {
    Expr guard = guard_;
    for (const Expr part : conjuncts(substitute(condition, values_))) {
      if (is_index_arithmetic(part)) guard = both(guard, part);
    }
    return guard;
  }

  void visit_under(Expr condition, const Block& block) {
    const Expr outer = std::exchange(guard_, narrowed(condition));
    visit(block);
    guard_ = outer;
  }

  void add(TensorName tensor, std::span<const Expr> indices, Expr guard) {
    Site site{tensor, loops_, {substitute(indices, values_), shapes_.at(tensor), guard}};
    for (const Expr index : site.ask.indices) site.nodes += tree_size(index);
    if (site.nodes > 0 && site.nodes + tree_size(guard) <= max_site_nodes &&
        site.ask.shape.size() == indices.size() &&
        std::ranges::all_of(site.ask.indices, is_index_arithmetic)) {
      sites.push_back(std::move(site));
    }
  }

  std::map<TensorName, Shape> shapes_;
  std::vector<Axis> loops_;
  Expr guard_;
  Substitution values_;
};

/// Mostly as `expand` leaves it, which is what the simplifier is given.
std::optional<Kernel> draw_kernel(Choices& choices) {
  Context scratch;
  const Case tile = generate_case(choices, scratch);
  const auto schedule =
      tile.trace ? replay(tile.workload, *tile.trace) : default_schedule(tile.workload);
  if (!schedule) return std::nullopt;
  if (!choices.chance(1, 5)) return expand(schedule->program());

  const std::string_view wanted = choices.pick(pass_names(tile.target));
  std::optional<Kernel> seen;
  const auto keep = [&](std::string_view pass, const Kernel& kernel) {
    if (pass == wanted) seen = kernel;
  };
  return lower(schedule->program(), {.after_pass = keep}) ? seen : std::nullopt;
}

}  // namespace

std::optional<Question> draw_from_lowering(Choices& choices) {
  // Most accesses are a few plain variables, so it takes several cases to meet a telling one.
  std::optional<Kernel> kernel;
  std::vector<Site> sites;
  const auto is_telling = [](const Site& site) { return site.nodes >= min_telling_nodes; };
  for (int tried = 0; tried < max_cases && std::ranges::none_of(sites, is_telling); ++tried) {
    try {
      kernel = draw_kernel(choices);
    } catch (const InternalError&) {
      // That is for the `schedule` target to find, which can keep the case that shows it.
      return std::nullopt;
    }
    sites = kernel ? SiteFinder(*kernel).sites : std::vector<Site>();
  }
  if (sites.empty()) return std::nullopt;

  std::vector<unsigned> weights;
  weights.reserve(sites.size());
  for (const Site& site : sites) weights.push_back(is_telling(site) ? 64 * site.nodes : 1);
  const Site& chosen = sites[choices.weighted(weights)];

  Question question{.arena = kernel->arena, .origin = "lowering", .loops = chosen.loops};
  for (const Site& site : sites) {
    const bool is_neighbour = site.tensor == chosen.tensor && site.ask.shape == chosen.ask.shape &&
                              variables_of(site.loops) == variables_of(chosen.loops);
    if (&site == &chosen) {
      question.asks.insert(question.asks.begin(), site.ask);
    } else if (is_neighbour && question.asks.size() < 3) {
      question.asks.push_back(site.ask);
    }
  }

  // The compiler's own names for loops need not be ones that a file can have.
  Substitution names;
  for (Axis& loop : question.loops) {
    const Expr name = question.arena->var(fmt::format("l{}", names.size()));
    names[std::exchange(loop.var, name)] = name;
  }
  for (Expr* e : question.expressions()) *e = substitute(*e, names);
  return question;
}

}  // namespace tilesmith::fuzz
