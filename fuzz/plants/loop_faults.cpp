// Faults that show only in a model's loops.
#include <algorithm>
#include <string>

#include "fuzz/plants/catalog.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// A carried value is taken never to change, so each trip reads what the first one does.
void take_for_invariant(Tensor& tensor, const Workload& model) {
  tensor.definition->value = transform(tensor.definition->value, [&](Expr e) {
    if (e.op() != Op::Load) return e;
    for (const Tensor& first : model.tensors) {
      if (first.name == e.tensor()) break;
      const std::string& name = first.name.str();
      if (!name.starts_with("First_") || e.tensor().str() != "Carried_" + name.substr(6)) continue;
      const Expr source = first.definition->value;
      if (source.op() == Op::Load && model[source.tensor()].shape == model[e.tensor()].shape &&
          model[source.tensor()].open_shape == model[e.tensor()].open_shape)
        return e.arena().load(source.tensor(), e.type(), e.operands());
    }
    return e;
  });
}

/// A loop tests its condition only after a trip, and so always takes one.
void enter_every_loop(Tensor& tensor, const Workload& model) {
  const auto next = std::ranges::find(model.tensors, tensor.name, &Tensor::name) + 1;
  if (tensor.name.str().starts_with("Takes_") && model.tensors.end() - next > 1 &&
      (next + 1)->role == Role::Input && (next + 1)->name.str().starts_with("Trip_"))
    tensor.definition->value = model.arena->number(Type::Bool, 1);
}

}  // namespace

std::vector<PlantedFault> loop_faults() {
  using enum PlantedFault::Fires;
  using enum PlantedFault::Area;
  return {
      {"carried-value-hoisted",
       Broadly,
       GraphCorruption{"common-nodes", take_for_invariant},
       {},
       Graph},
      {"loop-tested-last", AtBoundary, GraphCorruption{"dead-nodes", enter_every_loop}, {}, Graph},
  };
}

}  // namespace tilesmith::fuzz
