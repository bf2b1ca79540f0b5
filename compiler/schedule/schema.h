// What a primitive takes and gives. Checking, generating and shrinking steps all read this.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/target.h"

namespace tilesmith {

struct Parameter {
  enum class Kind : uint8_t {
    Loop,
    Loops,  ///< One or more, as the last arguments.
    Stage,
    Tensor,    ///< An input or a const by its name, or a stage for the tensor that it writes.
    Integer,   ///< A literal or a sampled value.
    Integers,  ///< A list of those.
    Factors,   ///< A list of those, in which one may be `_`.
    Numbers,   ///< A list of literals, whole or not.
    Word,      ///< One of `words`.
    Text,      ///< Any quoted text or word. `words` are examples.
    Number,    ///< A literal, whole or not.
    IndexMap,
  };

  std::string_view name;  ///< Also its keyword. Any argument may be given by position or keyword.
  Kind kind;
  bool optional = false;
  std::vector<std::string_view> words = {};
  /// What a `Loop` may be instead.
  enum class Or : uint8_t { Nothing, Stage, Location } alternative = Or::Nothing;
};

/// A legality check: one reason for which a step can be refused.
struct Check {
  std::string_view name;
  /// Whether it protects the program's values, and so can be waived to plant a fault. The others
  /// reject steps that could not be carried out at all.
  bool guards_values = false;
};

using CheckNames = std::set<std::string, std::less<>>;

struct Schema {
  std::string_view name;
  std::vector<Parameter> parameters;
  std::vector<Check> checks;
  bool changes_program = true;
  /// The targets on which it can be accepted.
  enum class Runs : uint8_t { Anywhere, OnCpus, OnGpus } runs = Runs::Anywhere;

  bool suits(const Target& target) const {
    return runs != (target.is_gpu() ? Runs::OnCpus : Runs::OnGpus);
  }
};

/// Every primitive, in the order of the table.
std::span<const Schema* const> schemas();
const Schema* find_schema(std::string_view primitive);
/// The checks that belong to no one primitive: on handles and results, and on the flow of data.
std::span<const Check> common_checks();

}  // namespace tilesmith
