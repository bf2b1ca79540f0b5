#include <fmt/format.h>

#include "driver/device_kernel.h"
#include "fuzz/bundle/bounds_file.h"
#include "fuzz/bundle/bundle.h"
#include "ir/text/print.h"
#include "oracle/check/compilation.h"
#include "oracle/semantics/samples.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr int cases_a_module = 50;
constexpr std::string_view script =
#include "run.sh.inc"
    ;
constexpr std::string_view runner =
#include "runner.cpp.inc"
    ;

std::string launch_lines(std::string_view phase, std::span<const GpuFunction> functions) {
  std::string lines;
  for (const GpuFunction& function : functions) {
    const auto [blocks, threads, shared_bytes] = shape_of(function);
    lines += fmt::format("{} {} {} {} {} {} {}\n", phase, function.name, fmt::join(blocks, " "),
                         fmt::join(threads, " "), shared_bytes, function.arguments.size(),
                         fmt::join(function.arguments, " "));
  }
  return lines;
}

}  // namespace

BundleWriter::BundleWriter(fs::path folder)
    : folder_(std::move(folder)), manifest_(std::string(bundle_header) + '\n') {
  if (std::error_code unreadable;
      fs::exists(folder_, unreadable) && !fs::is_empty(folder_, unreadable))
    throw InputError(folder_.string() + " is not empty. A bundle needs a folder of its own");
  require_writable_folder(folder_);
}

bool BundleWriter::add(const Case& tile) {
  const CheckOptions options;
  const oracle::Compilation compilation = oracle::compile_case(tile, options);
  if (compilation.error)
    throw InternalError(compilation.error->message + ", in\n" + to_string(tile));
  if (!compilation.kernel) return false;
  const Kernel& kernel = *compilation.kernel;
  if (!source_) source_.emplace(Target::Kind::Cuda);
  const GpuFunctions functions = source_->add(kernel);
  const Arrays inputs = inputs_for(tile, seeded_style(tile));
  const oracle::Answers answers(tile.workload, inputs, options.iteration_limit,
                                oracle::tile_sizes(compilation.schedule->program()));

  const std::string name = fmt::format("{:04}", cases_);
  std::string given;
  manifest_ += fmt::format("case {} {}\n", name, modules_);
  for (const Buffer& buffer : kernel.parameters) {
    const bool is_given = buffer.role < Role::Let;
    manifest_ += fmt::format("buffer {} {}\n",
                             is_given                      ? "given"
                             : buffer.role == Role::Output ? "output"
                                                           : "scratch",
                             byte_count(buffer.type, buffer.shape));
    if (!is_given) continue;
    const std::span<std::byte> bytes = inputs.at(buffer.name.str()).bytes();
    given.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  manifest_ += fmt::format("buffer scratch {}\n", kernel.workspace.common) +
               launch_lines("setup", functions.setup) + launch_lines("body", functions.body);

  const std::string stem = folder_ / "cases" / name;
  writes_.put(stem + ".tile", to_string(tile));
  writes_.put(stem + ".inputs", given);
  writes_.put(stem + ".expected", write_bounds(answers.outputs()));
  if (++cases_ % cases_a_module == 0) end_module();
  return true;
}

void BundleWriter::end_module() {
  if (source_) writes_.put(folder_ / "kernels" / fmt::format("{}.cu", modules_++), source_->text());
  source_.reset();
}

void BundleWriter::finish() {
  end_module();
  writes_.put(folder_ / "runner.cpp", runner);
  writes_.put(folder_ / "run.sh", script);
  writes_.make_executable(folder_ / "run.sh");
  writes_.put(folder_ / "manifest.txt", manifest_);
  writes_.commit();
}

}  // namespace tilesmith::fuzz
