#include "oracle/check/models/model_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "graph/model_inputs.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "oracle/semantics/reference.h"
#include "support/error.h"

namespace tilesmith::oracle {
namespace {

/// The reference recurses through the trips of a loop.
constexpr size_t most_repeated_tensors = 8192;

struct PathEnds {
  ModelPath::End end;
  std::string reason;
};

class PathFinder {
 public:
  PathFinder(const Model& model, const Arrays& inputs, int64_t most_iterations,
             const Latitude& latitude)
      : model_(model),
        arena_(*model.workload.arena),
        most_iterations_(most_iterations),
        sizes_(sizes_from(model, inputs)),
        path_{.values = given_values(model, inputs)},
        reference_(Workload(), path_.values, latitude),
        blocks_(model.exits.size() + 1) {
    const std::map<TensorName, size_t> blocks = blocks_of(model.workload, model.exits);
    for (const Tensor& tensor : model.workload.tensors) {
      if (tensor.definition) {
        blocks_[blocks.at(tensor.name)].push_back(&tensor);
      } else if (const auto given = path_.values.find(tensor.name.str());
                 given != path_.values.end()) {
        const Tensor& fixed = add(at_sizes(tensor, sizes_));
        invariant(fixed.shape == given->second.shape(), "the sizes do not follow from the inputs");
        latest_[tensor.name] = &fixed;
      }
    }
  }

  ModelPath find() && {
    try {
      for (size_t block = 0; block < blocks_.size();) block = run(block);
      for (const auto& [name, tensor] : model_.outputs)
        path_.model.outputs.push_back({name, give_out(tensor)});
    } catch (const PathEnds& early) {
      path_.end = early.end;
      path_.reason = early.reason;
    }
    path_.model.workload = {model_.workload.arena, {tensors_.begin(), tensors_.end()}};
    path_.model.inputs = model_.inputs;
    return std::move(path_);
  }

 private:
  /// Returns the next block.
  size_t run(size_t block) {
    for (const SizeReading& reading : model_.readings) {
      const auto is_read = [&](const Tensor* tensor) { return tensor->name == reading.value; };
      if (std::ranges::any_of(blocks_[block], is_read)) sizes_.erase(reading.size.name());
    }
    require(block);
    for (const Tensor* tensor : blocks_[block]) {
      define_again(*tensor);
      for (const IndexCheck& check : model_.index_checks) {
        if (check.farthest != tensor->name) continue;
        path_.model.index_checks.push_back(check);
        path_.model.index_checks.back().farthest = give_out(check.farthest);
      }
      for (const auto& [size, value] : model_.readings) {
        if (value != tensor->name) continue;
        set(size, decided(value, "the size " + with_labels(model_, size)));
        require(block);
      }
    }
    if (block == model_.exits.size()) return block + 1;
    const auto& [last, jumps] = model_.exits[block];
    return take(jumps[jumps.size() == 1 ? 0 : decided(last, "the condition " + last.str())]);
  }

  size_t take(const Jump& jump) {
    for (const auto& [from, to] : jump.rows) rows_[to].push_back(latest_.at(from));
    std::vector<int64_t> values;
    values.reserve(jump.settings.size());
    for (const SizeSetting& setting : jump.settings)
      values.push_back(value_of(setting.length, sizes_));
    for (size_t i = 0; i < values.size(); ++i) set(jump.settings[i].size, values[i]);
    for (const auto& [from, to] : jump.handovers) {
      latest_[to] = latest_.at(from);
      invariant(latest_[to]->shape == shape_at(model_.workload[to], sizes_),
                "a jump hands over a tensor of another shape");
    }
    for (const TensorName name : jump.stacks) stack(model_.workload[name]);
    return jump.to;
  }

  void stack(const Tensor& parameter) {
    const std::vector<const Tensor*> rows = std::exchange(rows_[parameter.name], {});
    const Shape shape = shape_at(parameter, sizes_);
    invariant(shape.at(0) == std::ssize(rows), "a stack has another number of rows");
    path_.has_stack_of_no_rows |= rows.empty();
    const std::vector<Axis> axes = axes_over(arena_, 'i', shape);
    const Expr value =
        rows.empty() ? arena_.number(parameter.type, 0) : row_among(rows, 0, variables_of(axes));
    latest_[parameter.name] =
        &add(define(next_name(parameter.name), Role::Let, {.axes = axes, .value = value}));
  }

