// ONNX's test layout: `model.onnx`, and `test_data_set_N/` with `input_K.pb` and `output_K.pb`.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "onnx/file.h"
#include "support/files/scratch_folder.h"

namespace tilesmith {

/// What made stored outputs. A runtime gives a real result, but the reference only some value of
/// each element's range, however wide that is. Where nothing is stored, Tilesmith's own results
/// with no optional graph pass may stand in.
enum class Origin : uint8_t { Runtime, Reference, Unfused };

/// By the model's names for its inputs and outputs.
struct DataSet {
  std::string name;
  Arrays inputs;
  std::optional<Arrays> outputs = {};
  Origin origin = Origin::Runtime;
  bool is_balanced = true;  ///< False for generated values in a style that is not.
};

/// Those beside the model's file, in order. A set may have no outputs at all. Throws InputError.
std::vector<DataSet> read_data_sets(const OnnxModel& onnx);

void write_test_folder(const ScratchFolder& folder, const OnnxModel& onnx,
                       std::span<const DataSet> sets);

/// The files of the data sets in `folder`, relative to it. No link to a folder is entered.
std::vector<std::filesystem::path> data_set_files(const std::filesystem::path& folder);

}  // namespace tilesmith
