#include "export/link.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "export/embedded.h"
#include "support/error.h"
#include "support/files/scratch_folder.h"
#include "support/process/run_program.h"

namespace tilesmith {
namespace {

/// The driver knows where each system keeps its start-up files and static libraries. lld could be
/// called in process, but it exits on some errors and cannot always be called twice.
constexpr const char* driver = "clang++-22";

std::string library_advice(Architecture architecture) {
  const std::string_view suffix = architecture == host_architecture   ? ""
                                  : architecture == Architecture::X86 ? "-amd64-cross"
                                                                      : "-arm64-cross";
  return fmt::format("the C++ library for {}, which Debian calls libstdc++-12-dev{}",
                     to_string(architecture), suffix);
}

[[noreturn]] void explain_failure(const Link& link, const ScratchFolder& folder,
                                  const std::string& output) {
  if (output.contains("invalid linker name"))
    throw MissingDependency("exporting needs ld.lld-22. Install lld-22");
  if (output.contains("unable to find library") || output.contains("cannot open crt")) {
    throw MissingDependency(
        fmt::format("exporting needs {}:\n{}", library_advice(link.architecture), output));
  }
  for (const std::string cause :
       {strerror(ENOSPC), strerror(EDQUOT), strerror(EFBIG), strsignal(SIGXFSZ)}) {
    if (!output.contains(cause)) continue;
    throw DiskFault(fmt::format(
        "cannot write the library's parts in {}: {}. Set TMPDIR to a folder with more room",
        folder.path().parent_path().string(), cause));
  }
  internal_error("the linker failed:\n" + output);
}

}  // namespace

std::string_view runtime_object(Architecture architecture, bool sanitize) {
  if (architecture == host_architecture)
    return sanitize ? embedded::sanitized_runtime() : embedded::host_runtime();
  if (sanitize) {
    throw InputError(
        fmt::format("only a library for {} can be sanitized here", to_string(host_architecture)));
  }
  if (embedded::cross_runtime().empty()) {
    throw MissingDependency(
        fmt::format("Tilesmith was built without {}. Install that and build again",
                    library_advice(architecture)));
  }
  return embedded::cross_runtime();
}

void link_library(const Link& link, const ScratchFolder& folder, const Sink& sink) {
  const std::string symbols =
      fmt::format("{{ global: tilesmith_model; {}; local: *; }};\n", link.alias);
  std::vector<std::string> command = {
      driver, fmt::format("--target={}", triple_of(link.architecture)), "-shared", "-fuse-ld=lld",
      "-static-libstdc++", "-static-libgcc",
      "-Wl,--gc-sections,--as-needed,--strip-debug,-z,now,-z,noexecstack",
      // The program that loads a sanitized library brings the sanitizer's functions.
      link.sanitize ? "-fsanitize=address" : "-Wl,--no-undefined",
      fmt::format("-Wl,--defsym={}=tilesmith_model", link.alias), "-Xlinker",
      "--version-script=" + folder.write("symbols", symbols),
      // Were the linker to write the file itself, a full disk would crash it.
      "-o", "-", folder.write("runtime.o", runtime_object(link.architecture, link.sanitize))};
  command.insert(command.end(), link.inputs.begin(), link.inputs.end());

  const std::optional<Finished> finished = run_program(command, sink);
  if (!finished)
    throw MissingDependency(
        fmt::format("exporting needs {} to link. Install clang-22 and lld-22", driver));
  if (!finished->succeeded) explain_failure(link, folder, finished->output);
}

}  // namespace tilesmith
