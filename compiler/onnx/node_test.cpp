// ONNX's own node tests. Each gives its stored outputs, or needs an operator that Tilesmith lacks.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "onnx/testing.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

void expect_close(const Array& actual, const Array& expected) {
  ASSERT_EQ(to_string(actual.type(), actual.shape()), to_string(expected.type(), expected.shape()));
  for (int64_t offset = 0; offset < actual.size(); ++offset) {
    if (is_float(actual.type()) && std::isfinite(expected.float_at(offset))) {
      const double value = expected.float_at(offset);
      // The stored values are rounded too, and some of them lie next to a cancellation.
      ASSERT_NEAR(actual.float_at(offset), value, 1e-6 + (1e-3 * std::abs(value))) << offset;
    } else {
      ASSERT_EQ(to_string(actual, offset), to_string(expected, offset)) << offset;
    }
  }
}

void run_node_test(const fs::path& folder) {
  const auto stored = [&](const std::string& kind, size_t place) {
    return read_onnx_tensor(folder / "test_data_set_0" / (kind + std::to_string(place) + ".pb"))
        .values;
  };
  const OnnxModel onnx = read_onnx(folder / "model.onnx");
  Arrays inputs;
  for (const OnnxInput& input : onnx.inputs)
    inputs.emplace(input.name, stored("input_", inputs.size()));
  const Arrays outputs = outputs_of(onnx, inputs);
  for (size_t place = 0; place < onnx.outputs.size(); ++place) {
    expect_close(outputs.at(onnx.outputs[place]), stored("output_", place));
  }
}

/// Their stored outputs contradict the specification, and ONNX has since corrected them.
bool is_known_to_be_wrong(const std::string& test) {
  constexpr auto starts = std::to_array<std::string_view>({
      // They wrap a result that must saturate.
      "test_qlinearmatmul_2D_int8",
      "test_qlinearmatmul_3D_int8",
      // They align the corners of a fractional length.
      "test_resize_downsample_scales_cubic_align_corners",
      "test_resize_downsample_scales_linear_align_corners",
  });
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return test.starts_with(start); });
}

/// A test of an operator that Tilesmith has may not be.
bool may_be_refused(std::string_view message) {
  return message.contains("these operators are not supported");
}

/// In shards, which ctest runs side by side.
constexpr int node_test_shards = 4;

/// Runs a shard of the tests in the folder that `variable` names, or else in `usual`.
void run_node_tests(const char* variable, const std::string& usual, size_t shard) {
  const char* chosen = std::getenv(variable);
  const fs::path root = chosen != nullptr ? chosen : TILESMITH_SOURCE_DIR "/../shared/" + usual;
  if (!fs::is_directory(root)) GTEST_SKIP() << "set " << variable << ": there is no " << root;

  std::vector<fs::path> folders;
  for (const fs::path& folder : fs::directory_iterator(root)) {
    if (fs::exists(folder / "model.onnx") && !is_known_to_be_wrong(folder.filename()))
      folders.push_back(folder);
  }
  std::ranges::sort(folders);
  int ran = 0;
  int refused = 0;
  for (size_t place = shard; place < folders.size(); place += node_test_shards) {
    SCOPED_TRACE(folders[place]);
    try {
      run_node_test(folders[place]);
      ++ran;
    } catch (const InputError& error) {
      EXPECT_TRUE(may_be_refused(error.what())) << error.what();
      ++refused;
    } catch (const InternalError& error) {
      ADD_FAILURE() << error.what();
    }
  }
  std::cout << ran << " ran, " << refused << " not supported\n";
  EXPECT_GT(ran, refused);
}

using OnnxNodeTests = testing::TestWithParam<int>;

TEST_P(OnnxNodeTests, PassOrAreNotSupported) {
  run_node_tests("TILESMITH_ONNX_NODE", "onnx-node", GetParam());
}

TEST_P(OnnxNodeTests, MorePassOrAreNotSupported) {
  run_node_tests("TILESMITH_ONNX_NODE_MORE", "onnx-node-more", GetParam());
}

INSTANTIATE_TEST_SUITE_P(Shard, OnnxNodeTests, testing::Range(0, node_test_shards));

}  // namespace
}  // namespace tilesmith
