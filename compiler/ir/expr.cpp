#include "ir/expr.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory_resource>
#include <set>
#include <utility>
#include <vector>

#include "ir/operators.h"
#include "support/choices.h"
#include "support/error.h"

namespace tilesmith {

struct Arena::Tables {
  std::pmr::monotonic_buffer_resource memory;
  std::set<std::string, std::less<>> names;
  /// Open addressing, at most half full.
  std::vector<const ExprNode*> slots = std::vector<const ExprNode*>(256);
  uint32_t count = 0;

  const std::string* name(std::string_view text) {
    const auto found = names.find(text);
    return &*(found != names.end() ? found : names.emplace(text).first);
  }

  /// The slot that holds a node like `key`, or the empty one where it belongs.
  const ExprNode*& slot_for(const ExprNode& key) {
    for (size_t i = key.hash;; ++i) {
      const ExprNode*& node = slots[i & (slots.size() - 1)];
      if (node == nullptr ||
          (node->hash == key.hash && node->op == key.op && node->type == key.type &&
           node->bits == key.bits && node->name == key.name &&
           std::ranges::equal(Expr(node).operands(), Expr(&key).operands()))) {
        return node;
      }
    }
  }

  void grow() {
    for (const ExprNode* node : std::exchange(slots, decltype(slots)(4 * slots.size()))) {
      if (node != nullptr) slot_for(*node) = node;
    }
  }
};

Arena::Arena() : tables_(std::make_unique<Tables>()) {}
Arena::~Arena() = default;

size_t Arena::size() const {
  return tables_->count;
}

Expr Arena::intern(Op op, Type type, std::span<const Expr> operands, int64_t bits,
                   const std::string* name) {
  ExprNode key{.arena = this,
               .id = {tables_->count},
               .op = op,
               .type = type,
               .reads_memory = op == Op::Load,
               .has_sizes = op == Op::Size,
               .depth = 1,
               .operand_count = static_cast<uint32_t>(operands.size()),
               .operands = operands.data(),
               .hash = mix((static_cast<uint64_t>(op) * 256) + static_cast<uint64_t>(type), bits),
               .bits = bits,
               .name = name};
  if (name != nullptr) {
    key.hash = mix_text(key.hash, *name);
    key.name_bits = uint64_t{1} << (key.hash % 64);
  }
  for (const Expr operand : operands) {
    invariant(&operand.arena() == this, "an operand belongs to another arena");
    key.hash = mix(key.hash, operand.hash());
    key.name_bits |= operand.name_bits();
    key.depth = std::max(key.depth, operand.depth() + 1);
    key.reads_memory = key.reads_memory || operand.reads_memory();
    key.has_sizes = key.has_sizes || operand.has_sizes();
  }

  const ExprNode*& slot = tables_->slot_for(key);
  if (slot != nullptr) return Expr(slot);

  std::pmr::polymorphic_allocator<> allocator(&tables_->memory);
  auto* kept = allocator.allocate_object<Expr>(operands.size());
  std::uninitialized_copy(operands.begin(), operands.end(), kept);
  key.operands = kept;
  slot = allocator.new_object<ExprNode>(key);
  const Expr added(slot);
  if (size_t{2} * ++tables_->count > tables_->slots.size()) tables_->grow();
  return added;
}

Expr Arena::integer(Type type, int64_t value) {
  invariant(!is_float(type), "an integer constant of a float type");
  return intern(Op::Const, type, {}, wrap(type, value), nullptr);
}

Expr Arena::floating(Type type, double value) {
  invariant(is_float(type), "a float constant of an integer type");
  value = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : round_to(type, value);
  return intern(Op::Const, type, {}, std::bit_cast<int64_t>(value), nullptr);
}

Expr Arena::number(Type type, int64_t value) {
  return is_float(type) ? floating(type, static_cast<double>(value)) : integer(type, value);
}

Expr Arena::var(std::string_view name, Type type) {
  return intern(Op::Var, type, {}, 0, tables_->name(name));
}

Expr Arena::open_size(std::string_view name, int64_t least, int64_t most) {
  invariant(least >= 0 && least <= most && most <= max_size, "a size has no valid range");
  return intern(Op::Size, Type::Index, {}, (most << 32) | least, tables_->name(name));
}

TensorName Arena::tensor(std::string_view name) {
  return TensorName(tables_->name(name));
}

Expr Arena::load(TensorName tensor, Type type, std::span<const Expr> indices) {
  invariant(std::ranges::all_of(indices, [](Expr i) { return i.type() == Type::Index; }),
            "a subscript is not an index");
  return intern(Op::Load, type, indices, 0, &tensor.str());
}

Expr make(Op op, std::span<const Expr> operands) {
  const Operator& info = operator_of(op);
  invariant(std::ssize(operands) == info.arity, "an operation has the wrong number of operands");
  const Type type = operands.back().type();
  const bool selects = op == Op::Select;
  const bool well_typed = admits(info.domain, type) &&
                          (!selects || operands[0].type() == Type::Bool) &&
                          std::ranges::all_of(operands.subspan(selects ? 1 : 0),
                                              [&](Expr operand) { return operand.type() == type; });
  if (!well_typed) {
    internal_error(fmt::format("`{}` applied to {} and {}", info.spelling,
                               to_string(operands[0].type()), to_string(type)));
  }
  return operands[0].arena().intern(op, is_comparison(op) ? Type::Bool : type, operands, 0,
                                    nullptr);
}

Expr cast(Type type, Expr value) {
  return value.arena().intern(Op::Cast, type, {&value, 1}, 0, nullptr);
}

Expr with_operands(Expr e, std::span<const Expr> operands) {
  if (std::ranges::equal(e.operands(), operands)) return e;
  if (e.op() == Op::Load) return e.arena().load(e.tensor(), e.type(), operands);
  return e.op() == Op::Cast ? cast(e.type(), operands[0]) : make(e.op(), operands);
}

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  if (*this == other) return std::strong_ordering::equal;
  const auto head = [](const ExprNode* node) {
    return std::tuple(node->op, node->type, node->bits,
                      node->name != nullptr ? *node->name : std::string_view());
  };
  if (const auto order = head(node_) <=> head(other.node_); std::is_neq(order)) return order;
  return std::lexicographical_compare_three_way(operands().begin(), operands().end(),
                                                other.operands().begin(), other.operands().end());
}

}  // namespace tilesmith
