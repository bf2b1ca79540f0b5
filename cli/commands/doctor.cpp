// tilesmith doctor: what this machine can run, and how to get the rest.
#include <fmt/ranges.h>

#include <filesystem>

#include "arith/rules/rules.h"
#include "cli/command.h"
#include "driver/compile.h"
#include "driver/device_kernel.h"
#include "export/export.h"
#include "fuzz/against/adapter.h"
#include "fuzz/isolate.h"
#include "fuzz/reading/second_reading.h"
#include "ir/text/parse.h"
#include "oracle/check/check.h"
#include "oracle/native/oclgrind.h"
#include "oracle/smt/prove.h"
#include "runtime/gpu/host.h"
#include "runtime/gpu/nvrtc.h"
#include "support/files/installation.h"
#include "support/files/scratch_folder.h"
#include "support/machine/memory.h"
#include "support/process/run_program.h"

namespace tilesmith::cli {
namespace {

/// It tries the thing itself, and returns what it found or throws.
struct Probe {
  std::string_view group;
  std::string name;
  std::function<std::string()> attempt;
};

Case sample(const std::string& target) {
  return parse_case(
      fmt::format("target {}\ninput A: f32[8]\noutput B[i<8]: f32 = A[i] + 1.0", target));
}

std::string source_for(const std::string& target) {
  const Case tile = sample(target);
  return device_code(
             std::array{accepted(compile(tile.workload, {}, compile_options(tile.target))).kernel})
      .source;
}

std::string builds_on(const std::unique_ptr<Device>& device, const std::string& target) {
  device->build(source_for(target));
  return device->info().name;
}

std::string cpu_oracles() {
  const Verdict verdict = check(sample("cpu"), {});
  if (verdict.finding) internal_error(verdict.finding->message);
  return fmt::format("{}", fmt::join(verdict.oracles, ", "));
}

std::string z3() {
  smt::Solver solver;
  const Rule rule = parse_rules({.text = "x + 0 -> x"}).front();
  invariant(smt::prove(solver, rule, division_modes).front().answer == smt::Answer::Proved,
            "Z3 proves nothing");
  return "proves rules and simplifications";
}

std::string exports_for(const std::string& cpu) {
  const ScratchFolder folder;
  export_model(whole_model(sample("cpu").workload), folder / "sample.so", {.cpu = cpu_named(cpu)});
  return "--cpu " + cpu;
}

/// Those that come with Tilesmith.
std::string has(std::initializer_list<std::filesystem::path> parts) {
  for (const std::filesystem::path& part : parts) {
    if (!std::filesystem::exists(part))
      throw MissingDependency(part.string() + " is missing. Install or build all of Tilesmith");
  }
  return parts.begin()->string();
}

std::string tunes() {
  if (!run_program(std::array<std::string, 2>{"ld.lld-22", "--version"}))
    throw MissingDependency("candidates are linked by ld.lld-22. Install lld-22");
  return has({companion_program("tilesmith-worker")});
}

std::string has_adapters() {
  const auto python =
      run_program(std::array<std::string, 3>{"python3", "-c", "import ensurepip, venv"});
  if (!python || !python->succeeded)
    throw MissingDependency("adapters need Python. Install python3-venv");
  return has({data_folder("adapters")}) + ", and PyPI on first use";
}

std::string reads_onnx() {
  if (!fuzz::has_second_reading())
    throw MissingDependency(std::string(fuzz::how_to_get_second_reading));
  fuzz::Context context;
  return "ONNX's evaluator and " + fuzz::readers_of(context).peer().title();
}

std::vector<Probe> probes() {
  const auto target = [](const std::string& name) {
    return Probe{"Targets", name, [=] { return builds_on(open_device(parse_target(name)), name); }};
  };
  const bool is_x86 = host_architecture == Architecture::X86;
  return {
      {"Targets", "cpu",
       [] {
         return fmt::format("{}, {} threads, {:.1f} GB", to_string(host_architecture),
                            available_cpus(), static_cast<double>(usable_memory()) / 1e9);
       }},
      target("cuda"),
      target("opencl"),
      {"Oracles", "CPU code", cpu_oracles},
      {"Oracles", "Z3", z3},
      {"Oracles", "second reading", reads_onnx},
      {"Oracles", "GPU simulator", [] { return "built in"; }},
      {"Oracles", "NVRTC",
       [] {
         const Nvrtc nvrtc;
         nvrtc.compile(source_for("cuda"), nvrtc.oldest_architecture());
         return fmt::format("sm_{} and later", nvrtc.oldest_architecture());
       }},
      {"Oracles", "CUDA on the host",
       [] { return builds_on(open_host_device(HostBuild::Watchful), "cuda"); }},
      {"Oracles", "Oclgrind", [] { return builds_on(oracle::open_oclgrind(), "opencl"); }},
      {"Commands", "fuzz",
       [] { return has({companion_program("tilesmith-fuzzer"), data_folder("corpus")}); }},
      {"Commands", "tune", tunes},
      {"Commands", "compile", [] { return exports_for(std::string(native_cpu_name)); }},
      {"Commands", "cross-compile", [=] { return exports_for(is_x86 ? "aarch64" : "x86-64-v3"); }},
      {"Commands", "check --export", [] { return has({companion_program("tilesmith-loader")}); }},
      {"Commands", "--against", has_adapters},
  };
}

/// In a child, since a driver may crash or hang.
std::expected<std::string, std::string> result_of(const Probe& probe) {
  const auto reply = fuzz::isolated([&](const Board&) {
    try {
      return '+' + probe.attempt();
    } catch (const std::exception& error) {
      return '-' + std::string(error.what());
    }
  });
  if (!reply)
    return std::unexpected(fmt::format("{}: {}", reply.error().kind, reply.error().detail));
  if (reply->starts_with('-')) return std::unexpected(reply->substr(1));
  return reply->substr(1);
}

Outcome run_doctor(bool installs, const Console& console) {
  if (fuzz::Context context; installs) fuzz::readers_of(context);
  Json::array_t listed;
  std::string_view group;
  for (const Probe& probe : probes()) {
    if (std::exchange(group, probe.group) != probe.group) console.print(group);
    Console::status("trying " + probe.name);
    const auto result = result_of(probe);
    const std::string& detail = result ? *result : result.error();
    console.print(
        fmt::format("  {:18}{}: {}", probe.name + ':', result ? "ok" : "missing", detail));
    listed.emplace_back(Json::object_t{
        {"group", group}, {"name", probe.name}, {"ok", result.has_value()}, {"detail", detail}});
  }
  return {.json = {{"parts", listed}}};
}

}  // namespace

Command doctor_command() {
  const auto installs = std::make_shared<bool>();
  return {
      .usage = {.name = "doctor",
                .summary = "List the targets and oracles that run here, and how to get the rest",
                .example = "tilesmith doctor",
                .options = {{"--install", installs.get(),
                             "First get the second reading of ONNX from PyPI"}}},
      .run = [installs](const Console& console) { return run_doctor(*installs, console); }};
}

}  // namespace tilesmith::cli
