// rolling_buffer(B)
//
//   for io<4                      allocate B[10]
//     allocate B[10]              for io<4
//     for i<10              =>      for i<10
//       B[io * 8 + i] = ...           if io == 0 or i >= 2: B[(io * 8 + i) % 10] = ...
//
// Where tiles of a producer overlap, keeps the overlap from one iteration to the next instead of
// computing it again. It takes the outermost loop along which they overlap.

#include "analysis/footprint.h"
#include "ir/build.h"
#include "schedule/legality/dataflow.h"

namespace tilesmith::primitives {
namespace {

constexpr Check rolling_buffer_overlap{"rolling_buffer.overlap"};

/// A dimension whose window moves by less than its width in each iteration of `loop`.
std::optional<size_t> sliding_axis(const Analyzer& outer, std::span<const Span> box, Expr loop) {
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const Interval step = outer.bounds(
        outer.simplify(substitute(box[axis].first, {{loop, loop + 1}}) - box[axis].first));
    if (step.min > -box[axis].extent && step.max < box[axis].extent && step != Interval{0, 0})
      return axis;
  }
  return std::nullopt;
}

Outcome apply_rolling_buffer(Edit& edit, const Arguments& arguments) {
  const Site site = edit.site(arguments.get<StageId>(0));
  Buffer& buffer = edit.program.buffer(site.stage->tensor);
  buffer.rolling.reset();
  const LoopPath home = home_of(sites_of(edit.program), buffer);
  for (size_t depth = 1; depth <= home.size(); ++depth) {
    const Loop& loop = *home[depth - 1];
    if (is_concurrent(loop.kind) || axis_of(loop).extent < 2) continue;
    const Access written = results_of(site, depth);
    const std::vector<Span> box =
        region(edit.arena(), analyzer_at(home, depth, edit.arith()), {&written, 1}, buffer.shape);
    const Analyzer before_last =
        analyzer_at(home, depth - 1, edit.arith()).with(loop.var, {0, axis_of(loop).extent - 2});
    if (const auto axis = sliding_axis(before_last, box, loop.var)) {
      buffer.rolling = {.loop = loop.id, .axis = *axis};
      return checked(edit);
    }
  }
  return refuse(rolling_buffer_overlap,
                fmt::format("no serial loop computes overlapping tiles of {} for its consumers",
                            buffer.name.str()),
                "compute_at it under a loop of a stencil first");
}

}  // namespace

Primitive rolling_buffer() {
  return {{.name = "rolling_buffer",
           // A stage writes one tensor, so the index, which TVM asks for, says nothing.
           .parameters = {{"stage", Parameter::Kind::Stage},
                          {.name = "write_buffer_index",
                           .kind = Parameter::Kind::Word,
                           .optional = true,
                           .words = {"0"}}},
           .checks = {rolling_buffer_overlap}},
          Primitive::Gives::Nothing,
          apply_rolling_buffer};
}

}  // namespace tilesmith::primitives
