#include "autoschedule/scheduler.h"

#include <algorithm>

#include "analysis/constant_nests.h"
#include "analysis/scatter.h"
#include "autoschedule/periods.h"
#include "autoschedule/register_tile.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {

/// A copy of a box of another tensor would lie no better than the box does.
static bool is_slice(const Definition& definition) {
  const Expr value = definition.value;
  return value.op() == Op::Load &&
         std::ranges::equal(value.operands(), definition.axes, [](Expr index, const Axis& axis) {
           return index == axis.var ||
                  (index.op() == Op::Add && index[0] == axis.var && index[1].is_const());
         });
}

bool is_cheap(Expr value) {
  bool costly = false;
  for_each_node(value, [&](Expr e) { costly = costly || e.op() == Op::Div || e.op() >= Op::Exp; });
  return !costly && loads_in(value).size() <= 2;
}

Scheduler::Scheduler(const Workload& workload, const ScheduleOptions& options)
    : steps(Schedule(workload, options)),
      precomputed(precomputed_tensors(steps.schedule().program())),
      long_sums_(options.waived_checks.contains(checks::sum_depth.name) ? Workload() : workload) {}

bool Scheduler::is_unscheduled(const Site& site) const {
  const TensorName tensor = site.stage->tensor;
  return !precomputed.contains(tensor) && work_of(site.stage->definition) > 0 &&
         !scheduled.contains(steps.name_of(tensor));
}

std::vector<std::string> Scheduler::unscheduled() const {
  std::vector<std::string> names;
  for (const Site& site : sites_of(steps.schedule().program())) {
    if (is_unscheduled(site)) names.push_back(steps.name_of(site.stage->tensor));
  }
  return names;
}

bool Scheduler::should_inline(const Site& site) const {
  const Stage& stage = *site.stage;
  if (stage.definition.reducer || stage.definition.step ||
      program().buffer(stage.tensor).role == Role::Output)
    return false;
  // Each step of a chain would copy all that came before it, to save one store in hundreds.
  constexpr uint32_t deepest = 128;
  if (stage.definition.value.depth() > deepest) return false;
  const bool tests_cases = has_tested_cases(stage.definition);
  double evaluations = 0;
  bool feeds_reduction = false;
  for (const Site& reader : program().readers_of(stage.tensor)) {
    const Definition& definition = reader.stage->definition;
    // Its cases could no longer be unrolled.
    const auto shifts = [&](Expr load) {
      return load.tensor() == stage.tensor &&
             std::ranges::any_of(load.operands(), [](Expr i) { return !i.operands().empty(); });
    };
    if (tests_cases && std::ranges::any_of(loads_in(definition.value), shifts)) return false;
    evaluations +=
        work_of(definition) * static_cast<double>(std::ranges::count(loads_in(definition.value),
                                                                     stage.tensor, &Expr::tensor));
    feeds_reduction = feeds_reduction || definition.reducer;
  }
  const double repeats = evaluations / work_of(stage.definition);
  const bool pads = stage.definition.value.op() == Op::Select;
  if (feeds_reduction) return (repeats <= 1 && !pads) || is_slice(stage.definition);
  return repeats <= 1 || (repeats <= 4 && is_cheap(stage.definition.value));
}

void Scheduler::inline_cheap_stages() {
  for (const std::string& stage : unscheduled()) {
    if (should_inline(steps.site(stage))) steps.attempt(step::compute_inline(stage));
  }
  for (const std::string& stage : unscheduled()) {
    if (scheduled.contains(stage)) continue;
    const Definition definition = steps.site(stage).stage->definition;
    if (definition.step) schedule_scan(stage, definition);
    if (const auto places = scattered_to(definition); !places.empty())
      schedule_scatter(stage, definition, places);
  }
}

/// The axes that pick a term's place, then the terms, then the place, and in lanes a whole row. On
/// a CPU, axes after the place go inside the terms, a strip at a time.
void Scheduler::schedule_scatter(const std::string& stage, const Definition& definition,
                                 std::span<const Expr> places) {
  scheduled.insert(stage);
  const LoopNames loops = own_loops(stage);
  LoopNames outer;
  LoopNames picked;
  LoopNames row;
  double work = work_of(definition);
  for (size_t axis = 0; axis < places.size(); ++axis) {
    const Axis& own = definition.axes[axis];
    const auto depends = [&](Expr place) { return place && contains(place, own.var); };
    const bool is_row =
        axis + 1 == places.size() && !own.open && std::ranges::none_of(places, depends);
    (places[axis] ? picked : is_row ? row : outer).push_back(loops[axis]);
    if (places[axis]) work /= static_cast<double>(own.extent);
  }
  // With a power of two, the elements of a column would share a few sets of the cache.
  constexpr int64_t strip_width = 112;
  LoopNames strip;
  int64_t width = 1;
  for (size_t axis = places.size(); !program().target.is_gpu() && row.empty() && axis-- > 0;) {
    const Axis& own = definition.axes[axis];
    if (places[axis] || own.open || 2 * width > strip_width) break;
    if (width * own.extent > 2 * strip_width) {
      const LoopNames parts = steps.take(step::split(outer.back(), {rest, strip_width / width}));
      outer.back() = parts[0];
      strip.insert(strip.begin(), parts[1]);
      break;
    }
    width *= own.extent;
    strip.insert(strip.begin(), outer.back());
    outer.pop_back();
  }
  steps.take(step::reorder(
      joined({outer, {loops.begin() + std::ssize(places), loops.end()}, strip, picked, row})));
  if (program().target.is_gpu()) return;
  if (!row.empty()) steps.attempt(step::run_as(row[0], LoopKind::Vector));
  // Where each row or strip is scattered to by itself, its reader takes it from the nearest cache.
  constexpr int64_t shortest_row = 32;
  const bool is_by_rows =
      places.back() && picked.size() == 1 && definition.axes.back().extent >= shortest_row;
  if (!outer.empty() && (is_by_rows || !strip.empty())) {
    const std::optional<std::string> reader = elementwise_reader(stage);
    if (reader && !steps.site(*reader).stage->definition.step &&
        steps.attempt(step::reverse_compute_at(*reader, outer.back()))) {
      scheduled.insert(*reader);
      const Stage placed = *steps.site(*reader).stage;
      run_in_lanes(
          own_loops(*reader),
          axes_in_a_run(program(), placed,
                        std::span(placed.definition.axes).last(std::max<size_t>(strip.size(), 1))));
    }
  }
  run_in_parallel(outer, work);
}

