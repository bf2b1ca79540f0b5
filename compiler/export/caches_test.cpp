// A cache that is given back grows in place, whatever its caller does between the steps.

#include <dlfcn.h>

#include "export/testing.h"
#include "onnx/testing.h"
#include "runtime/api/dlpack.h"
#include "runtime/api/tilesmith.h"
#include "support/choices.h"

namespace tilesmith {
namespace {

Model cached_model() {
  return tile_model(R"(
    size b = 1:3
    size past = 0:4096
    size n = 1:8
    input New: f32[b, 2, n, 4]
    input Past: f32[b, 2, past, 4]
    let Twice[i<b, h<2, t<n, e<4]: f32 = New[i, h, t, e] * 2.0
    output Present[i<b, h<2, t<past + n, e<4]: f32 = select(t < past,
      Past[i, h, t, e], Twice[i, h, t - past, e])
    output Y[i<b, h<2, e<4]: f32 = sum(t<past + n; Present[i, h, t, e] * f32(t % 3)))");
}

class CacheTest : public ExportTest {
 protected:
  void SetUp() override {
    export_model(cached_model(), library_);
    handle_ = dlopen(library_.c_str(), RTLD_NOW);
    ASSERT_NE(handle_, nullptr);
    model_ = reinterpret_cast<decltype(&tilesmith_model)>(dlsym(handle_, "tilesmith_model"))();
    ASSERT_EQ(model_->create(2, &context_, nullptr), TILESMITH_OK);
  }
  void TearDown() override {
    model_->destroy(context_);
    dlclose(handle_);
  }

  int step(const Array& fresh, const DLTensor& past) {
    const std::array inputs = {to_dlpack(fresh), past};
    return model_->run_and_keep(context_, inputs.data(), 2, outputs_.data(), 2, &error_);
  }

