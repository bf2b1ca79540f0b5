// Writes a model as one shared library, with its weights and its runtime, and a C header.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "driver/compile.h"
#include "graph/model.h"
#include "graph/partition.h"
#include "ir/case.h"

namespace tilesmith {

struct ExportOptions {
  Target target;
  Cpu cpu = native_cpu();
  /// For programs that are built with AddressSanitizer: every access is checked, and no two tensors
  /// of the model share a block of memory.
  bool sanitize = false;
  /// By the names of the inputs: the seeds from which `tilesmith run` generates their values.
  std::map<std::string, uint64_t> seeds;
  /// Generated values for the inputs that hold indices, which a seed alone would not keep in range.
  Arrays indices = {};
  /// Those at which inputs are pinned or generated. Others are as `usual_sizes` has them.
  SizeValues sample_sizes = {};
  /// The files that the model was read from, which nothing may replace.
  std::vector<std::string> inputs = {};
  /// Hears of each stage, as in `linking`. They take longer the more weights there are.
  std::function<void(std::string_view)> before_stage;

  CompileOptions for_driver() const {
    return {.schedule = {.target = target},
            .code = {.cpu = cpu, .sanitize = sanitize, .with_setup = false}};
  }
};

/// Throws InputError or MissingDependency if `export_library` would, for its path or its options.
void require_exportable(const std::string& path, const ExportOptions& options);

/// `model.h` for `model.so`.
std::string header_path(const std::string& library_path);

/// `modules` are each task's, compiled with `for_driver`, and every const has its values. Neither
/// file takes its name until both are whole.
void export_library(const Model& model, std::span<const TaskCall> calls,
                    std::span<const Module> modules, const std::string& path,
                    const ExportOptions& options = {});

/// Runs the graph passes, compiles under default schedules, and exports.
void export_model(Model model, const std::string& path, const ExportOptions& options = {});

}  // namespace tilesmith