void Scheduler::run_in_parallel(const LoopNames& loops, double work) {
  if (loops.empty() || work < work_worth_threads) return;
  const auto fused = loops.size() == 1 ? loops : steps.attempt(step::fuse(loops));
  if (fused) steps.attempt(step::run_as(fused->front(), LoopKind::Parallel));
}

void Scheduler::run_in_lanes(const LoopNames& loops, size_t fused) {
  const auto run =
      fused > 1 ? steps.attempt(step::fuse(std::span(loops).last(fused))) : std::nullopt;
  steps.attempt(step::run_as(run ? run->front() : loops.back(), LoopKind::Vector));
}

LoopNames Scheduler::own_loops(const std::string& stage) {
  const LoopNames all = steps.take(step::loops(stage));
  const Definition& definition = steps.site(stage).stage->definition;
  return {all.end() - std::ssize(definition.axes) - std::ssize(definition.reduction_axes),
          all.end()};
}

std::optional<std::string> Scheduler::elementwise_reader(const std::string& stage) const {
  const Stage& reduction = *steps.site(stage).stage;
  const Buffer& buffer = program().buffer(reduction.tensor);
  if (program().reading(buffer.name).size() > 1) return std::nullopt;
  const std::vector<Site> readers = program().readers_of(buffer.name);
  if (buffer.role == Role::Let && readers.size() == 1) {
    const Definition& reader = readers[0].stage->definition;
    const auto is_in_step = [&](Expr load) {
      return load.tensor() != buffer.name ||
             std::ranges::equal(load.operands(), variables_of(reader.axes));
    };
    std::string name = steps.name_of(readers[0].stage->tensor);
    if (!reader.reducer && !scheduled.contains(name) && extents_of(reader.axes) == buffer.shape &&
        std::ranges::all_of(loads_in(reader.value), is_in_step)) {
      return name;
    }
  }
  return std::nullopt;
}

std::string Scheduler::epilogue_of(const std::string& stage) {
  if (auto reader = elementwise_reader(stage)) return *std::move(reader);
  return steps.take(step::cache_write(stage, Scope::Local)).front();
}

std::string Scheduler::add_in_blocks(std::string stage, const ArrangeTotals& arrange,
                                     int64_t threads) {
  constexpr int64_t shortest_block = 8;
  const int64_t tree = halvings_of(threads);
  for (;;) {
    const Site site = steps.site(stage);
    const int64_t room = long_sums_.room_for(program(), *site.stage) - tree;
    const int64_t chain = ceil_div(depth_of_sum(site), threads);
    if (chain <= std::max(room, shortest_block)) return stage;

    const Definition& definition = site.stage->definition;
    const size_t own = definition.axes.size() + definition.reduction_axes.size();
    std::vector<size_t> results;
    std::optional<size_t> terms;
    for (size_t depth = 0; depth < site.loops.size(); ++depth) {
      const Loop& loop = *site.loops[depth];
      if (!site.reduces_over(loop)) {
        if (depth + own >= site.loops.size()) results.push_back(depth);
      } else if (!terms && axis_of(loop).extent > 1) {
        terms = depth;
      }
    }
    const int64_t count = block_count(chain, room, axis_of(*site.loops[terms.value()]).extent);

    LoopNames tile;
    std::optional<Steps::Results> block;
    const bool is_placed = steps.tentatively([&] {
      const LoopNames loops = steps.take(step::loops(stage));
      for (const size_t depth : results) tile.push_back(loops[depth]);
      const auto parts = steps.attempt(step::split(loops[*terms], {count, rest}));
      if (parts) block = steps.attempt(step::rfactor(parts->front(), 0));
      return block &&
             (!arrange || tile.empty() ||
              steps.attempt(step::reorder(joined({{parts->front()}, tile})))) &&
             steps.attempt(step::compute_at(block->front(), parts->front()));
    });
    if (!is_placed) return stage;
    if (program().target.is_gpu()) steps.take(step::set_scope(block->front(), Scope::Local));
    if (arrange) arrange(block->front(), tile);
    stage = *scheduled.insert(block->front()).first;
  }
}

Schedule Scheduler::finish() {
  if (long_sums_.check(program())) return steps.schedule();
  // The stage that takes the terms comes before those that add up its results.
  std::vector<std::string> sums;
  for (const Site& site : sites_of(steps.schedule().program())) {
    if (site.stage->definition.reducer) sums.push_back(steps.name_of(site.stage->tensor));
  }
  for (const std::string& sum : sums) add_in_blocks(sum);
  return steps.schedule();
}

}  // namespace tilesmith
