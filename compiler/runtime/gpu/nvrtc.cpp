#include "runtime/gpu/nvrtc.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "support/error.h"

namespace tilesmith {
namespace {

using NvrtcProgram = struct OpaqueProgram*;

}  // namespace

template <class... Arguments>
void Nvrtc::call(const char* function, Arguments... arguments) const {
  const int status = library_.get<int(Arguments...)>(function)(arguments...);
  if (status != 0)
    internal_error(fmt::format("{} failed: {}", function,
                               library_.get<const char*(int)>("nvrtcGetErrorString")(status)));
}

Nvrtc::Nvrtc()
    : library_(
          "TILESMITH_NVRTC",
          {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"},
          "It comes with the CUDA Toolkit") {
  int count = 0;
  call("nvrtcGetNumSupportedArchs", &count);
  architectures_.resize(count);
  call("nvrtcGetSupportedArchs", architectures_.data());
}

std::string Nvrtc::compile(const std::string& source, int architecture) const {
  return translate(source, architecture, true);
}

std::string Nvrtc::compile_to_ptx(const std::string& source, int architecture) const {
  return translate(source, architecture, false);
}

std::string Nvrtc::translate(const std::string& source, int architecture, bool wants_cubin) const {
  const auto beyond = std::ranges::upper_bound(architectures_, architecture);
  if (beyond == architectures_.begin()) {
    throw MissingDependency(
        fmt::format("this NVRTC starts at sm_{}. An older CUDA Toolkit compiles for sm_{}",
                    oldest_architecture(), architecture));
  }
  const bool is_cubin = wants_cubin && beyond[-1] == architecture;
  const std::string option =
      fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", beyond[-1]);
  const char* options = option.c_str();

  NvrtcProgram program = nullptr;
  call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  std::unique_ptr<NvrtcProgram, int (*)(NvrtcProgram*)> owner(
      &program, library_.get<int(NvrtcProgram*)>("nvrtcDestroyProgram"));
  const bool compiled = library_.get<int(NvrtcProgram, int, const char**)>("nvrtcCompileProgram")(
                            program, 1, &options) == 0;
  const std::string getter = !compiled  ? "nvrtcGetProgramLog"
                             : is_cubin ? "nvrtcGetCUBIN"
                                        : "nvrtcGetPTX";
  size_t size = 0;
  call((getter + "Size").c_str(), program, &size);
  std::string result(size, '\0');
  call(getter.c_str(), program, result.data());
  call("nvrtcDestroyProgram", owner.release());
  if (!compiled)
    internal_error(fmt::format("NVRTC rejects the generated code:\n{}", result.c_str()));
  return result;
}

}  // namespace tilesmith
