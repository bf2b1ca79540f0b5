#include "graph/layouts/blocking.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "graph/product.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// The blocks go after the batch.
template <class T>
std::vector<T> in_blocks(std::vector<T> items, size_t channels, T outer, T inner) {
  items.erase(items.begin() + channels);
  items.insert(items.begin() + std::min<size_t>(channels, 1), outer);
  items.push_back(inner);
  return items;
}

Shape blocked_shape(const Shape& shape, size_t channels, int64_t block) {
  return in_blocks(shape, channels, shape[channels] / block, block);
}

std::optional<size_t> channel_axis(const Definition& definition, const Channels& known) {
  if (definition.step) return std::nullopt;
  if (const auto product = product_in(definition)) {
    for (size_t axis = definition.axes.size(); axis-- > 0;) {
      const Expr var = definition.axes[axis].var;
      if (contains(product->weights, var) && !contains(product->data, var)) return axis;
    }
  }
  for (const Expr load : loads_in(definition.value)) {
    if (!known.contains(load.tensor())) continue;
    const auto axis = std::ranges::find(definition.axes, load[known.at(load.tensor())], &Axis::var);
    if (axis != definition.axes.end()) return axis - definition.axes.begin();
  }
  return std::nullopt;
}

class Blocker {
 public:
  Blocker(const Workload& old, Channels channels, int64_t block)
      : old_(old), channels_(std::move(channels)), block_(block) {}

  Workload run() && {
    for (Tensor tensor : old_.tensors) {
      const auto own = channels_.find(tensor.name);
      if (tensor.definition) {
        rewrite(*tensor.definition,
                own == channels_.end() ? std::nullopt : std::optional(own->second));
      }
      if (own != channels_.end()) tensor.shape = blocked_shape(tensor.shape, own->second, block_);
      new_.tensors.push_back(std::move(tensor));
    }
    return std::move(new_);
  }

 private:
  using Parts = std::pair<Axis, Axis>;

  void rewrite(Definition& definition, std::optional<size_t> own) {
    const Definition before = definition;
    parts_.clear();
    whole_.clear();
    for (Axis& axis : definition.reduction_axes)
      axis = walks_channels(before, axis) ? split(before, axis).first : axis;
    for (const Axis& axis : before.reduction_axes) {
      if (parts_.contains(axis.var))
        definition.reduction_axes.push_back(parts_.at(axis.var).second);
    }
    if (own) {
      const auto [outer, inner] = split(before, before.axes[*own]);
      definition.axes = in_blocks(definition.axes, *own, outer, inner);
    }

    Substitution changed = whole_;
    if (const auto product = product_in(before); product && can_pack(product->weights))
      changed.emplace(product->weights, packed(product->weights, before));
    const Analyzer analyzer = Analyzer().with(definition.axes).with(definition.reduction_axes);
    definition.value = transform(substitute(before.value, changed), [&](Expr e) {
      if (e.op() != Op::Load || !channels_.contains(e.tensor())) return e;
      const size_t channels = channels_.at(e.tensor());
      const auto part = [&](Op op) { return analyzer.simplify(binary(op, e[channels], block_)); };
      const std::vector<Expr> indices(e.operands().begin(), e.operands().end());
      return e.arena().load(e.tensor(), e.type(),
                            in_blocks(indices, channels, part(Op::FloorDiv), part(Op::FloorMod)));
    });
  }

  bool walks_channels(const Definition& definition, const Axis& term) const {
    return !finds_index(*definition.reducer) && term.extent % block_ == 0 &&
           std::ranges::any_of(loads_in(definition.value), [&](Expr load) {
             return channels_.contains(load.tensor()) &&
                    load[channels_.at(load.tensor())] == term.var;
           });
  }

