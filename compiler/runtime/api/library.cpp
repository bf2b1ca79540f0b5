// Implements tilesmith.h. It is compiled only into the runtime that exported libraries carry, and
// for the architecture's baseline, so that it can tell a CPU what that lacks.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <deque>

#include "runtime/api/dlpack.h"
#include "runtime/api/manifest.h"
#include "runtime/api/tilesmith.h"
#include "runtime/cpu_runner.h"
#include "runtime/gpu/device_runner.h"
#include "runtime/gpu/opencl.h"
#include "runtime/guest.h"
#include "runtime/raw_array.h"
#include "support/serialize.h"

struct TilesmithContext {
  /// Tells a context from one of another library. It stays first in every version.
  const void* library = &tilesmith_contents;
  std::atomic<uint32_t> holder = 0;
  // It has one of these two.
  std::optional<tilesmith::ThreadPool> pool;
  std::unique_ptr<tilesmith::Device> device;
  std::optional<tilesmith::Stack> drivers_stack;
  std::unique_ptr<tilesmith::PlanRunner> runner;
  std::optional<tilesmith::CallerTensors> tensors;
};

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is libstdc++'s.
namespace __gnu_cxx {
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
void __freeres() noexcept;
}  // namespace __gnu_cxx

namespace tilesmith {
namespace {

/// The library's own libstdc++ sets memory aside for exceptions, which unloading would leak.
[[gnu::destructor]] void release_exception_memory() {
  __gnu_cxx::__freeres();
}

Manifest read_manifest() {
  auto manifest =
      deserialize<Manifest>({tilesmith_contents.manifest, tilesmith_contents.manifest_bytes});
  for (const auto& [offset, bytes] : manifest.constants) {
    Array values(Type::U8, {bytes}, {std::shared_ptr<void>(), tilesmith_contents.weights + offset});
    if constexpr (__has_feature(address_sanitizer)) {
      // Among the other weights, a read beyond this one would go unseen.
      const Array apart = unfilled_bytes(bytes);
      std::ranges::copy(values.bytes(), apart.bytes().begin());
      values = apart;
    }
    manifest.plan.constants.push_back(values);
  }
  return manifest;
}

const Manifest& manifest() {
  static const Manifest read = read_manifest();
  return read;
}

/// No exception may reach a C caller.
template <class Work>
int status_of(TilesmithError* error, const Work& work) noexcept {
  const auto report = [&](int status, const char* message) {
    if (error != nullptr) std::snprintf(error->message, sizeof error->message, "%s", message);
    return status;
  };
  try {
    work();
    return report(TILESMITH_OK, "");
  } catch (const InputError& failure) {
    return report(TILESMITH_BAD_INPUT, failure.what());
  } catch (const MissingDependency& failure) {
    return report(TILESMITH_MISSING, failure.what());
  } catch (const std::bad_alloc&) {
    return report(TILESMITH_MISSING, "out of memory");
  } catch (const std::exception& failure) {
    return report(TILESMITH_INTERNAL, failure.what());
  }
}

std::unique_ptr<TilesmithContext> new_context(int threads) {
  if (threads < 0 || threads > max_workers) {
    throw InputError(
        fmt::format("the number of threads must be from 0 to {}, but is {}", max_workers, threads));
  }
  const Plan& plan = manifest().plan;
  auto context = std::make_unique<TilesmithContext>();
  if (const auto& gpu = manifest().gpu) {
    require_gpu_usable();
    // The driver's threads inherit these.
    const BlockedSignals blocked;
    const DefaultFloatMode mode;
    context->drivers_stack.emplace(drivers_stack_bytes).call([&] {
      context->device = gpu->kind == Target::Kind::Cuda ? open_cuda_device_for(gpu->images)
                                                        : std::move(open_opencl_devices().front());
      context->runner = std::make_unique<DeviceRunner>(plan, gpu->code, *context->device);
    });
  } else {
    require_cpu(manifest().cpu);
    const std::span bodies(tilesmith_contents.bodies, manifest().kernels);
    context->runner = std::make_unique<CpuRunner>(
        plan, std::vector(bodies.begin(), bodies.end()),
        context->pool.emplace(threads == 0 ? available_cpus() : threads));
  }
  context->tensors.emplace(*context->runner);
  return context;
}

int create_context(int threads, TilesmithContext** context, TilesmithError* error) {
  return status_of(error, [&] {
    if (context == nullptr) throw InputError("the place for the context is NULL");
    *context = nullptr;
    *context = new_context(threads).release();
  });
}

/// `work` checks the tensors, and runs.
template <class Work>
int run_in_turn(TilesmithContext* context, TilesmithError* error, const Work& work) {
  return status_of(error, [&] {
    if (context == nullptr) throw InputError("the context is NULL");
    if (context->library != &tilesmith_contents)
      throw InputError("the context is another library's");
    const Turn turn(context->holder, "the context");
    const auto run = [&] { work(*context->tensors, *context->runner); };
    if (!context->device) return run();
    require_gpu_usable();
    context->drivers_stack->call(run);
  });
}

int run_context(TilesmithContext* context, const DLTensor* inputs, size_t input_count,
                const DLTensor* outputs, size_t output_count, TilesmithError* error) {
  return run_in_turn(context, error, [&](CallerTensors& tensors, PlanRunner& runner) {
    const std::span<void* const> from = tensors.accept_inputs(inputs, input_count);
    for (KeptCache& cache : runner.caches()) cache.is_lent = false;
    runner.run(from, tensors.accept_outputs(outputs, output_count), {});
  });
}

int run_and_keep(TilesmithContext* context, const DLTensor* inputs, size_t input_count,
                 DLTensor* outputs, size_t output_count, TilesmithError* error) {
  return run_in_turn(context, error, [&](CallerTensors& tensors, PlanRunner& runner) {
    tensors.require_room(outputs, output_count);
    for (KeptCache& cache : runner.caches()) cache.is_lent = true;
    runner.run(tensors.accept_inputs(inputs, input_count), {}, {});
    tensors.lend(runner.kept_outputs(), outputs);
  });
}

int run_on_stream(TilesmithContext* context, const DLTensor* inputs, size_t input_count,
                  const DLTensor* outputs, size_t output_count, void* stream,
                  TilesmithError* error) {
  return run_in_turn(context, error, [&](CallerTensors& tensors, PlanRunner& runner) {
    if (!manifest().gpu || manifest().gpu->kind != Target::Kind::Cuda)
      throw InputError("only a library for CUDA runs on a stream");
    const auto from = tensors.accept_inputs(inputs, input_count, CallerTensors::Memory::Cuda);
    dynamic_cast<DeviceRunner&>(runner).run_in_place(
        from, tensors.accept_outputs(outputs, output_count), stream);
  });
}

const char* device_name(const TilesmithContext* context) {
  return context != nullptr && context->device ? context->device->info().name.c_str() : "";
}

void destroy_context(TilesmithContext* context) {
  if (context != nullptr && (!context->device || may_use_gpu())) delete context;
}

/// The inputs, and then the outputs.
std::vector<TilesmithPort> public_ports() {
  const Plan& plan = manifest().plan;
  std::vector<TilesmithPort> ports;
  for (const auto* list : {&plan.inputs, &plan.outputs}) {
    for (const auto& [name, type, shape, open_shape, declaration] : *list) {
      ports.push_back({.name = name.c_str(),
                       .name_size = name.size(),
                       .dtype = to_dlpack(type),
                       .ndim = static_cast<int32_t>(shape.size()),
                       .shape = shape.data()});
    }
  }
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    const auto& [pinned, seed, shape] = manifest().samples[input];
    if (pinned) ports[input].pinned = plan.constants[*pinned].bytes().data();
    ports[input].seed = seed;
  }
  return ports;
}

/// Likewise.
std::vector<TilesmithPortDetail> public_details() {
  static std::deque<std::string> declarations;
  static std::deque<std::vector<int64_t>> places;
  std::vector<TilesmithPortDetail> details;
  for (const auto* list : {&manifest().plan.inputs, &manifest().plan.outputs}) {
    for (const Plan::Port& port : *list) {
      std::ranges::transform(port.open_shape, places.emplace_back(port.shape.size(), -1).begin(),
                             [](const Formula& length) {
                               const Formula::Step& last = length.steps.back();
                               return last.op == Op::Size ? last.first : -1;
                             });
      details.push_back({.declaration = declarations.emplace_back(declaration_of(port)).c_str(),
                         .size_places = places.back().data()});
    }
  }
  for (size_t input = 0; input < manifest().samples.size(); ++input)
    details[input].sample_shape = manifest().samples[input].shape.data();
  return details;
}

std::vector<TilesmithSize> public_sizes() {
  std::vector<TilesmithSize> sizes;
  for (const auto& [name, least, most] : manifest().plan.sizes)
    sizes.push_back({name.c_str(), least, most, manifest().sample_sizes[sizes.size()]});
  return sizes;
}

const TilesmithModel& public_model();

int shape_at(const TilesmithPort* port, const int64_t* sizes, int64_t* shape,
             TilesmithError* error) {
  return status_of(error, [&] {
    const Plan& plan = manifest().plan;
    const std::span ports(public_model().inputs, plan.inputs.size() + plan.outputs.size());
    const size_t place =
        std::ranges::find(ports, port, [](const auto& own) { return &own; }) - ports.begin();
    if (place == ports.size()) throw InputError("the port is not one of this library's");
    if ((sizes == nullptr && !plan.sizes.empty()) || (shape == nullptr && port->ndim > 0))
      throw InputError("the sizes or the place for the shape are NULL");
    PlanSizes values(plan);
    for (size_t size = 0; size < plan.sizes.size(); ++size) values.set(size, sizes[size]);
    const size_t inputs = plan.inputs.size();
    std::ranges::copy(
        values.shape_of(place < inputs ? plan.inputs[place] : plan.outputs[place - inputs]), shape);
  });
}

const TilesmithModel& public_model() {
  static const std::vector<TilesmithPortDetail> details = public_details();
  static const std::vector<TilesmithSize> sizes = public_sizes();
  static const std::vector<TilesmithPort> ports = public_ports();
  const Plan& plan = manifest().plan;
  static const TilesmithModel model = {.abi_version = TILESMITH_ABI_VERSION,
                                       .target = manifest().target.c_str(),
                                       .cpu = manifest().cpu.name.c_str(),
                                       .inputs = ports.data(),
                                       .input_count = plan.inputs.size(),
                                       .outputs = ports.data() + plan.inputs.size(),
                                       .output_count = plan.outputs.size(),
                                       .create = create_context,
                                       .run = run_context,
                                       .device = device_name,
                                       .destroy = destroy_context,
                                       .sizes = sizes.data(),
                                       .size_count = sizes.size(),
                                       .input_details = details.data(),
                                       .output_details = details.data() + plan.inputs.size(),
                                       .run_and_keep = run_and_keep,
                                       .shape_at = shape_at,
                                       .run_on_stream = run_on_stream};
  return model;
}

/// Were a thread to do this later, a child that is forked meanwhile would wait for it for good.
[[maybe_unused]] const int set_up_on_loading = status_of(nullptr, [] {
  public_model();
  native_cpu();
  available_cpus();
});

}  // namespace
}  // namespace tilesmith

[[gnu::visibility("default")]] const TilesmithModel* tilesmith_model() {
  const TilesmithModel* model = nullptr;
  tilesmith::status_of(nullptr, [&] { model = &tilesmith::public_model(); });
  return model;
}
