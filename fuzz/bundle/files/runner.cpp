// Runs the cases of manifest.txt from one on, and appends what they give to a file. run.sh calls
// it.
//
//   runner --time|--once RESULTS FIRST

#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

constexpr unsigned seconds_for_a_case = 120;
constexpr int timed_runs = 5;
constexpr char poison = '\xa5';

std::ofstream results;

void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  if (cuGetErrorName(status, &name) != CUDA_SUCCESS) name = "an unknown error";
  results << "error " << call << " failed: " << name << std::endl;
  std::cerr << call << " failed: " << name << '\n';
  std::exit(1);
}
#define CALL(function, ...) check(function(__VA_ARGS__), #function)

struct Buffer {
  std::string role;  // given, output or scratch
  size_t bytes;
  CUdeviceptr address;
};

struct Launch {
  std::string phase;  // setup or body
  std::string function;
  unsigned shape[7];  // Blocks, threads, and bytes of dynamic shared memory.
  std::vector<size_t> arguments;
};

struct Case {
  std::string name;
  std::string module;
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
};

std::vector<Case> read_manifest() {
  std::ifstream manifest("manifest.txt");
  std::vector<Case> cases;
  for (std::string word; manifest >> word;) {
    if (word == "case") {
      cases.emplace_back();
      manifest >> cases.back().name >> cases.back().module;
    } else if (word == "buffer") {
      Buffer buffer{};
      manifest >> buffer.role >> buffer.bytes;
      cases.back().buffers.push_back(buffer);
    } else if (word == "setup" || word == "body") {
      Launch launch{word, {}, {}, {}};
      size_t count = 0;
      manifest >> launch.function;
      for (unsigned& number : launch.shape) manifest >> number;
      manifest >> count;
      launch.arguments.resize(count);
      for (size_t& argument : launch.arguments) manifest >> argument;
      cases.back().launches.push_back(launch);
    }
  }
  return cases;
}

void launch_all(Case& one, CUmodule module, const std::string& phase) {
  for (const Launch& launch : one.launches) {
    if (launch.phase != phase) continue;
    CUfunction function = nullptr;
    CALL(cuModuleGetFunction, &function, module, launch.function.c_str());
    const unsigned* n = launch.shape;
    if (n[6] > 0)
      CALL(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, n[6]);
    std::vector<void*> places;
    for (const size_t argument : launch.arguments) places.push_back(&one.buffers[argument].address);
    CALL(cuLaunchKernel, function, n[0], n[1], n[2], n[3], n[4], n[5], n[6], nullptr, places.data(),
         nullptr);
  }
}

void run(Case& one, CUmodule module) {
  std::ifstream inputs("cases/" + one.name + ".inputs", std::ios::binary);
  for (Buffer& buffer : one.buffers) {
    std::string bytes(std::max<size_t>(buffer.bytes, 1), poison);
    if (buffer.role == "given") inputs.read(&bytes[0], buffer.bytes);
    CALL(cuMemAlloc, &buffer.address, bytes.size());
    CALL(cuMemcpyHtoD, buffer.address, bytes.data(), bytes.size());
  }
  launch_all(one, module, "setup");
  launch_all(one, module, "body");
  check(cuCtxSynchronize(), "cuCtxSynchronize");

  std::string text;
  for (const Buffer& buffer : one.buffers) {
    if (buffer.role != "output" || buffer.bytes == 0) continue;
    std::vector<unsigned char> bytes(buffer.bytes);
    CALL(cuMemcpyDtoH, bytes.data(), buffer.address, bytes.size());
    for (const unsigned char byte : bytes)
      text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  results << "outputs " << text << std::endl;
}

float least_milliseconds(Case& one, CUmodule module, CUevent start, CUevent end) {
  float least = 0;
  for (int i = 0; i < timed_runs; ++i) {
    CALL(cuEventRecord, start, nullptr);
    launch_all(one, module, "body");
    CALL(cuEventRecord, end, nullptr);
    check(cuCtxSynchronize(), "cuCtxSynchronize");
    float milliseconds = 0;
    CALL(cuEventElapsedTime, &milliseconds, start, end);
    least = i == 0 ? milliseconds : std::min(least, milliseconds);
  }
  return least;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool is_timed = std::string(argv[1]) == "--time";
  results.open(argv[2], std::ios::app);

  CUdevice device = 0;
  CUcontext context = nullptr;
  CUevent start = nullptr;
  CUevent end = nullptr;
  char name[256] = {};
  CALL(cuInit, 0);
  CALL(cuDeviceGet, &device, 0);
  CALL(cuDeviceGetName, name, sizeof name - 1, device);
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  CALL(cuEventCreate, &start, 0);
  CALL(cuEventCreate, &end, 0);
  results << "device " << name << std::endl;

  std::vector<Case> cases = read_manifest();
  CUmodule module = nullptr;
  std::string loaded;
  for (size_t i = std::stoul(argv[3]); i < cases.size(); ++i) {
    Case& one = cases[i];
    results << "case " << one.name << std::endl;
    // A sanitizer's report stands under the case that it is about.
    if (!is_timed) std::cout << "case " << one.name << std::endl;
    alarm(is_timed ? seconds_for_a_case : 10 * seconds_for_a_case);
    if (loaded != one.module) {
      if (module != nullptr) CALL(cuModuleUnload, module);
      loaded = one.module;
      CALL(cuModuleLoad, &module, ("kernels/" + loaded + ".cubin").c_str());
    }
    run(one, module);
    if (is_timed) {
      const float least = least_milliseconds(one, module, start, end);
      results << "milliseconds " << least << std::endl;
    }
    for (const Buffer& buffer : one.buffers) CALL(cuMemFree, buffer.address);
  }
  return results.good() ? 0 : 1;
}
