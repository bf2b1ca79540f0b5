// PTX text, parsed and with its names resolved. Nothing here knows what an instruction means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/interpret/ptx/types.h"

namespace tilesmith::oracle::ptx {

enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

std::string_view to_string(Space space);
std::optional<Space> space_named(std::string_view name);

struct Variable {
  std::string name;
  Space space = Space::Global;
  Scalar type;
  int64_t bytes = 0;
  bool is_dynamic = false;  ///< The launch says how large it is.
  std::vector<std::byte> initial = {};
};

struct Term {
  enum class Kind : uint8_t {
    Bits,
    Double,    ///< A literal that takes the float type of its instruction.
    Register,  ///< `value` counts within the function.
    Variable,  ///< Its place in the module.
    Label,     ///< The place of the statement after it.
    Name,      ///< Of a function, a special register, or `_`.
  };

  Kind kind = Kind::Bits;
  uint64_t value = 0;
  bool is_negated = false;
  std::string name = {};
  bool is_predicate = false;
};

uint64_t bits_as(const Term& literal, Scalar type);

/// `a`, `{a, b}`, `(a, b)`, `a|b` or `[a + 4]`.
struct Argument {
  std::vector<Term> terms;
  int64_t offset = 0;
};

struct Statement {
  std::optional<Term> guard;
  std::string opcode;  ///< With all its modifiers, as in `ld.shared.v4.f32`.
  std::vector<Argument> arguments;
  int line = 0;
  /// A compiler that has widened a load says which of its bytes it wants, with one bit for each.
  uint32_t used_bytes = UINT32_MAX;
};

struct Function {
  std::string name;
  bool is_entry = false;
  std::vector<size_t> results;  ///< Both are places among the module's variables.
  std::vector<size_t> parameters;
  uint64_t registers = 0;
  std::vector<Statement> body;
};

struct Module {
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< Those that have a body.

  const Function* find(std::string_view name) const;
};

/// Throws InputError.
Module parse_module(std::string_view text);

}  // namespace tilesmith::oracle::ptx
