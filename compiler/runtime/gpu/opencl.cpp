#include "runtime/gpu/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/gpu/device_code.h"

namespace tilesmith {
namespace {

/// An OpenCL function of the loaded library, with its name for messages.
#define TILESMITH_CL(function) \
  Named<decltype(function)> {  \
    #function                  \
  }
template <class Function>
struct Named {
  const char* name;
};

class Api {
 public:
  explicit Api(Library library) : library_(std::move(library)) {}

  template <class Function>
  Function* operator[](Named<Function> function) const {
    return library_.get<Function>(function.name);
  }

  /// For a function that returns its status.
  template <class Function, class... Arguments>
  void call(Named<Function> function, Arguments... arguments) {
    if (const auto [earlier, status] = std::exchange(deferred_, {}); status != CL_SUCCESS)
      check(earlier, status);
    check(function.name, (*this)[function](arguments...));
  }

  /// For one that returns an object, and its status through its last parameter.
  template <class Function, class Release, class... Arguments>
  static auto create(const std::shared_ptr<Api>& api, Named<Function> function,
                     Named<Release> release, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto* object = (*api)[function](arguments..., &status);
    check(function.name, status);
    // A deleter cannot throw, so the next call reports its failure.
    return std::shared_ptr<std::remove_pointer_t<decltype(object)>>(
        object, [api, name = release.name, free = (*api)[release]](auto* created) {
          if (const cl_int freed = free(created); freed != CL_SUCCESS)
            api->deferred_ = {name, freed};
        });
  }

  /// What one of the `clGet...Info` functions gives, however long it is.
  template <class Element, class Function, class... Arguments>
  std::vector<Element> list(Named<Function> function, Arguments... arguments) {
    size_t bytes = 0;
    call(function, arguments..., size_t{0}, nullptr, &bytes);
    std::vector<Element> elements((bytes / sizeof(Element)) + 1);
    call(function, arguments..., bytes, elements.data(), nullptr);
    return elements;
  }

  static void check(const char* function, cl_int status) {
    if (status == CL_SUCCESS) return;
    const std::string message = fmt::format("{} failed with the OpenCL error {}", function, status);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
        status == CL_INVALID_BUFFER_SIZE)
      throw MissingDependency(message + ": out of memory. Use smaller shapes or a larger device");
    if (status == CL_DEVICE_NOT_AVAILABLE || status == CL_COMPILER_NOT_AVAILABLE)
      throw MissingDependency(message + ": the device or its compiler is not available");
    // Drivers report a kernel's fault under these, at whichever call comes next.
    if (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE ||
        status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
      throw DeviceFault(message);
    }
    throw InternalError(message);
  }

