// compute_at(B, io)
//
//   for i<34                            for io<4
//     B[i] = ...                          for i<10
//   for io<4                      =>        B[io * 8 + i] = ...
//     for ii<8                            for ii<8
//       C[...] = B[io * 8 + ii + 2] ...     C[...] = B[io * 8 + ii + 2] ...
//
// Computes a producer inside its consumers' loop: in each iteration, the box around what they read.
// It gets one new loop for each axis and reduction axis.

#include "schedule/legality/dataflow.h"
#include "schedule/rewrites/inlining.h"
#include "schedule/rewrites/placement.h"

namespace tilesmith::primitives {
namespace {

constexpr Check compute_at_output{"compute_at.output", true};
constexpr Check compute_at_consumers{"compute_at.consumers"};

Outcome apply_compute_at(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<StageId>(0);
  const auto loop = arguments.get<LoopId>(1);
  if (loop == at_root) return {};
  if (loop == inlined) return inline_into_readers(edit, id);
  if (const auto sole = check_sole_writer(edit, id); !sole) return std::unexpected(sole.error());

  const TensorName tensor = edit.stage(id).tensor;
  const std::vector<Site> readers = readers_of(edit.program, tensor);
  if (readers.empty())
    return refuse(compute_at_consumers, fmt::format("nothing reads {}", tensor.str()),
                  "reverse_compute_at moves a consumer");
  for (const Site& reader : readers) {
    if (reader.is_under(loop)) continue;
    return refuse(compute_at_consumers,
                  fmt::format("{} reads {} outside {}", reader.stage->tensor.str(), tensor.str(),
                              name_of(edit.loop(loop))));
  }

  const size_t depth = edit.path(loop).size();
  place_before_readers(edit, edit.remove(id), depth);
  if (edit.program.buffer(tensor).role == Role::Output && edit.enforces(compute_at_output) &&
      !is_written_whole(edit, tensor)) {
    return refuse(
        compute_at_output,
        fmt::format("{} is an output, and its consumers may not need all of it", tensor.str()));
  }
  return checked(edit, {}, {.serves_readers = tensor});
}

}  // namespace

Primitive compute_at() {
  return {{.name = "compute_at",
           .parameters = {{"stage", Parameter::Kind::Stage},
                          {.name = "loop",
                           .kind = Parameter::Kind::Loop,
                           .alternative = Parameter::Or::Location}},
           .checks = {compute_at_output, compute_at_consumers}},
          Primitive::Gives::Nothing,
          apply_compute_at};
}

}  // namespace tilesmith::primitives
