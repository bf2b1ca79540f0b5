#include "oracle/lanes/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/build.h"
#include "ir/intrinsics.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "oracle/interpret/execution.h"
#include "oracle/lanes/expressions.h"
#include "support/overloaded.h"

namespace tilesmith::oracle {
namespace {

class StepWriter {
 public:
  StepWriter(const Kernel& kernel, const Workload& workload)
      : kernel_(kernel), staged_(staged_tensors(kernel)) {
    for (const Tensor& tensor : workload.tensors) {
      if (tensor.definition && tensor.definition->step) scans_.insert(tensor.name.str());
    }
  }

  LaneProgram finish() && {
    for (const Buffer& parameter : kernel_.parameters)
      declare(parameter, new_region({Owner::Caller, byte_count(parameter.type, parameter.shape)}),
              0);
    for (const Block* block : {&kernel_.setup, &kernel_.body}) {
      in_setup_ = block == &kernel_.setup;
      // A caller may give the two different workspaces.
      workspace_ = new_region({Owner::Kernel, kernel_.workspace.common});
      write(*block);
      add({.kind = Kind::End});
    }
    for (LaneProgram::Node& node : program_.nodes) watch(node.access);
    for (LaneProgram::Step& step : program_.steps) watch(step.access);
    return std::move(program_);
  }

 private:
  using Kind = LaneProgram::Step::Kind;
  using Owner = LaneProgram::Region::Owner;

  uint32_t add(const LaneProgram::Step& step) {
    program_.steps.push_back(step);
    return program_.steps.size() - 1;
  }

  uint32_t new_region(const LaneProgram::Region& region) {
    program_.regions.push_back(region);
    return program_.regions.size() - 1;
  }

  uint32_t declare(const Buffer& buffer, uint32_t region, int64_t offset) {
    int64_t& word_bytes = program_.regions[region].word_bytes;
    word_bytes = std::min<int64_t>(word_bytes, size_of(buffer.type));
    program_.storages.push_back({buffer, region, offset});
    return visible_[buffer.name] = program_.storages.size() - 1;
  }

  LaneProgram::Access locate(TensorName tensor) const {
    invariant(visible_.contains(tensor), "a buffer is not in scope");
    const Role role = program_.storages[visible_.at(tensor)].buffer.role;
    if (in_setup_ && (role == Role::Input || role == Role::Output))
      throw Fault{Finding::Kind::UnwrittenRead,
                  tensor.str() + " is used when compiling, before it is there"};
    return {.storage = visible_.at(tensor), .team = team_};
  }

  void watch(LaneProgram::Access& access) const {
    if (access.team != 0)
      access.may_race =
          shared_writes_.contains({access.team, program_.storages[access.storage].region});
  }

  void write(const Block& block) {
    for (const Statement& statement : block) {
      std::visit([&](const auto& alternative) { write(alternative); }, statement);
      // Until barriers are placed, the threads of a block go in step.
      if (launch_ != nullptr && !launch_->has_barriers && branches_ == 0)
        add({.kind = Kind::Barrier});
    }
  }

  void write(const Instruction& instruction) { write(block_of(nest_of(instruction))); }
  void write(const Barrier& /*barrier*/) { add({.kind = Kind::Barrier}); }
  void write(const Assign& assign) {
    expressions_.bind(assign.var, expressions_.index(assign.value));
  }

  void write(const If& branch) {
    if (!Knowledge().is_known(branch.condition)) return write_both_sides(branch);
    ++branches_;
    uint32_t last = add({.kind = Kind::If,
                         .value = expressions_.index(branch.condition),
                         .lanes = expressions_.lanes});
    for (const Block* side : {&branch.then, &branch.otherwise}) {
      write(*side);
      const uint32_t next = add(
          {.kind = side == &branch.then ? Kind::Else : Kind::EndIf, .lanes = expressions_.lanes});
      program_.steps[std::exchange(last, next)].jump = next;
    }
    --branches_;
  }

  /// Under a branch on data, each store chooses between its value and what is there.
  void write_both_sides(const If& branch) {
    for (const bool holds : {true, false}) {
      data_guards_.push_back(holds ? branch.condition : negation(branch.condition));
      write(holds ? branch.then : branch.otherwise);
      data_guards_.pop_back();
    }
  }

  Expr guarded_value(const Store& store) const {
    Expr value = store.value;
    for (const Expr guard : data_guards_ | std::views::reverse) {
      if (store.lanes > 1 || store.shuffle != 0 ||
          loads_any(guard, [&](TensorName read) { return read == store.tensor; }))
        throw CannotFollow{"this branch on data"};
      value = select(guard, value, kernel_.arena->load(store.tensor, value.type(), store.indices));
    }
    return value;
  }

  bool runs_in_lanes(const For& loop) const {
    if (loop.kind != LoopKind::Vector || launch_ != nullptr || expressions_.lanes > 1 ||
        !loop.extent.is_const())
      return false;
    bool has_inner = false;
    for_each_statement(loop.body, [&](const Statement& statement) {
      const auto* inner = std::get_if<For>(&statement);
      has_inner = has_inner || (inner != nullptr && inner->kind == LoopKind::Vector);
    });
    return !has_inner && loop.extent.int_value() > 1 && loop.extent.int_value() <= max_lanes;
  }

