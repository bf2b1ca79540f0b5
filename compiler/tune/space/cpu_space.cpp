#include "tune/space/cpu_space.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ir/traverse.h"
#include "schedule/sampling.h"
#include "tune/space/cases.h"
#include "tune/space/space.h"

namespace tilesmith::tune {
namespace {

/// A tensor of this many bytes does not stay in a cache between two stages.
constexpr int64_t streamed_bytes = int64_t{4} << 20;
/// So many iterations keep the threads evenly busy.
constexpr int64_t enough_to_share = 16;

/// Another axis than `lane`, along which a load is contiguous.
std::optional<size_t> crossing_axis(const Definition& definition, size_t lane) {
  for (const Expr load : loads_in(definition.value)) {
    if (load.operands().empty()) continue;
    const Expr last = load.operands().back();
    if (contains(last, definition.axes[lane].var) || !contains(load, definition.axes[lane].var))
      continue;
    for (size_t axis = definition.axes.size(); axis-- > 0;) {
      if (contains(last, definition.axes[axis].var)) return axis;
    }
  }
  return std::nullopt;
}

}  // namespace

Schedule CpuSpace::draw() && {
  inline_cheap_stages();
  const std::vector<std::string> stages = unscheduled();
  const auto branches = [&](const std::string& stage) {
    return has_cases(program(), *steps.site(stage).stage);
  };
  const auto is_large = [&](const Buffer& buffer) {
    return buffer.role == Role::Let && !precomputed.contains(buffer.name) &&
           element_count(buffer.shape) * size_of(buffer.type) > streamed_bytes;
  };
  if (std::ranges::any_of(stages, branches))
    streams_ = sampler_.toss("streams", std::ranges::any_of(program().buffers, is_large));

  int reductions = 0;
  int others = 0;
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (!scheduled.insert(*stage).second) continue;
    const bool reduces = steps.site(*stage).stage->definition.reducer.has_value();
    if (reduces) {
      const std::string key = fmt::format("r{}", reductions++);
      place(*stage, key);
      if (chooses_tiles(*stage, key)) {
        schedule_in_tiles(*stage, epilogue_of(*stage), key);
      } else {
        schedule_in_lanes(*stage, key);
      }
      continue;
    }
    const std::string key = fmt::format("e{}", others++);
    const bool is_let = program().buffer(steps.site(*stage).stage->tensor).role == Role::Let;
    if (is_let && is_cheap(steps.site(*stage).stage->definition.value) &&
        sampler_.pick(key + "_inline", {{0, 9}, {1, 1}}, 0).value == 1 &&
        steps.attempt("compute_inline({})", *stage)) {
      continue;
    }
    place(*stage, key);
    scheduled.erase(*stage);
    const std::optional<std::string> reduction = reduction_before(*stage);
    scheduled.insert(*stage);
    const std::string its_key = fmt::format("r{}", reduction ? reductions++ : 0);
    if (reduction) scheduled.insert(*reduction);
    if (reduction && chooses_tiles(*reduction, its_key)) {
      schedule_in_tiles(*reduction, *stage, its_key);
      continue;
    }
    schedule_elements(*stage, key);
    if (reduction) schedule_in_lanes(*reduction, its_key);
  }

  // These run only when compiling, but then for every candidate.
  for (const TensorName tensor : precomputed) {
    const std::string stage = steps.name_of(tensor);
    if (work_of(steps.site(stage).stage->definition) >= work_worth_threads) schedule_rows(stage);
  }
  return steps.schedule();
}

Shape CpuSpace::own_extents(const std::string& stage) const {
  const Site site = steps.site(stage);
  const Definition& definition = site.stage->definition;
  const auto own =
      std::span(site.loops).last(definition.axes.size() + definition.reduction_axes.size());
  return extents_of(axes_of(own.first(definition.axes.size())));
}

/// The last reduction that has the stage for its epilogue.
std::optional<std::string> CpuSpace::reduction_before(const std::string& stage) const {
  std::optional<std::string> last;
  for (const std::string& other : unscheduled()) {
    if (steps.site(other).stage->definition.reducer && elementwise_reader(other) == stage)
      last = other;
  }
  return last;
}

