// Batcher's bitonic network, as one scan. In a step, the entry at each place p meets the one at
// p xor m, for that step's mask m, and the lower place takes the better of the two:
//
//              5 2 7 3
//   m = 1      5 2 7 3      Runs of 2 are sorted.
//   m = 3      5 7 2 3      Each entry meets its mirror image, so the better half comes first.
//   m = 1      7 5 3 2      Runs of 4 are sorted.
//
// That is n log² n / 2 steps of an entry where a merge takes n log n, but none waits for another or
// reads where data says. Better entries only ever move down, so a row of any length sorts as if the
// worst of all filled it up to a power of two, and those need not exist.
//
// An entry is a key and a tag, both of one type. The tag settles ties. It is the item, above which
// a grade tells a NaN or a filler from the infinity that is its key.

#include "onnx/operators/sorting_network.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tilesmith {
namespace {

/// A row is cut into groups of this many places, which are a step's last axis.
constexpr int64_t widest_group = 16;
constexpr int64_t most_items = int64_t{1} << 31;

enum Grade : uint8_t { LeadingNan, Number, TrailingNan, Filler, Grades };

int64_t power_of_two_from(int64_t least) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(least, 1))));
}

/// One that holds every key and every tag exactly.
Type type_of_entries(Type keys, int64_t tags) {
  if (is_float(keys)) return keys != Type::F64 && tags <= 1 << 24 ? Type::F32 : Type::F64;
  if (size_of(keys) == 8) return keys;
  return tags > INT32_MAX ? Type::I64 : keys == Type::U32 ? keys : Type::I32;
}

/// For each step. The first only fills the row. Those for a shorter row are the first of these.
Extents masks_for(int64_t length) {
  Extents masks = {0};
  for (int64_t run = 1; run < length; run *= 2) {
    masks.emplace_back((2 * run) - 1);
    for (int64_t distance = run / 2; distance > 0; distance /= 2) masks.emplace_back(distance);
  }
  return masks;
}

/// Of the steps after the first.
Extent steps_for(NodeContext& node, const Extent& length, int64_t most) {
  if (!length.is_open()) return most;
  const Expr places = cast(Type::I64, length.length(node.arena()));
  Expr steps = node.arena().integer(Type::I64, 0);
  for (int64_t level = 0; int64_t{1} << level < length.most(); ++level)
    steps = steps + cast(Type::I64, gt(places, int64_t{1} << level)) * (level + 1);
  return node.extent_of(steps, most);
}

/// What `read` gives at `lane` xor `mask`. Each mask has a case, whose lanes lie in a fixed
/// pattern.
Expr at_other_lane(Expr lane, Expr mask, int64_t width, const std::function<Expr(Expr)>& read) {
  Expr value;
  const auto add = [&](int64_t its_mask, int64_t run, Expr within) {
    const Expr there = read(floordiv(lane, run) * run + within);
    value = value ? select(eq(mask, its_mask), there, value) : there;
  };
  for (int64_t run = 4; run <= width; run *= 2) add(run - 1, run, -floormod(lane, run) + (run - 1));
  for (int64_t run = width; run > 1; run /= 2) add(run / 2, run, floormod(lane + (run / 2), run));
  return value ? select(eq(mask, 0), read(lane), value) : read(lane);
}

}  // namespace

Value sorted_items(NodeContext& node, const Order& order, const Extent& length, const Extent& count,
                   const std::function<Expr(Indices)>& item) {
  const Value& keys = order.keys;
  if (keys.shape.back().most() > most_items + most_items / 2)
    throw InputError(fmt::format("the rows of {} are too long to sort", to_string(keys)));
  if (count == 0 || length == 0) return node.zeros(Type::I64, rows_of(keys, count));
  Arena& arena = node.arena();
  const int64_t items = power_of_two_from(keys.shape.back().most());
  const Type type = type_of_entries(keys.type, Grades * items);
  const int64_t width = std::min(power_of_two_from(length.most()), widest_group);
  const Extent groups = ceil_div(length, width);
  const Extents listed = masks_for(length.most());
  const Value masks = node.builder().listing(Type::I64, {std::ssize(listed)}, listed);
  const Extent last_step = steps_for(node, length, std::ssize(listed) - 1);
  const size_t rank = keys.rank() - 1;

  const auto first_entry = [&](Indices row, Expr place, Expr is_key) {
    const Expr worst =
        identity_of(arena, order.largest ? Reducer::Maximum : Reducer::Minimum, type);
    const auto tag = [&](Grade grade) { return arena.number(type, grade * items); };
    const Expr own = item(joined(slice_of(row, 0), {place}));
    Expr key =
        as_type(type, keys[joined(slice_of(row, 0), {clamped_index(own, keys.shape.back())})]);
    Expr grade = tag(Number);
    if (is_float(type)) {
      grade = select(ne(key, key), tag(order.largest ? LeadingNan : TrailingNan), grade);
      key = select(ne(key, key), identity_of(arena, Reducer::Minimum, type), key);
    }
    return select(lt(place, length), select(is_key, key, grade + as_type(type, own)),
                  select(is_key, worst, tag(Filler)));
  };
  const auto step = [&](const Value& self, Indices i) {
    const Expr now = i[rank];
    const Expr group = i[rank + 1];
    const Expr is_key = lt(i[rank + 2], 1);
    const Expr lane = i[rank + 3];
    const auto before = [&](Expr its_group, int64_t part, Expr its_lane) {
      return self[joined(slice_of(i, 0, rank), {now - 1, its_group, arena.index(part), its_lane})];
    };
    const Expr mask = masks[std::array{min(now, std::ssize(listed) - 1)}];
    const Expr lane_mask = binary(Op::BitAnd, mask, width - 1);
    const Expr other_group = binary(Op::BitXor, cast(Type::I64, group),
                                    binary(Op::Shr, mask, std::countr_zero<uint64_t>(width)));
    const auto other = [&](int64_t part) {
      return at_other_lane(lane, lane_mask, width, [&](Expr its_lane) {
        return before(clamped_index(other_group, groups), part, its_lane);
      });
    };
    const std::array own = {before(group, 0, lane), before(group, 1, lane)};
    const std::array met = {other(0), other(1)};
    const Expr is_better = either(order.largest ? gt(met[0], own[0]) : lt(met[0], own[0]),
                                  both(eq(met[0], own[0]), lt(met[1], own[1])));
    // The lower of two places lacks the mask's highest bit.
    const Type narrow = length.most() > most_items ? Type::I64 : Type::U32;
    const Expr place = cast(narrow, group * width + lane);
    const Expr other_place = binary(Op::BitXor, place, as_type(narrow, mask));
    const Expr stays = select(is_key, own[0], own[1]);
    const Expr next =
        select(eq(is_better, lt(place, other_place)), select(is_key, met[0], met[1]), stays);
    return select(gt(now, 0), select(lt(other_group, groups), next, stays),
                  first_entry(i.first(rank), group * width + lane, is_key));
  };
  const Value entries = node.scan(
      type, joined(slice_of(keys.shape, 0, rank), {last_step + 1, groups, 2, width}), rank, step);
  return node.compute(rows_of(keys, count), [&](Indices i) {
    const Expr tag =
        entries[joined(slice_of(i, 0, rank), {last_step.length(arena), floordiv(i.back(), width),
                                              arena.index(1), floormod(i.back(), width)})];
    return binary(Op::BitAnd, as_type(Type::I64, tag), items - 1);
  });
}

}  // namespace tilesmith