  void write(const For& loop) {
    if (runs_in_lanes(loop)) {
      expressions_.lanes = static_cast<int>(loop.extent.int_value());
      expressions_.bind(loop.var, expressions_.lane_number());
      write(loop.body);
      expressions_.lanes = 1;
      return;
    }
    LaneProgram::Step step = {
        .kind = Kind::Loop,
        .value = expressions_.index(loop.extent),
        .variable = expressions_.new_variable(depth_++),
        .is_parallel = loop.kind == LoopKind::Parallel && team_ == 0 && expressions_.lanes == 1};
    if (program_.indices[step.value].lanes > 1)
      throw CannotFollow{"a loop whose extent differs between lanes"};
    expressions_.bind(loop.var, step.variable);
    step.jump = add(step);
    step.is_parallel ? write_as_team(loop.body, kernel_.workspace.per_worker) : write(loop.body);
    step.kind = Kind::Repeat;
    const uint32_t end = add(step);
    program_.steps[step.jump].jump = end;
    --depth_;
  }

  /// Each member starts with `own_bytes` of unwritten memory.
  void write_as_team(const Block& body, int64_t own_bytes) {
    team_ = ++teams_;
    const uint32_t outer = std::exchange(workspace_, new_region({Owner::Iteration, own_bytes}));
    write(body);
    workspace_ = outer;
    team_ = 0;
  }

  void write(const Launch& launch) {
    invariant(team_ == 0 && depth_ == 0, "a launch is inside a loop or another launch");
    require_launchable(launch, kernel_.target);
    launch_ = &launch;
    expressions_.lanes = static_cast<int>(std::min<int64_t>(launch.grid.threads(), max_lanes));
    const LaneProgram::Slot block = expressions_.new_variable(depth_++);
    bind_axes(launch.grid.block_axes(), block);
    bind_axes(launch.grid.thread_axes(), expressions_.lane_number());
    const uint32_t start = add({.kind = Kind::Launch, .variable = block, .grid = launch.grid});
    write_as_team(launch.body, launch.shared_bytes);
    const uint32_t end = add({.kind = Kind::End});
    program_.steps[start].jump = end;
    --depth_;
    expressions_.lanes = 1;
    launch_ = nullptr;
  }

  /// The first axis varies fastest.
  void bind_axes(std::span<const Axis> axes, LaneProgram::Slot number) {
    Expr rest = kernel_.arena->var("linear index");
    expressions_.bind(rest, number);
    for (const auto& [var, extent, open] : axes) {
      expressions_.bind(var, extent == 1 ? 0 : expressions_.index(floormod(rest, extent)));
      if (extent > 1) rest = floordiv(rest, extent);
    }
  }

  void write(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    const int64_t bytes = byte_count(buffer.type, buffer.shape);
    if (allocate.offset) {
      if (bytes > 0)
        require_room(buffer, *allocate.offset, program_.regions[workspace_].bytes,
                     launch_ != nullptr);
      declare(buffer, workspace_, *allocate.offset);
    } else if (launch_ != nullptr && buffer.scope != Scope::Local) {
      declare(buffer, new_region({Owner::Iteration, bytes}), 0);
    } else {
      const Owner owner = launch_ != nullptr || expressions_.lanes > 1 ? Owner::Lane
                          : team_ != 0                                 ? Owner::Iteration
                                                                       : Owner::Kernel;
      const uint32_t region =
          new_region({.owner = owner, .bytes = bytes, .lanes = expressions_.lanes});
      add({.kind = Kind::Allocate, .access = {.storage = declare(buffer, region, 0)}});
    }
    write(allocate.body);
    visible_.erase(buffer.name);
  }

  TensorName origin_of(TensorName tensor) const {
    return staged_.contains(tensor) ? staged_.at(tensor) : tensor;
  }

  void write(const Store& store) {
    const LaneProgram::Storage& storage = program_.storages[locate(store.tensor).storage];
    const Owner owner = program_.regions[storage.region].owner;
    if (owner == Owner::Caller && storage.buffer.role != (in_setup_ ? Role::Let : Role::Output))
      throw Fault{Finding::Kind::InputChanged,
                  store.tensor.str() + " is written where it may only be read"};
    if (owner < Owner::Iteration || (owner == Owner::Iteration && launch_ != nullptr))
      shared_writes_.emplace(team_, storage.region);

    const bool is_scan =
        scans_.contains(store.tensor.str().substr(0, store.tensor.str().find('.')));
    const auto is_total = [&](Expr load) {
      return is_scan ? load.tensor() == store.tensor &&
                           std::ranges::equal(load.operands(), store.indices)
                     : origin_of(load.tensor()) == origin_of(store.tensor);
    };
    for (int lane = 0; lane < store.lanes; ++lane) {
      const int alignment = lane == 0 ? store.lanes : 1;
      const Expr value = lane == 0 ? guarded_value(store)
                                   : with_operands(store.value, std::array{store.value[0] + lane});
      LaneProgram::Access access = expressions_.access(store.tensor, store.indices);
      access.constant += lane;
      access.alignment = alignment;
      add({.kind = Kind::Store,
           .value = expressions_.stored(value, is_total, alignment),
           .shuffle = store.shuffle,
           .access = access});
    }
  }

  const Kernel& kernel_;
  std::map<TensorName, TensorName> staged_;
  std::set<std::string, std::less<>> scans_;
  LaneProgram program_;
  LaneExpressions expressions_{program_, [this](TensorName tensor) { return locate(tensor); }};
  std::map<TensorName, uint32_t> visible_;
  std::set<std::pair<uint32_t, uint32_t>> shared_writes_;  ///< By team and region.
  uint32_t teams_ = 0;

  // Where the present statement is.
  bool in_setup_ = false;
  uint32_t workspace_ = 0;
  uint32_t team_ = 0;
  uint32_t depth_ = 0;
  int branches_ = 0;
  std::vector<Expr> data_guards_;
  const Launch* launch_ = nullptr;
};

}  // namespace

LaneProgram lane_program(const Kernel& kernel, const Workload& workload) {
  return StepWriter(kernel, workload).finish();
}

}  // namespace tilesmith::oracle
