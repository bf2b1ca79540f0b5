// ONNX's test layout: `model.onnx`, and `test_data_set_N/` with `input_K.pb` and `output_K.pb`.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "graph/onnx.h"

namespace tilesmith {

/// What made stored outputs. A runtime gives a real result, but the reference only some value of
/// each element's range, however wide that is.
enum class Origin : uint8_t { Runtime, Reference };

/// By the model's names for its inputs and outputs.
struct DataSet {
  std::string name;
  Arrays inputs;
  std::optional<Arrays> outputs;
  Origin origin = Origin::Runtime;
};

/// The folders of the data sets beside a model, in order.
std::vector<std::filesystem::path> data_set_folders(const std::filesystem::path& model);
/// Throws InputError.
DataSet read_data_set(const std::filesystem::path& folder, const OnnxModel& onnx);

void write_test_folder(const std::filesystem::path& folder, const OnnxModel& onnx,
                       std::span<const DataSet> sets);

}  // namespace tilesmith
