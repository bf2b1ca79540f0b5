#include <fmt/core.h>

#include "ir/intrinsics.h"
#include "ir/text/print.h"
#include "ir/text/print_expr.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

std::string print_buffer(const Buffer& buffer) {
  std::string text =
      buffer.name.str() + ": " + to_string(buffer.type, buffer.shape, buffer.open_shape);
  if (buffer.scope != Scope::Global) text.append(" ").append(to_string(buffer.scope));
  if (buffer.layout) text += " laid out as " + to_string(*buffer.layout);
  for (const StrideAlignment& a : buffer.alignments) {
    text += fmt::format(" with stride {} = {} mod {}", a.axis, a.offset, a.factor);
  }
  if (buffer.rolling) text += fmt::format(" rolling on axis {}", buffer.rolling->axis);
  return text;
}

std::string print_annotations(const Annotations& annotations) {
  std::string text;
  for (const auto& [key, value] : annotations) text += fmt::format(" @{}={}", key, value);
  return text;
}

std::string print_header(const auto& loop) {
  const bool plain = loop.kind == LoopKind::Serial;
  return fmt::format("{} {}<{}", plain ? "for" : to_string(loop.kind), loop.var.name(),
                     to_string(loop.extent));
}

std::string print_bindings(std::span<const Axis> axes, std::span<const Expr> bindings) {
  std::string text;
  for (size_t i = 0; i < axes.size(); ++i) {
    text += (i > 0 ? ", " : "") + axes[i].var.name();
    if (bindings[i] != axes[i].var) text += " = " + to_string(bindings[i]);
  }
  return text;
}

std::string print_stage(const Stage& stage) {
  const Definition& definition = stage.definition;
  std::string value = print_in_typed_place(definition.value);
  if (stage.part == Stage::Part::Start) {
    value = "start from " + value;
  } else if (definition.reducer) {
    value = fmt::format("{}{}({}; {})", stage.part == Stage::Part::Update ? "more of " : "",
                        to_string(*definition.reducer),
                        print_bindings(definition.reduction_axes, stage.reduction_bindings), value);
  }
  if (stage.fetch_width > 0) value += fmt::format(" by all threads, {} wide", stage.fetch_width);
  return fmt::format("{}[{}] = {}{}", stage.tensor.str(),
                     print_bindings(definition.axes, stage.bindings), value,
                     stage.predicate.is(1) ? "" : " where " + to_string(stage.predicate));
}

std::string print_store(const Store& store) {
  std::string text = fmt::format("{}[{}] = {}", store.tensor.str(), print_indices(store.indices),
                                 print_in_typed_place(store.value));
  if (store.shuffle != 0) text += fmt::format(" from lane ^ {}", store.shuffle);
  if (store.lanes > 1) text += fmt::format(", {} wide", store.lanes);
  if (const auto& ahead = store.prefetch) {
    text += fmt::format(", and prefetch {} lines of {} at byte {}", ahead->lines,
                        ahead->tensor.str(), to_string(ahead->byte));
  }
  return text;
}

std::string print_instruction(const Instruction& instruction) {
  std::string text(instruction.intrinsic->name);
  for (const Axis& loop : instruction.loops)
    text += fmt::format(" {}<{}", loop.var.name(), loop.extent);
  if (!instruction.guard.is(1)) text += " if " + to_string(instruction.guard);
  return fmt::format("{}: {}, {}", text, to_string(instruction.result),
                     print_indices(instruction.operands));
}

std::string print_launch(const Launch& launch) {
  std::string text = "launch";
  for (const Axis& axis : launch.grid.axes) {
    if (axis.extent > 1) text += fmt::format(" {}<{}", axis.var.name(), to_string(axis.length()));
  }
  return text;
}

class Outline {
 public:
  std::string text;

  void line(int depth, std::string_view content) {
    text.append(2 * static_cast<size_t>(depth), ' ').append(content) += '\n';
  }

  void buffers(std::span<const Buffer> all) {
    for (const Buffer& buffer : all)
      line(0, fmt::format("{} {}", to_string(buffer.role), print_buffer(buffer)));
  }

  void nodes(const std::vector<Node>& body, int depth) {
    for (const Node& node : body) {
      match(
          node,
          [&](const Stage& stage) {
            line(depth, print_stage(stage) + print_annotations(stage.annotations));
          },
          [&](const Loop& loop) {
            line(depth, print_header(loop) +
                            (loop.intrinsic.empty() ? "" : " as " + loop.intrinsic) +
                            print_annotations(loop.annotations));
            nodes(loop.body, depth + 1);
          });
    }
  }

  void nest(int depth, std::string_view header, const Block& body) {
    line(depth, header);
    for (const Statement& statement : body) print(statement, depth + 1);
  }

 private:
  void print(const Statement& statement, int depth) {
    match(
        statement, [&](const For& loop) { nest(depth, print_header(loop), loop.body); },
        [&](const If& branch) {
          nest(depth, "if " + to_string(branch.condition), branch.then);
          if (!branch.otherwise.empty()) nest(depth, "else", branch.otherwise);
        },
        [&](const Allocate& allocate) {
          std::string place = allocate.offset ? fmt::format(" at {}", *allocate.offset) : "";
          if (allocate.open_offset) place += " + " + to_string(allocate.open_offset);
          nest(depth, "allocate " + print_buffer(allocate.buffer) + place, allocate.body);
        },
        [&](const Assign& assign) {
          line(depth, assign.var.name() + " = " + to_string(assign.value));
        },
        [&](const Store& store) { line(depth, print_store(store)); },
        [&](const Instruction& instruction) { line(depth, print_instruction(instruction)); },
        [&](const Launch& launch) { nest(depth, print_launch(launch), launch.body); },
        [&](const Barrier&) { line(depth, "barrier"); });
  }
};

}  // namespace

std::string to_string(const Program& program) {
  Outline outline;
  outline.buffers(program.buffers);
  outline.nodes(program.body, 0);
  return std::move(outline.text);
}

std::string to_string(const Kernel& kernel) {
  Outline outline;
  outline.buffers(kernel.parameters);
  if (!kernel.setup.empty()) outline.nest(0, "setup", kernel.setup);
  outline.nest(0, "body", kernel.body);
  return std::move(outline.text);
}

}  // namespace tilesmith
