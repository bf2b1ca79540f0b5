#include "runtime/gpu/cuda.h"

#include <fmt/core.h>

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "runtime/gpu/library.h"
#include "runtime/gpu/nvrtc.h"

namespace tilesmith {
namespace {

// The numbers and types of cuda.h, which need not be installed.
using Address = uint64_t;
using Handle = void*;
enum class Attribute : int {
  Threads = 1,
  BlockX = 2,  ///< Then y and z.
  GridX = 5,   ///< Likewise.
  RegistersABlock = 12,
  Major = 75,
  Minor = 76,
  SharedBytes = 97,
};
constexpr int out_of_memory = 2;
constexpr int unsupported_ptx_version = 222;
constexpr int first_launch_error = 700;
constexpr int most_dynamic_shared_bytes = 8;

class Driver {
 public:
  Driver() : library_("TILESMITH_CUDA_DRIVER", {"libcuda.so.1"}, "It comes with NVIDIA's driver") {
    int count = 0;
    int status = attempt("cuInit", 0U);
    if (status == 0) status = attempt("cuDeviceGetCount", &count);
    if (count == 0)
      throw MissingDependency("NVIDIA's driver finds no GPU" +
                              (status != 0 ? ": " + name_of(status) : ""));
    call("cuDeviceGet", &device, 0);
    if (status = attempt("cuDevicePrimaryCtxRetain", &context_, device); status != 0)
      throw MissingDependency("the GPU cannot be used: " + name_of(status));
  }

  ~Driver() { release("cuDevicePrimaryCtxRelease_v2", device); }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) {
    if (const auto [earlier, status] = std::exchange(deferred_, {}); status != 0)
      fail(earlier, status);
    if (const int status = attempt(function, arguments...); status != 0) fail(function, status);
  }

  /// For destructors, which cannot throw. The next call reports a failure.
  template <class Argument>
  void release(const char* function, Argument argument) noexcept {
    try {
      if (const int status = attempt(function, argument); status != 0)
        deferred_ = {function, status};
    } catch (const std::exception&) {
      deferred_ = {function, -1};
    }
  }

  /// A context belongs to a thread until another is made current there.
  void enter() { call("cuCtxSetCurrent", context_); }
  void attach() noexcept { release("cuCtxSetCurrent", context_); }

  int device = 0;

 private:
  template <class... Arguments>
  int attempt(const char* function, Arguments... arguments) const {
    return library_.get<int(Arguments...)>(function)(arguments...);
  }

  std::string name_of(int status) const {
    const char* name = nullptr;
    return attempt("cuGetErrorName", status, &name) == 0 ? name : fmt::format("error {}", status);
  }

  [[noreturn]] void fail(const char* function, int status) const {
    const std::string message = fmt::format("{} failed: {}", function, name_of(status));
    if (status == out_of_memory)
      throw MissingDependency(message + ". Use smaller shapes or a larger GPU");
    if (status == unsupported_ptx_version)
      throw MissingDependency(message +
                              ". The driver is older than the NVRTC that compiled the code");
    if (status >= first_launch_error) throw DeviceFault(message);
    throw InternalError(message);
  }

