// How the time and the memory of `tilesmith run`, and of making CUDA source, grow with the input:
// at one size, and at ten times that.
//
//   bench-scaling [SIZE]    300, unless given

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "onnx/file.h"
#include "support/files/installation.h"
#include "support/files/scratch_folder.h"
#include "support/process/spawn.h"

namespace tilesmith {
namespace {

/// Products, stencils and elementwise stages in turn, under the default schedule.
std::string stages(int count) {
  std::string text = "input T0: f32[32, 32]\ninput W: f32[32, 32]\n";
  for (int n = 1; n <= count; ++n) {
    const std::array values = {
        fmt::format("max(T{0}[i, j], 0.0) + T{1}[i, j]", n - 1, std::max(n - 3, 0)),
        fmt::format("sum(k<32; T{}[i, k] * W[k, j])", n - 1),
        fmt::format("T{0}[max(i - 1, 0), j] + tanh(T{0}[i, j])", n - 1)};
    text += fmt::format("{} T{}[i<32, j<32]: f32 = {}\n", n < count ? "let" : "output", n,
                        values[n % 3]);
  }
  return text;
}

/// Five for each stage, as in a schedule that is written by hand.
std::string steps(int count) {
  std::string text = stages(std::max(count / 5, 1)) + "schedule\n";
  for (int n = 1; n <= count / 5; ++n) {
    text += fmt::format("i, j{} = loops(T{})\n", n % 3 == 1 ? ", k" : "", n);
    text += "jo, ji = split(j, [_, 8])\nreorder(jo, i)\nunroll(jo)\nvectorize(ji)\n";
  }
  return text;
}

/// Each pair of steps leaves the loop as it was, but for a guard.
std::string pairs(int count) {
  std::string text =
      "input A: f32[1000]\noutput B[i<1000]: f32 = A[i] + 1.0\nschedule\ni = loops(B)\n";
  for (int n = 0; n < count; ++n)
    text += fmt::format("a, b = split(i, [_, {}])\ni = fuse(a, b)\n", 3 + (n % 5));
  return text;
}

/// Outputs that all read one reduction.
std::string fan(int count) {
  std::string text = "input A: f32[64, 64]\nlet S[i<64]: f32 = sum(k<64; A[i, k])\n";
  for (int n = 0; n < count; ++n)
    text += fmt::format("output B{0}[i<64, j<64]: f32 = A[i, j] * {0}.5 - S[i]\n", n);
  return text;
}

/// One node that takes `count` inputs, or the products of as many pairs.
template <bool sums>
std::string wide(int count) {
  OnnxModel model = {.opset = 17, .outputs = {"y"}};
  const auto input = [&] {
    std::string name = fmt::format("x{}", model.inputs.size());
    model.inputs.push_back(declaration_of(name, Type::F32, {4, 64}));
    return name;
  };
  OnnxNode last = {.op = sums ? "Sum" : "Concat", .outputs = {"y"}};
  if (!sums) last.attributes["axis"] = int64_t{1};
  for (int n = 0; n < count; ++n) {
    last.inputs.push_back(sums ? fmt::format("p{}", n) : input());
    if (sums)
      model.nodes.push_back(
          {.op = "Mul", .inputs = {input(), input()}, .outputs = {last.inputs.back()}});
  }
  model.nodes.push_back(last);
  return encode_onnx(model);
}

/// Residual blocks, each with weights of its own, in two shapes. A model's blocks repeat, and
/// the time to compile more shapes would drown that of the nodes.
std::string nodes(int count) {
  OnnxModel model = {.opset = 17, .inputs = {declaration_of("v0", Type::F32, {1, 4, 8, 8})}};
  const auto value = [](int n) { return fmt::format("v{}", n); };
  const auto add = [&](const char* op, std::vector<std::string> inputs) -> OnnxNode& {
    const std::string output = value(static_cast<int>(model.nodes.size()) + 1);
    return model.nodes.emplace_back(
        OnnxNode{.op = op, .inputs = std::move(inputs), .outputs = {output}});
  };
  const auto weights = [&](Shape shape) {
    const std::string name = fmt::format("w{}", model.initializers.size());
    Array values(Type::F32, std::move(shape));
    values.set_float(0, static_cast<double>(model.initializers.size()));
    return model.initializers.emplace(name, values).first->first;
  };
  for (int n = 0; n < count; n += 4) {
    const int64_t width = 4 + (n / 4 % 2);
    add("Conv", {value(n), weights({width, 4, 3, 3})}).attributes["pads"] =
        std::vector<int64_t>(4, 1);
    add("Relu", {value(n + 1)});
    add("Conv", {value(n + 2), weights({4, width, 1, 1})});
    add("Add", {value(n + 3), value(n)});
  }
  model.outputs = model.nodes.back().outputs;
  return encode_onnx(model);
}

struct Cost {
  double seconds = INFINITY;  ///< Of CPU time.
  double megabytes = 0;
};

Cost cost_of(const char* name, const std::string& contents, bool for_cuda) {
  const ScratchFolder folder;
  const std::string program = companion_program("tilesmith");
  const std::string file = folder.write(name, contents);
  std::vector<std::string> command = {program, "show", file, "--target=cuda", "--stage=cuda"};
  if (!for_cuda)
    command = {program, "run", file, "--generate-inputs", "--output-dir", folder / "out"};
  const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  const auto child = spawn(command, {nowhere, nowhere, nowhere}, ProcessGroup::Shared);
  close(nowhere);
  int status = -1;
  rusage usage = {};
  if (child) wait4(*child, &status, 0, &usage);
  if (status != 0) throw InputError(fmt::format("tilesmith failed on {}", name));
  double seconds = 0;
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    seconds += static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
  return {seconds, static_cast<double>(usage.ru_maxrss) / 1e3};
}

struct Family {
  const char* name;
  const char* file;
  std::string (*make)(int);
};

void measure(const Family& family, int size, bool for_cuda) {
  Cost usual;
  Cost large;
  // In turn, so that a slow spell of the machine falls on both.
  for (int round = 0; round < 3; ++round) {
    for (const auto& [least, count] : {std::pair{&usual, size}, {&large, 10 * size}}) {
      const Cost cost = cost_of(family.file, family.make(count), for_cuda);
      if (cost.seconds < least->seconds) *least = cost;
    }
  }
  fmt::print("| {} | {} | {:.2f}, {:.2f} | {:.1f} | {:.0f}, {:.0f} | {:.1f} |\n", family.name,
             for_cuda ? "CUDA" : "CPU", usual.seconds, large.seconds, large.seconds / usual.seconds,
             usual.megabytes, large.megabytes, large.megabytes / usual.megabytes);
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  using namespace tilesmith;
  fmt::print("| | For | CPU seconds | Growth | Peak MB | Growth |\n|---|---|--:|--:|--:|--:|\n");
  for (const Family& family : {Family{"A chain of stages", "a.tile", stages},
                               {"Pairs of `split` and `fuse`", "a.tile", pairs},
                               {"Inputs of a `Concat`", "a.onnx", wide<false>},
                               {"Products in a `Sum`", "a.onnx", wide<true>},
                               {"Readers of one stage", "a.tile", fan},
                               {"Steps, five a stage", "a.tile", steps},
                               {"Nodes of a network", "a.onnx", nodes}}) {
    for (const bool for_cuda : {false, true})
      measure(family, argc > 1 ? std::stoi(argv[1]) : 300, for_cuda);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