 private:
  Library library_;
  std::pair<const char*, cl_int> deferred_;
};

struct OpenClModule {
  std::shared_ptr<_cl_program> program;
  std::map<std::string, std::shared_ptr<_cl_kernel>> kernels;
};

class OpenClDevice : public Device {
 public:
  OpenClDevice(std::shared_ptr<Api> api, cl_platform_id platform, cl_device_id id,
               std::string options)
      : api_(std::move(api)), id_(id), options_(std::move(options)) {
    const auto single = property<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG)[0];
    const std::string vendor =
        api_->list<char>(TILESMITH_CL(clGetPlatformInfo), platform, CL_PLATFORM_NAME).data();
    info_ = {
        .name = vendor == "Portable Computing Language" ? "PoCL"
                                                        : property<char>(CL_DEVICE_NAME).data(),
        .limits = {.threads =
                       static_cast<int64_t>(property<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE)[0]),
                   .shared_bytes =
                       static_cast<int64_t>(property<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)[0]),
                   .f64 = property<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG)[0] != 0},
        .is_gpu = (property<cl_device_type>(CL_DEVICE_TYPE)[0] & CL_DEVICE_TYPE_GPU) != 0,
        .rounds_division = (single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .keeps_subnormals = (single & CL_FP_DENORM) != 0};
    std::copy_n(property<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES).begin(), 3,
                info_.limits.extents.begin() + 3);
    // Its optimizer gives wrong values for kernels of a few lines, and aborts on some barriers. The
    // files regressions/gpu/pocl-*.tile show both, as of PoCL 3.1.
    if (info_.name == "PoCL") options_ += " -cl-opt-disable";
    if (info_.rounds_division) options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
  }

  const DeviceInfo& info() const override { return info_; }

  DeviceModule build(const std::string& source) override {
    const char* text = source.c_str();
    const auto module = std::make_shared<OpenClModule>(
        Api::create(api_, TILESMITH_CL(clCreateProgramWithSource), TILESMITH_CL(clReleaseProgram),
                    context(), 1, &text, nullptr));
    const cl_int status = (*api_)[TILESMITH_CL(clBuildProgram)](module->program.get(), 1, &id_,
                                                                options_.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      const auto log = api_->list<char>(TILESMITH_CL(clGetProgramBuildInfo), module->program.get(),
                                        id_, CL_PROGRAM_BUILD_LOG);
      internal_error(fmt::format("{} rejects the generated code:\n{}", info_.name, log.data()));
    }
    Api::check("clBuildProgram", status);
    return std::reinterpret_pointer_cast<DeviceModuleTag>(module);
  }

  DeviceMemory allocate(size_t bytes) override {
    return std::reinterpret_pointer_cast<DeviceMemoryTag>(
        Api::create(api_, TILESMITH_CL(clCreateBuffer), TILESMITH_CL(clReleaseMemObject), context(),
                    CL_MEM_READ_WRITE, std::max<size_t>(bytes, 1), nullptr));
  }

  void write(const DeviceMemory& to, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    api_->call(TILESMITH_CL(clEnqueueWriteBuffer), queue(), buffer_of(to), CL_TRUE, 0, bytes.size(),
               bytes.data(), 0, nullptr, nullptr);
  }

  void read(const DeviceMemory& from, std::span<std::byte> bytes) override {
    finish();
    if (bytes.empty()) return;
    api_->call(TILESMITH_CL(clEnqueueReadBuffer), queue(), buffer_of(from), CL_TRUE, 0,
               bytes.size(), bytes.data(), 0, nullptr, nullptr);
  }

  void launch(const DeviceModule& module, const std::string& function, const LaunchShape& shape,
              std::span<const DeviceMemory> arguments) override {
    auto& [program, kernels] = *reinterpret_cast<OpenClModule*>(module.get());
    std::shared_ptr<_cl_kernel>& kernel = kernels[function];
    if (!kernel) kernel = fitting_kernel(program.get(), function, shape);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      cl_mem buffer = buffer_of(arguments[i]);
      api_->call(TILESMITH_CL(clSetKernelArg), kernel.get(), i, sizeof(cl_mem),
                 static_cast<const void*>(&buffer));
    }
    std::array<size_t, 3> group{};
    std::array<size_t, 3> all{};
    for (size_t i = 0; i < group.size(); ++i) {
      group[i] = shape.threads[i];
      all[i] = group[i] * shape.blocks[i];
    }
    cl_event event = nullptr;
    api_->call(TILESMITH_CL(clEnqueueNDRangeKernel), queue(), kernel.get(), 3, nullptr, all.data(),
               group.data(), 0, nullptr, timed_ ? &event : nullptr);
    if (timed_) timed_->emplace_back(event, (*api_)[TILESMITH_CL(clReleaseEvent)]);
  }

  /// From the start of the first launch to the end of the last.
  double time(const std::function<void()>& work) override {
    timed_.emplace();
    work();
    finish();
    const Events events = std::exchange(timed_, std::nullopt).value();
    const auto nanoseconds = [&](const auto& event, cl_profiling_info which) {
      return api_->list<cl_ulong>(TILESMITH_CL(clGetEventProfilingInfo), event.get(), which)[0];
    };
    if (events.empty()) return 0;
    return 1e-6 * static_cast<double>(nanoseconds(events.back(), CL_PROFILING_COMMAND_END) -
                                      nanoseconds(events.front(), CL_PROFILING_COMMAND_START));
  }

  void finish() override { api_->call(TILESMITH_CL(clFinish), queue()); }

 private:
  using Events = std::vector<std::shared_ptr<_cl_event>>;

  /// Its registers may leave a kernel fewer threads than the device has, and a compiler may add to
  /// its local memory.
  std::shared_ptr<_cl_kernel> fitting_kernel(cl_program program, const std::string& function,
                                             const LaunchShape& shape) {
    auto kernel = Api::create(api_, TILESMITH_CL(clCreateKernel), TILESMITH_CL(clReleaseKernel),
                              program, function.c_str());
    const auto ask = [&]<class Number>(Number, cl_kernel_work_group_info which) {
      return static_cast<int64_t>(
          api_->list<Number>(TILESMITH_CL(clGetKernelWorkGroupInfo), kernel.get(), id_, which)[0]);
    };
    DeviceInfo for_it = info_;
    for_it.limits.threads = ask(size_t{}, CL_KERNEL_WORK_GROUP_SIZE);
    require_fit({.threads = int64_t{shape.threads[0]} * shape.threads[1] * shape.threads[2],
                 .shared_bytes = ask(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE)},
                for_it);
    return kernel;
  }

  static cl_mem buffer_of(const DeviceMemory& memory) {
    return reinterpret_cast<cl_mem>(memory.get());
  }

  template <class Element>
  std::vector<Element> property(cl_device_info which) {
    return api_->list<Element>(TILESMITH_CL(clGetDeviceInfo), id_, which);
  }

  /// Made when first needed: most devices that are listed are never used.
  cl_context context() {
    if (!context_)
      context_ = Api::create(api_, TILESMITH_CL(clCreateContext), TILESMITH_CL(clReleaseContext),
                             nullptr, 1, &id_, nullptr, nullptr);
    return context_.get();
  }

  cl_command_queue queue() {
    if (!queue_)
      queue_ =
          Api::create(api_, TILESMITH_CL(clCreateCommandQueue), TILESMITH_CL(clReleaseCommandQueue),
                      context(), id_, CL_QUEUE_PROFILING_ENABLE);
    return queue_.get();
  }

  std::shared_ptr<Api> api_;
  cl_device_id id_;
  std::string options_;
  DeviceInfo info_;
  std::shared_ptr<_cl_context> context_;
  std::shared_ptr<_cl_command_queue> queue_;
  std::optional<Events> timed_;  ///< Of the launches so far, while they are timed.
};

