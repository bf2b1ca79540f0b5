#include "export/export.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "export/fresh_process.h"
#include "export/testing.h"

namespace tilesmith {
namespace {

Arrays run_library(const std::string& path, const Arrays& inputs) {
  return ExportedContext(ExportedModel(path), 2).run(inputs);
}

TEST_F(ExportTest, GivesWhatTheJitGivesInAFreshProcess) {
  const Model model = layers();
  export_model(model, library_);
  for (const int seed : {0, 1}) {
    const auto outputs = run_in_fresh_process(library_, inputs_of(model, seed), 1 + seed);
    ASSERT_TRUE(outputs) << outputs.error();
    EXPECT_EQ(bytes_of(*outputs), bytes_of(run_in_process(model, inputs_of(model, seed))));
  }
}

TEST_F(ExportTest, AFreshProcessThatFailsSaysWhy) {
  export_model(layers(), library_);
  EXPECT_THROW(run_in_fresh_process(library_, {}, 1).value(), InputError);
  EXPECT_TRUE(run_in_fresh_process(library_ + ".gone", {}, 1).error().contains(".gone"));
}

TEST_F(ExportTest, CarriesEveryTypeAndScalarsAndEmptyTensors) {
  std::string text =
      "input S: f64[]\ninput E: i8[0, 3]\noutput T[]: f64 = S[]\noutput F[i<0]: i8 = E[i, 1]\n";
  for (const Type type : data_types) {
    text +=
        fmt::format("input A{0}: {0}[5]\noutput B{0}[i<5]: {0} = A{0}[4 - i]\n", to_string(type));
  }
  const Model model = tile_model(text);
  export_model(model, library_);
  const Arrays outputs = run_library(library_, inputs_of(model));
  EXPECT_EQ(bytes_of(outputs), bytes_of(run_in_process(model, inputs_of(model))));
  for (const Type type : data_types)
    EXPECT_EQ(outputs.at(fmt::format("B{}", to_string(type))).type(), type);
}

TEST_F(ExportTest, NeedsTheCLibraryAloneAndShowsTwoSymbols) {
  export_model(layers(), library_);
  std::istringstream needed(output_of({"llvm-readelf-22", "--needed-libs", library_}));
  const Words words(std::istream_iterator<std::string>(needed), {});
  EXPECT_EQ(std::ranges::count(words, "libc.so.6"), 1);
  for (const std::string& word : words) {
    if (word.starts_with("lib")) EXPECT_TRUE(word == "libc.so.6" || word == "libm.so.6") << word;
  }
  EXPECT_EQ(
      output_of({"llvm-nm-22", "--dynamic", "--defined-only", "--just-symbol-name", library_}),
      "tilesmith_model\ntilesmith_model_model\n");
}

TEST_F(ExportTest, KeepsPackedWeightsOnceAndGivesTheSameBytesAgain) {
  const Model model = tile_model(R"(
    input X: f32[32, 1024]
    const W: f32[1024, 1024]
    output Y[i<32, j<1024]: f32 = sum(k<1024; X[i, k] * W[j, k]))");
  export_model(model, library_);
  const std::string first = read_file(library_);
  EXPECT_GT(first.size(), 4 << 20);
  EXPECT_LT(first.size(), 5 << 20);
  export_model(model, library_);
  EXPECT_TRUE(read_file(library_) == first);
}

TEST_F(ExportTest, JoinsThePartsOfLargeWeights) {
  Model model = tile_model(R"(
    input I: u32[3]
    const W: i64[8500000]
    output Y[i<3]: i64 = W[min(index(I[i]), 8499999)])");
  Array& weights = *model.workload.tensors[1].values;
  for (int64_t offset = 0; offset < weights.size(); ++offset) weights.set_int(offset, offset);
  export_model(model, library_);
  Array places(Type::U32, {3});
  const std::array<int64_t, 3> wanted = {(8 << 20) - 1, 8 << 20, 8499999};
  for (const int i : {0, 1, 2}) places.set_int(i, wanted[i]);
  const Array found = run_library(library_, {{"I", places}}).at("Y");
  for (const int i : {0, 1, 2}) EXPECT_EQ(found.int_at(i), wanted[i]);
}

TEST_F(ExportTest, NoRoomForTheLibraryIsNoInternalError) {
  const Model model =
      tile_model("input X: i8[]\nconst W: i8[1000000]\noutput Y[i<1000000]: i8 = X[] + W[i]");
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small = {.rlim_cur = 1100000, .rlim_max = limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = message_of<MissingDependency>([&] { export_model(model, library_); });
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_TRUE(message.starts_with("cannot write " + library_)) << message;
  EXPECT_TRUE(std::filesystem::is_empty(folder_ / ""));
}

TEST_F(ExportTest, ALoadedLibraryOutlivesItsReplacement) {
  const Model model = layers();
  export_model(model, library_);
  ExportedContext old(ExportedModel(library_), 1);
  export_model(tile_model("output Z[]: i8 = 1"), library_);
  EXPECT_EQ(bytes_of(old.run(inputs_of(model))), bytes_of(run_in_process(model, inputs_of(model))));
  EXPECT_EQ(bytes_of(run_in_fresh_process(library_, {}, 1).value().at("Z")), "\1");
}

TEST_F(ExportTest, AFailureLeavesTheOldFilesAndNoOthers) {
  export_model(tile_model("output A[]: i8 = 1"), library_);
  const auto both_files = [&] { return read_file(library_) + read_file(folder_ / "model.h"); };
  const std::string before = both_files();
  const std::string path = std::getenv("PATH");
  setenv("PATH", (folder_ / "nowhere").c_str(), 1);
  const std::string message =
      message_of<MissingDependency>([&] { export_model(layers(), library_); });
  setenv("PATH", path.c_str(), 1);
  EXPECT_TRUE(message.contains("Install clang-22 and lld-22")) << message;
  EXPECT_TRUE(both_files() == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_ / ""), {}), 2);
}

TEST_F(ExportTest, NamesStayTextInTheHeader) {
  using namespace std::string_literals;
  Model model = tile_model("input A: i8[]\ninput B: i8[]\noutput C[]: i8 = A[] + B[]");
  model.inputs[0].name = "*/ #error \"\n#error ?\?/\n\\";
  model.inputs[1].name =
      "a\0"
      "1\xff é {0} %s"s;
  model.outputs[0].name = "";
  const std::string library = folder_ / "-my net,\"2\".so";
  export_model(model, library);
  std::filesystem::rename(header_path(library), folder_ / "net.h");
  const std::string program = folder_.write("names.c", R"(
    #include <stdio.h>
    #include "net.h"
    #define PUT(name) fwrite(name, 1, sizeof name, stdout)
    int main(void) {
      const struct TilesmithPort* inputs = tilesmith_model__my_net__2_()->inputs;
      PUT(TILESMITH__MY_NET__2__INPUT_0);
      PUT(TILESMITH__MY_NET__2__INPUT_1);
      PUT(TILESMITH__MY_NET__2__OUTPUT_0);
      fwrite(inputs[1].name, 1, inputs[1].name_size, stdout);
      return 0;
    }
  )");
  const std::string expected =
      model.inputs[0].name + '\0' + model.inputs[1].name + "\0\0"s + model.inputs[1].name;
  EXPECT_EQ(output_of({build_c("c", {"-std=c99", program, library})}), expected);
  EXPECT_EQ(output_of({build_c("cpp", {library, "-xc++", program})}), expected);
}

TEST_F(ExportTest, OneProgramLinksTwoLibraries) {
  export_model(tile_model("output A[]: i8 = 1"), folder_ / "one.so");
  export_model(tile_model("output B[]: i8 = 2"), folder_ / "two.so");
  const std::string program = folder_.write("both.c", R"(
    #include <stdio.h>
    #include "one.h"
    #include "two.h"
    int main(void) {
      const struct TilesmithModel *one = tilesmith_model_one(), *two = tilesmith_model_two();
      struct TilesmithContext* context;
      struct TilesmithError error;
      one->create(1, &context, NULL);
      two->run(context, NULL, 0, NULL, 0, &error);
      one->destroy(context);
      printf("%s %s: %s", one->outputs->name, two->outputs->name, error.message);
      return 0;
    }
  )");
  EXPECT_EQ(output_of({build_c("both", {program, folder_ / "one.so", folder_ / "two.so"})}),
            "A B: the context is another library's");
}

TEST_F(ExportTest, AFileThatIsNoWholeLibraryIsBadInput) {
  const auto error_of = [](const std::string& path) {
    return message_of<InputError>([&] { const ExportedModel model(path); });
  };
  EXPECT_TRUE(error_of(library_).contains("No such file"));
  EXPECT_TRUE(error_of(folder_.write("text.so", "text")).contains("is not a library that"));
  const std::string other =
      build_c("other.so", {"-shared", folder_.write("other.c", "int other;\n")});
  EXPECT_TRUE(error_of(other).contains("is not a library that"));
  export_model(layers(), library_);
  EXPECT_TRUE(error_of(folder_.write("cut.so", read_file(library_).substr(0, 5000)))
                  .contains("is cut short"));
}

TEST_F(ExportTest, OpensALibraryOfVersion1) {
  const ExportedModel model(
      build_c("old.so", {"-shared", "-fPIC", source("compiler/export/version_1/library.c")}));
  ASSERT_EQ(model.inputs().size(), 2);
  EXPECT_EQ(model.samples()[1].seed, 7);
  ExportedContext context(model, 1);
  EXPECT_EQ(context.device(), "an old device");
  const Array y =
      context.run({{"a", *model.samples()[0].pinned}, {"b", small_numbers(Type::I32, {2}, 0)}})
          .at("y");
  EXPECT_EQ(y.int_at(0), 33);
  EXPECT_EQ(y.int_at(1), 39);
  EXPECT_TRUE(message_of<MissingDependency>([&] {
                const ExportedContext refused(model, 2);
              }).ends_with(": no threads"));
}

TEST_F(ExportTest, ServesAProgramOfVersion1) {
  export_model(
      tile_model("input a: i32[2] = [30, 40]\ninput b: i32[2]\noutput y[i<2]: i32 = a[i] - b[i]"),
      library_, {.seeds = {{"b", 7}}});
  EXPECT_EQ(output_of({build_c("old", {source("compiler/export/version_1/program.c"), library_})}),
            "1 cpu native\n"
            "a 1, 0 32 1, 1 2, 0\n"
            "b 1, 0 32 1, 1 2, 7\n"
            "y 1, 0 32 1, 1 2, 0\n"
            "create 0\ndevice []\nrun 0\ny 29 38\nbad run 2\nexplained 1\n");
}

}  // namespace
}  // namespace tilesmith
