// A bundle: GPU cases packed for a machine that has a CUDA Toolkit and a GPU, and no Tilesmith.
//
//   manifest.txt        the format's version, then each case's buffers and launches
//   kernels/N.cu        the code of some cases
//   cases/N.tile        a case, which `check` replays
//   cases/N.inputs      its inputs and consts, as bytes
//   cases/N.expected    the bounds of its outputs
//   run.sh, runner.cpp  what makes results.txt of these
#pragma once

#include <filesystem>
#include <optional>

#include "codegen/gpu/source.h"
#include "ir/case.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {

inline constexpr std::string_view bundle_header = "tilesmith-bundle 1";

class BundleWriter {
 public:
  /// Throws InputError if the folder holds anything.
  explicit BundleWriter(std::filesystem::path folder);

  /// Returns false, and adds nothing, if the case is refused. Its target is CUDA.
  bool add(const Case& tile);
  int size() const { return cases_; }
  /// No file takes its name before this.
  void finish();

 private:
  void end_module();

  std::filesystem::path folder_;
  Writes writes_;
  std::string manifest_;
  std::optional<GpuSource> source_;
  int modules_ = 0;
  int cases_ = 0;
};

struct BundleResults {
  struct Outcome {
    std::string file;                    ///< The case's `.tile`.
    std::optional<std::string> failure;  ///< What was wrong, or that it never ran.
    std::optional<double> milliseconds;
  };

  std::string device;
  std::vector<Outcome> cases;
  /// Each tool of compute-sanitizer, with `passed`, `failed` or `skipped`.
  std::vector<std::pair<std::string, std::string>> sanitizers;
};

/// Judges results.txt by the bounds in the bundle. Throws InputError.
BundleResults read_bundle(const std::filesystem::path& folder);

}  // namespace tilesmith::fuzz
