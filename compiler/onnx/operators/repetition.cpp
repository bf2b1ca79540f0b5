#include "onnx/operators/repetition.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// Extents, each by the place of its carried value and its axis.
using CarriedAxes = std::set<std::pair<size_t, size_t>>;

/// One attempt at a loop's blocks, in which only the `changing` extents are sizes.
class LoopBlocks {
 public:
  LoopBlocks(NodeContext& node, const Repetition& loop, const CarriedAxes& changing)
      : node_(node), builder_(node.builder()), loop_(loop), start_(builder_.mark()) {
    const Expr zero = node.arena().integer(Type::I64, 0);
    first_number_ = builder_.hand_on("Trip", scalar(zero));
    for (const Value& value : loop.initial) firsts_.push_back(builder_.hand_on("First", value));
    before_ = end_block(zero, loop.enters, ModelBuilder::Next::Inside);

    number_ = builder_.parameter("Trip", Type::I64, {});
    for (const Value& value : loop.initial) {
      Extents shape = value.shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (changing.contains({carried_.size(), axis}))
          shape[axis] = new_size(fmt::format("{}.{}", carried_.size(), axis));
      }
      carried_.push_back(builder_.parameter("Carried", value.type, shape));
    }
    builder_.trips().push_back(number_[{}]);
    trip_ = loop.body(number_, carried_);
    builder_.trips().pop_back();
  }

  /// Those that the body changes, though they were taken to stay.
  CarriedAxes surprises() const {
    CarriedAxes axes;
    for (size_t place = 0; place < carried_.size(); ++place) {
      const Value& next = trip_.next[place];
      if (next.type != carried_[place].type || next.rank() != carried_[place].rank()) {
        throw InputError(fmt::format("a carried value begins as {}, but the body makes it {}",
                                     to_string(loop_.initial[place]), to_string(next)));
      }
      for (size_t axis = 0; axis < next.rank(); ++axis) {
        const Extent& extent = carried_[place].shape[axis];
        if (next.shape[axis] != extent && !is_inner(extent)) axes.emplace(place, axis);
      }
    }
    return axes;
  }

  void abandon() { builder_.rewind(start_); }

  Outputs finish() && {
    const std::vector<Extents> stacked = shapes_of_stacks();
    const Value following = scalar(number_[{}] + 1);
    std::vector<TensorName> nexts;
    std::vector<TensorName> rows;
    nexts.reserve(trip_.next.size());
    rows.reserve(trip_.rows.size());
    for (const Value& value : trip_.next) nexts.push_back(builder_.hand_on("Next", value));
    for (const Value& value : trip_.rows) rows.push_back(builder_.hand_on("Row", value));
    const TensorName next_number = builder_.hand_on("Trip", following);
    const size_t last = end_block(following[{}], trip_.goes_on, ModelBuilder::Next::After);

    Outputs results;
    for (const Value& value : carried_)
      results.push_back(builder_.parameter("Last", value.type, value.shape));
    for (size_t place = 0; place < rows.size(); ++place) {
      results.push_back(builder_.parameter("Stack", trip_.rows[place].type, stacked[place]));
      after_trip_.rows.push_back({rows[place], results.back().name});
    }
    set_carried_sizes(on_entry_, loop_.initial);
    set_carried_sizes(after_trip_, trip_.next);
    const auto jumps = [&](const Jump& common, TensorName number,
                           std::span<const TensorName> values) {
      Jump out = common;
      Jump in = common;
      out.to = last + 1;
      in.to = before_ + 1;
      in.handovers.push_back({number, number_.name});
      for (size_t place = 0; place < values.size(); ++place) {
        out.handovers.push_back({values[place], results[place].name});
        in.handovers.push_back({values[place], carried_[place].name});
      }
      for (const Handover& row : after_trip_.rows) out.stacks.push_back(row.to);
      return std::vector{out, in};
    };
    builder_.jumps_of(before_) = jumps(on_entry_, first_number_, firsts_);
    builder_.jumps_of(last) = jumps(after_trip_, next_number, nexts);
    return results;
  }

 private:
  Value scalar(Expr value) {
    return node_.compute({}, [&](Indices) { return value; });
  }

  /// Its flag says whether the trip with this number is taken.
  size_t end_block(Expr number, Expr condition, ModelBuilder::Next next) {
    Expr flag = condition ? condition : node_.arena().number(Type::Bool, 1);
    if (loop_.limit)
      flag = condition ? both(flag, lt(number, loop_.limit)) : lt(number, loop_.limit);
    return builder_.end_block(builder_.hand_on("Takes", scalar(flag)), next);
  }

  Extent new_size(const std::string& label, const std::optional<Extent>& bound = {}) {
    OpenSizes& sizes = builder_.sizes();
    return {sizes, sizes.add_size(fmt::format("{}_{}.{}", node_.op(), before_ + 1, label), bound)};
  }

  /// Whether it may differ from trip to trip.
  bool is_inner(const Extent& extent) const {
    return builder_.sizes().has_sizes_since(start_.sizes, extent);
  }

  void set(Jump& jump, const Extent& size, const Extent& value) const {
    jump.settings.push_back({size.length(node_.arena()), max(value, 0).length(node_.arena())});
  }

  void set_carried_sizes(Jump& jump, const Outputs& values) const {
    for (size_t place = 0; place < values.size(); ++place) {
      for (size_t axis = 0; axis < values[place].rank(); ++axis) {
        if (is_inner(carried_[place].shape[axis]))
          set(jump, carried_[place].shape[axis], values[place].shape[axis]);
      }
    }
  }

  /// The trips so far, as a size. It is made when it is first needed.
  const Extent& trips() {
    if (trips_) return *trips_;
    trips_ = new_size("trips", loop_.known_limit);
    set(on_entry_, *trips_, 0);
    set(after_trip_, *trips_, *trips_ + 1);
    return *trips_;
  }

  std::vector<Extents> shapes_of_stacks() {
    const bool is_counted = loop_.known_limit && !loop_.enters && !trip_.goes_on;
    std::vector<Extents> shapes;
    for (const Value& row : trip_.rows) {
      Extents shape = row.shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (!is_inner(shape[axis])) continue;
        // It holds the extent of the row before, or 0 if there is none.
        shape[axis] = new_size(fmt::format("row.{}.{}", shapes.size(), axis), row.shape[axis]);
        set(on_entry_, shape[axis], 0);
        set(after_trip_, shape[axis], row.shape[axis]);
        builder_.sizes().add_requirement(
            shape[axis], min(trips(), 1) * row.shape[axis],
            fmt::format("scan output {} must have the same shape in every trip", shapes.size()));
      }
      shapes.push_back(joined({is_counted ? max(*loop_.known_limit, 0) : trips()}, shape));
    }
    return shapes;
  }

  NodeContext& node_;
  ModelBuilder& builder_;
  const Repetition& loop_;
  ModelBuilder::Mark start_;
  size_t before_ = 0;  ///< The block that leads into the loop.
  TensorName first_number_;
  std::vector<TensorName> firsts_;
  Value number_;
  Outputs carried_;
  Trip trip_;
  std::optional<Extent> trips_;
  // What both jumps of that block have, and both of the body's last.
  Jump on_entry_;
  Jump after_trip_;
};

}  // namespace

Repetition counted_to(NodeContext& node, const Extent& count, Outputs initial) {
  return {.initial = std::move(initial),
          .limit = as_type(Type::I64, count.length(node.arena())),
          .known_limit = count};
}

Outputs define_loop(NodeContext& node, const Repetition& loop) {
  for (CarriedAxes changing;;) {
    LoopBlocks blocks(node, loop, changing);
    CarriedAxes more = blocks.surprises();
    if (more.empty()) return std::move(blocks).finish();
    blocks.abandon();
    changing.merge(more);
  }
}

}  // namespace tilesmith
