#include "codegen/gpu/source.h"

#include <fmt/format.h>

#include <utility>

#include "analysis/scatter.h"
#include "arith/machine_arithmetic.h"
#include "codegen/gpu/expressions.h"
#include "support/error.h"

namespace tilesmith {
namespace gpu {
namespace {

/// CUDA gives a kernel more than this only if the launch asks for it.
constexpr int64_t most_static_shared_bytes = int64_t{48} * 1024;

/// Prints one launch as a function.
class FunctionPrinter {
 public:
  FunctionPrinter(const Dialect& dialect, Operations& operations)
      : dialect_(dialect), operations_(operations) {}

  /// `in_workspace` are the allocations around the launch.
  std::string print(const Kernel& kernel, const Launch& launch,
                    std::span<const Allocate* const> in_workspace, GpuFunction& function) {
    print(launch.body);
    const Lines body = std::exchange(lines_, {});
    bool uses_workspace = false;
    for (const Allocate* allocate : in_workspace) {
      if (!used_tensors_.contains(allocate->buffer.name)) continue;
      lines_.add(pointer_into(dialect_.global, "workspace", *allocate));
      uses_workspace = true;
    }
    Lines head;
    for (size_t i = 0; i < launch.grid.axes.size(); ++i) {
      const Expr index = launch.grid.axes[i].var;
      if (used_variables_.contains(index))
        head.add(fmt::format("const i64 {} = {};", names_.of(index), dialect_.indices[i]));
    }
    for (size_t i = 0; i < kernel.sizes.size(); ++i) {
      if (!used_variables_.contains(kernel.sizes[i])) continue;
      const TensorName values = *used_tensors_.insert(kernel.parameters.back().name).first;
      head.add(
          fmt::format("const i64 {} = {}[{}];", names_.of(kernel.sizes[i]), names_.of(values), i));
    }
    if (!dialect_.dynamic_shared_memory.empty() && launch.shared_bytes > most_static_shared_bytes) {
      function.dynamic_shared_bytes = launch.shared_bytes;
      head.add(dialect_.dynamic_shared_memory);
    } else if (has_shared_) {
      head.add(fmt::format(fmt::runtime(dialect_.shared_memory),
                           std::max<int64_t>(launch.shared_bytes, 1)));
    }

    std::vector<std::string> parameters;
    for (size_t i = 0; i < kernel.parameters.size(); ++i) {
      const Buffer& buffer = kernel.parameters[i];
      if (!used_tensors_.contains(buffer.name)) continue;
      function.arguments.push_back(i);
      const std::string type = operations_.memory_type(buffer.type);
      const std::string& name = names_.of(buffer.name);
      parameters.push_back(
          written_.contains(buffer.name)
              ? fmt::format("{}{}* {}", dialect_.global, type, name)
              : fmt::format("{}const {}* {} {}", dialect_.global, type, dialect_.restricted, name));
    }
    if (uses_workspace) {
      function.arguments.push_back(kernel.parameters.size());
      parameters.push_back(fmt::format("{}u8* workspace", dialect_.global));
    }

    const Shape threads = extents_of(launch.grid.thread_axes());
    return fmt::format("\n{}({}) {{\n{}{}{}{}}}\n",
                       fmt::format(fmt::runtime(dialect_.entry), function.name,
                                   launch.grid.threads(), threads[0], threads[1], threads[2]),
                       fmt::join(parameters, ", "), head.text(), lines_.text(), storage_.text(),
                       body.text());
  }

 private:
  std::string pointer_into(std::string_view space, std::string_view memory,
                           const Allocate& allocate) {
    const std::string type =
        fmt::format("{}{}*", space, operations_.memory_type(allocate.buffer.type));
    std::string offset = std::to_string(*allocate.offset);
    if (allocate.open_offset)
      offset += " + " + texts_of({lower_divisions(Analyzer(), allocate.open_offset)})[0];
    return fmt::format("{0} const {1} = ({0})({2} + {3});", type, names_.of(allocate.buffer.name),
                       memory, offset);
  }

  std::vector<std::string> texts_of(std::initializer_list<Expr> roots) {
    ExpressionPrinter printer(operations_, names_, lines_, roots);
    std::vector<std::string> texts;
    for (const Expr root : roots) {
      for_each_node(root, [&](Expr e) {
        if (e.op() == Op::Load) used_tensors_.insert(e.tensor());
        if (e.op() == Op::Var || e.op() == Op::Size) used_variables_.insert(e);
      });
      texts.push_back(printer.print(root));
    }
    return texts;
  }

  void print(const Block& block) {
    for (const Statement& statement : block)
      std::visit([&](const auto& alternative) { print(alternative); }, statement);
  }

  void print(const For& loop) {
    const std::string trips = loop.extent.is_const() ? std::to_string(loop.extent.int_value())
                                                     : texts_of({loop.extent})[0];
    if (const Expr only = loop.extent.is_const() ? only_iteration(loop) : Expr()) {
      const std::string index = texts_of({only})[0];
      lines_.open(fmt::format("if ((u64){} < {})", index, trips));
      lines_.add(fmt::format("const i64 {} = {};", names_.of(loop.var), bare(index)));
    } else {
      lines_.open(fmt::format("for (i64 {0} = 0; {0} < {1}; ++{0})", names_.of(loop.var), trips));
    }
    print(loop.body);
    lines_.close();
  }

  void print(const If& branch) {
    lines_.open(fmt::format("if ({})", bare(texts_of({branch.condition})[0])));
    print(branch.then);
    if (!branch.otherwise.empty()) lines_.otherwise();
    print(branch.otherwise);
    lines_.close();
  }