  void* handle_ = nullptr;
  const TilesmithModel* model_ = nullptr;
  TilesmithContext* context_ = nullptr;
  std::array<DLTensor, 2> outputs_ = {{{.device = {kDLCPU, 0}}, {.device = {kDLCPU, 0}}}};
  TilesmithError error_ = {};
};

TEST_F(CacheTest, GivesWhatCopyingWould) {
  Model plain = cached_model();
  const Partition parts = optimize(plain, {.skipped = {"cache-layout"}});
  ThreadPool pool(1);
  Executable copying(plain, parts.calls, compile_tasks(parts.tasks), pool);
  Choices choices(1);
  Shape shape;
  for (int turn = 0; turn < 300; ++turn) {
    DLTensor past = outputs_[0];
    Array restart(Type::F32, {0});
    if (turn == 0 || choices.between(0, 19) == 0) {
      restart =
          small_numbers(Type::F32, {choices.between(1, 3), 2, choices.between(0, 5), 4}, turn);
      past = to_dlpack(restart);
    } else if (choices.between(0, 4) == 0) {
      shape.assign(past.shape, past.shape + 4);
      shape[2] = choices.between(0, shape[2]);
      past.shape = shape.data();
    }
    const Array fresh =
        small_numbers(Type::F32, {past.shape[0], 2, choices.between(1, 8), 4}, turn);
    const Arrays& expected = copying.run({{"New", fresh}, {"Past", from_dlpack(past, Type::F32)}});
    ASSERT_EQ(step(fresh, past), TILESMITH_OK) << error_.message;
    ASSERT_EQ(bytes_of(from_dlpack(outputs_[0], Type::F32)), bytes_of(expected.at("Present")))
        << turn;
    ASSERT_EQ(bytes_of(from_dlpack(outputs_[1], Type::F32)), bytes_of(expected.at("Y"))) << turn;
  }
}

TEST_F(CacheTest, MovesOnlyWhenItsLengthHasDoubled) {
  const Array fresh = small_numbers(Type::F32, {1, 2, 1, 4}, 0);
  ASSERT_EQ(step(fresh, to_dlpack(Array(Type::F32, {1, 2, 0, 4}))), TILESMITH_OK);
  int moves = 0;
  for (int turn = 1; turn < 1024; ++turn) {
    const DLTensor past = outputs_[0];
    ASSERT_EQ(step(fresh, past), TILESMITH_OK) << error_.message;
    moves += outputs_[0].data == past.data ? 0 : 1;
  }
  EXPECT_LE(moves, 10);

  DLTensor misread = outputs_[0];
  misread.strides = nullptr;
  EXPECT_EQ(step(fresh, misread), TILESMITH_BAD_INPUT);
  EXPECT_STREQ(error_.message,
               "the input \"Past\" is the cache that the last run gave, but without its strides");
}

TEST_F(ExportTest, WhatAFailedRunWasGivenCanBeGivenAgain) {
  export_model(import_model(onnx_model(
                   R"((float[1, 2, past, 1] Past, float[1, 2, n, 1] New, float[m] Log, int64[1] j)
        => (float Present, float Longer, float y) {
      Present = Concat<axis = 2>(Past, New) flat = ReduceSum<axes = [0, 1, 3], keepdims = 0>(Present)
      Longer = Pad<pads = [0, 1]>(Log) y = Gather(flat, j) })",
                   10)),
               library_);
  void* handle = dlopen(library_.c_str(), RTLD_NOW);
  const auto* model =
      reinterpret_cast<decltype(&tilesmith_model)>(dlsym(handle, "tilesmith_model"))();
  TilesmithContext* context = nullptr;
  ASSERT_EQ(model->create(1, &context, nullptr), TILESMITH_OK);
  const Array one = array_of("f32[1, 2, 1, 1] = [1, 2]");
  const Array many = small_numbers(Type::F32, {1, 2, 40, 1}, 0);
  const Array log = array_of("f32[1] = [7]");
  Array j(Type::I64, {1});
  std::array outputs = {to_dlpack(one), to_dlpack(log), to_dlpack(j)};
  const auto step = [&](const Array& fresh, int64_t index) {
    j.set_int(0, index);
    const std::array inputs = {outputs[0], to_dlpack(fresh), outputs[1], to_dlpack(j)};
    return model->run_and_keep(context, inputs.data(), 4, outputs.data(), 3, nullptr);
  };
  ASSERT_EQ(step(one, 0), TILESMITH_OK);
  ASSERT_NE(outputs[0].strides, nullptr);
  EXPECT_EQ(step(one, 99), TILESMITH_BAD_INPUT);
  EXPECT_EQ(step(many, 99), TILESMITH_BAD_INPUT);
  ASSERT_EQ(step(one, 0), TILESMITH_OK);
  EXPECT_EQ(text_of(from_dlpack(outputs[0], Type::F32)),
            text_of(array_of("f32[1, 2, 3, 1] = [1, 1, 1, 2, 2, 2]")));
  EXPECT_EQ(text_of(from_dlpack(outputs[1], Type::F32)), text_of(array_of("f32[3] = [7, 0, 0]")));
  model->destroy(context);
  dlclose(handle);
}

TEST_F(ExportTest, TheExampleGeneratesTokens) {
  // The next token is the sum of all so far, modulo 7.
  export_model(tile_model(R"(
    size past = 0:64
    size n = 1:8
    input Ids: i64[1, n]
    input Mask: i64[1, past + n]
    input Positions: i64[1, n]
    input Past: i64[1, 2, past, 1]
    let All[i<1, h<2, t<past + n, e<1]: i64 = select(t < past, Past[i, h, t, e], Ids[i, t - past])
    let Total[]: i64 = sum(t<past + n; All[0, 1, t, 0] * Mask[0, t])
    output Logits[i<1, t<n, v<7]: f32 = f32(Total[] % 7 == i64(v))
    output Present[i<1, h<2, t<past + n, e<1]: i64 = All[i, h, t, e])"),
               library_);
  const std::string program =
      build_c("generate", {"-std=c99", source("examples/generate.c"), library_});
  EXPECT_EQ(output_of({program, "5", "1", "2"}), "3 6 5 3 6\n");
}

}  // namespace
}  // namespace tilesmith
