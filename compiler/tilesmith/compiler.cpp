#include "tilesmith/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "arith/validate.h"
#include "driver/device_kernel.h"
#include "export/export.h"
#include "graph/executable.h"
#include "graph/precision.h"
#include "ir/limits.h"
#include "ir/sizes.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "runtime/guest.h"
#include "support/machine/memory.h"
#include "support/text/encoding.h"

namespace tilesmith::api {
namespace {

/// The compiler's own kinds of error stay inside the library.
template <class Work>
auto guarded(const Work& work) try {
  return work();
} catch (const InputError& error) {
  throw Error(Error::Kind::BadInput, error.what());
} catch (const MissingDependency& error) {
  throw Error(Error::Kind::Missing, error.what());
} catch (const Error&) {
  throw;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  throw Error(Error::Kind::Internal, error.what());
}

/// The compiler recurses deeply, and folds constants as kernels would compute them.
template <class Work>
auto compiling(const Work& work) {
  return guarded([&] {
    const DefaultFloatMode mode;
    std::optional<decltype(work())> result;
    Stack(affordable_stack(deep_stack_bytes)).call([&] { result.emplace(work()); });
    return *std::move(result);
  });
}

/// All that is made from one workload adds to the same store of expressions.
using Family = std::shared_ptr<std::mutex>;

template <class Work>
auto compiling(const Family& family, const Work& work) {
  const std::scoped_lock lock(*family);
  return compiling(work);
}

/// A driver's threads inherit the signal mask.
template <class Work>
auto opening_device(const Work& work) {
  require_gpu_usable();
  const BlockedSignals blocked;
  return work();
}

void require_size(const Tensor& tensor, const Shape& shape, size_t bytes) {
  const int64_t needed = byte_count(tensor.type, shape);
  if (std::cmp_equal(bytes, needed)) return;
  throw InputError(fmt::format("{} is {}, which takes {} bytes, but {} are given",
                               tensor.name.str(), to_string(tensor.type, shape), needed, bytes));
}

const Tensor& tensor_named(const tilesmith::Workload& workload, const std::string& name,
                           Role role) {
  const Tensor* tensor = workload.find(name);
  if (tensor != nullptr && tensor->role == role) return *tensor;
  throw InputError(fmt::format("the workload has no {} {}", to_string(role), name));
}

SizeValues checked_sizes(const Sizes& open, const std::map<std::string, int64_t>& given) {
  for (const auto& [name, value] : given) {
    if (!open.contains(name)) throw InputError(fmt::format("the workload has no size {}", name));
    require_in_range(open.at(name), value);
  }
  for (const auto& [name, size] : open) {
    if (!given.contains(name)) throw InputError(fmt::format("the size {} is not given", name));
  }
  return {given.begin(), given.end()};
}

Arrays arrays_of(const Model& model, const std::map<std::string, View>& inputs,
                 const SizeValues& sizes) {
  Arrays arrays;
  for (const auto& [name, view] : inputs) {
    const Tensor& input = tensor_named(model.workload, name, Role::Input);
    const Shape shape = shape_at(input, sizes);
    require_size(input, shape, view.bytes);
    if (std::bit_cast<uintptr_t>(view.data) % size_of(input.type) != 0)
      throw InputError(fmt::format("{} is not aligned to its elements", name));
    // It has no owner, and kernels never write to an input.
    auto* data = const_cast<std::byte*>(static_cast<const std::byte*>(view.data));
    arrays.try_emplace(name, input.type, shape,
                       std::shared_ptr<std::byte>(std::shared_ptr<void>(), data));
  }
  for (const Port& input : model.inputs) {
    if (!arrays.contains(input.name))
      throw InputError(fmt::format("the input {} is not given", input.name));
  }
  return arrays;
}

Model model_with_values(const tilesmith::Workload& workload) {
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Const && !tensor.values)
      throw InputError(
          fmt::format("the const {} has no values. Give them with with_const", tensor.name.str()));
  }
  return whole_model(workload);
}

std::array<Module, 1> module_of(const tilesmith::Workload& workload,
                                const tilesmith::Schedule& schedule,
                                const CompileOptions& options) {
  auto module = compile(workload, schedule.trace(), options);
  if (module) return {*std::move(module)};
  throw Error(Error::Kind::Refused, module.error().refusal.reason, module.error().refusal.check);
}

Target target_of(const Case& tile, const std::string& target) {
  Target named = target.empty() ? tile.target : parse_target(target);
  return named.model == native_model ? opening_device([&] { return resolved(named); }) : named;
}

}  // namespace

Error::Error(Kind kind, const std::string& message, std::string check)
    : std::runtime_error(message), kind_(kind), check_(std::move(check)) {}
Error::~Error() = default;

struct Workload::State {
  Case tile;
  Family family = std::make_shared<std::mutex>();
};

