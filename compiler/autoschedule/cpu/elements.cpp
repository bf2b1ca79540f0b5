// A CPU's rules for stages that reduce nothing.

#include <algorithm>

#include "autoschedule/cpu/scheduler.h"
#include "autoschedule/periods.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// A long row is cut into pieces of this many elements, for the threads to share.
constexpr int64_t longest_row = 4096;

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

/// The length of the pieces in which a row is read from one run of memory, as in `X[i % 56]`. 0 if
/// it has none.
int64_t piece_of_row(const Definition& definition, const Axis& row) {
  for (const Expr load : loads_in(definition.value)) {
    if (load.operands().empty()) continue;
    const Expr last = load.operands().back();
    if (last.op() == Op::FloorMod && last[0] == row.var && last[1].is_const())
      return last[1].int_value();
  }
  return 0;
}

}  // namespace

bool CpuScheduler::is_transpose(const Definition& definition) {
  return !definition.axes.empty() && crossing_axis(definition, definition.axes.size() - 1);
}

/// Rows too short for whole vectors are fused, if they follow one another in every tensor. Their
/// producers would lose their places, which only a row of less than a vector is worth.
bool CpuScheduler::schedule_as_one_run(const std::string& stage, const std::string& key) {
  const Stage whole = *steps.site(stage).stage;
  const std::vector<Axis>& axes = whole.definition.axes;
  const int64_t lanes = cpu_.lanes(whole.definition.value.type());
  const auto waits = [&](TensorName tensor) {
    return std::ranges::any_of(program().writers_of(tensor),
                               [&](const Site& site) { return is_unscheduled(site); });
  };
  if (axes.empty() || axes.back().extent % lanes == 0 || axes.back().extent > 8 * lanes)
    return false;
  const Shape box = own_extents(stage);
  if ((axes.back().extent >= lanes || axes.back().extent == 1) &&
      (box != extents_of(axes) || std::ranges::any_of(inputs_of(whole), waits)))
    return false;
  size_t count = 0;
  // What is made of its indices alone, as random numbers are, loses little by taking them apart.
  const bool is_generated =
      axes.back().extent < lanes && loads_in(whole.definition.value).empty() &&
      std::ranges::none_of(axes, [](const Axis& axis) { return bool(axis.open); });
  const size_t in_a_run = is_generated ? axes.size() : axes_in_a_run(program(), whole, axes);
  for (size_t axis = axes.size(); count < in_a_run && box[axis - 1] == axes[axis - 1].extent;
       --axis)
    ++count;
  if (count < 2 || !sampler_.toss(key + "_fuses", true)) return false;
  LoopNames loops = own_loops(stage);
  const auto run = steps.attempt(step::fuse(std::span(loops).last(count)));
  if (!run) return false;
  loops.resize(loops.size() - count);
  const int64_t length = element_count(extents_of(std::span(axes).last(count)));
  const LoopNames parts =
      length > longest_row ? steps.take(step::split(run->front(), {rest, longest_row / 4})) : *run;
  loops.insert(loops.end(), parts.begin(), parts.end() - 1);
  steps.attempt(step::run_as(parts.back(), LoopKind::Vector));
  choose_parallel(loops, work_of(whole.definition), key);
  return true;
}

/// Outer loops, then cases or a few rows of a transpose, then lanes.
void CpuScheduler::schedule_elements(const std::string& stage, const std::string& key) {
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
  // Each of many cases would gather all its operands, in more code than LLVM can take in time.
  if (has_cases(program(), whole))
    std::erase_if(long_axes,
                  [&](const Option& axis) { return axis.weight == 1 && axis.value != usual; });
  // Without a long axis there are no lanes.
  const size_t lane =
      long_axes.empty() ? extents.size() : sampler_.pick(key + "_lanes", long_axes, usual).value;

  const LoopNames axes = own_loops(stage);
  LoopNames outer;
  LoopNames cases;
  LoopNames inner;
  const auto split = [&](size_t axis, const Number& size, LoopNames& to) {
    if (size.value >= extents[axis]) return to.push_back(axes[axis]);
    const LoopNames parts = steps.take(step::split(axes[axis], {rest, size}));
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
    const int64_t lanes = cpu_.lanes(whole.definition.value.type());
    const bool is_tiled = !cases.empty() || !inner.empty();
    const int64_t most = std::min(cases.empty() ? longest_row : 2 * lanes, (2 * extents[lane]) - 1);
    const int64_t piece = piece_of_row(whole.definition, whole.definition.axes[lane]);
    const bool by_pieces =
        !is_tiled && 2 * piece > lanes && piece % lanes != 0 && extents[lane] > 4 * lanes;
    split(lane,
          by_pieces
              ? piece
              : sampler_.pick(key + "_width", doublings(lanes, most), is_tiled ? lanes : most),
          inner);
  }

  const LoopNames order = joined({outer, cases, inner});
  if (order.size() > 1) steps.take(step::reorder(order));
  for (const std::string& loop : cases) steps.take(step::run_as(loop, LoopKind::Unrolled));
  if (lane < axes.size()) steps.attempt(step::run_as(inner.back(), LoopKind::Vector));
  choose_parallel(outer, work_of(whole.definition), key);
}

void CpuScheduler::schedule_rows(const std::string& stage) {
  const Definition definition = steps.site(stage).stage->definition;
  const Shape shape = extents_of(definition.axes);
  const auto last =
      std::find_if(shape.rbegin(), shape.rend(), [](int64_t extent) { return extent > 1; });
  if (last == shape.rend()) return;
  LoopNames loops = steps.take(step::loops(stage));
  loops.resize(shape.rend() - last);
  steps.attempt(step::run_as(loops.back(), LoopKind::Vector));
  loops.pop_back();
  spread_over_threads(loops, work_of(definition));
}

}  // namespace tilesmith
