#include "remote/package.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/device_kernel.h"
#include "graph/model_inputs.h"
#include "graph/planner.h"
#include "ir/sizes.h"
#include "lower/open_sizes.h"
#include "support/files/scratch_folder.h"
#include "support/process/run_program.h"

namespace tilesmith::remote {
namespace {

/// What the code needs of the C library, the worker has loaded. So no library of the worker's
/// machine is needed here.
std::string link_kernels(std::span<const Module> modules) {
  const ScratchFolder folder;
  std::vector<std::string> command = {"ld.lld-22", "-shared", "--threads=1", "-z", "noexecstack",
                                      "-o",        "-"};
  for (const Module& module : modules)
    command.push_back(folder.write(fmt::format("{}.o", module.options.number), module.code));
  std::string library;
  const std::optional<Finished> finished =
      run_program(command, [&](std::string_view piece) { library += piece; });
  if (!finished) throw MissingDependency("a worker's code is linked by ld.lld-22. Install lld-22");
  if (!finished->succeeded) throw MissingDependency("the linker failed: " + finished->output);
  return library;
}

Package package_of(Plan plan, std::span<const Module> modules) {
  if (modules.front().kernel.target.is_gpu())
    return {.plan = std::move(plan), .device_code = device_code(kernels_of(modules))};
  return {.plan = std::move(plan), .library = link_kernels(modules)};
}

void load_with(Worker& worker, const Package& package, const Arrays& values) {
  std::vector<Array> inputs;
  inputs.reserve(package.plan.inputs.size());
  for (const Plan::Port& port : package.plan.inputs) inputs.push_back(values.at(port.name));
  worker.load(package, inputs);
}

}  // namespace

void KernelPackage::load(Worker& worker, const Arrays& values) const {
  Package whole = package;
  for (const std::string& name : constants) whole.plan.constants.push_back(values.at(name));
  load_with(worker, whole, values);
}

KernelPackage package_kernel(const Module& module, const SizeValues& sizes) {
  const KernelCall kernel(module.kernel, sizes);
  Plan plan = {.workspace = kernel.workspace.common,
               .worker_workspace = kernel.workspace.per_worker};
  std::vector<std::string> constants;
  std::vector<Plan::Place>& arguments = plan.calls.emplace_back().arguments;
  const auto add = [&](Plan::Area area, auto& list, const auto& entry) {
    arguments.push_back({area, list.size()});
    list.push_back(entry);
  };
  for (const int64_t size : kernel.sizes) {
    auto& sizing = plan.calls[0].sizing;
    (sizing ? *sizing : sizing.emplace()).sizes.push_back(plan.sizes.size());
    plan.sizes.push_back({.least = size, .most = size});
  }
  for (const Buffer& parameter : kernel.parameters) {
    if (parameter.name.str() == sizes_parameter) {
      arguments.push_back({Plan::Area::Sizes});
      continue;
    }
    const Plan::Port port = {parameter.name.str(), parameter.type, parameter.shape};
    switch (parameter.role) {
      case Role::Input: add(Plan::Area::Input, plan.inputs, port); break;
      case Role::Output: add(Plan::Area::Output, plan.outputs, port); break;
      case Role::Const: add(Plan::Area::Constant, constants, port.name); break;
      case Role::Let: add(Plan::Area::Scratch, plan.scratch, port.bytes()); break;
    }
  }
  return {package_of(std::move(plan), {&module, 1}), std::move(constants)};
}

bool can_load(const Model& model) {
  Sizes sizes;
  for (const Port& output : model.outputs) {
    for (const Expr length : model.workload[output.tensor].open_shape) collect_sizes(length, sizes);
  }
  return std::ranges::none_of(
      sizes, [&](const auto& size) { return depends_on_data(model, size.second); });
}

void load_model(Worker& worker, const Model& model, std::span<const TaskCall> calls,
                std::span<const Module> modules, const Arrays& inputs) {
  const MachineInfo machine = worker.machine();
  if (!can_load(model))
    throw InputError("a worker cannot run a model whose outputs' shapes depend on data");
  Plan plan = plan_for_device(narrowed_to(model, sizes_from(model, inputs)), calls, modules,
                              machine.device ? MemoryReuse::Never : MemoryReuse::ByLifetime);
  load_with(worker, package_of(std::move(plan), modules), inputs);
}

}  // namespace tilesmith::remote
