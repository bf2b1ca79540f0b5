#include <llvm/IR/Module.h>

#include "codegen/elementary/functions.h"
#include "codegen/emit_expr.h"
#include "ir/operators.h"

namespace tilesmith::elementary {

static Real call_by_lanes(Op op, std::initializer_list<Real> operands, bool is_cold) {
  const Real first = *operands.begin();
  Builder& b = first.builder();
  llvm::Type* scalar = first.type()->getScalarType();
  const std::string name = std::string(operator_of(op).spelling) + (first.is_double() ? "" : "f");
  const llvm::FunctionCallee function = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(scalar, std::vector(operands.size(), scalar), false));
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(first.type());
  const auto call = [&](unsigned lane) {
    llvm::SmallVector<llvm::Value*, 2> arguments;
    for (const Real x : operands)
      arguments.push_back(vector != nullptr ? b.CreateExtractElement(x.value(), lane) : x.value());
    llvm::CallInst* result = b.CreateCall(function, arguments);
    result->setDoesNotAccessMemory();
    result->setDoesNotThrow();
    // Otherwise the loop around it would keep its values on the stack, for the call's sake.
    if (is_cold) result->addFnAttr(llvm::Attribute::Cold);
    return result;
  };
  if (vector == nullptr) return first.with(call(0));
  llvm::Value* lanes = first.value();
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
    lanes = b.CreateInsertElement(lanes, call(lane), lane);
  return first.with(lanes);
}

Real call_library(Op op, std::initializer_list<Real> operands) {
  return call_by_lanes(op, operands, /*is_cold=*/false);
}

Real unless_rare(Real usual, Condition rare, Op op, std::initializer_list<Real> operands) {
  Builder& b = usual.builder();
  llvm::Value* any = usual.type()->isVectorTy() ? b.CreateOrReduce(rare.value) : rare.value;
  return usual.with(emit_branches(
      b, b.CreateFreeze(any),
      [&] { return select(rare, call_by_lanes(op, operands, /*is_cold=*/true), usual).value(); },
      [&] { return usual.value(); }));
}

}  // namespace tilesmith::elementary
