// reverse_compute_inline(C)
//
//   B[i, j] = A[i, j] * 2.0    =>    C[j, i] = A[i, j] * 2.0 + 1.0
//   C[j, i] = B[i, j] + 1.0
//
// The consumer is computed in its producer's place, under the producer's loops and name.

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "arith/enumerate.h"
#include "ir/build.h"
#include "schedule/legality/dataflow.h"
#include "schedule/rewrites/inlining.h"

namespace tilesmith::primitives {
namespace {

constexpr Check reverse_compute_inline_producer{"reverse_compute_inline.producer"};
constexpr Check reverse_compute_inline_reduction{"reverse_compute_inline.reduction"};
constexpr Check reverse_compute_inline_indices{"reverse_compute_inline.indices"};

/// The last stage that feeds the consumer, if the consumer has it to itself.
Refusable<Site> producer_of(const Edit& edit, const Stage& consumer) {
  std::vector<Site> sites = sites_of(edit.program);
  const auto last = std::find_if(sites.rbegin(), sites.rend(),
                                 [&](const Site& s) { return reads(consumer, s.stage->tensor); });
  if (last == sites.rend())
    return refuse(reverse_compute_inline_producer,
                  fmt::format("no stage computes what {} reads", consumer.tensor.str()));
  const TensorName tensor = last->stage->tensor;
  if (edit.program.buffer(tensor).role == Role::Output ||
      edit.before().readers_of(tensor).size() > 1) {
    return refuse(reverse_compute_inline_producer,
                  fmt::format("more than {} needs {}", consumer.tensor.str(), tensor.str()));
  }
  for (const Stage* stage : {last->stage, &consumer}) {
    if (const auto sole = check_sole_writer(edit, stage->id); !sole)
      return std::unexpected(sole.error());
    if (stage->definition.reducer) {
      return refuse(
          reverse_compute_inline_reduction,
          fmt::format("{} is a reduction, and has no one value to work with until it ends",
                      stage->tensor.str()),
          "reverse_compute_at keeps both stages in one loop");
    }
  }
  if (last->stage->definition.step) {
    return refuse(reverse_compute_inline_producer,
                  fmt::format("{} is a scan, and needs its own elements", tensor.str()));
  }
  return *last;
}

Outcome apply_reverse_compute_inline(Edit& edit, const Arguments& arguments) {
  const Stage consumer = edit.stage(arguments.get<StageId>(0));
  const auto site = producer_of(edit, consumer);
  if (!site) return std::unexpected(site.error());
  const Stage producer = *site->stage;

  std::vector<GuardedLoad> loads = guarded_loads_in(consumer.definition.value);
  std::erase_if(loads,
                [&](const GuardedLoad& read) { return read.load.tensor() != producer.tensor; });
  const Expr load = loads[0].load;
  const Access read{consumer.definition.axes,
                    edit.arena().boolean(true),
                    {load.operands().begin(), load.operands().end()}};
  const auto one_to_one = [&] {
    return refuse(reverse_compute_inline_indices,
                  fmt::format("each element of {} must come from an element of {} of its own",
                              consumer.tensor.str(), producer.tensor.str()));
  };
  if (std::ranges::count(loads, load, &GuardedLoad::load) != std::ssize(loads) ||
      !std::ranges::all_of(read.indices, is_index_arithmetic)) {
    return one_to_one();
  }

  const std::vector<Axis> element =
      element_axes(edit.arena(), edit.program.buffer(producer.tensor).shape);
  const Analyzer analyzer = Analyzer(edit.arith()).with(element);
  const Membership is_read = membership(analyzer, read, variables_of(element));
  if (!is_read.exact) return one_to_one();

  const Refusable<Expr> value = with_inlined(consumer.definition.value, producer);
  if (!value) return std::unexpected(value.error());
  Stage fused = consumer;
  fused.id = producer.id;
  fused.definition.value = *value;
  fused.bindings = substitute(variables_of(read.loops), is_read.iteration);
  fused.predicate = without_redundant(analyzer, is_read.condition);
  Substitution written;
  for (size_t i = 0; i < element.size(); ++i) written.emplace(element[i].var, producer.bindings[i]);
  rebind(fused, written);
  fused.predicate = both(producer.predicate, fused.predicate);

  edit.remove(consumer.id);
  edit.stage(producer.id) = std::move(fused);
  edit.program.buffers.remove(producer.tensor);
  // The producer covered all that the consumer read, which leaves out only what a guard skipped.
  const bool always_read =
      std::ranges::any_of(loads, [](const GuardedLoad& l) { return l.guard.is(1); });
  return checked(edit, {},
                 {.lost_nothing = always_read ? std::optional(consumer.tensor) : std::nullopt});
}

}  // namespace

Primitive reverse_compute_inline() {
  return {{.name = "reverse_compute_inline",
           .parameters = {{"stage", Parameter::Kind::Stage}},
           .checks = {reverse_compute_inline_producer, reverse_compute_inline_reduction,
                      reverse_compute_inline_indices}},
          Primitive::Gives::Nothing,
          apply_reverse_compute_inline};
}

}  // namespace tilesmith::primitives
