#include "oracle/equivalence/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "graph/dependencies.h"
#include "ir/build.h"
#include "ir/sizes.h"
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
      // A scan reads itself.
      if (tensor.definition) names.emplace(tensor.name, fresh_name());
      const Tensor& own = tensor.definition
                              ? add(define(names.at(tensor.name), Role::Let,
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
      const Tensor* own = meaning.find(parameter);
      if (own == nullptr || own->role != Role::Output ||
          model_.workload[name].role != Role::Output ||
          std::ranges::count(model_.outputs, name, &Port::tensor) > 0)
        continue;
      if (blocks_.at(name) != block_) throw Misplanned{"is in the wrong branch or loop"};
      const auto reading = std::ranges::find(model_.readings, name, &SizeReading::value);
      if (std::ranges::count(model_.index_checks, name, &IndexCheck::farthest) > 0) {
        if (!call.check) throw Misplanned{"leaves indices unchecked"};
        give_out(call.check->farthest, name);
      } else if (reading != model_.readings.end()) {
        if (!sizing.reading || open_.at(sizing.reading->size) != reading->size)
          throw Misplanned{"does not read its size"};
        give_out(sizing.reading->value, name);
      } else {
        give_out(places.at(parameter), name);
      }
    }
  }

  /// Ends the block with the call at `place`, and begins the next.
  void leave(const Plan::Exit& exit, size_t place) {
    if (block_ >= model_.exits.size()) throw Misplanned{"jumps where the model does not"};
    const auto& [last, jumps] = model_.exits[block_];
    if (exit.jumps.size() != jumps.size() || exit.flag.has_value() != (jumps.size() > 1))
      throw Misplanned{"has other jumps than the model"};
    if (exit.flag) require_held(*exit.flag, last);
    if (std::exchange(entries_[++block_].start, place + 1).value_or(place + 1) != place + 1)
      throw Misplanned{"ends a block, but a jump goes elsewhere for the next"};
    for (size_t i = 0; i < jumps.size(); ++i) take(exit.jumps[i], jumps[i]);
    enter(entries_[block_]);
  }

  void require_flag(const Plan::Condition& condition) { read(condition.flag, Type::Bool, {}); }

  Workload finish() && {
    if (block_ != model_.exits.size()) throw Misplanned{"comes too soon, for a jump is missing"};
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

  /// What all the jumps to a basic block, so far, agree on.
  struct Entry {
    std::optional<size_t> start;  ///< Its first call.
    std::optional<std::vector<Contents>> held;
    std::map<TensorName, size_t> parameters;  ///< The block of scratch memory that each is in.
    size_t time = 0;                          ///< The count of reads before it.
  };

  void require_held(const Plan::Place& place, TensorName name) {
    const Tensor& wanted = model_.workload[name];
    const TensorName held = read(place, wanted.type, wanted.shape).name;
    if (element_count(wanted.shape) > 0 && (!given_out_.contains(name) || given_out_[name] != held))
      throw Misplanned{"jumps with another tensor in the place of " + name.str()};
  }

  void take(const Plan::Jump& jump, const Jump& meant) {
    const auto is_set = [&](const Plan::Setting& ours, const SizeSetting& theirs) {
      return open_.at(ours.size) == theirs.size &&
             ours.value.at(values_) == value_of(theirs.length, sizes_);
    };
    Entry& entry = entries_[meant.to];
    if (entry.start.value_or(jump.to) != jump.to || jump.swaps.size() != meant.handovers.size() ||
        jump.rows.size() != meant.rows.size() || jump.stacks.size() != meant.stacks.size() ||
        !std::ranges::equal(jump.settings, meant.settings, is_set))
      throw Misplanned{"has other jumps than the model"};
    entry.start = jump.to;

    std::set<size_t> changed;
    const auto assign = [&](TensorName parameter, size_t block) {
      if (!changed.insert(block).second ||
          entry.parameters.emplace(parameter, block).first->second != block)
        throw Misplanned{"hands " + parameter.str() + " over in the wrong place"};
    };
    const auto collect = [&](TensorName stack, size_t block) {
      if (stacks_.emplace(stack, block).first->second != block ||
          stack_owners_.emplace(block, stack).first->second != stack)
        throw Misplanned{"collects the rows of " + stack.str() + " in the wrong place"};
    };
    for (size_t i = 0; i < jump.rows.size(); ++i) {
      const Tensor& row = model_.workload[meant.rows[i].from];
      require_held({Plan::Area::Scratch, jump.rows[i].block}, row.name);
      if (jump.rows[i].bytes.at(values_) != byte_count(row.type, row.shape))
        throw Misplanned{"collects a row of the wrong size"};
      collect(meant.rows[i].to, jump.rows[i].stack);
    }
    for (size_t i = 0; i < jump.stacks.size(); ++i) {
      collect(meant.stacks[i], jump.stacks[i]);
      assign(meant.stacks[i], jump.stacks[i]);
    }
    for (size_t i = 0; i < jump.swaps.size(); ++i) {
      require_held({Plan::Area::Scratch, jump.swaps[i].from}, meant.handovers[i].from);
      assign(meant.handovers[i].to, jump.swaps[i].to);
      if (!changed.insert(jump.swaps[i].from).second) throw Misplanned{"swaps a block twice"};
    }
    arrive(entry, changed, /*is_back=*/meant.to < block_);
  }

  /// With what is held now, but for the `changed` blocks of scratch memory.
  void arrive(Entry& entry, const std::set<size_t>& changed, bool is_back) {
    const auto is_lost = [&](const Contents& old) {
      const Contents* now = contents_of(old.place, old.bytes);
      return now == nullptr || now->tensor != old.tensor ||
             (old.place.area == Plan::Area::Scratch && changed.contains(old.place.index));
    };
    if (!entry.held) entry.held = held_;
    for (const Contents& old : *entry.held) {
      if (is_back && last_reads_[old.tensor] > entry.time && is_lost(old))
        throw Misplanned{"repeats a loop that has written over what it reads"};
    }
    std::erase_if(*entry.held, is_lost);
  }

  /// Its parameters are inputs, since a verdict holds whatever values they have.
  void enter(Entry& entry) {
    if (!entry.held) throw Misplanned{"is followed by one that nothing jumps to"};
    held_ = *entry.held;
    entry.time = reads_;
    for (const Tensor& tensor : model_.workload.tensors) {
      if (tensor.role != Role::Input || blocks_.at(tensor.name) != block_) continue;
      const Tensor& parameter = add(
          {.name = arena_.tensor(tensor.name.str()), .type = tensor.type, .shape = tensor.shape});
      const auto block = entry.parameters.find(tensor.name);
      if (block == entry.parameters.end()) continue;
      resize({Plan::Area::Scratch, block->second}, byte_count(tensor.type, tensor.shape));
      hold({Plan::Area::Scratch, block->second}, parameter);
    }
  }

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
    last_reads_[found->tensor] = ++reads_;
    if (tensor.type != type || tensor.shape != shape)
      throw Misplanned{fmt::format("takes an {} for an {}", to_string(tensor.type, tensor.shape),
                                   to_string(type, shape))};
    return tensor;
  }

  void give_out(const Plan::Place& place, TensorName name) {
    const Tensor& wanted = model_.workload[name];
    const TensorName held = read(place, wanted.type, wanted.shape).name;
    given_out_[name] = held;
    Tensor output = result_[held];
    const std::vector<Axis> axes = axes_over(arena_, 'i', wanted.shape);
    const TensorName own = arena_.tensor(name.str());
    // Its own definition keeps the two workloads alike in writing.
    add(define(own, Role::Output,
               output.definition
                   ? copied(*output.definition, arena_,
                            [&](TensorName read) { return read == held ? own : read; })
                   : Definition{.axes = axes, .value = output.at(arena_, variables_of(axes))}));
  }

  Plan plan_;
  Model model_;
  const SizeValues& sizes_;
  std::vector<Expr> open_;
  std::vector<int64_t> values_;
  Workload result_;
  Arena& arena_ = *result_.arena;
  std::vector<Contents> held_;
  std::map<TensorName, TensorName> given_out_;  ///< What stood for each of the model's outputs.

  std::map<TensorName, size_t> blocks_ = blocks_of(model_.workload, model_.exits);
  size_t block_ = 0;
  std::map<size_t, Entry> entries_;
  std::map<TensorName, size_t> stacks_;
  std::map<size_t, TensorName> stack_owners_;
  size_t reads_ = 0;
  std::map<size_t, size_t> last_reads_;  ///< By tensor.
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
      if (call.exit) reader.leave(*call.exit, place);
    }
    return std::move(reader).finish();
  } catch (const Misplanned& fault) {
    return std::unexpected(place < plan.calls.size()
                               ? fmt::format("call {} of the plan {}", place, fault.what)
                               : "an output " + fault.what);
  }
}

}  // namespace tilesmith::oracle
