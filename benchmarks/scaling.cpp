// How the time and the memory of `tilesmith run` grow with the stages of a workload, the steps of a
// schedule and the nodes of a model: at a usual size, and at ten times that.
//
//   bench-scaling [FACTOR]    multiplies the usual sizes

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
    text += "jo, ji = split(j, [_, 8])\nreorder(jo, i)\nparallel(jo)\nvectorize(ji)\n";
  }
  return text;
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

Cost cost_of(const char* name, const std::string& contents, const char* target) {
  const ScratchFolder folder;
  const std::string file = folder.write(name, contents);
  std::vector<std::string> command = {companion_program("tilesmith"),
                                      "run",
                                      file,
                                      "--threads",
                                      "1",
                                      "--output-dir",
                                      folder / "out"};
  if (target != nullptr)
    command = {command[0], "show", file, "--target", target, "--stage", target};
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
  int smallest;
  int usual;
  const char* gpu = nullptr;  ///< Its source is made, and not run.
};

/// Both sizes come on top of the smallest file that has every kind of part. What that costs is
/// taken off, or it would hide the growth.
void measure(const Family& family, int factor) {
  const int size = family.usual * factor;
  Cost base;
  Cost usual;
  Cost large;
  // In turn, so that a slow spell of the machine falls on all three.
  for (int round = 0; round < 15; ++round) {
    for (const auto& [least, added] : {std::pair{&base, 0}, {&usual, size}, {&large, 10 * size}}) {
      const Cost cost = cost_of(family.file, family.make(family.smallest + added), family.gpu);
      if (cost.seconds < least->seconds) *least = cost;
    }
  }
  fmt::print("| {} | {}, {} | {:.3f}, {:.3f}, {:.3f} | {:.0f} | {:.0f}, {:.0f}, {:.0f} |\n",
             family.name, size, 10 * size, base.seconds, usual.seconds, large.seconds,
             (large.seconds - base.seconds) / (usual.seconds - base.seconds), base.megabytes,
             usual.megabytes, large.megabytes);
}

}  // namespace
}  // namespace tilesmith

int main(int argc, char** argv) try {
  using namespace tilesmith;
  const int factor = argc > 1 ? std::stoi(argv[1]) : 1;
  fmt::print("| | Sizes | CPU seconds | Growth | Peak MB |\n|---|--:|--:|--:|--:|\n");
  for (const Family& family :
       {Family{"Stages", "a.tile", stages, 3, 12},
        Family{"Stages, to CUDA", "a.tile", stages, 3, 12, "cuda"},
        Family{"Steps", "a.tile", steps, 15, 60}, Family{"Graph nodes", "a.onnx", nodes, 16, 500}})
    measure(family, factor);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
