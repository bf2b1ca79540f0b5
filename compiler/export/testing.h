// For tests that export a workload, and build programs against it.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "export/export.h"
#include "graph/run_testing.h"
#include "ir/text/parse.h"
#include "runtime/api/exported_model.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/process/run_program.h"

namespace tilesmith {

/// Values with which sums and products are exact in any order, on any CPU.
inline Array small_numbers(Type type, const Shape& shape, int64_t seed) {
  Array values(type, shape);
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    const int64_t number = (((offset * offset) + (3 * offset) + seed) % 7) - 3;
    is_float(type) ? values.set_float(offset, static_cast<double>(number))
                   : values.set_int(offset, number);
  }
  return values;
}

/// The workload of a `.tile` file, with values for its consts.
inline Model tile_model(const std::string& text) {
  Model model = {.workload = parse_case(text).workload};
  for (Tensor& tensor : model.workload.tensors) {
    if (tensor.role == Role::Input) model.inputs.push_back({tensor.name.str(), tensor.name});
    if (tensor.role == Role::Output) model.outputs.push_back({tensor.name.str(), tensor.name});
    if (tensor.role == Role::Const) tensor.values = small_numbers(tensor.type, tensor.shape, 1);
  }
  return model;
}

/// Several tasks, with packed weights, parallel loops and an output that is read again. The last
/// tensors need the helper functions of a CPU without f16 or rounding instructions.
inline Model layers() {
  return tile_model(R"(
    input X: f32[24, 40]
    const W: f32[64, 40]
    const V: f32[64, 40]
    let H[i<24, j<64]: f32 = sum(k<40; X[i, k] * W[j, k])
    let R[i<24, j<64]: f32 = max(H[i, j], 0.0)
    output Y[i<24, j<40]: f32 = sum(k<64; R[i, k] * V[k, j])
    let Most[i<24]: f32 = maximum(j<40; Y[i, j])
    output Half[i<24]: f16 = f16(floor(Most[i] / 8.0)) + f16(exp(0.0 * Most[i]))
    output Sign[i<24]: bool = Most[i] > X[i, 0] * 100.0)");
}

inline Arrays inputs_of(const Model& model, int64_t seed = 0) {
  Arrays inputs;
  for (const auto& [name, tensor] : model.inputs) {
    inputs.emplace(
        name, small_numbers(model.workload[tensor].type, model.workload[tensor].shape, seed++));
  }
  return inputs;
}

inline std::string bytes_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size()};
}

inline std::map<std::string, std::string> bytes_of(const Arrays& arrays) {
  std::map<std::string, std::string> bytes;
  for (const auto& [name, values] : arrays) bytes[name] = bytes_of(values);
  return bytes;
}

inline Arrays run_in_process(const Model& model, const Arrays& inputs) {
  ThreadPool pool(1);
  return run_model(model, inputs, pool);
}

/// The message of the error that `act` throws.
template <class Error, class Act>
std::string message_of(const Act& act) {
  try {
    act();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

using Words = std::vector<std::string>;

class ExportTest : public testing::Test {
 protected:
  static std::string source(const std::string& name) { return TILESMITH_SOURCE_DIR "/" + name; }
  static bool can_run(const Words& command) {
    const auto finished = run_program(command);
    return finished && finished->succeeded;
  }

  /// Of a command that must succeed.
  static std::string output_of(const Words& command) {
    const Finished finished =
        run_program(command).value_or(Finished{.output = "it cannot be started"});
    EXPECT_TRUE(finished.succeeded) << command[0] << ": " << finished.output;
    return finished.output;
  }

  /// Returns the path of what it builds.
  std::string build_c(const std::string& name, const Words& arguments) const {
    Words command = {"clang-22", "-fuse-ld=lld", "-Wall",      "-Wextra", "-pedantic",
                     "-Werror",  "-I",           folder_ / "", "-o",      folder_ / name};
    command.insert(command.end(), arguments.begin(), arguments.end());
    output_of(command);
    return folder_ / name;
  }

  ScratchFolder folder_;
  std::string library_ = folder_ / "model.so";
};

}  // namespace tilesmith
