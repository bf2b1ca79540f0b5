#include "cli/job/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "driver/device_kernel.h"
#include "oracle/lanes/algebra.h"
#include "oracle/native/ptx_code.h"
#include "support/text/spelling.h"

namespace tilesmith::cli {
namespace {

/// The number in `pattern`, within what `ptxas` says of a function. Nothing if that is silent.
std::optional<int64_t> reported(const std::string& log, const std::string& function,
                                const char* pattern) {
  const size_t begin = log.find(fmt::format("entry function '{}'", function));
  if (begin == std::string::npos) return std::nullopt;
  const std::string own = log.substr(begin, log.find("entry function", begin + 1) - begin);
  std::smatch found;
  return std::regex_search(own, found, std::regex(pattern)) ? std::stoll(found[1]) : 0;
}

Json or_null(std::optional<int64_t> number) {
  return number ? Json(*number) : Json();
}

std::string or_unknown(std::optional<int64_t> number) {
  return number ? std::to_string(*number) : "?";
}

std::string beside_least(int64_t count, int64_t least) {
  if (least == 0) return "0";
  return fmt::format("{} ({:.2f})", count, static_cast<double>(count) / static_cast<double>(least));
}

constexpr std::string_view row_format =
    "{:28} {:>8} {:>7} {:>9} {:>7} {:>7} {:>18} {:>18} {:>13} {:>10}";

/// A model's tensors between its tasks hold zeros.
void count_task(const Job& job, size_t place, const Kernel& kernel, const Nvrtc& nvrtc,
                const Console& console, Json::array_t& rows) {
  const auto& [tasks, calls] = job.parts;
  GpuSource source(Target::Kind::Cuda);
  const GpuFunctions functions = source.add(kernel);
  const Nvrtc::Output code = compile_cuda(source.text(), job.target, nvrtc);
  Arrays values = job.tile ? job.inputs : Arrays();
  for (const Tensor& tensor : tasks[place].workload.tensors) {
    if (tensor.role == Role::Const && tensor.values)
      values.emplace(tensor.name.str(), *tensor.values);
  }
  const auto estimates =
      oracle::PtxCode(code.images.ptx).estimate(kernel, functions, job.sizes, values);
  for (const auto& [function, blocks, threads, sampled, counts] : estimates) {
    const std::string name = job.tile ? function : tasks[place].name + "/" + function;
    const auto registers = reported(code.log, function, R"(Used (\d+) registers)");
    const auto spilled = reported(code.log, function, R"((\d+) bytes spill stores)");
    const int64_t dynamic =
        std::ranges::find(functions.body, function, &GpuFunction::name)->dynamic_shared_bytes;
    const auto shared =
        reported(code.log, function, R"((\d+) bytes smem)").transform([&](int64_t fixed) {
          return fixed + dynamic;
        });
    console.print(fmt::format(
        row_format, name, blocks, threads, or_unknown(registers), or_unknown(spilled),
        or_unknown(shared), beside_least(counts.global_sectors, counts.least_global_sectors),
        beside_least(counts.shared_wavefronts, counts.least_shared_wavefronts), counts.instructions,
        counts.tensor_instructions));
    Json::object_t row = {{"name", name},
                          {"calls", std::ranges::count(calls, place, &TaskCall::task)},
                          {"blocks", blocks},
                          {"sampled_blocks", sampled},
                          {"threads", threads},
                          {"registers", or_null(registers)},
                          {"spilled_bytes", or_null(spilled)},
                          {"shared_bytes", or_null(shared)}};
    for (const auto& [key, count] : oracle::ptx::Counts::members)
      row.emplace_back(key, counts.*count);
    rows.emplace_back(std::move(row));
  }
}

}  // namespace

Outcome simulate(const Job& job, const Console& console) try {
  if (job.library || job.worker)
    throw InputError("--simulate needs a .tile or an .onnx file, and no --runner");
  if (job.target.kind != Target::Kind::Cuda)
    throw InputError("--simulate counts CUDA kernels" + on_a_hint_line("add --target cuda:sm_80"));
  const Nvrtc nvrtc;
  const std::vector<Task>& tasks = job.parts.tasks;
  const std::vector<Module> modules =
      compile_job(job, tasks, compile_options(job, CompileOptions::Goal::Kernel));
  console.print(
      "Counts from the PTX interpreter, for one call. In brackets: over the least possible.");
  console.print(fmt::format(row_format, "kernel", "blocks", "threads", "registers", "spilled",
                            "shared", "global sectors", "shared wavefronts", "instructions",
                            "tensor"));
  Json::array_t rows;
  for (size_t task = 0; task < tasks.size(); ++task) {
    Console::status("simulating " + tasks[task].name);
    if (!tasks[task].stands_by) count_task(job, task, modules[task].kernel, nvrtc, console, rows);
  }
  return {.json = {{"simulated", true}, {"kernels", std::move(rows)}}};
} catch (const oracle::Fault& fault) {
  internal_error("in the PTX interpreter, " + fault.message);
} catch (const oracle::CannotFollow& obstacle) {
  internal_error("the PTX interpreter cannot follow " + obstacle.what);
}

}  // namespace tilesmith::cli
