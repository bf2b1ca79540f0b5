#include "runtime/gpu/cuda.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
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
constexpr int most_dynamic_shared_bytes = 8;
constexpr int invalid_image = 200;
constexpr int no_binary_for_gpu = 209;

/// Says whose fault an error of the driver is: the kernel's, the machine's, or else Tilesmith's.
[[noreturn]] void throw_for(int status, const std::string& message) {
  const auto is_any = [&](std::initializer_list<int> some) {
    return std::ranges::count(some, status) > 0;
  };
  // A stray or misaligned access, a bad instruction, or the end of the display's patience.
  if (is_any({700, 702, 710, 714, 715, 716, 717, 718, 719, 721})) throw DeviceFault(message);
  if (status == 701) throw UnfitKernel(message + ". A block needs more registers than there are");
  if (status == 2) throw MissingDependency(message + ". Use smaller shapes or a larger GPU");
  if (is_any({36, 222}))
    throw MissingDependency(message +
                            ". The driver is older than the NVRTC that compiled the code");
  if (is_any({no_binary_for_gpu, 221, 223}))
    throw MissingDependency(message +
                            ". The driver cannot compile PTX here, so name this GPU in the target");
  // The device is absent, taken, unlicensed or failing, or the system around it is not in order.
  if (is_any({4, 34, 46, 100, 101, 102, 214, 216, 220, 226, 304, 999}) || status / 100 == 8)
    throw MissingDependency(message);
  throw InternalError(message);
}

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

  /// Returns its status.
  template <class... Arguments>
  int attempt(const char* function, Arguments... arguments) const {
    return library_.get<int(Arguments...)>(function)(arguments...);
  }

  [[noreturn]] void fail(const char* function, int status) const {
    throw_for(status, fmt::format("{} failed: {}", function, name_of(status)));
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
  std::string name_of(int status) const {
    const char* name = nullptr;
    return attempt("cuGetErrorName", status, &name) == 0 ? name : fmt::format("error {}", status);
  }

  Library library_;
  Handle context_ = nullptr;
  std::pair<const char*, int> deferred_;
};

struct CudaMemory {
  std::shared_ptr<Driver> driver;  ///< Null if the memory is the caller's.
  Address address = 0;
  ~CudaMemory() {
    if (driver && address != 0) driver->release("cuMemFree_v2", address);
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

struct CudaEvent {
  Driver& driver;
  Handle handle = nullptr;
  ~CudaEvent() {
    if (handle != nullptr) driver.release("cuEventDestroy_v2", handle);
  }
};

/// From source text to what the driver can load, for an architecture such as 87.
using Compiler = std::function<CudaImages(const std::string& source, int architecture)>;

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
    const CudaImages images = compiler_(source, architecture_);
    const auto module = std::make_shared<CudaModule>(driver_);
    driver_->enter();
    // A cubin serves the later GPUs of its generation too, but for some that are part of a chip.
    const bool may_fit = !images.cubin.empty() && images.architecture / 10 == architecture_ / 10;
    const int status =
        may_fit ? driver_->attempt("cuModuleLoadData", &module->handle, images.cubin.c_str())
                : no_binary_for_gpu;
    if (status == no_binary_for_gpu || status == invalid_image) {
      driver_->call("cuModuleLoadData", &module->handle, images.ptx.c_str());
    } else if (status != 0) {
      driver_->fail("cuModuleLoadData", status);
    }
    return std::reinterpret_pointer_cast<DeviceModuleTag>(module);
  }

  DeviceMemory allocate(size_t bytes) override {
    const auto memory = std::make_shared<CudaMemory>(driver_);
    driver_->enter();
    driver_->call("cuMemAlloc_v2", &memory->address, std::max<size_t>(bytes, 1));
    return std::reinterpret_pointer_cast<DeviceMemoryTag>(memory);
  }

  void write(const DeviceMemory& to, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    // Either has read `bytes` when it returns, since those are not pinned.
    if (stream_ == nullptr) {
      driver_->call("cuMemcpyHtoD_v2", address_of(to), bytes.data(), bytes.size());
    } else {
      driver_->call("cuMemcpyHtoDAsync_v2", address_of(to), bytes.data(), bytes.size(), stream_);
    }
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
                  threads[2], shared_bytes, stream_, places.data(), static_cast<void**>(nullptr));
  }

  void finish() override {
    if (stream_ == nullptr) return driver_->call("cuCtxSynchronize");
    driver_->call("cuStreamSynchronize", stream_);
  }

  double time(const std::function<void()>& work) override {
    CudaEvent start{*driver_};
    CudaEvent end{*driver_};
    for (CudaEvent* event : {&start, &end}) driver_->call("cuEventCreate", &event->handle, 0U);
    driver_->call("cuEventRecord", start.handle, stream_);
    work();
    driver_->call("cuEventRecord", end.handle, stream_);
    finish();
    float milliseconds = 0;
    driver_->call("cuEventElapsedTime", &milliseconds, start.handle, end.handle);
    return milliseconds;
  }

  /// The last stream may be gone by now, so the wait is for the whole context.
  void use_stream(void* stream) override {
    if (stream != stream_) driver_->call("cuCtxSynchronize");
    stream_ = stream;
  }

  DeviceMemory borrow(void* address) override {
    return std::reinterpret_pointer_cast<DeviceMemoryTag>(
        std::make_shared<CudaMemory>(nullptr, std::bit_cast<Address>(address)));
  }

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
  Handle stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() {
  // A machine with neither is told of the driver first.
  auto driver = std::make_shared<Driver>();
  const auto compile = [nvrtc = Nvrtc()](const std::string& source, int architecture) {
    return nvrtc.compile(source, architecture).images;
  };
  return std::make_unique<CudaDevice>(std::move(driver), compile);
}

std::unique_ptr<Device> open_cuda_device_for(CudaImages images) {
  const auto pick = [images = std::move(images)](const std::string& /*source*/, int architecture) {
    if (architecture < images.architecture) {
      throw MissingDependency(fmt::format(
          "the code is for sm_{} or later, and this GPU is sm_{}. Compile it for cuda:sm_{}",
          images.architecture, architecture, architecture));
    }
    return images;
  };
  return std::make_unique<CudaDevice>(std::make_shared<Driver>(), pick);
}

}  // namespace tilesmith
