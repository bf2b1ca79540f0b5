#include "oracle/equivalence/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/dependencies.h"
#include "ir/build.h"
#include "lower/open_sizes.h"
#include "oracle/equivalence/restate.h"

namespace tilesmith::oracle {
namespace {

struct Misplanned {
  std::string what;
};

class PlanReader {
 public:
  PlanReader(Plan plan, Model model, const SizeValues& sizes)
      : plan_(std::move(plan)), model_(std::move(model)), sizes_(sizes), open_(sizes_of(model_)) {
    for (const Expr size : open_) values_.push_back(sizes.at(size.name()));
    model_.workload = at_sizes(std::move(model_.workload), sizes);
    for (Plan::Port& port : plan_.outputs) {
      for (size_t axis = 0; axis < port.open_shape.size(); ++axis)
        port.shape[axis] = port.open_shape[axis].at(values_);
    }
    for (size_t index = 0; const Port& input : model_.inputs) {
      const Tensor& given = model_.workload[input.tensor];
      hold(
          {Plan::Area::Input, index++},
          add({.name = arena_.tensor(given.name.str()), .type = given.type, .shape = given.shape}));
    }
  }

  void follow(const Plan::Call& call, const TaskCall& meant, const PlannedTask& task) {
    const auto& [kernel, meaning] = task;
    const KernelCall wanted(*kernel, sizes_);
    const Plan::Sizing sizing = call.sizing.value_or(Plan::Sizing());
    if (!std::ranges::equal(kernel->sizes, sizing.sizes, {}, &Expr::name,
                            [&](size_t size) { return open_.at(size).name(); }))
      throw Misplanned{"is given the wrong sizes"};
    for (const auto& [block, bytes] : sizing.needs) resize(block, bytes.at(values_));
    if (wanted.workspace.common > std::max(plan_.workspace, sizing.workspace.at(values_)) ||
        wanted.workspace.per_worker >
            std::max(plan_.worker_workspace, sizing.worker_workspace.at(values_)))
      throw Misplanned{"needs more workspace than there is"};
    std::map<std::string, Plan::Place, std::less<>> places;
    for (size_t slot = 0; slot < kernel->parameters.size(); ++slot)
      places.emplace(kernel->parameters[slot].name.str(), call.arguments.at(slot));

    std::map<TensorName, TensorName> names;
    for (const Tensor& tensor : meaning.tensors) {
      const Tensor& own = tensor.definition
                              ? add(define(fresh_name(), Role::Let,
                                           copied(*tensor.definition, arena_,
                                                  [&](TensorName name) { return names.at(name); })))
                              : read(places.at(tensor.name.str()), tensor.type, tensor.shape);
      names.emplace(tensor.name, own.name);
      if (tensor.role == Role::Output) hold(places.at(tensor.name.str()), own);
    }
    // A kernel may read its inputs to its very end.
    for (const Tensor& tensor : meaning.tensors) {
      const Plan::Place place =
          tensor.role == Role::Let ? Plan::Place() : places.at(tensor.name.str());
      if (place.area == Plan::Area::Unused || place.area == Plan::Area::Constant ||
          element_count(tensor.shape) == 0)
        continue;
      const Contents* held = contents_of(place, byte_count(tensor.type, tensor.shape));
      if (held == nullptr || result_.tensors[held->tensor].name != names.at(tensor.name))
        throw Misplanned{"writes over what it reads"};
    }
    for (const auto& [parameter, name] : meant.arguments) {
      if (call.check && std::ranges::count(model_.index_checks, name, &IndexCheck::farthest) > 0)
        give_out(call.check->farthest, name);
      if (sizing.reading && std::ranges::count(model_.readings, name, &SizeReading::value) > 0)
        give_out(sizing.reading->value, name);
    }
  }

  void require_flag(const Plan::Condition& condition) { read(condition.flag, Type::Bool, {}); }

  Workload finish() && {
    for (size_t index = 0; const Port& output : model_.outputs)
      give_out({Plan::Area::Output, index++}, output.tensor);
    return without_dead_tensors(std::move(result_));
  }

 private:
  struct Contents {
    Plan::Place place;
    int64_t bytes;
    size_t tensor;
  };

  /// A block that grows loses what it held.
  void resize(const Plan::Place& block, int64_t bytes) {
    if (block.area != Plan::Area::Scratch) return;
    plan_.scratch.at(block.index) = bytes;
    std::erase_if(held_, [&](const Contents& old) {
      return old.place.area == block.area && old.place.index == block.index;
    });
  }

