// The functions of tilesmith.h, called as a C program would.

#include <dlfcn.h>

#include <thread>

#include "export/testing.h"
#include "runtime/api/dlpack.h"
#include "runtime/api/tilesmith.h"

namespace tilesmith {
namespace {

class ApiTest : public ExportTest {
 protected:
  void load(const Model& model) {
    export_model(model, library_);
    handle_.reset(dlopen(library_.c_str(), RTLD_NOW), dlclose);
    api_ = reinterpret_cast<decltype(&tilesmith_model)>(dlsym(handle_.get(), "tilesmith_model"))();
    ASSERT_EQ(api_->create(2, &context_, nullptr), TILESMITH_OK);
  }
  void TearDown() override { api_->destroy(context_); }

  std::shared_ptr<void> handle_;
  const TilesmithModel* api_ = nullptr;
  TilesmithContext* context_ = nullptr;
};

TEST_F(ApiTest, ChecksEachTensorBeforeItRuns) {
  load(tile_model(
      "input A: i32[2, 1, 3]\noutput B[i<2]: i32 = A[i, 0, 2]\noutput C[]: i32 = A[0, 0, 0]"));
  std::array<int32_t, 12> memory = {1, 2, 3, 4, 5, 6, 7};
  std::array<int64_t, 3> numbers = {};
  const auto listed = [&](std::array<int64_t, 3> values) { return (numbers = values).data(); };
  using Tensors = std::array<DLTensor, 3>;
  const auto tensor = [&](const TilesmithPort& port, size_t start) {
    return DLTensor{.data = &memory[start],
                    .device = {kDLCPU, 0},
                    .ndim = port.ndim,
                    .dtype = port.dtype,
                    .shape = const_cast<int64_t*>(port.shape)};
  };
  const auto outcome = [&](const std::function<void(Tensors&)>& change) -> std::string {
    Tensors t = {tensor(api_->inputs[0], 0), tensor(api_->outputs[0], 8),
                 tensor(api_->outputs[1], 10)};
    change(t);
    TilesmithError error;
    const int status = api_->run(context_, t.data(), 1, &t[1], 2, &error);
    EXPECT_EQ(status, error.message[0] == 0 ? TILESMITH_OK : TILESMITH_BAD_INPUT);
    return error.message;
  };

  const std::string must = "the input \"A\" must be ";
  EXPECT_EQ(outcome([&](Tensors& t) { t[0].shape = listed({3, 1, 2}); }),
            must + "i32[2, 1, 3], but is i32[3, 1, 2]");
  EXPECT_EQ(outcome([](Tensors& t) { t[0].ndim = -1; }),
            must + "i32[2, 1, 3], but has -1 dimensions");
  EXPECT_EQ(outcome([](Tensors& t) { t[0].dtype.code = kDLFloat; }),
            must + "i32[2, 1, 3], but is f32[2, 1, 3]");
  EXPECT_TRUE(outcome([](Tensors& t) { t[0].dtype.lanes = 4; }).ends_with("32 bits and 4 lanes"));
  EXPECT_EQ(outcome([&](Tensors& t) { t[0].strides = listed({1, 2, 2}); }),
            must + "dense and row-major, but has the strides [1, 2, 2] for i32[2, 1, 3]");
  EXPECT_TRUE(
      outcome([](Tensors& t) { t[0].byte_offset = 2; }).starts_with(must + "aligned to 4 bytes"));
  EXPECT_TRUE(outcome([](Tensors& t) {
                t[0].device.device_type = kDLCUDA;
              }).starts_with(must + "in host memory"));
  EXPECT_EQ(outcome([](Tensors& t) { t[0].shape = nullptr; }), "the input \"A\" has no shape");
  EXPECT_EQ(outcome([](Tensors& t) { t[2].data = nullptr; }), "the output \"C\" has no data");
  EXPECT_EQ(outcome([&](Tensors& t) { t[1].data = &memory[5]; }),
            "the output \"B\" overlaps the input \"A\"");
  EXPECT_EQ(outcome([&](Tensors& t) { t[2].data = &memory[9]; }),
            "the output \"C\" overlaps the output \"B\"");
  EXPECT_EQ(memory, (std::array<int32_t, 12>{1, 2, 3, 4, 5, 6, 7}));

  EXPECT_EQ(outcome([&](Tensors& t) { t[0].strides = listed({3, 99, 1}); }), "");
  EXPECT_EQ(memory, (std::array<int32_t, 12>{1, 2, 3, 4, 5, 6, 7, 0, 3, 6, 1}));
  EXPECT_EQ(outcome([](Tensors& t) { t[0].byte_offset = 4; }), "");
  EXPECT_EQ(memory, (std::array<int32_t, 12>{1, 2, 3, 4, 5, 6, 7, 0, 4, 7, 2}));
}

TEST_F(ApiTest, BadArgumentsAreErrors) {
  load(tile_model("output A[]: i8 = 1"));
  TilesmithError error;
  TilesmithContext* other = context_;
  EXPECT_EQ(api_->create(-1, &other, &error), TILESMITH_BAD_INPUT);
  EXPECT_STREQ(error.message, "the number of threads must be from 0 to 1024, but is -1");
  EXPECT_EQ(other, nullptr);
  api_->destroy(other);
  EXPECT_EQ(api_->create(1, nullptr, nullptr), TILESMITH_BAD_INPUT);
  EXPECT_EQ(api_->run(nullptr, nullptr, 0, nullptr, 1, &error), TILESMITH_BAD_INPUT);
  EXPECT_STREQ(error.message, "the context is NULL");
  EXPECT_EQ(api_->run(context_, nullptr, 0, nullptr, 1, &error), TILESMITH_BAD_INPUT);
  EXPECT_STREQ(error.message, "the list of outputs is NULL");
  EXPECT_EQ(api_->run(context_, nullptr, 0, nullptr, 0, &error), TILESMITH_BAD_INPUT);
  EXPECT_STREQ(error.message, "the number of outputs must be 1, but is 0");
}

TEST_F(ExportTest, TooLittleMemoryIsAnError) {
  if (__has_feature(address_sanitizer)) GTEST_SKIP() << "AddressSanitizer stops at such a request";
  export_model(tile_model(R"(
    input A: i64[]
    let B[i<100000000000000]: i64 = sum(k<2; A[] + i64(i + k))
    output C[]: i64 = maximum(i<100000000000000; B[i]))"),
               library_);
  const std::string message = message_of<MissingDependency>(
      [&] { const ExportedContext context(ExportedModel(library_), 1); });
  EXPECT_TRUE(message.contains("not enough memory")) << message;
}

TEST_F(ExportTest, ThreadsRunSideBySideWithAContextEach) {
  const Model model = layers();
  export_model(model, library_);
  const ExportedModel library(library_);
  std::vector<Arrays> expected;
  for (const int seed : {0, 1, 2, 3})
    expected.push_back(run_in_process(model, inputs_of(model, seed)));
  std::vector<std::jthread> threads;
  for (const int seed : {0, 1, 2, 3}) {
    threads.emplace_back([&, seed, inputs = inputs_of(model, seed)] {
      ExportedContext context(library, 1 + (seed % 2));
      for (int run = 0; run < 300; ++run)
        ASSERT_EQ(bytes_of(context.run(inputs)), bytes_of(expected[seed]));
    });
  }
}

TEST_F(ExportTest, ACudaContextMovesBetweenThreads) {
  for (const char* name : {"TILESMITH_NVRTC", "TILESMITH_CUDA_DRIVER"})
    setenv(name, TILESMITH_STAND_IN_DRIVER, 1);
  const Model model = tile_model("input A: i32[5]\noutput B[i<5]: i32 = A[i] * 3");
  export_model(model, library_, {.target = parse_target("cuda")});
  ExportedContext context(ExportedModel(library_), 0);
  Arrays outputs;
  std::thread([&] { EXPECT_NO_THROW(outputs = context.run(inputs_of(model))); }).join();
  EXPECT_EQ(bytes_of(outputs), bytes_of(run_in_process(model, inputs_of(model))));
}

/// The stand-in's device memory is the host's, and it runs a stream only when that is waited for.
TEST_F(ExportTest, ACudaLibraryRunsOnTheCallersStreamAndTensors) {
  for (const char* name : {"TILESMITH_NVRTC", "TILESMITH_CUDA_DRIVER"})
    setenv(name, TILESMITH_STAND_IN_DRIVER, 1);
  export_model(tile_model("size n = 1:99\ninput A: i32[n]\noutput B[i<n]: i32 = A[i] * 3"),
               library_, {.target = parse_target("cuda")});
  const std::shared_ptr<void> library(dlopen(library_.c_str(), RTLD_NOW), dlclose);
  const auto* model =
      reinterpret_cast<decltype(&tilesmith_model)>(dlsym(library.get(), "tilesmith_model"))();
  TilesmithContext* context = nullptr;
  ASSERT_EQ(model->create(0, &context, nullptr), TILESMITH_OK);

  const Array a = small_numbers(Type::I32, {5}, 1);
  const Array b(Type::I32, {5});
  std::array tensors = {to_dlpack(a), to_dlpack(b)};
  TilesmithError error;
  int stream = 0;
  const auto run = [&](void* on) {
    return model->run_on_stream(context, tensors.data(), 1, &tensors[1], 1, on, &error);
  };
  EXPECT_EQ(run(&stream), TILESMITH_BAD_INPUT);
  EXPECT_TRUE(std::string(error.message).contains("must be in CUDA memory")) << error.message;
  for (DLTensor& tensor : tensors) tensor.device.device_type = kDLCUDA;
  ASSERT_EQ(run(&stream), TILESMITH_OK) << error.message;
  EXPECT_EQ(b.int_at(0), 0);

  // A run on the host's tensors comes after it, and has its own memory again.
  const Array c(Type::I32, {5});
  const std::array on_host = {to_dlpack(b), to_dlpack(c)};
  ASSERT_EQ(model->run(context, on_host.data(), 1, &on_host[1], 1, &error), TILESMITH_OK);
  for (int64_t i = 0; i < 5; ++i) EXPECT_EQ(c.int_at(i), 9 * a.int_at(i));

  tensors[0].byte_offset = 4;
  EXPECT_EQ(run(nullptr), TILESMITH_BAD_INPUT);
  EXPECT_TRUE(std::string(error.message).contains("aligned to 16 bytes")) << error.message;
  model->destroy(context);
}

TEST_F(ApiTest, AContextThatIsInUseRefusesASecondThread) {
  load(tile_model("input A: i64[]\noutput B[]: i64 = maximum(i<1000000; (A[] + i64(i)) % 1000)"));
  std::atomic<bool> refused = false;
  const auto run_until_refused = [&] {
    const Array a(Type::I64, {});
    const Array b(Type::I64, {});
    const std::array tensors = {to_dlpack(a), to_dlpack(b)};
    TilesmithError error;
    for (int run = 0; run < 10000 && !refused; ++run) {
      if (api_->run(context_, tensors.data(), 1, &tensors[1], 1, &error) == TILESMITH_OK) {
        ASSERT_EQ(b.int_at(0), 999);
      } else {
        refused = true;
        EXPECT_STREQ(error.message, "the context is in use: each thread needs one of its own");
      }
    }
  };
  std::thread second(run_until_refused);
  run_until_refused();
  second.join();
  EXPECT_TRUE(refused);
}

}  // namespace
}  // namespace tilesmith
