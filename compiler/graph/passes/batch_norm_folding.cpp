// Moves a scale for each filter from the result of a convolution or a product into its weights.
//
// let Sum[f<4, x<8]: f32 = sum(r<3; X[x + r] * W[f, r])
// let Biased[f<4, x<8]: f32 = Sum[f, x] + B[f]
// output Y[f<4, x<8]: f32 = (Biased[f, x] - Mean[f]) * Scale[f] + Beta[f]
//   ->
// let Sum_weights[f<4, r<3]: f32 = W[f, r] * Scale[f]
// let Sum_scaled[f<4, x<8]: f32 = sum(r<3; X[x + r] * Sum_weights[f, r])
// let Sum_bias[f<4]: f32 = (B[f] - Mean[f]) * Scale[f] + Beta[f]
// output Y[f<4, x<8]: f32 = Sum_scaled[f, x] + Sum_bias[f]
//
// The norm stays as it is where the folded form would be worse: where the sum and the bias would be
// large and cancel, or a scale could take the weights out of range.

#include <algorithm>

#include "analysis/constant_nests.h"
#include "graph/dependencies.h"
#include "graph/fold.h"
#include "graph/passes.h"
#include "ir/build.h"
#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// In standard deviations. The rounding of a sum of that size is 2^-16 of one.
constexpr int64_t farthest_mean = 256;
constexpr double largest_scale = 0x1p32;

class BatchNormFolder {
 public:
  explicit BatchNormFolder(const Workload& model)
      : readers_(reader_counts(model)), result_{.arena = model.arena} {}

  void add(Tensor tensor) {
    const auto is_fixed = [&](TensorName name) { return fixed_.contains(name); };
    const bool is_open = tensor.definition && depends_on_sizes(*tensor.definition);
    if (tensor.role != Role::Input && !is_open &&
        std::ranges::all_of(operands_of(tensor), is_fixed)) {
      fixed_.insert(tensor.name);
    }
    if (const auto pattern = match(tensor); pattern && is_harmless(*pattern))
      fold(*pattern, *tensor.definition);
    result_.tensors.push_back(std::move(tensor));
  }

  Workload finish() && { return std::move(result_); }

 private:
  struct Pattern {
    Tensor sum;
    std::optional<TensorName> biased;
    Expr bias;  ///< These four are loads at the same axis.
    Expr mean;
    Expr scale;
    Expr beta;
    Axis filters;
    size_t weights_dimension;  ///< That the filters are in.

    /// What the norm makes of a sum of 0, but for `beta`.
    Expr offset() const { return (bias ? bias - mean : -mean) * scale; }
  };

  /// Whether `e` is `T[var]`, for a `T` that is known when compiling.
  bool is_fixed_list(Expr e, Expr var) const {
    return e.op() == Op::Load && fixed_.contains(e.tensor()) &&
           std::ranges::equal(e.operands(), std::array{var});
  }

  /// The let that `e` loads, if `reader` has its axes, takes it element by element, and is its only
  /// reader.
  const Tensor* private_source(Expr e, const Definition& reader) const {
    if (e.op() != Op::Load || !std::ranges::equal(e.operands(), variables_of(reader.axes))) {
      return nullptr;
    }
    const Tensor& source = result_[e.tensor()];
    const bool is_private =
        source.role == Role::Let && !source.definition->step && readers_.at(source.name) == 1;
    return is_private && source.definition->axes == reader.axes ? &source : nullptr;
  }

  std::optional<Pattern> match(const Tensor& tensor) const {
    if (!tensor.definition || tensor.definition->reducer || tensor.definition->step)
      return std::nullopt;
    const Definition& norm = *tensor.definition;
    if (norm.value.op() != Op::Add || norm.value[0].op() != Op::Mul ||
        norm.value[0][0].op() != Op::Sub) {
      return std::nullopt;
    }
    const Expr centered = norm.value[0][0];
    Pattern pattern = {.mean = centered[1], .scale = norm.value[0][1], .beta = norm.value[1]};
    const auto filters = std::ranges::find_if(norm.axes, [&](const Axis& axis) {
      return std::ranges::all_of(std::array{pattern.mean, pattern.scale, pattern.beta},
                                 [&](Expr e) { return is_fixed_list(e, axis.var); });
    });
    const Tensor* source = private_source(centered[0], norm);
    if (filters == norm.axes.end() || filters->open || source == nullptr) return std::nullopt;
    pattern.filters = *filters;

    if (const Definition& biased = *source->definition; !biased.reducer) {
      if (biased.value.op() != Op::Add || !is_fixed_list(biased.value[1], filters->var)) {
        return std::nullopt;
      }
      pattern.biased = source->name;
      pattern.bias = biased.value[1];
      source = private_source(biased.value[0], biased);
    }
    if (source == nullptr || source->definition->reducer != Reducer::Sum) return std::nullopt;
    const Expr term = source->definition->value;
    if (term.op() != Op::Mul || term[1].op() != Op::Load || !fixed_.contains(term[1].tensor())) {
      return std::nullopt;
    }
    pattern.sum = *source;
    pattern.weights_dimension =
        std::ranges::find(term[1].operands(), filters->var) - term[1].operands().begin();
    const Shape& weights = result_[term[1].tensor()].shape;
    const bool has_filters = pattern.weights_dimension < weights.size() &&
                             weights[pattern.weights_dimension] == filters->extent;
    return has_filters ? std::optional(pattern) : std::nullopt;
  }

  bool is_harmless(const Pattern& pattern) {
    const Expr size = make(Op::Abs, {pattern.scale});
    const Expr fits = both(le(make(Op::Abs, {pattern.offset()}), farthest_mean),
                           le(size, size.arena().floating(size.type(), largest_scale)));
    return folder_.value_of({{}, Reducer::Minimum, {pattern.filters}, fits}, result_).int_at(0) !=
           0;
  }

  void fold(const Pattern& pattern, Definition& norm) {
    Arena& arena = *result_.arena;
    const auto let = [&](const char* suffix, Definition definition, std::span<const Expr> at) {
      const TensorName name = arena.tensor(pattern.sum.name.str() + suffix);
      readers_[name] = 1;
      add(define(name, Role::Let, std::move(definition)));
      return result_.tensors.back().at(arena, at);
    };
    const Expr filter = pattern.filters.var;
    Definition sum = *pattern.sum.definition;
    const Expr weight = sum.value[1];
    const std::vector<Axis> axes = axes_over(arena, 'i', result_[weight.tensor()].shape);
    const Expr scaled = with_operands(weight, variables_of(axes)) *
                        substitute(pattern.scale, {{filter, axes[pattern.weights_dimension].var}});
    sum.value = sum.value[0] * let("_weights", {.axes = axes, .value = scaled}, weight.operands());

    const Expr shift =
        let("_bias", {.axes = {pattern.filters}, .value = pattern.offset() + pattern.beta},
            std::array{filter});
    norm.value = let("_scaled", sum, variables_of(norm.axes)) + shift;
    std::erase_if(result_.tensors, [&](const Tensor& tensor) {
      return tensor.name == pattern.sum.name || tensor.name == pattern.biased;
    });
  }

  std::map<TensorName, int> readers_;
  std::set<TensorName> fixed_;  ///< What depends on no input.
  Workload result_;
  Folder folder_;
};

}  // namespace

Workload fold_batch_norms(Workload model) {
  BatchNormFolder folder(model);
  for (Tensor& tensor : model.tensors) folder.add(std::move(tensor));
  return std::move(folder).finish();
}

}  // namespace tilesmith
