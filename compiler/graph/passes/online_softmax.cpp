// Takes the keys of a long attention in blocks, each with a maximum of its own, and divides last.
//
// let P[q, k]: f32 = exp(X[q, k] - Peak[q]) * (1 / Sum[q])
// let Y[q, d]: f32 = sum(k; P[q, k] * V[k, d])
//   ->
// let Y_peak[b, q]: f32 = maximum(k; X[q, b * size + k])
// let Y_power[b, q, k]: f32 = exp(X[q, b * size + k] - Y_peak[b, q])
// let Y_sum[b, q]: f32 = sum(k; Y_power[b, q, k])
// let Y_part[b, q, d]: f32 = sum(k; Y_power[b, q, k] * V[b * size + k, d])
// let Y_top[q]: f32 = maximum(b; Y_peak[b, q])
// let Y_rescale[q, b]: f32 = exp(Y_peak[b, q] - Y_top[q])
// let Y_total[q]: f32 = sum(b; Y_rescale[q, b] * Y_sum[b, q])
// let Y[q, d]: f32 = sum(b; Y_part[b, q, d] * (Y_rescale[q, b] / Y_total[q]))
//
// A block needs nothing of the others until the last four lines. So its keys and values stay in the
// cache for all queries, and a single query still has work for several threads.
//
// Two things keep the special values as they were. A block that is masked whole has no finite peak,
// so a peak is at least the lowest float. And the powers are divided by a power of two that is no
// less than their count, so that a part cannot overflow.

#include <algorithm>
#include <bit>
#include <limits>

#include "graph/dependencies.h"
#include "graph/passes.h"
#include "graph/product.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Up to here whole rows of scores are as fast, and they round as written.
constexpr int64_t longest_whole_row = 4096;
constexpr int64_t usual_block = 2048;
/// Each block has a result as large as the whole attention's.
constexpr int64_t most_blocks = 8;
/// The widest register tile.
constexpr int64_t block_multiple = 64;

struct Attention {
  Expr score;  ///< Both are loads, in terms of the product's axes.
  Expr value;
};

class Matcher {
 public:
  explicit Matcher(const Workload& model) : model_(model), readers_(reader_counts(model)) {
    for (const Tensor& tensor : model.tensors) {
      if (tensor.definition && !tensor.definition->step)
        definitions_.emplace(tensor.name, &*tensor.definition);
    }
  }

  std::optional<Attention> match(const Tensor& tensor) const {
    if (!tensor.definition || (tensor.type != Type::F32 && tensor.type != Type::F64))
      return std::nullopt;
    const Definition& sum = *tensor.definition;
    const std::optional<Product> product = product_in(sum);
    if (!product || sum.value.op() != Op::Mul || sum.reduction_axes.size() != 1 ||
        sum.axes.size() < 2 || sum.axes.back().open)
      return std::nullopt;
    const Axis& keys = sum.reduction_axes[0];
    if (keys.open || keys.extent <= longest_whole_row || !contains(product->weights, keys.var) ||
        !is_read_once(product->data, sum))
      return std::nullopt;

    // Either of 0 and its variable may index an axis of one element.
    Substitution units;
    for (const Axis& axis : sum.axes) {
      if (axis.extent == 1 && !axis.open) units.emplace(axis.var, model_.arena->index(0));
    }
    const Expr probability = expanded(substitute(product->data, units), Op::Mul);
    if (!probability) return std::nullopt;
    const Expr power = expanded(probability[0], Op::Exp);
    const Expr share = expanded(probability[1], Op::Div);
    if (!power || power[0].op() != Op::Sub || !share || share[0].op() != Op::Const ||
        share[0].float_value() != 1 || !reduces(share[1], Reducer::Sum, keys, probability[0]) ||
        !reduces(power[0][1], Reducer::Maximum, keys, power[0][0]))
      return std::nullopt;
    return Attention{power[0][0], product->weights};
  }

 private:
  const Definition* definition_of(Expr e) const {
    const auto found = e.op() == Op::Load ? definitions_.find(e.tensor()) : definitions_.end();
    return found == definitions_.end() ? nullptr : found->second;
  }

  /// Whether only `sum` reads the tensor, and has a row of results for each of its rows.
  bool is_read_once(Expr load, const Definition& sum) const {
    const auto has_own_row = [&](const Axis& axis) {
      return axis.extent == 1 || contains(load, axis.var);
    };
    return readers_.at(load.tensor()) == 1 && model_[load.tensor()].role == Role::Let &&
           !contains(load, sum.axes.back().var) &&
           std::ranges::all_of(std::span(sum.axes).first(sum.axes.size() - 1), has_own_row);
  }

  /// The formula of the element that `load` reads, if it is an `op`.
  Expr expanded(Expr load, Op op) const {
    const Definition* own = definition_of(load);
    return own != nullptr && !own->reducer && own->value.op() == op ? value_at(*own, load) : Expr();
  }

  /// Whether `load` reads `reducer(keys; term)`.
  bool reduces(Expr load, Reducer reducer, const Axis& keys, Expr term) const {
    const Definition* own = definition_of(load);
    if (own == nullptr || own->reducer != reducer || own->reduction_axes.size() != 1 ||
        contains(load, keys.var))
      return false;
    const Axis& terms = own->reduction_axes[0];
    return !terms.open && terms.extent == keys.extent &&
           substitute(value_at(*own, load), {{terms.var, keys.var}}) == term;
  }