  Library library_;
  Handle context_ = nullptr;
  std::pair<const char*, int> deferred_;
};

struct CudaMemory {
  std::shared_ptr<Driver> driver;
  Address address = 0;
  ~CudaMemory() {
    if (address != 0) driver->release("cuMemFree_v2", address);
  }
};

struct CudaModule {
  std::shared_ptr<Driver> driver;
  Handle handle = nullptr;
  std::map<std::string, Handle> functions;
  ~CudaModule() {
    if (handle != nullptr) driver->release("cuModuleUnload", handle);
  }
};

/// From source text to what the driver loads, for an architecture such as 87.
using Compiler = std::function<std::string(const std::string& source, int architecture)>;

class CudaDevice : public Device {
 public:
  CudaDevice(std::shared_ptr<Driver> driver, Compiler compiler)
      : driver_(std::move(driver)), compiler_(std::move(compiler)) {
    driver_->enter();
    std::array<char, 256> name{};
    driver_->call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1),
                  driver_->device);
    info_ = {.name = name.data(),
             .limits = {.threads = attribute(Attribute::Threads),
                        .shared_bytes = attribute(Attribute::SharedBytes),
                        .registers_a_thread = 255,
                        .registers_a_block = attribute(Attribute::RegistersABlock)},
             .is_gpu = true};
    for (int i = 0; i < 3; ++i) {
      info_.limits.extents[i] = attribute(Attribute::GridX, i);
      info_.limits.extents[3 + i] = attribute(Attribute::BlockX, i);
    }
    architecture_ = (10 * attribute(Attribute::Major)) + attribute(Attribute::Minor);
  }

  const DeviceInfo& info() const override { return info_; }

  void attach() noexcept override { driver_->attach(); }

  DeviceModule build(const std::string& source) override {
    const std::string image = compiler_(source, architecture_);
    const auto module = std::make_shared<CudaModule>(driver_);
    driver_->enter();
    driver_->call("cuModuleLoadData", &module->handle, image.c_str());
    return std::reinterpret_pointer_cast<DeviceModuleTag>(module);
  }

  DeviceMemory allocate(size_t bytes) override {
    const auto memory = std::make_shared<CudaMemory>(driver_);
    driver_->enter();
    driver_->call("cuMemAlloc_v2", &memory->address, std::max<size_t>(bytes, 1));
    return std::reinterpret_pointer_cast<DeviceMemoryTag>(memory);
  }

  void write(const DeviceMemory& to, std::span<const std::byte> bytes) override {
    if (!bytes.empty())
      driver_->call("cuMemcpyHtoD_v2", address_of(to), bytes.data(), bytes.size());
  }

  void read(const DeviceMemory& from, std::span<std::byte> bytes) override {
    finish();
    if (!bytes.empty())
      driver_->call("cuMemcpyDtoH_v2", bytes.data(), address_of(from), bytes.size());
  }

  void launch(const DeviceModule& module, const std::string& function, const LaunchShape& shape,
              std::span<const DeviceMemory> arguments) override {
    auto& loaded = *reinterpret_cast<CudaModule*>(module.get());
    Handle& entry = loaded.functions[function];
    if (entry == nullptr) {
      driver_->call("cuModuleGetFunction", &entry, loaded.handle, function.c_str());
      if (shape.dynamic_shared_bytes > 0)
        driver_->call("cuFuncSetAttribute", entry, most_dynamic_shared_bytes,
                      static_cast<int>(shape.dynamic_shared_bytes));
    }
    std::vector<void*> places;
    for (const DeviceMemory& argument : arguments) places.push_back(&address_of(argument));
    const auto& [blocks, threads, shared_bytes] = shape;
    driver_->call("cuLaunchKernel", entry, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                  threads[2], shared_bytes, Handle(), places.data(), static_cast<void**>(nullptr));
  }

  void finish() override { driver_->call("cuCtxSynchronize"); }

 private:
  static Address& address_of(const DeviceMemory& memory) {
    return reinterpret_cast<CudaMemory*>(memory.get())->address;
  }

  int attribute(Attribute first, int step = 0) {
    int value = 0;
    driver_->call("cuDeviceGetAttribute", &value, static_cast<int>(first) + step, driver_->device);
    return value;
  }

  std::shared_ptr<Driver> driver_;
  Compiler compiler_;
  DeviceInfo info_;
  int architecture_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() {
  // A machine with neither is told of the driver first.
  auto driver = std::make_shared<Driver>();
  return std::make_unique<CudaDevice>(std::move(driver), std::bind_front(&Nvrtc::compile, Nvrtc()));
}

std::unique_ptr<Device> open_cuda_device_for(CudaImages images) {
  const auto pick = [images = std::move(images)](const std::string& /*source*/, int architecture) {
    if (architecture < images.architecture) {
      throw MissingDependency(fmt::format(
          "the code is for sm_{} or later, and this GPU is sm_{}. Compile it for cuda:sm_{}",
          images.architecture, architecture, architecture));
    }
    return architecture == images.architecture && !images.cubin.empty() ? images.cubin : images.ptx;
  };
  return std::make_unique<CudaDevice>(std::make_shared<Driver>(), pick);
}

}  // namespace tilesmith
