// A stand-in for NVIDIA's driver and for NVRTC, for tests. It runs kernels on the host, and holds
// its callers to the API's rules.
//
//   STAND_IN_LOG=FILE           gets the name of each call, a line each
//   STAND_IN_FAIL=NAME=STATUS   makes that function fail
//
// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>

#include "runtime/gpu/host_module.h"
#include "support/files/reading.h"

namespace {

using namespace tilesmith;
using Clock = std::chrono::steady_clock;

constexpr int invalid_value = 1;
constexpr int not_initialized = 3;
constexpr int invalid_context = 201;
constexpr int not_found = 500;
constexpr int static_shared_bytes = 48 * 1024;

struct Module;
struct Function {
  Module* module;
  std::string name;
  unsigned most_dynamic_bytes = static_shared_bytes;
};
struct Module {
  std::string source;
  HostModule code{source, HostBuild::Watchful};
  std::map<std::string, Function> functions;
};

struct State {
  bool initialized = false;
  int sticky = 0;  ///< After a kernel's fault, every call fails.
  static inline thread_local void* current = nullptr;
  std::map<void*, size_t> allocations;
  /// Work on a stream other than the default one is done as late as it may be.
  std::map<void*, std::vector<std::function<void()>>> waiting;
} state;

void enqueue(void* stream, std::function<void()> work) {
  if (stream == nullptr) return work();
  state.waiting[stream].push_back(std::move(work));
}

void catch_up(void* stream) {
  for (const auto& work : state.waiting[stream]) work();
  state.waiting.erase(stream);
}

int log_call(const std::string& name) {
  if (const char* log = std::getenv("STAND_IN_LOG"))
    std::ofstream(log, std::ios::app) << name << '\n';
  const char* failing = std::getenv("STAND_IN_FAIL");
  const bool fails = failing != nullptr && std::string_view(failing).starts_with(name + '=');
  return fails ? std::stoi(failing + name.size() + 1) : 0;
}

/// A call that needs `cuInit`, and perhaps a current context.
template <class Act>
int call(const std::string& name, bool needs_context, const Act& act) {
  if (const int status = log_call(name); status != 0) {
    if (status >= 700) state.sticky = status;
    return status;
  }
  if (!state.initialized) return not_initialized;
  if (needs_context && state.sticky != 0) return state.sticky;
  if (needs_context && State::current == nullptr) return invalid_context;
  if constexpr (std::is_void_v<decltype(act())>) {
    act();
    return 0;
  } else {
    return act();
  }
}

int copy(void* to, const void* from, void* on_device, size_t bytes) {
  const auto found = state.allocations.find(on_device);
  if (found == state.allocations.end() || bytes > found->second) return invalid_value;
  std::memcpy(to, from, bytes);
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned flags) {
  state.initialized = flags == 0;
  state.sticky = 0;
  return log_call("cuInit");
}
int cuGetErrorName(int status, const char** name) {
  *name = status == 2     ? "CUDA_ERROR_OUT_OF_MEMORY"
          : status == 100 ? "CUDA_ERROR_NO_DEVICE"
          : status == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                          : nullptr;
  return *name != nullptr ? 0 : invalid_value;
}
int cuDeviceGetCount(int* count) {
  return call("cuDeviceGetCount", false, [&] { *count = 1; });
}
int cuDeviceGet(int* device, int ordinal) {
  return call("cuDeviceGet", false, [&] { *device = ordinal; });
}
int cuDeviceGetName(char* name, int room, int /*device*/) {
  return call("cuDeviceGetName", false, [&] { std::strncpy(name, "Stand-in GPU", room); });
}
int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  static const std::map<int, int> known = {{1, 512},       {2, 512},   {3, 512},       {4, 64},
                                           {5, INT32_MAX}, {6, 65535}, {7, 65535},     {12, 65536},
                                           {75, 8},        {76, 7},    {97, 96 * 1024}};
  return call("cuDeviceGetAttribute", false, [&] {
    if (!known.contains(attribute)) return invalid_value;
    *value = known.at(attribute);
    return 0;
  });
}
int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  return call("cuDevicePrimaryCtxRetain", false, [&] { *context = &state; });
}
int cuDevicePrimaryCtxRelease_v2(int /*device*/) {
  return call("cuDevicePrimaryCtxRelease_v2", false, [] {});
}
int cuCtxSetCurrent(void* context) {
  return call("cuCtxSetCurrent", false, [&] { State::current = context; });
}
int cuCtxSynchronize() {
  return call("cuCtxSynchronize", true, [] {
    while (!state.waiting.empty()) catch_up(state.waiting.begin()->first);
  });
}
int cuStreamSynchronize(void* stream) {
  return call("cuStreamSynchronize", true, [&] { catch_up(stream); });
}

int cuMemAlloc_v2(void** memory, size_t bytes) {
  return call("cuMemAlloc_v2", true, [&] {
    if (bytes == 0) return invalid_value;
    *memory = operator new(bytes, std::align_val_t{256});
    state.allocations[*memory] = bytes;
    return 0;
  });
}
int cuMemFree_v2(void* memory) {
  const bool is_known = state.allocations.erase(memory) == 1;
  if (is_known) operator delete(memory, std::align_val_t{256});
  return call("cuMemFree_v2", true, [&] { return is_known ? 0 : invalid_value; });
}
int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) {
  return call("cuMemcpyHtoD_v2", true, [&] { return copy(to, from, to, bytes); });
}
int cuMemcpyHtoDAsync_v2(void* to, const char* from, size_t bytes, void* stream) {
  return call("cuMemcpyHtoDAsync_v2", true, [&] {
    enqueue(stream, [to, staged = std::string(from, bytes)] {
      copy(to, staged.data(), to, staged.size());
    });
  });
}
int cuMemcpyDtoH_v2(void* to, void* from, size_t bytes) {
  return call("cuMemcpyDtoH_v2", true, [&] { return copy(to, from, from, bytes); });
}