  const Workload& model_;
  std::map<TensorName, int> readers_;
  std::map<TensorName, const Definition*> definitions_;
};

/// Writes the tensors that take the place of one product.
class BlockedForm {
 public:
  BlockedForm(const Tensor& product, Workload& result)
      : product_(product),
        result_(result),
        arena_(*result.arena),
        keys_(product.definition->reduction_axes[0]),
        rows_(product.definition->axes),
        width_(rows_.back()) {
    rows_.pop_back();
    const int64_t count = std::min(ceil_div(keys_.extent, usual_block), most_blocks);
    const int64_t size = round_up(ceil_div(keys_.extent, count), block_multiple);
    block_ = {arena_.var("block"), ceil_div(keys_.extent, size)};
    key_ = {arena_.var("key"), size};
    rows_of_blocks_ = rows_;
    rows_of_blocks_.insert(rows_of_blocks_.end() - 1, block_);
  }

  void write(const Attention& attention) {
    const Expr blocks = write_blocks(attention);
    const auto column = [&](Expr index) { return substitute(blocks, {{width_.var, index}}); };
    const Expr sum = column(arena_.index(width_.extent));
    const Expr peak = column(arena_.index(width_.extent + 1));

    const Expr top = let("_top", {rows_, Reducer::Maximum, {block_}, peak});
    const Expr rescale =
        let("_rescale", {.axes = with(rows_, block_), .value = make(Op::Exp, {peak - top})});
    const Expr total = let("_total", {rows_, Reducer::Sum, {block_}, rescale * sum});
    const Expr share =
        let("_share", {.axes = with(rows_, block_), .value = binary(Op::Div, rescale, total)});
    Tensor& merged = result_.tensors.emplace_back(product_);
    merged.definition = {with(rows_, width_), Reducer::Sum, {block_}, share * blocks};
  }

 private:
  static std::vector<Axis> with(std::vector<Axis> axes, const Axis& last) {
    axes.push_back(last);
    return axes;
  }

  /// Returns its load at its own axes.
  Expr let(const char* suffix, Definition definition) {
    const std::vector<Expr> indices = variables_of(definition.axes);
    result_.tensors.push_back(
        define(arena_.tensor(product_.name.str() + suffix), Role::Let, std::move(definition)));
    return result_.tensors.back().at(arena_, indices);
  }

  Expr or_beyond_the_keys(Expr value, Expr key, Operand otherwise) const {
    return keys_.extent % key_.extent == 0 ? value
                                           : select(lt(key, keys_.extent), value, otherwise);
  }

  /// A task has one result, so each row holds its part, then its sum and its peak.
  Expr write_blocks(const Attention& attention) {
    const Type type = product_.type;
    const Expr key = (block_.var * key_.extent) + key_.var;
    const Expr score = substitute(attention.score, {{keys_.var, key}});
    const Expr value = substitute(attention.value, {{keys_.var, key}});
    const Expr lowest =
        arena_.floating(type, type == Type::F32 ? std::numeric_limits<float>::lowest()
                                                : std::numeric_limits<double>::lowest());
    const Expr scale = arena_.floating(
        type, 1 / static_cast<double>(std::bit_ceil(static_cast<uint64_t>(key_.extent))));

    const Expr greatest = let(
        "_greatest", {rows_of_blocks_,
                      Reducer::Maximum,
                      {key_},
                      or_beyond_the_keys(score, key, identity_of(arena_, Reducer::Maximum, type))});
    const Expr peak = let("_peak", {.axes = rows_of_blocks_, .value = max(greatest, lowest)});
    const Expr power =
        let("_power", {.axes = with(rows_of_blocks_, key_),
                       .value = or_beyond_the_keys(make(Op::Exp, {score - peak}) * scale, key, 0)});
    const Expr sum = let("_sum", {rows_of_blocks_, Reducer::Sum, {key_}, power});
    const Expr part = let("_part", {with(rows_of_blocks_, width_),
                                    Reducer::Sum,
                                    {key_},
                                    or_beyond_the_keys(power * value, key, 0)});
    return let("_blocks", {.axes = with(rows_of_blocks_, {width_.var, width_.extent + 2}),
                           .value = select(lt(width_.var, width_.extent), part,
                                           select(eq(width_.var, width_.extent), sum, peak))});
  }

  const Tensor& product_;
  Workload& result_;
  Arena& arena_;
  Axis keys_;
  std::vector<Axis> rows_;  ///< The last is the query.
  Axis width_;
  Axis block_;
  Axis key_;  ///< Within a block.
  std::vector<Axis> rows_of_blocks_;
};

}  // namespace

Workload take_keys_in_blocks(Workload model) {
  const Workload plain = std::move(model);
  const Matcher matcher(plain);
  Workload result = {.arena = plain.arena};
  for (const Tensor& tensor : plain.tensors) {
    if (const std::optional<Attention> attention = matcher.match(tensor)) {
      BlockedForm(tensor, result).write(*attention);
    } else {
      result.tensors.push_back(tensor);
    }
  }
  return result;
}

}  // namespace tilesmith
