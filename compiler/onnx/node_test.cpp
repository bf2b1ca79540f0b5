// ONNX's own node tests. Each gives its stored outputs, or is refused as not supported.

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

/// In shards, which ctest runs side by side.
constexpr int node_test_shards = 4;
using OnnxNodeTests = testing::TestWithParam<int>;

TEST_P(OnnxNodeTests, PassOrAreNotSupported) {
  const char* chosen = std::getenv("TILESMITH_ONNX_NODE");
  const fs::path root = chosen != nullptr ? chosen : TILESMITH_SOURCE_DIR "/../shared/onnx-node";
  if (!fs::is_directory(root)) GTEST_SKIP() << "set TILESMITH_ONNX_NODE: there is no " << root;

  std::vector<fs::path> folders;
  for (const fs::path& folder : fs::directory_iterator(root)) {
    if (fs::exists(folder / "model.onnx")) folders.push_back(folder);
  }
  std::ranges::sort(folders);
  int ran = 0;
  int refused = 0;
  for (size_t place = GetParam(); place < folders.size(); place += node_test_shards) {
    SCOPED_TRACE(folders[place]);
    try {
      run_node_test(folders[place]);
      ++ran;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view(error.what()).contains("not supported")) << error.what();
      ++refused;
    } catch (const InternalError& error) {
      ADD_FAILURE() << error.what();
    }
  }
  std::cout << ran << " ran, " << refused << " not supported\n";
  // Of the operators that Tilesmith has, hardly any test may be refused.
  EXPECT_GT(ran, 50 * refused);
}

INSTANTIATE_TEST_SUITE_P(Shard, OnnxNodeTests, testing::Range(0, node_test_shards));

}  // namespace
}  // namespace tilesmith
