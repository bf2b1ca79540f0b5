#include "fuzz/graph/case_file.h"

#include <fmt/core.h>

#include "fuzz/graph/data_sets.h"

namespace tilesmith::fuzz {
namespace {

/// Protocol buffers end at 2 GiB, and the graph needs some of that.
constexpr size_t most_bytes = size_t{2000} << 20U;

}  // namespace

OnnxModel decode_case(std::string_view bytes) {
  // No folder can have this path, so external data is never found, wherever the fuzzer runs.
  OnnxModel model = decode_onnx(std::string(bytes), "/dev/null/model.onnx");
  model.path = "model.onnx";
  return model;
}

std::string case_of_model(const std::filesystem::path& file) {
  OnnxModel model = read_onnx(file);
  embed_data_sets(model, read_data_sets(model));
  size_t bytes = 0;
  for (const auto& [name, values] : model.initializers) bytes += values.bytes().size();
  if (bytes > most_bytes) {
    throw InputError(fmt::format("{}: its weights and data have {} MiB, and a case holds {} MiB",
                                 file.string(), bytes >> 20U, most_bytes >> 20U));
  }
  return encode_onnx(model);
}

}  // namespace tilesmith::fuzz
