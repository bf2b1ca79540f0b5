#include "runtime/gpu/nvrtc.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

Nvrtc::Output Nvrtc::compile(const std::string& source, int architecture) const {
  const auto beyond = std::ranges::upper_bound(architectures_, architecture);
  if (beyond == architectures_.begin()) {
    throw MissingDependency(
        fmt::format("this NVRTC starts at sm_{}. An older CUDA Toolkit compiles for sm_{}",
                    oldest_architecture(), architecture));
  }
  const bool is_cubin = beyond[-1] == architecture;
  const std::string option =
      fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", beyond[-1]);
  std::array options = {option.c_str(), "--ptxas-options=-v"};

  NvrtcProgram program = nullptr;
  call("nvrtcCreateProgram", &program, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
  std::unique_ptr<NvrtcProgram, int (*)(NvrtcProgram*)> owner(
      &program, library_.get<int(NvrtcProgram*)>("nvrtcDestroyProgram"));
  const bool compiled = library_.get<int(NvrtcProgram, int, const char**)>("nvrtcCompileProgram")(
                            program, is_cubin ? 2 : 1, options.data()) == 0;
  const auto fetch = [&](const std::string& getter) {
    size_t size = 0;
    call((getter + "Size").c_str(), program, &size);
    std::string result(size, '\0');
    call(getter.c_str(), program, result.data());
    return result;
  };
  const std::string log = fetch("nvrtcGetProgramLog");
  if (!compiled) internal_error(fmt::format("NVRTC rejects the generated code:\n{}", log.c_str()));
  Output output = {{architecture, is_cubin ? fetch("nvrtcGetCUBIN") : "", fetch("nvrtcGetPTX")},
                   log};
  std::erase(output.images.ptx, '\0');
  call("nvrtcDestroyProgram", owner.release());
  return output;
}

}  // namespace tilesmith