  /// By bisection. `rows` start at the index `first`.
  Expr row_among(std::span<const Tensor* const> rows, int64_t first, std::span<const Expr> at) {
    if (rows.size() == 1) return rows[0]->at(arena_, at.subspan(1));
    const int64_t half = std::ssize(rows) / 2;
    return make(Op::Select, {lt(at[0], first + half), row_among(rows.first(half), first, at),
                             row_among(rows.subspan(half), first + half, at)});
  }

  TensorName next_name(TensorName name) const {
    return latest_.contains(name) ? arena_.tensor(fmt::format("{}@{}", name.str(), tensors_.size()))
                                  : name;
  }

  void define_again(const Tensor& original) {
    Tensor tensor = at_sizes(original, sizes_);
    tensor.name = next_name(original.name);
    tensor.role = Role::Let;
    if (!model_.exits.empty()) {
      tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
        if (e.op() != Op::Load) return e;
        const bool is_own = e.tensor() == original.name;
        return arena_.load(is_own ? tensor.name : latest_.at(e.tensor())->name, e.type(),
                           e.operands());
      });
    }
    latest_[original.name] = &add(std::move(tensor));
  }

  Tensor& add(Tensor tensor) {
    const int64_t iterations = iteration_count({model_.workload.arena, {tensor}});
    path_.iterations += std::min(iterations, INT64_MAX - path_.iterations);
    if (path_.iterations > most_iterations_ ||
        tensors_.size() > model_.workload.tensors.size() + most_repeated_tensors)
      throw PathEnds{ModelPath::End::TooLong, "the model is too large for it"};
    reference_.add(tensors_.emplace_back(std::move(tensor)));
    return tensors_.back();
  }

  TensorName give_out(TensorName name) {
    Tensor& tensor = *std::ranges::find(tensors_.rbegin(), tensors_.rend(), latest_.at(name)->name,
                                        &Tensor::name);
    tensor.role = Role::Output;
    return tensor.name;
  }

  int64_t decided(TensorName scalar, const std::string& what) {
    const auto [value, is_decided] =
        std::get<Integer>(reference_.element(latest_.at(scalar)->name, 0).value());
    if (!is_decided) throw PathEnds{ModelPath::End::Undecided, "rounding could change " + what};
    return value;
  }

  void set(Expr size, int64_t value) {
    const auto [least, most] = range_of(model_, size);
    if (value < least || value > most) {
      throw PathEnds{ModelPath::End::Refused,
                     fmt::format("the size {} is {}, outside its range {}:{}",
                                 with_labels(model_, size), value, least, most)};
    }
    sizes_[size.name()] = value;
  }

  /// Those of the block's requirements whose sizes are known by now.
  void require(size_t block) const {
    for (const SizeRequirement& requirement : model_.requirements) {
      if (requirement.block != block) continue;
      const Expr difference = at_sizes(requirement.left - requirement.right, sizes_);
      if (!difference.has_sizes() && value_of(difference, {}) != 0)
        throw PathEnds{ModelPath::End::Refused, requirement.complaint};
    }
  }

  const Model& model_;
  Arena& arena_;
  int64_t most_iterations_;
  SizeValues sizes_;
  ModelPath path_;
  std::deque<Tensor> tensors_;
  Reference reference_;
  std::vector<std::vector<const Tensor*>> blocks_;  ///< The model's defined tensors.
  // By the model's names.
  std::map<TensorName, const Tensor*> latest_;
  std::map<TensorName, std::vector<const Tensor*>> rows_;
};

}  // namespace

ModelPath path_of(const Model& model, const Arrays& inputs, int64_t most_iterations,
                  const Latitude& latitude) {
  return PathFinder(model, inputs, most_iterations, latitude).find();
}

Arrays given_values(const Model& model, const Arrays& inputs) {
  Arrays values;
  for (const Port& port : model.inputs) values.emplace(port.tensor.str(), inputs.at(port.name));
  for (const Tensor& tensor : model.workload.tensors) {
    if (tensor.values) values.emplace(tensor.name.str(), *tensor.values);
  }
  return values;
}

}  // namespace tilesmith::oracle