Workload::Workload(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Workload::Workload(const std::string& text, const std::string& name)
    : state_(compiling([&] {
        const Source source = {name, plain_text(text)};
        return reading(source, [&] {
          Case tile = parse_case(source.text);
          if (tile.trace)
            throw InputError("a workload has no schedule", {}, "give the steps to Schedule::then");
          validate(tile.workload);
          return std::make_shared<const State>(std::move(tile));
        });
      })) {}

Workload Workload::with_const(const std::string& name, const void* data, size_t bytes) const {
  return compiling(state_->family, [&] {
    Case tile = state_->tile;
    const Tensor& named = tensor_named(tile.workload, name, Role::Const);
    require_size(named, named.shape, bytes);
    const Array values(named.type, named.shape);
    std::copy_n(static_cast<const std::byte*>(data), bytes, values.bytes().begin());
    std::ranges::find(tile.workload.tensors, named.name, &Tensor::name)->values = values;
    return Workload(std::make_shared<const State>(std::move(tile), state_->family));
  });
}

Workload Workload::with_precision(const std::string& precision) const {
  return compiling(state_->family, [&] {
    Case tile = state_->tile;
    tile.workload = task_with_precision(std::move(tile.workload), precision_named(precision));
    return Workload(std::make_shared<const State>(std::move(tile), state_->family));
  });
}

struct Schedule::State {
  tilesmith::Workload workload;
  tilesmith::Schedule schedule;
  Family family;
};

Schedule::Schedule(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Schedule::Schedule(const Workload& workload, const std::string& target)
    : state_(compiling(workload.state_->family, [&] {
        const Case& tile = workload.state_->tile;
        return std::make_shared<const State>(
            tile.workload, tilesmith::Schedule(tile.workload, {.target = target_of(tile, target)}),
            workload.state_->family);
      })) {}

Schedule Schedule::by_default(const Workload& workload, const std::string& target) {
  return compiling(workload.state_->family, [&] {
    const Case& tile = workload.state_->tile;
    const auto options =
        compile_options(target_of(tile, target), native_cpu(), CompileOptions::Goal::Schedule);
    return Schedule(std::make_shared<const State>(
        tile.workload, accepted(compile(tile.workload, {}, options)).schedule,
        workload.state_->family));
  });
}

Schedule Schedule::then(const std::string& steps) const {
  return compiling(state_->family, [&] {
    const Source source = {"steps", plain_text(steps)};
    State next = *state_;
    reading(source, [&] {
      for (const Step& step : parse_trace(*next.workload.arena, source.text)) {
        if (const auto done = next.schedule.apply_in_place(step); !done)
          throw Error(Error::Kind::Refused, diagnostic(source, step, done.error()),
                      done.error().check);
      }
    });
    return Schedule(std::make_shared<const State>(std::move(next)));
  });
}

std::string Schedule::loops() const {
  return compiling(state_->family, [&] { return to_string(state_->schedule.program()); });
}

std::string Schedule::tile() const {
  return compiling(state_->family, [&] {
    return to_string(Case{.target = state_->schedule.program().target,
                          .workload = state_->workload,
                          .trace = state_->schedule.trace()});
  });
}

void Schedule::export_library(const std::string& path) const {
  compiling(state_->family, [&] {
    const auto& [workload, schedule, family] = *state_;
    const ExportOptions options = {.target = schedule.program().target};
    tilesmith::export_library(model_with_values(workload), single_task("", workload).calls,
                              module_of(workload, schedule, options.for_driver()), path, options);
    return std::monostate();
  });
}

struct Kernel::State {
  Model model;
  Sizes sizes;
  std::atomic<uint32_t> holder = 0;
  std::optional<ThreadPool> pool;
  std::unique_ptr<Device> device;
  std::optional<Stack> drivers_stack;
  std::optional<Executable> executable;
};

Kernel::Kernel(const Schedule& schedule, int threads)
    : state_(compiling(schedule.state_->family, [&] {
        if (threads < 0 || threads > max_workers)
          throw InputError(
              fmt::format("there can be 1 to {} threads, not {}", max_workers, threads));
        std::shared_ptr<State> state(new State, [](State* unused) {
          if (!unused->device || may_use_gpu()) delete unused;
        });
        auto& [model, sizes, holder, pool, device, drivers_stack, executable] = *state;
        model = model_with_values(schedule.state_->workload);
        sizes = sizes_of(model.workload);
        const std::vector<TaskCall> calls = single_task("", model.workload).calls;
        const Target& target = schedule.state_->schedule.program().target;
        const auto module =
            module_of(model.workload, schedule.state_->schedule, compile_options(target));
        if (target.is_gpu()) {
          device = opening_device([&] { return open_device(target); });
          drivers_stack.emplace(drivers_stack_bytes);
          executable.emplace(model, calls, module, *device);
        } else {
          executable.emplace(model, calls, module,
                             pool.emplace(threads > 0 ? threads : available_cpus()));
        }
        return state;
      })) {}

std::map<std::string, View> Kernel::run(const std::map<std::string, View>& inputs) {
  return run(inputs, {});
}

std::map<std::string, View> Kernel::run(const std::map<std::string, View>& inputs,
                                        const std::map<std::string, int64_t>& sizes) {
  return guarded([&] {
    const Turn turn(state_->holder, "the kernel");
    const Arrays arrays = arrays_of(state_->model, inputs, checked_sizes(state_->sizes, sizes));
    std::map<std::string, View> outputs;
    const auto run = [&] {
      for (const auto& [name, values] : state_->executable->run(arrays))
        outputs.try_emplace(name, values.bytes().data(), values.bytes().size());
    };
    if (state_->device) require_gpu_usable();
    state_->device ? state_->drivers_stack->call(run) : run();
    return outputs;
  });
}

}  // namespace tilesmith::api
