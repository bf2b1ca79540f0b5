#include "oracle/lanes/plain.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "graph/dependencies.h"
#include "graph/model.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "lower/walk.h"
#include "oracle/lanes/idioms.h"
#include "oracle/lanes/machine.h"
#include "oracle/lanes/numbers.h"
#include "support/rounding.h"

namespace tilesmith::oracle {
namespace {

/// Less work is done before a thread has started.
constexpr double work_for_threads = 0x1p17;

/// A 16-bit term as an f32 total takes it. In a sum, a product loses nothing.
Expr in_f32(Expr term, Reducer reducer) {
  if (term.op() == Op::Select && term[2].is_const())
    return select(term[0], in_f32(term[1], reducer), in_f32(term[2], reducer));
  if (term.op() == Op::Mul && reducer == Reducer::Sum)
    return cast(Type::F32, term[0]) * cast(Type::F32, term[1]);
  return cast(Type::F32, term);
}

/// What computes one element of a reduction, and stores it at `at`.
Block reduction_of(const Tensor& tensor, const IndexList& at) {
  const auto& [axes, reducer, terms, value, scanned] = *tensor.definition;
  Arena& arena = value.arena();
  const Expr term =
      is_half(value.type()) && *reducer <= Reducer::Prod ? in_f32(value, *reducer) : value;
  const Type type = term.type();
  const Op op = std::array{
      Op::Add, Op::Mul, Op::Max, Op::Min, Op::Max, Op::Min}[static_cast<size_t>(*reducer)];
  const Expr total = arena.load(arena.tensor("the total"), type, {});
  const Expr index = arena.load(arena.tensor("the index"), Type::I64, {});
  const bool fuses = op == Op::Add && term.op() == Op::Mul && is_float(type);

  Block start = {Store{total.tensor(), {}, neutral_term(arena, op, type)}};
  Block loops = {
      Store{total.tensor(),
            {},
            fuses ? make(Op::MulAdd, {term[0], term[1], total}) : make(op, {total, term})}};
  std::vector<Buffer> buffers = {{.name = total.tensor(), .type = type}};
  if (finds_index(*reducer)) {
    buffers.push_back({.name = index.tensor(), .type = Type::I64});
    start.emplace_back(Store{index.tensor(), {}, arena.integer(Type::I64, 0)});
    const SearchStep step = {op, index, total, cast(Type::I64, terms[0].var), term};
    loops.insert(loops.begin(), Store{index.tensor(), {}, step.new_index()});
  }
  // The longest loop is the innermost.
  std::vector<Axis> order = terms;
  std::ranges::stable_sort(order, std::greater(), &Axis::extent);
  for (const auto& [var, extent, open] : order)
    loops = block_of(For{var, arena.index(extent), LoopKind::Serial, std::move(loops)});
  append(start, std::move(loops));
  start.emplace_back(
      Store{tensor.name, at, as_type(tensor.type, finds_index(*reducer) ? index : total)});
  return allocating(std::move(buffers), std::move(start));
}

Buffer buffer_for(const Tensor& tensor, Role role) {
  return {.name = tensor.name, .role = role, .type = tensor.type, .shape = tensor.shape};
}

/// The lanes take the last axes whole, as far as they fit, and then a part of the one before.
Block nest_for(const Tensor& tensor) {
  std::vector<Axis> axes = tensor.definition->axes;
  const IndexList at = variables_of(axes);
  const auto step = axes.begin() + static_cast<ptrdiff_t>(step_axis(*tensor.definition));
  const std::optional<Axis> steps = step == axes.end() ? std::nullopt : std::optional(*step);
  if (steps) axes.erase(step);
  Arena& arena = tensor.definition->value.arena();
  const Expr group = arena.var("the group");
  const Expr lane = arena.var("the lane");
  int64_t groups = 1;
  int64_t lanes = 1;
  Expr exists = arena.boolean(true);
  Substitution places;
  for (const auto& [var, extent, open] : axes | std::views::reverse) {
    const int64_t parts = ceil_div(extent, groups > 1 ? 1 : max_lanes / lanes);
    const int64_t width = ceil_div(extent, parts);
    Expr place = arena.index(0);
    if (parts > 1) place = floormod(floordiv(group, groups), parts) * width;
    if (width > 1) place = place + floormod(floordiv(lane, lanes), width);
    if (parts * width > extent) exists = lt(place, extent);
    places.emplace(var, place);
    groups *= parts;
    lanes *= width;
  }
  Block body = tensor.definition->reducer
                   ? reduction_of(tensor, at)
                   : block_of(Store{tensor.name, at, tensor.definition->value});
  substitute(body, places);
  if (!exists.is(1)) body = block_of(If{exists, std::move(body), {}});
  body = block_of(For{lane, arena.index(lanes), LoopKind::Vector, std::move(body)});
  // A scan's steps are outermost, and all on one thread.
  body = block_of(For{group, arena.index(groups), steps ? LoopKind::Serial : LoopKind::Parallel,
                      std::move(body)});
  return steps ? block_of(For{steps->var, steps->length(), LoopKind::Serial, std::move(body)})
               : body;
}

/// The lanes of a large product run along its last axis. A factor that has that axis further up is
/// first copied with it last, or each lane would read another line of the cache. A float that is
/// computed from one element is copied too, so as to be computed once.
Workload with_factors_in_rows(const Workload& workload) {
  Arena& arena = *workload.arena;
  Workload result = {.arena = workload.arena};
  const auto in_rows = [&](Expr factor, Expr lane) {
    const std::vector<Expr> loads = loads_in(factor);
    if (loads.size() != 1) return factor;
    const Expr load = loads[0];
    const Expr part = is_float(load.type()) && is_float(factor.type()) ? factor : load;
    std::vector<Axis> axes = axes_over(arena, 'i', workload[load.tensor()].shape);
    IndexList indices(load.operands().begin(), load.operands().end());
    const ptrdiff_t place = std::ranges::find(indices, lane) - indices.begin();
    const bool moves = place + 1 < std::ssize(indices);
    const Expr any = arena.var("any element", load.type());
    const Expr formula = substitute(part, {{load, any}});
    if ((!moves && part == load) || variables_in(formula).size() > 1) return factor;
    const Expr element = substitute(formula, {{any, with_operands(load, variables_of(axes))}});
    if (moves) {
      std::rotate(axes.begin() + place, axes.begin() + place + 1, axes.end());
      std::rotate(indices.begin() + place, indices.begin() + place + 1, indices.end());
    }
    const TensorName name = arena.tensor("the copy " + std::to_string(result.tensors.size()));
    result.tensors.push_back(define(name, Role::Let, {.axes = axes, .value = element}));
    return substitute(factor, {{part, result.tensors.back().at(arena, indices)}});
  };
  for (Tensor tensor : workload.tensors) {
    std::optional<Definition>& sum = tensor.definition;
    if (sum && sum->reducer == Reducer::Sum && !sum->step && !tensor.shape.empty() &&
        work_of(*sum) > work_for_threads) {
      const Expr term = sum->value.op() == Op::Select ? sum->value[1] : sum->value;
      for (const Expr factor : term.op() == Op::Mul ? term.operands() : std::span<const Expr>()) {
        sum->value = substitute(sum->value, {{factor, in_rows(factor, sum->axes.back().var)}});
      }
    }
    result.tensors.push_back(std::move(tensor));
  }
  return result;
}

}  // namespace

Arrays run_plainly(const Workload& workload, const Algebra& algebra, const WordSource& source,
                   int threads) {
  const Workload needed = with_factors_in_rows(without_dead_tensors(workload));
  std::map<TensorName, int> readers = reader_counts(needed);
  std::map<TensorName, const Tensor*> tensors;
  std::map<TensorName, Array> held;
  Arrays outputs;
  for (const Tensor& tensor : needed.tensors) {
    tensors.emplace(tensor.name, &tensor);
    if (!tensor.definition) continue;
    const Array result = new_words(element_count(tensor.shape));
    Kernel kernel = {.arena = needed.arena, .parameters = {buffer_for(tensor, Role::Output)}};
    std::vector<Array> parameters = {result};
    for (const TensorName name : operands_of(tensor)) {
      const Tensor& operand = *tensors.at(name);
      kernel.parameters.push_back(buffer_for(operand, Role::Input));
      if (!held.contains(name)) held.emplace(name, source(operand));
      parameters.push_back(held.at(name));
      if (--readers[name] == 0) held.erase(name);
    }
    if (readers[tensor.name] > 0) held.emplace(tensor.name, result);
    if (tensor.role == Role::Output) outputs.emplace(tensor.name.str(), result);
    if (result.size() == 0) continue;

    kernel.body = nest_for(tensor);
    const LaneProgram program = lane_program(kernel, needed);
    const int parts =
        tensor.definition->step || work_of(*tensor.definition) < work_for_threads ? 1 : threads;
    const auto run_part = [&](int part) {
      try {
        run_lanes(program, algebra, parameters,
                  {.part = part, .parts = parts, .finds_races = false});
      } catch (const Fault&) {
        throw CannotFollow{"a read that only its data keeps in bounds, in " + tensor.name.str()};
      }
    };
    std::vector<std::future<void>> others;
    for (int part = 1; part < parts; ++part)
      others.push_back(std::async(std::launch::async, run_part, part));
    run_part(0);
    for (std::future<void>& other : others) other.get();
  }
  return outputs;
}

Arrays plain_values(const Workload& workload, const Arrays& inputs, int threads) {
  const Numbers numbers;
  Arrays outputs = run_plainly(
      workload, numbers,
      [&](const Tensor& given) { return numbers.words_of(inputs.at(given.name.str())); }, threads);
  for (auto& [name, words] : outputs)
    words = Numbers::values_of(words, workload.find(name)->type, workload.find(name)->shape);
  return outputs;
}

}  // namespace tilesmith::oracle