  /// At the top of the function, and once for all the copies that unrolling has made.
  void print(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    if (allocate.offset) {
      has_shared_ = true;
      if (declared_.insert(buffer.name).second)
        storage_.add(pointer_into(dialect_.shared, "shared", allocate));
    } else if (declared_.insert(buffer.name).second) {
      in_registers_.insert(buffer.name);
      storage_.add(fmt::format("{} {}[{}];", operations_.memory_type(buffer.type),
                               names_.of(buffer.name), std::max<int64_t>(buffer.shape[0], 1)));
    }
    print(allocate.body);
  }

  void print(const Assign& assign) {
    const std::string value = texts_of({assign.value})[0];
    lines_.add(fmt::format("const {} {} = {};", operations_.value_type(assign.var.type()),
                           names_.of(assign.var), bare(value)));
  }

  void print(const Store& store) {
    used_tensors_.insert(store.tensor);
    written_.insert(store.tensor);
    if (store.lanes > 1) return print_vector_copy(store);
    const Type type = store.value.type();
    const std::vector<std::string> texts = texts_of({store.indices[0], store.value});
    std::string value = texts[1];
    if (store.shuffle != 0) {
      const bool is_narrow = !is_float(type) && size_of(type) < 4;
      value = fmt::format("__shfl_xor_sync(0xffffffffU, {}{}, {})", is_narrow ? "(i32)" : "", value,
                          store.shuffle);
    }
    lines_.add(fmt::format("{}[{}] = {};", names_.of(store.tensor), bare(texts[0]),
                           bare(operations_.to_memory(type, value))));
  }

  std::string vector_type(Type type, int lanes) {
    const int size = size_of(type);
    if (is_float(type) && size > 2)
      return fmt::format("{}{}", size == 4 ? "float" : "double", lanes);
    const std::string_view stem = size == 1   ? "char"
                                  : size == 2 ? "short"
                                  : size == 4 ? "int"
                                              : dialect_.long_vector;
    return fmt::format("{}{}{}", is_signed(type) ? "" : "u", stem, lanes);
  }

  /// One side is in registers, where it is named lane by lane.
  void print_vector_copy(const Store& store) {
    used_tensors_.insert(store.value.tensor());
    const std::vector<std::string> offsets = texts_of({store.indices[0], store.value[0]});
    const std::string to = names_.of(store.tensor);
    const std::string from = names_.of(store.value.tensor());
    const std::string type = vector_type(store.value.type(), store.lanes);
    const std::string vector = names_.temporary();
    const bool loads = in_registers_.contains(store.tensor);

    const std::string loaded = fmt::format(fmt::runtime(dialect_.vector_load), type, store.lanes,
                                           from + " + " + offsets[1]);
    lines_.add(loads ? fmt::format("const {} {} = {};", type, vector, loaded)
                     : fmt::format("{} {};", type, vector));
    for (int lane = 0; lane < store.lanes; ++lane) {
      const std::string part = vector + '.' + "xyzw"[lane];
      lines_.add(loads ? fmt::format("{}[{} + {}] = {};", to, offsets[0], lane, part)
                       : fmt::format("{} = {}[{} + {}];", part, from, offsets[1], lane));
    }
    if (!loads)
      lines_.add(fmt::format(fmt::runtime(dialect_.vector_store), type, store.lanes,
                             to + " + " + offsets[0], vector));
  }

  static void print(const Instruction& /*instruction*/) {
    internal_error("an instruction is left");
  }
  void print(const Barrier& /*barrier*/) { lines_.add(dialect_.barrier); }
  static void print(const Launch& /*launch*/) { internal_error("a launch is inside another"); }

  const Dialect& dialect_;
  Operations& operations_;
  Identifiers names_;
  Lines storage_;
  Lines lines_;
  std::set<TensorName> declared_;
  std::set<TensorName> in_registers_;
  std::set<TensorName> used_tensors_;
  std::set<TensorName> written_;
  std::set<Expr> used_variables_;
  bool has_shared_ = false;
};

}  // namespace
}  // namespace gpu

struct GpuSource::State {
  const gpu::Dialect& dialect;
  gpu::Operations operations{dialect};
  std::string functions;
  int count = 0;

  void add(const Kernel& kernel, const Block& block, std::vector<const Allocate*> around,
           std::vector<GpuFunction>& added) {
    for (const Statement& statement : block) {
      if (const auto* allocate = std::get_if<Allocate>(&statement)) {
        around.push_back(allocate);
        add(kernel, allocate->body, around, added);
        around.pop_back();
        continue;
      }
      const auto* launch = std::get_if<Launch>(&statement);
      invariant(launch != nullptr, "a GPU's kernel has work outside its launches");
      added.push_back({.name = "launch_" + std::to_string(count++), .grid = launch->grid});
      functions +=
          gpu::FunctionPrinter(dialect, operations).print(kernel, *launch, around, added.back());
    }
  }
};

GpuSource::GpuSource(Target::Kind language)
    : state_(new State{.dialect = gpu::dialect_of(language)}) {}
GpuSource::GpuSource(GpuSource&&) noexcept = default;
GpuSource::~GpuSource() = default;

GpuFunctions GpuSource::add(const Kernel& kernel) {
  GpuFunctions added;
  state_->add(kernel, kernel.setup, {}, added.setup);
  state_->add(kernel, kernel.body, {}, added.body);
  return added;
}

std::string GpuSource::text() const {
  return std::string(state_->dialect.preamble) + state_->operations.definitions() +
         state_->functions;
}

}  // namespace tilesmith