  Parts split(const Definition& definition, const Axis& axis) {
    const auto fresh = [&](std::string name) {
      const auto is_taken = [&](const Axis& other) { return other.var.name() == name; };
      while (std::ranges::any_of(definition.axes, is_taken) ||
             std::ranges::any_of(definition.reduction_axes, is_taken))
        name += '_';
      return old_.arena->var(name);
    };
    const Parts parts = {{fresh(axis.var.name() + "_block"), axis.extent / block_},
                         {fresh(axis.var.name() + "_lane"), block_}};
    whole_.emplace(axis.var, parts.first.var * block_ + parts.second.var);
    return parts_[axis.var] = parts;
  }

  bool can_pack(Expr weights) const {
    const auto indices = weights.operands();
    return old_[weights.tensor()].role == Role::Const &&
           std::ranges::equal(indices, variables_in(weights)) &&
           std::ranges::any_of(indices, [&](Expr index) { return parts_.contains(index); });
  }

  /// `W[f, c, r]` as `[f // x, c // x, r, c % x, f % x]`: in the order in which it is read.
  Expr packed(Expr weights, const Definition& definition) {
    std::vector<Axis> axes;
    std::vector<Axis> lanes;
    for (const std::vector<Axis>* some : {&definition.axes, &definition.reduction_axes}) {
      for (const Axis& axis : *some) {
        if (!contains(weights, axis.var)) continue;
        const auto parts = parts_.find(axis.var);
        axes.push_back(parts == parts_.end() ? axis : parts->second.first);
        if (parts != parts_.end()) lanes.push_back(parts->second.second);
      }
    }
    axes.insert(axes.end(), lanes.rbegin(), lanes.rend());
    std::string name = weights.tensor().str() + "_packed";
    while (old_.find(name) != nullptr || new_.find(name) != nullptr) name += '_';
    new_.tensors.push_back(define(old_.arena->tensor(name), Role::Let,
                                  {.axes = axes, .value = substitute(weights, whole_)}));
    return new_.tensors.back().at(*old_.arena, variables_of(axes));
  }

  const Workload& old_;
  Workload new_ = {.arena = old_.arena};
  Channels channels_;
  int64_t block_;
  // The axes that are split in the definition at hand.
  std::map<Expr, Parts> parts_;
  Substitution whole_;
};

}  // namespace

Channels channels_in(const Workload& workload, Channels known) {
  if (!sizes_of(workload).empty()) return {};
  for (const Tensor& tensor : workload.tensors) {
    if (!tensor.definition) continue;
    if (const auto axis = channel_axis(*tensor.definition, known))
      known.emplace(tensor.name, *axis);
  }
  return known;
}

bool can_block(const Shape& shape, size_t channels, int64_t block) {
  return element_count(shape) > 0 && shape[channels] % block == 0 &&
         (shape[channels] > block || channels + 1 < shape.size());
}

Workload blocked(const Workload& task, const Channels& arguments, int64_t block) {
  Channels channels = channels_in(task, arguments);
  std::erase_if(channels, [&](const auto& entry) {
    const Tensor& tensor = task[entry.first];
    return tensor.role == Role::Let ? !can_block(tensor.shape, entry.second, block)
                                    : !arguments.contains(tensor.name);
  });
  return Blocker(task, std::move(channels), block).run();
}

Workload layout_conversion(Type type, const Shape& shape, size_t channels, int64_t from,
                           int64_t to) {
  Workload copy;
  Arena& arena = *copy.arena;
  std::vector<Axis> axes;
  for (const int64_t extent : shape)
    axes.push_back({arena.var("i" + std::to_string(axes.size())), extent});
  const Tensor source = {.name = arena.tensor("In0"), .type = type, .shape = shape};
  const TensorName result = arena.tensor("Out0");
  copy.tensors = {source, define(result, Role::Output,
                                 {.axes = axes, .value = source.at(arena, variables_of(axes))})};
  if (to > 0) copy = blocked(copy, {{result, channels}}, to);
  return from > 0 ? blocked(copy, {{source.name, channels}}, from) : copy;
}

}  // namespace tilesmith
