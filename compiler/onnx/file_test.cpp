#include "onnx/file.h"

#include "onnx/testing.h"
#include "support/files/writing.h"

namespace tilesmith {
namespace {

class OnnxFile : public testing::Test {
 protected:
  OnnxFile() { write_file(root + "/model/data.bin", "..\1\2\3\4"); }
  ~OnnxFile() override { std::filesystem::remove_all(root); }

  /// A model whose initializer `w` is u8[4].
  OnnxModel with_external(const std::map<std::string, std::string>& entries) const {
    onnx::ModelProto proto = onnx_proto("() => (uint8 y) <uint8[4] w = {0}> { y = Abs(w) }");
    onnx::TensorProto& tensor = *proto.mutable_graph()->mutable_initializer(0);
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : entries) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    write_file(file, proto.SerializeAsString(), vouched_for);
    return read_onnx(file);
  }

  std::string external_error(const std::map<std::string, std::string>& entries) const {
    return input_error_of([&] { with_external(entries); });
  }

  std::string root = testing::TempDir() + "tilesmith-onnx-" + std::to_string(getpid());
  std::string file = root + "/model/model.onnx";
};

TEST_F(OnnxFile, ReadsExternalData) {
  const OnnxModel model = with_external({{"location", "data.bin"}, {"offset", "2"}});
  EXPECT_EQ(text_of(model.initializers.at("w")), "u8[4] = [1, 2, 3, 4]");
}

TEST_F(OnnxFile, RefusesExternalDataThatIsMissingOrShort) {
  EXPECT_TRUE(external_error({{"location", "gone.bin"}}).contains("\"gone.bin\" cannot be read"));
  EXPECT_TRUE(external_error({{"location", "."}}).contains("is not a plain file"));
  for (const char* offset : {"3", "9223372036854775807"}) {
    EXPECT_TRUE(
        external_error({{"location", "data.bin"}, {"offset", offset}}).contains("is short"));
  }
  EXPECT_TRUE(external_error({{"location", "data.bin"}, {"offset", "-1"}}).contains("not a size"));
  EXPECT_TRUE(external_error({{"location", "data.bin"}, {"length", "6"}}).contains("length is 6"));
}

TEST_F(OnnxFile, RefusesExternalDataOutsideTheFolder) {
  const std::string other = root + "/model-other.bin";
  write_file(other, "1234");
  std::filesystem::create_symlink(other, root + "/model/link.bin");
  for (const std::string& location :
       std::vector<std::string>{other, "../model-other.bin", "link.bin"}) {
    EXPECT_TRUE(external_error({{"location", location}}).ends_with("outside the model's folder"));
  }
}

TEST_F(OnnxFile, EveryTruncationIsBadInput) {
  const std::string whole =
      onnx_proto("(float[2] x) => (float y) <float[2] w = {1, 2}> { y = Add(x, w) }")
          .SerializeAsString();
  for (size_t size = 0; size < whole.size(); ++size) {
    write_file(file, whole.substr(0, size), vouched_for);
    EXPECT_TRUE(input_error_of([&] { read_onnx(file); }).contains("truncated")) << size;
  }
}

TEST_F(OnnxFile, ReadsATensorFromItsTypedField) {
  onnx::TensorProto tensor;
  tensor.set_data_type(onnx::TensorProto::FLOAT16);
  tensor.add_dims(1);
  tensor.add_int32_data(0xc100);
  write_file(file, tensor.SerializeAsString(), vouched_for);
  EXPECT_EQ(text_of(read_onnx_tensor(file).values), "f16[1] = [-2.5]");

  tensor.add_dims(int64_t{1} << 40);
  write_file(file, tensor.SerializeAsString(), vouched_for);
  EXPECT_TRUE(input_error_of([&] { read_onnx_tensor(file); }).ends_with("but there are 1"));
}

}  // namespace
}  // namespace tilesmith
