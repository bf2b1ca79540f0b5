#include "runtime/plan_runner.h"

#include <algorithm>

#include "support/error.h"

namespace tilesmith {

PlanRunner::PlanRunner(Plan plan) : plan_(std::move(plan)), sizes_(plan_) {
  sizes_.require_sources();
  for (const Plan::Port& port : plan_.outputs) {
    kept_.emplace_back(port.type, Shape{0});
    kept_memory_.push_back({Array(Type::U8, {0}), Array(Type::U8, {0})});
  }
}

void PlanRunner::prepare(const Plan::Sizing& sizing) {
  const std::span<const int64_t> values = sizes_.values();
  for (const size_t size : sizing.sizes) call_sizes_.push_back(values[size]);
  for (const auto& [block, bytes] : sizing.needs) reserve(block, bytes.at(values));
  reserve_workspace(sizing.workspace.at(values), sizing.worker_workspace.at(values));
}

size_t PlanRunner::leave_by(const Plan::Exit& exit) {
  const Plan::Jump& jump = exit.jumps[exit.flag && value_at<bool>(*exit.flag) ? 1 : 0];
  for (const auto& [block, length, stack] : jump.rows) {
    std::vector<std::byte>& rows = stacks_[stack];
    const int64_t bytes = length.at(sizes_.values());
    rows.resize(rows.size() + bytes);
    read({Plan::Area::Scratch, block}, std::span(rows).last(bytes));
  }
  for (const size_t stack : jump.stacks) {
    std::vector<std::byte>& rows = stacks_[stack];
    reserve({Plan::Area::Scratch, stack}, std::ssize(rows));
    write(stack, rows);
    rows.clear();
  }
  new_sizes_.resize(jump.settings.size());
  for (size_t i = 0; i < new_sizes_.size(); ++i)
    new_sizes_[i] = jump.settings[i].value.at(sizes_.values());
  for (size_t i = 0; i < new_sizes_.size(); ++i) sizes_.set(jump.settings[i].size, new_sizes_[i]);
  for (const Plan::Swap& blocks : jump.swaps) swap_blocks(blocks);
  sizes_.require(jump.requirements);
  return jump.to;
}

void PlanRunner::follow_calls(const AfterCall& after_call) {
  // The last run may have ended with an error in a loop.
  for (auto& [block, rows] : stacks_) rows.clear();
  for (size_t place = 0; place < plan_.calls.size();) {
    const auto& [kernel, arguments, condition, check, sizing, exit] = plan_.calls[place];
    call_sizes_.clear();
    if (sizing) prepare(*sizing);
    if (!condition || value_at<bool>(condition->flag) == condition->wanted)
      call(place, call_sizes_);
    if (check) check->range.require(value_at<uint64_t>(check->farthest));
    if (sizing && sizing->reading) {
      sizes_.set(sizing->reading->size, value_at<int64_t>(sizing->reading->value));
      sizes_.require(sizing->requirements);
    }
    if (after_call) {
      wait();
      after_call(place);
    }
    place = exit ? leave_by(*exit) : place + 1;
  }
}

void* PlanRunner::keep_output(size_t port, std::span<void* const> inputs) {
  const Plan::Port& output = plan_.outputs[port];
  auto& [memory, spare] = kept_memory_[port];
  const auto is_in_it = [&](const void* input) {
    const std::span<const std::byte> bytes = memory.bytes();
    return std::less_equal<const void*>()(bytes.data(), input) &&
           std::less<const void*>()(input, bytes.data() + bytes.size());
  };
  if (std::ranges::any_of(inputs, is_in_it)) std::swap(memory, spare);
  const bool is_as_before = output.open_shape.empty() && kept_[port].shape() == output.shape &&
                            kept_[port].bytes().data() == memory.bytes().data();
  if (is_as_before) return memory.bytes().data();

  const Shape shape = sizes_.shape_of(output);
  const int64_t bytes = byte_count(output.type, shape);
  if (memory.size() < bytes || std::ranges::any_of(inputs, is_in_it))
    memory = Array(Type::U8, {grown(memory.size(), bytes)});
  kept_[port] = {output.type, shape, {std::make_shared<Array>(memory), memory.bytes().data()}};
  return memory.bytes().data();
}

std::vector<void*> take_inputs(PlanRunner& runner, const Arrays& arrays) {
  std::vector<void*> addresses;
  std::vector<ShapeView> shapes;
  for (const Plan::Port& port : runner.plan().inputs) {
    const auto given = arrays.find(port.name);
    invariant(given != arrays.end() && given->second.type() == port.type &&
                  (!port.open_shape.empty() || given->second.shape() == port.shape),
              "a tensor is missing, or is not what the model was compiled for");
    addresses.push_back(given->second.bytes().data());
    shapes.emplace_back(given->second.shape());
  }
  runner.sizes().take_inputs(shapes);
  return addresses;
}

PortArrays::PortArrays(std::span<const Plan::Port> ports) {
  for (const Plan::Port& port : ports) {
    const Array& values = in_order.emplace_back(port.type, port.shape);
    addresses.push_back(values.bytes().data());
    by_name.emplace(port.name, values);
  }
}

}  // namespace tilesmith