constexpr const char* advice =
    "Install a GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU";

}  // namespace

std::vector<std::unique_ptr<Device>> open_opencl_devices(const Library& library,
                                                         const std::string& options) {
  constexpr cl_uint most = 16;
  constexpr cl_int no_platform = -1001;
  const auto api = std::make_shared<Api>(library);
  std::array<cl_platform_id, most> platforms{};
  cl_uint platform_count = 0;
  const cl_int listed =
      (*api)[TILESMITH_CL(clGetPlatformIDs)](most, platforms.data(), &platform_count);
  if (listed == no_platform) return {};
  Api::check("clGetPlatformIDs", listed);

  // A driver that is installed without its device often fails here, beside one that works.
  std::string complaint;
  std::vector<std::unique_ptr<Device>> devices;
  for (cl_platform_id platform : std::span(platforms).first(std::min(platform_count, most))) {
    try {
      std::array<cl_device_id, most> ids{};
      cl_uint count = 0;
      const cl_int found = (*api)[TILESMITH_CL(clGetDeviceIDs)](platform, CL_DEVICE_TYPE_ALL, most,
                                                                ids.data(), &count);
      if (found == CL_DEVICE_NOT_FOUND) continue;
      Api::check("clGetDeviceIDs", found);
      for (cl_device_id id : std::span(ids).first(std::min(count, most)))
        devices.push_back(
            std::make_unique<OpenClDevice>(api, platform, id, "-cl-std=CL1.2 -w " + options));
    } catch (const std::exception& error) {
      complaint = error.what();
    }
  }
  if (devices.empty() && !complaint.empty())
    throw MissingDependency("no OpenCL platform works: " + complaint);
  return devices;
}

std::vector<std::unique_ptr<Device>> open_opencl_devices() {
  auto devices = open_opencl_devices(Library("TILESMITH_OPENCL", {"libOpenCL.so.1"}, advice), "");
  const char* wanted = std::getenv("TILESMITH_OPENCL_DEVICE");
  if (wanted != nullptr)
    std::erase_if(devices,
                  [&](const auto& device) { return !device->info().name.contains(wanted); });
  if (devices.empty()) {
    throw MissingDependency(
        wanted != nullptr
            ? fmt::format("no OpenCL device has `{}` in its name, as TILESMITH_OPENCL_DEVICE asks",
                          wanted)
            : fmt::format("there is no OpenCL device. {}", advice));
  }
  std::ranges::stable_partition(devices, [](const auto& device) { return device->info().is_gpu; });
  return devices;
}

}  // namespace tilesmith
