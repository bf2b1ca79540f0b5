// Expressions: immutable, hash-consed, and owned by an arena.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ir/type.h"
#include "support/id.h"

namespace tilesmith {

// clang-format off
enum class Op : uint8_t {
  Const, Var,
  Size,              // An index that is fixed while a kernel runs, but not when it is compiled.
  Load,              // Its operands are its indices.
  Cast,
  Neg, Abs, Add, Sub, Mul, Min, Max,
  Div,               // Floats only.
  FloorDiv, FloorMod, TruncDiv, TruncMod, EucDiv, EucMod,
  BitAnd, BitOr, BitXor, BitNot, Shl, Shr,
  Lt, Le, Gt, Ge, Eq, Ne,
  Not, And, Or,      // These evaluate both sides.
  Select,            // This evaluates only the side that it picks.
  Fma,               // a * b + c, rounded once.
  Exp, Log, Sqrt, Tanh, Erf, Floor, Ceil,
  Rint, Expm1, Log1p, Sin, Cos, Atan, Pow, Fmod,
  MulAdd,            // Only in kernels. As Fma, but a CPU with no such instruction rounds twice.
};
// clang-format on

constexpr bool is_integer_division(Op op) {
  return op >= Op::FloorDiv && op <= Op::EucMod;
}
constexpr bool is_bitwise(Op op) {
  return op >= Op::BitAnd && op <= Op::Shr;
}
constexpr bool is_comparison(Op op) {
  return op >= Op::Lt && op <= Op::Ne;
}

inline constexpr int64_t max_size = INT32_MAX;

using ExprId = Id<struct ExprTag>;
using TensorName = Name<struct TensorTag>;

class Arena;
class Expr;

struct ExprNode {
  Arena* arena;
  ExprId id;
  Op op;
  Type type;
  bool reads_memory;
  bool has_sizes;
  uint32_t depth;
  uint32_t operand_count;
  const Expr* operands;
  uint64_t hash;
  uint64_t name_bits;
  int64_t bits;             ///< A constant's value, or a size's range.
  const std::string* name;  ///< A variable's, a size's, or a loaded tensor's.
};

/// A handle, valid while its arena lives. Equal structure is equal identity, and a variable is
/// its name and type.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const ExprNode* node) : node_(node) {}
  explicit operator bool() const { return node_ != nullptr; }

  Arena& arena() const { return *node_->arena; }
  /// Dense, for side tables. It follows creation order, so nothing may be ordered by it.
  ExprId id() const { return node_->id; }
  Op op() const { return node_->op; }
  Type type() const { return node_->type; }
  std::span<const Expr> operands() const { return {node_->operands, node_->operand_count}; }
  Expr operator[](size_t operand) const { return operands()[operand]; }

  int64_t int_value() const { return node_->bits; }
  double float_value() const { return std::bit_cast<double>(node_->bits); }
  const std::string& name() const { return *node_->name; }
  TensorName tensor() const { return TensorName(node_->name); }
  /// The ends of a size's range.
  int64_t least() const { return node_->bits & INT32_MAX; }
  int64_t most() const { return node_->bits >> 32; }

  bool is_const() const { return op() == Op::Const; }
  /// Whether this is the integer or bool constant `value`.
  bool is(int64_t value) const { return is_const() && !is_float(type()) && int_value() == value; }
  bool reads_memory() const { return node_->reads_memory; }
  bool has_sizes() const { return node_->has_sizes; }
  uint32_t depth() const { return node_->depth; }
  /// Of the structure alone: the same in every arena and every run.
  uint64_t hash() const { return node_->hash; }
  /// One bit, picked by its name, for each variable and tensor in the expression. Expressions
  /// with no bit in common have no name in common.
  uint64_t name_bits() const { return node_->name_bits; }

  bool operator==(const Expr&) const = default;
  /// By structure, never by address or creation order.
  std::strong_ordering operator<=>(const Expr& other) const;

 private:
  const ExprNode* node_ = nullptr;
};

/// Owned by one worker at a time. Nothing that builds an expression folds or reorders it.
class Arena {
 public:
  Arena();
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  Expr index(int64_t value) { return integer(Type::Index, value); }
  Expr boolean(bool value) { return integer(Type::Bool, value ? 1 : 0); }
  /// Wraps `value` to the type.
  Expr integer(Type type, int64_t value);
  /// Rounds `value` to the type.
  Expr floating(Type type, double value);
  /// A whole number in any type.
  Expr number(Type type, int64_t value);
  Expr var(std::string_view name, Type type = Type::Index);
  /// `0 <= least <= most <= max_size`
  Expr open_size(std::string_view name, int64_t least, int64_t most);
  TensorName tensor(std::string_view name);
  Expr load(TensorName tensor, Type type, std::span<const Expr> indices);

  /// The number of distinct expressions, and so a bound on their ids.
  size_t size() const;

 private:
  friend Expr make(Op op, std::span<const Expr> operands);
  friend Expr cast(Type type, Expr value);
  Expr intern(Op op, Type type, std::span<const Expr> operands, int64_t bits,
              const std::string* name);

  struct Tables;
  std::unique_ptr<Tables> tables_;
};

/// Any operation but a leaf, a load or a cast. Ill-typed operands are an internal error.
Expr make(Op op, std::span<const Expr> operands);
inline Expr make(Op op, std::initializer_list<Expr> operands) {
  return make(op, std::span(operands.begin(), operands.size()));
}
Expr cast(Type type, Expr value);
/// The same operation on other operands.
Expr with_operands(Expr e, std::span<const Expr> operands);

}  // namespace tilesmith

template <>
struct std::hash<tilesmith::Expr> {
  size_t operator()(tilesmith::Expr e) const noexcept { return e.hash(); }
};
