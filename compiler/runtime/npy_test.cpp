#include "runtime/npy.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "support/error.h"

namespace tilesmith {
namespace {

using namespace std::string_literals;

std::string npy_file(char version, const std::string& header, const std::string& data) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::vector<int64_t> npy_integers(const Array& array) {
  std::vector<int64_t> values(array.size());
  for (int64_t offset = 0; offset < array.size(); ++offset) values[offset] = array.int_at(offset);
  return values;
}

std::string npy_error(const std::string& contents) {
  try {
    decode_npy(contents);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Npy, WritesWhatNumPyWritesButForSomeBlanks) {
  Array array(Type::I16, {2});
  array.set_int(0, 1);
  array.set_int(1, -2);
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,),       }";
  header.resize(117, ' ');
  EXPECT_EQ(encode_npy(array), npy_file(1, header + "\n", "\x01\x00\xfe\xff"s));
}

TEST(Npy, EveryTypeAndRankSurvives) {
  for (const Type type : data_types) {
    for (const Shape& shape : {Shape{}, Shape{0}, Shape{3}, Shape{2, 1, 3}, Shape(30000, 1)}) {
      Array array(type, shape);
      for (int64_t offset = 0; offset < array.size(); ++offset) array.set_int(offset, offset + 1);
      const Array read = decode_npy(encode_npy(array));
      EXPECT_EQ(read.type(), type);
      EXPECT_EQ(read.shape(), shape);
      EXPECT_TRUE(std::ranges::equal(read.bytes(), array.bytes()));
    }
  }
}

TEST(Npy, ReadsBigEndianAndFortranOrderInEachVersion) {
  for (const char version : {'\1', '\2', '\3'}) {
    const Array array =
        decode_npy(npy_file(version, "{\"shape\":(2,3),'fortran_order':True,'descr':'>u2'}",
                            "\0\1\0\4\0\2\0\5\0\3\1\0"s));
    EXPECT_EQ(array.shape(), (Shape{2, 3}));
    EXPECT_EQ(npy_integers(array), (std::vector<int64_t>{1, 2, 3, 4, 5, 256}));
  }
}

TEST(Npy, ABoolIsZeroOrOne) {
  const std::string header = "{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}";
  EXPECT_EQ(npy_integers(decode_npy(npy_file(1, header, "\0\1\xff"s))),
            (std::vector<int64_t>{0, 1, 1}));
}

TEST(Npy, SaysWhatIsWrong) {
  const auto with = [](const std::string& code, const std::string& shape) {
    return npy_file(1, "{'descr': " + code + ", 'fortran_order': False, 'shape': " + shape + "}",
                    "1234");
  };
  EXPECT_EQ(npy_error("PK\3\4"), "this is not an .npy file");
  EXPECT_EQ(npy_error(npy_file(4, "{}", "")), "version 4 of the .npy format is not supported");
  EXPECT_EQ(npy_error(npy_file(1, "{}", "")), "the header is damaged");
  EXPECT_EQ(npy_error(with("'<c8'", "()")), "the element type \"<c8\" is not supported");
  EXPECT_EQ(npy_error(with("[('a', '<f4')]", "()")), "arrays of records are not supported");
  EXPECT_EQ(npy_error(with("'<f4'", "(-1,)")), "the extent -1 is negative");
  EXPECT_EQ(npy_error(with("'<f4'", "(100000000000,)")),
            "f32[100000000000] takes 400000000000 bytes, but there are 4");
}

TEST(Npy, EveryTruncationIsBadInput) {
  const std::string whole = encode_npy(Array(Type::F32, {2, 2}));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(decode_npy(whole.substr(0, size)), InputError) << size;
  }
}

}  // namespace
}  // namespace tilesmith
