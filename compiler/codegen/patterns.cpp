#include "codegen/patterns.h"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>
#include <set>

namespace tilesmith {
namespace {

using llvm::Value;

/// No tensor is as long, and nothing below can overflow.
constexpr int64_t farthest = int64_t{1} << 56;

Parts parts_of(Builder& b, Value* vector, int depth) {
  constexpr int deepest = 12;
  if (Value* splat = llvm::getSplatValue(vector))
    return {splat, llvm::Constant::getNullValue(vector->getType())};
  const auto* operation = llvm::dyn_cast<llvm::BinaryOperator>(vector);
  if (operation == nullptr || depth == deepest) return {b.getInt64(0), vector};
  const auto op = operation->getOpcode();
  if (op != llvm::Instruction::Add && op != llvm::Instruction::Sub) return {b.getInt64(0), vector};
  const Parts x = parts_of(b, operation->getOperand(0), depth + 1);
  const Parts y = parts_of(b, operation->getOperand(1), depth + 1);
  return {b.CreateBinOp(op, x.shared, y.shared), b.CreateBinOp(op, x.own, y.own)};
}

int64_t element_of(Value* constant, unsigned lane) {
  return llvm::cast<llvm::Constant>(constant)
      ->getAggregateElement(lane)
      ->getUniqueInteger()
      .getSExtValue();
}

}  // namespace

Parts shared_and_own(Builder& builder, Value* indices) {
  return parts_of(builder, indices, 0);
}

std::optional<Pattern> pattern_of(Builder& builder, const Lanes& offset,
                                  const ActiveLanes& active) {
  const Parts parts = shared_and_own(builder, as_vector(builder, offset, active.count));
  if (!llvm::isa<llvm::ConstantDataVector, llvm::ConstantAggregateZero>(parts.own))
    return std::nullopt;
  const bool is_certain = active.mask == nullptr || llvm::isa<llvm::Constant>(active.mask);
  std::vector<std::optional<int64_t>> distances(active.count);
  std::multiset<int64_t> wanted;
  for (unsigned lane = 0; lane < active.count; ++lane) {
    if (is_certain && active.mask != nullptr && element_of(active.mask, lane) == 0) continue;
    distances[lane] = element_of(parts.own, lane);
    if (*distances[lane] > farthest || *distances[lane] < -farthest) return std::nullopt;
    wanted.insert(*distances[lane]);
  }

  Pattern pattern = {.base = parts.shared,
                     .repeats = std::ranges::adjacent_find(wanted) != wanted.end()};
  const int64_t widest = std::bit_ceil(active.count);
  for (auto next = wanted.begin(); next != wanted.end();) {
    const auto end = wanted.lower_bound(*next + widest);
    const int64_t last = *std::prev(end);
    Pattern::Window window = {
        .size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(last - *next + 1)))};
    window.first = std::max(*wanted.begin(), std::min(*next, *wanted.rbegin() - window.size + 1));
    window.is_within = is_certain && window.first + window.size - 1 <= *wanted.rbegin();
    for (const std::optional<int64_t> distance : distances) {
      const bool is_here = distance >= *next && distance <= last;
      window.picks.push_back(is_here ? static_cast<int>(*distance - window.first) : -1);
    }
    pattern.windows.push_back(std::move(window));
    next = end;
  }
  if (pattern.windows.empty() || 2 * pattern.windows.size() > active.count) return std::nullopt;
  return pattern;
}

}  // namespace tilesmith
