// Reads the declarations of a `.tile` file: sizes, tensors and tuples.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "ir/case.h"
#include "ir/sizes.h"
#include "ir/text/elaborate.h"
#include "ir/text/lexer.h"
#include "ir/tuples.h"

namespace tilesmith {

int64_t whole_number(Arena& arena, Tokens& tokens, Type type, std::string_view what);
Token expect_name(Tokens& tokens, std::string_view what);

/// Adds what it reads to `tile`.
class DeclarationParser {
 public:
  DeclarationParser(Tokens& tokens, Case& tile) : tokens_(tokens), tile_(tile) {}

  /// After `size`.
  void open_size();
  /// At the word for `role`: one tensor, or a tuple.
  void tensors(Role role);
  /// A list of all the tensor's elements.
  Array values_of(const Tensor& tensor);

 private:
  /// What a definition can name, besides sizes and earlier tensors.
  struct Names {
    std::vector<Expr> variables;
    std::span<const Tensor> members;  ///< Those that are being defined.
  };

  Arena& arena() const { return *tile_.workload.arena; }
  static void at_position(Position position, const std::function<void()>& check);
  static void check_size(const Shape& shape, Position position);
  void require_new(std::string_view name, Position position) const;
  void require_values(const Sizes& sizes, Position position) const;

  Expr length();
  Type data_type(TensorName tensor);
  Tensor new_tensor(Role role);
  void given(Tensor& tensor);
  void pack_if_4_bit(Tensor& tensor);
  Expr element_of(const Tensor& tensor, std::vector<Expr> indices) const;

  // definitions.cpp
  std::vector<Tensor> definitions(Role role);
  std::vector<Tensor> head(Role role, Names& names);
  Expr new_variable(std::string_view what, Type type, Names& names);
  std::vector<Axis> axes_until(std::string_view close, Names& names);
  void require_whole_bytes(std::span<const Tensor> members, std::string_view what) const;
  void for_each_member(std::span<Tensor> members, std::string_view close,
                       const std::function<void(Tensor&)>& read);
  void scan(std::span<Tensor> members, const Names& names);
  std::vector<Accumulator> fold(std::span<Tensor> members, Names names);
  void value_or_reduction(Tensor& tensor, Names names);
  Expr value_for(Tensor& tensor, const Names& names);
  Environment environment_of(Tensor& tensor, const Names& names);

  Tokens& tokens_;
  Case& tile_;
  Sizes sizes_;
  std::map<TensorName, Type> nibbles_;  ///< The 4-bit tensors, and what each is read as.
  std::set<std::string_view> axis_names_;
};

}  // namespace tilesmith