void CpuSpace::place(const std::string& stage, const std::string& key) {
  const Stage& producer = *steps.site(stage).stage;
  if (program().buffer(producer.tensor).role == Role::Output) return;
  const LoopPath around = places_for(program(), producer.tensor);
  const std::vector<Site> readers = readers_of(sites_of(program()), producer.tensor);
  const auto is_too_deep = [&](const Loop* loop) {
    return (loop->kind != LoopKind::Serial && loop->kind != LoopKind::Parallel) ||
           readers[0].reduces_over(*loop);
  };
  const int64_t count = std::ranges::find_if(around, is_too_deep) - around.begin();
  const bool feeds_cases =
      count > 0 && has_cases(program(), producer) && has_cases(program(), *readers[0].stage);
  const int64_t usual = feeds_cases ? count - 1 : streams_ ? 0 : -1;
  if (const auto loop = sampler_.place(key + "_at", stage, count, usual))
    steps.attempt("compute_at({}, {})", stage, *loop);
}

/// Outer loops, then cases or a few rows of a transpose, then lanes.
void CpuSpace::schedule_elements(const std::string& stage, const std::string& key) {
  const Stage whole = *steps.site(stage).stage;
  const Shape extents = own_extents(stage);
  const std::vector<int64_t> periods = periods_of(program(), whole);
  std::vector<Option> long_axes;
  int64_t usual = -1;
  for (int64_t axis = 0; axis < std::ssize(extents); ++axis) {
    if (extents[axis] <= periods[axis]) continue;
    const bool is_contiguous = runs_along(program(), whole, whole.definition.axes[axis]);
    if (usual < 0 || periods[axis] == 1 || periods[usual] > 1) usual = axis;
    long_axes.push_back({axis, is_contiguous || axis + 1 == std::ssize(extents) ? 16U : 1U});
  }
  // Without a long axis there are no lanes.
  const size_t lane =
      long_axes.empty() ? extents.size() : sampler_.pick(key + "_lanes", long_axes, usual).value;

  const LoopNames axes = own_loops(stage);
  LoopNames outer;
  LoopNames cases;
  LoopNames inner;
  const auto split = [&](size_t axis, const Number& size, LoopNames& to) {
    if (size.value >= extents[axis]) return to.push_back(axes[axis]);
    const LoopNames parts = steps.take("split({}, [_, {}])", axes[axis], size.text);
    outer.push_back(parts[0]);
    to.push_back(parts[1]);
  };
  const auto crossing = lane < axes.size() ? crossing_axis(whole.definition, lane) : std::nullopt;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axis == lane) continue;
    if (periods[axis] > 1) {
      split(axis, periods[axis], cases);
    } else if (axis == crossing && extents[axis] > 1) {
      split(axis, sampler_.pick(key + "_rows", doublings(1, 32), 16), inner);
    } else {
      outer.push_back(axes[axis]);
    }
  }
  if (lane < axes.size()) {
    const int64_t lanes = cpu.lanes(whole.definition.value.type());
    const bool is_tiled = !cases.empty() || !inner.empty();
    const int64_t most = std::min(cases.empty() ? longest_row : 2 * lanes, (2 * extents[lane]) - 1);
    split(lane, sampler_.pick(key + "_width", doublings(lanes, most), is_tiled ? lanes : most),
          inner);
  }

  LoopNames order = outer;
  for (const LoopNames& part : {cases, inner}) order.insert(order.end(), part.begin(), part.end());
  if (order.size() > 1) steps.take("reorder({})", fmt::join(order, ", "));
  for (const std::string& loop : cases) steps.take("unroll({})", loop);
  if (lane < axes.size()) steps.attempt("vectorize({})", inner.back());
  choose_parallel(outer, work_of(whole.definition), key);
}

/// How many of the loops are fused and spread over threads. The rest stay as places for producers.
void CpuSpace::choose_parallel(const LoopNames& loops, double work, const std::string& key) {
  if (loops.empty() || steps.path(loops[0]).size() > 1) return;
  std::vector<Option> depths = {{0}};
  int64_t usual = 0;
  int64_t iterations = 1;
  for (int64_t depth = 1; depth <= std::ssize(loops); ++depth) {
    const int64_t extent = axis_of(*steps.path(loops[depth - 1]).back()).extent;
    if (extent == 1) continue;
    depths.push_back({depth, work < work_worth_threads ? 1U : 8U});
    if (iterations < enough_to_share && work >= work_worth_threads) usual = depth;
    iterations *= extent;
  }
  const int64_t depth = sampler_.pick(key + "_parallel", depths, usual).value;
  spread_over_threads({loops.begin(), loops.begin() + depth}, work_worth_threads);
}

Schedule draw_for_cpu(const Workload& workload, const ScheduleOptions& options, const Cpu& cpu,
                      Decider decider) {
  return CpuSpace(workload, options, model_of(cpu), std::move(decider)).draw();
}

}  // namespace tilesmith::tune
