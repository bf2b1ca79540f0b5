#include "runtime/remote/loaded_package.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstring>

#include "runtime/remote/suspects.h"
#include "support/rounding.h"

namespace tilesmith::remote {
namespace {

/// From memory, so that a worker needs no folder that it can write.
std::shared_ptr<void> open_library(const std::string& bytes) {
  const int file = memfd_create("tilesmith-kernels", MFD_CLOEXEC);
  // The loader knows a library by its path, so the descriptor is not reused while that is loaded.
  const auto release = [file](void* library) {
    if (library != nullptr) dlclose(library);
    close(file);
  };
  const bool is_written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  const std::string cause = std::strerror(errno);
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  std::shared_ptr<void> library(is_written ? dlopen(path.c_str(), RTLD_NOW) : nullptr, release);
  if (!library) throw MissingDependency("cannot load code: " + (is_written ? dlerror() : cause));
  return library;
}

#ifdef __x86_64__
/// Each AVX-512 CPU has this instruction. The older one waits for every line in turn on some.
[[gnu::target("clflushopt")]] void evict_at_once(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += cache_line) _mm_clflushopt(&bytes[at]);
}

void evict(std::span<std::byte> bytes) {
  if (native_cpu().has("avx512bw")) {
    evict_at_once(bytes);
  } else {
    for (size_t at = 0; at < bytes.size(); at += cache_line) _mm_clflush(&bytes[at]);
  }
  _mm_mfence();
}
#else
void evict(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += cache_line)
    asm volatile("dc civac, %0" : : "r"(&bytes[at]) : "memory");
  asm volatile("dsb ish" : : : "memory");
}
#endif

}  // namespace

LoadedPackage::LoadedPackage(Package package, std::vector<Array> inputs, ThreadPool& pool,
                             Device* device)
    : package_(std::move(package)), inputs_(std::move(inputs)), pool_(pool), device_(device) {
  for (const Array& input : inputs_) input_addresses_.push_back(input.bytes().data());
  for (const Plan::Port& port : package_.plan.outputs) {
    const std::span<std::byte> bytes = outputs_.emplace_back(port.type, port.shape).bytes();
    std::ranges::fill(bytes, poison);
    output_addresses_.push_back(bytes.data());
  }
  if (device_ != nullptr) return;
  library_ = open_library(package_.library);
  on_cpu_.emplace(package_.plan, entries(body_symbol), pool_);
}

std::vector<KernelEntry> LoadedPackage::entries(std::string (*symbol)(size_t)) const {
  std::vector<KernelEntry> found;
  while (void* entry = dlsym(library_.get(), symbol(found.size()).c_str()))
    found.push_back(reinterpret_cast<KernelEntry>(entry));
  return found;
}

void LoadedPackage::launch() {
  if (on_cpu_) return on_cpu_->set_up(entries(setup_symbol));
  on_device_.emplace(package_.plan, package_.device_code.value(), *device_);
  on_device_->upload(input_addresses_, output_addresses_);
}

double LoadedPackage::run(bool with_copies) {
  if (on_device_ && !with_copies) return on_device_->time_launches();
  return milliseconds_of([&] {
    if (on_cpu_) return on_cpu_->run(input_addresses_, output_addresses_, {});
    on_device_->run(input_addresses_, output_addresses_, {});
  });
}

void LoadedPackage::evict_weights() const {
  if (!on_cpu_) return;
  // What is this large has pushed itself out.
  constexpr size_t beyond_any_cache = size_t{256} << 20U;
  for (const std::span<const Array> arrays : {on_cpu_->scratch(), {package_.plan.constants}}) {
    for (const Array& array : arrays) {
      if (array.bytes().size() < beyond_any_cache) evict(array.bytes());
    }
  }
  // In a model the threads are still awake from the task before.
  pool_.run([](void*, int64_t, int64_t, int64_t) {}, nullptr, pool_.workers());
  const auto awake = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (std::chrono::steady_clock::now() < awake) continue;
}

std::span<const Array> LoadedPackage::outputs() {
  if (on_device_) on_device_->download(output_addresses_);
  return outputs_;
}

}  // namespace tilesmith::remote