int cuModuleLoadData(Module** module, const char* image) {
  return call("cuModuleLoadData", true, [&] { *module = new Module{.source = image}; });
}
/// It cannot run a cubin, so it takes the source that lies beside it.
int cuModuleLoad(Module** module, const char* path) {
  return call("cuModuleLoad", true, [&] {
    if (!std::filesystem::exists(path)) return not_found;
    *module = new Module{.source = read_file(std::filesystem::path(path).replace_extension(".cu"))};
    return 0;
  });
}
int cuModuleUnload(Module* module) {
  delete module;
  return call("cuModuleUnload", true, [] {});
}
int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return call("cuModuleGetFunction", true, [&] {
    if (!module->source.contains(std::string(name) + '(')) return not_found;
    *function = &module->functions.try_emplace(name, module, name).first->second;
    return 0;
  });
}
int cuFuncSetAttribute(Function* function, int attribute, int value) {
  return call("cuFuncSetAttribute", true, [&] {
    function->most_dynamic_bytes = value;
    return attribute == 8 ? 0 : invalid_value;
  });
}
int cuLaunchKernel(Function* function, unsigned bx, unsigned by, unsigned bz, unsigned tx,
                   unsigned ty, unsigned tz, unsigned shared_bytes, void* stream, void** arguments,
                   void** /*extra*/) {
  return call("cuLaunchKernel", true, [&] {
    if (shared_bytes > function->most_dynamic_bytes || bx * by * bz * tx * ty * tz == 0)
      return invalid_value;
    const std::string_view source = function->module->source;
    const std::string_view head = source.substr(source.find(function->name + '('));
    // Every parameter is a pointer.
    std::vector<void*> values(std::ranges::count(head.substr(0, head.find(')')), '*'));
    for (size_t i = 0; i < values.size(); ++i) values[i] = *static_cast<void**>(arguments[i]);
    enqueue(stream, [=]() mutable {
      std::vector<void*> places;
      places.reserve(values.size());
      for (void*& value : values) places.push_back(static_cast<void*>(&value));
      function->module->code.launch(function->name, {{bx, by, bz}, {tx, ty, tz}, shared_bytes},
                                    places.data());
    });
    return 0;
  });
}

int cuEventCreate(Clock::time_point** event, unsigned /*flags*/) {
  static std::array<Clock::time_point, 16> events;
  static size_t made = 0;
  return call("cuEventCreate", true, [&] { *event = &events[made++ % events.size()]; });
}
int cuEventDestroy_v2(Clock::time_point* /*event*/) {
  return call("cuEventDestroy_v2", true, [] {});
}
int cuEventRecord(Clock::time_point* event, void* /*stream*/) {
  return call("cuEventRecord", true, [&] { *event = Clock::now(); });
}
int cuEventElapsedTime(float* milliseconds, Clock::time_point* start, Clock::time_point* end) {
  return call("cuEventElapsedTime", true, [&] {
    *milliseconds = std::chrono::duration<float, std::milli>(*end - *start).count();
  });
}
int cuEventElapsedTime_v2(float* milliseconds, Clock::time_point* start, Clock::time_point* end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

// Its "cubin", and its PTX, is the source itself.
const char* nvrtcGetErrorString(int /*status*/) {
  return "NVRTC_ERROR";
}
int nvrtcGetNumSupportedArchs(int* count) {
  *count = 1;
  return log_call("nvrtcGetNumSupportedArchs");
}
int nvrtcGetSupportedArchs(int* architectures) {
  *architectures = 87;
  return log_call("nvrtcGetSupportedArchs");
}
int nvrtcCreateProgram(std::string** program, const char* source, const char* /*name*/,
                       int /*headers*/, const char** /*texts*/, const char** /*names*/) {
  const int status = log_call("nvrtcCreateProgram");
  if (status == 0) *program = new std::string(source);
  return status;
}
int nvrtcCompileProgram(std::string* /*program*/, int /*count*/, const char** /*options*/) {
  return log_call("nvrtcCompileProgram");
}
int nvrtcGetCUBINSize(std::string* program, size_t* size) {
  *size = program->size();
  return log_call("nvrtcGetCUBINSize");
}
int nvrtcGetCUBIN(std::string* program, char* image) {
  program->copy(image, program->size());
  return log_call("nvrtcGetCUBIN");
}
int nvrtcGetPTXSize(std::string* program, size_t* size) {
  *size = program->size();
  return log_call("nvrtcGetPTXSize");
}
int nvrtcGetPTX(std::string* program, char* text) {
  program->copy(text, program->size());
  return log_call("nvrtcGetPTX");
}
int nvrtcGetProgramLogSize(std::string* /*program*/, size_t* size) {
  *size = 1;
  return log_call("nvrtcGetProgramLogSize");
}
int nvrtcGetProgramLog(std::string* /*program*/, char* log) {
  *log = '\0';
  return log_call("nvrtcGetProgramLog");
}
int nvrtcDestroyProgram(std::string** program) {
  delete *program;
  return log_call("nvrtcDestroyProgram");
}

}  // extern "C"

// NOLINTEND(readability-identifier-naming)
