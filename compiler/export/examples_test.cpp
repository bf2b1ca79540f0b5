// The programs in examples/, on this CPU and on emulated ones.

#include <algorithm>

#include "export/embedded.h"
#include "export/testing.h"
#include "runtime/npy.h"
#include "support/process/run_program.h"

namespace tilesmith {
namespace {

class ExampleTest : public ExportTest {
 protected:
  /// Exports the model, and returns the command that runs the C example on it.
  Words c_example(const ExportOptions& options, Words flags = {}, Words emulator = {}) const {
    export_model(model_, library_, options);
    flags.insert(flags.end(), {"-std=c99", source("examples/run.c"), library_});
    Words command = std::move(emulator);
    command.insert(command.end(),
                   {build_c("run", flags), folder_.write("X", bytes_of(inputs_.at("X")))});
    for (const Port& port : model_.outputs) command.push_back(folder_ / port.name);
    return command;
  }

  void expect_right_outputs(const Words& command) const {
    output_of(command);
    for (const auto& [name, values] : expected_)
      EXPECT_EQ(read_file(folder_ / name), bytes_of(values)) << name;
  }

  Model model_ = layers();
  Arrays inputs_ = inputs_of(model_);
  Arrays expected_ = run_in_process(model_, inputs_);
};

TEST_F(ExampleTest, C) {
  expect_right_outputs(c_example({}));
}

TEST_F(ExampleTest, Python) {
  // Debian's NumPy is for Debian's Python, whichever is first on the PATH.
  const Words pythons = {"/usr/bin/python3", "python3"};
  const auto python = std::ranges::find_if(
      pythons, [](const std::string& name) { return can_run({name, "-c", "import numpy"}); });
  if (python == pythons.end()) GTEST_SKIP() << "there is no Python with NumPy";
  export_model(model_, library_);
  Words command = {*python, source("examples/run.py"), library_,
                   folder_.write("X.npy", encode_npy(inputs_.at("X")))};
  for (const Port& port : model_.outputs) command.push_back(folder_ / (port.name + ".npy"));
  output_of(command);
  for (const auto& [name, values] : expected_) {
    EXPECT_EQ(encode_npy(read_npy(folder_ / (name + ".npy"))), encode_npy(values)) << name;
  }

  folder_.write("X.npy", encode_npy(Array(Type::F64, {24, 40})));
  EXPECT_EQ(run_program(command)->output,
            "error: the input \"X\" must be f32[24, 40], but is f64[24, 40]\n");
}

TEST_F(ExampleTest, IsCleanUnderAddressSanitizer) {
  expect_right_outputs(c_example({.sanitize = true}, {"-fsanitize=address"}));
}

TEST_F(ExportTest, AddressSanitizerSeesInsideKernels) {
  export_model(tile_model("input A: f32[100]\noutput B[i<100]: f32 = A[i] + 1.0"), library_,
               {.sanitize = true});
  const std::string program = folder_.write("short.c", R"(
    #include <stdlib.h>
    #include "model.h"
    int main(void) {
      const struct TilesmithModel* model = tilesmith_model();
      int64_t shape[] = {100};
      DLTensor a = {calloc(99, 4), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0}, b = a;
      b.data = calloc(100, 4);
      struct TilesmithContext* context;
      model->create(1, &context, NULL);
      return model->run(context, &a, 1, &b, 1, NULL);
    }
  )");
  const std::string report =
      run_program(Words{build_c("short", {"-fsanitize=address", program, library_})})->output;
  EXPECT_TRUE(report.contains("heap-buffer-overflow") && report.contains("READ of size")) << report;
}

TEST_F(ExampleTest, RunsOnAArch64) {
  if (host_architecture == Architecture::AArch64) GTEST_SKIP() << "the other tests run on it";
  if (embedded::cross_runtime().empty()) GTEST_SKIP() << "the build has no runtime for AArch64";
  if (!can_run({"qemu-aarch64", "--version"})) GTEST_SKIP() << "there is no qemu-user";
  expect_right_outputs(
      c_example({.cpu = cpu_named("aarch64")}, {"--target=aarch64-linux-gnu"},
                {"qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"}));
  const std::string message =
      message_of<MissingDependency>([&] { const ExportedModel model(library_); });
  EXPECT_TRUE(message.contains("the code is for aarch64, and this machine is x86-64")) << message;
}

TEST_F(ExampleTest, EachX86LevelRunsOnItsOldestCpuAndIsRefusedBeforeThat) {
  if (host_architecture != Architecture::X86) GTEST_SKIP() << "this machine is not x86-64";
  if (!can_run({"qemu-x86_64", "--version"})) GTEST_SKIP() << "there is no qemu-user";
  struct Level {
    const char* name;
    const char* oldest;  ///< QEMU has no AVX-512.
    const char* too_old;
    const char* refusal;
  };
  for (const auto& [name, oldest, too_old, refusal] : {
           Level{"x86-64", "Opteron_G1", nullptr, nullptr},
           Level{"x86-64-v2", "Nehalem", "Penryn",
                 "lacks: sse4.2, popcnt. Compile it with --cpu x86-64\n"},
           Level{"x86-64-v3", "Haswell", "IvyBridge",
                 "lacks: avx2, fma, bmi, bmi2, lzcnt, movbe. Compile it with --cpu x86-64-v2\n"},
           Level{"x86-64-v4", nullptr, "Haswell", "avx512vl. Compile it with --cpu x86-64-v3\n"},
       }) {
    SCOPED_TRACE(name);
    Words command = c_example({.cpu = cpu_named(name)}, {}, {"qemu-x86_64", "-cpu", ""});
    if (oldest != nullptr) {
      command[2] = oldest;
      expect_right_outputs(command);
    }
    if (too_old != nullptr) {
      command[2] = too_old;
      const std::string said = run_program(command)->output;
      EXPECT_TRUE(said.ends_with(refusal)) << said;
    }
  }
}

}  // namespace
}  // namespace tilesmith