  TensorName fresh_name() { return arena_.tensor(fmt::format("step {}", result_.tensors.size())); }
  const Tensor& add(Tensor tensor) { return result_.tensors.emplace_back(std::move(tensor)); }

  void hold(const Plan::Place& place, const Tensor& tensor) {
    const int64_t bytes = byte_count(tensor.type, tensor.shape);
    const int64_t room = place.area == Plan::Area::Scratch  ? plan_.scratch.at(place.index)
                         : place.area == Plan::Area::Output ? plan_.outputs.at(place.index).bytes()
                         : tensor.role == Role::Input       ? bytes
                                                            : -1;
    if (place.offset < 0 || place.offset + bytes > room || place.offset % size_of(tensor.type) != 0)
      throw Misplanned{"writes where there is no room for it"};
    std::erase_if(held_, [&](const Contents& old) {
      return old.place.area == place.area && old.place.index == place.index &&
             old.place.offset < place.offset + bytes && place.offset < old.place.offset + old.bytes;
    });
    held_.push_back({place, bytes, static_cast<size_t>(&tensor - result_.tensors.data())});
  }

  const Contents* contents_of(const Plan::Place& place, int64_t bytes) const {
    const auto found = std::ranges::find_if(held_, [&](const Contents& own) {
      return own.place.area == place.area && own.place.index == place.index &&
             own.place.offset == place.offset && own.bytes == bytes;
    });
    return found == held_.end() ? nullptr : &*found;
  }

  const Tensor& read(const Plan::Place& place, Type type, const Shape& shape) {
    const int64_t bytes = byte_count(type, shape);
    if (bytes == 0)
      return add({.name = fresh_name(),
                  .role = Role::Const,
                  .type = type,
                  .shape = shape,
                  .values = Array(type, shape)});
    if (place.area == Plan::Area::Constant) {
      const auto stored = std::make_shared<Array>(plan_.constants.at(place.index));
      if (std::ssize(stored->bytes()) != bytes)
        throw Misplanned{"is given a constant of another size"};
      return add({.name = fresh_name(),
                  .role = Role::Const,
                  .type = type,
                  .shape = shape,
                  .values = Array(type, shape, {stored, stored->bytes().data()})});
    }
    const Contents* found = contents_of(place, bytes);
    if (found == nullptr)
      throw Misplanned{"uses memory that is unwritten, or that another tensor has taken over"};
    const Tensor& tensor = result_.tensors[found->tensor];
    if (tensor.type != type || tensor.shape != shape)
      throw Misplanned{fmt::format("takes an {} for an {}", to_string(tensor.type, tensor.shape),
                                   to_string(type, shape))};
    return tensor;
  }

  void give_out(const Plan::Place& place, TensorName name) {
    const Tensor& wanted = model_.workload[name];
    const TensorName held = read(place, wanted.type, wanted.shape).name;
    Tensor output = result_[held];
    const std::vector<Axis> axes = axes_over(arena_, 'i', wanted.shape);
    // Its own definition keeps the two workloads alike in writing.
    add(define(arena_.tensor(name.str()), Role::Output,
               output.definition.value_or(
                   Definition{.axes = axes, .value = output.at(arena_, variables_of(axes))})));
  }

  Plan plan_;
  Model model_;
  const SizeValues& sizes_;
  std::vector<Expr> open_;
  std::vector<int64_t> values_;
  Workload result_;
  Arena& arena_ = *result_.arena;
  std::vector<Contents> held_;
};

}  // namespace

std::expected<Workload, std::string> workload_of(const Plan& plan, const Model& model,
                                                 const SizeValues& sizes,
                                                 std::span<const TaskCall> calls,
                                                 std::span<const PlannedTask> tasks,
                                                 bool guards_say) {
  size_t place = 0;
  try {
    PlanReader reader(plan, model, sizes);
    for (; place < plan.calls.size(); ++place) {
      const Plan::Call& call = plan.calls[place];
      if (call.only_if) reader.require_flag(*call.only_if);
      if (!call.only_if || call.only_if->wanted == guards_say)
        reader.follow(call, calls[place], tasks[call.kernel]);
    }
    return std::move(reader).finish();
  } catch (const Misplanned& fault) {
    return std::unexpected(place < plan.calls.size()
                               ? fmt::format("call {} of the plan {}", place, fault.what)
                               : "an output " + fault.what);
  }
}

}  // namespace tilesmith::oracle
