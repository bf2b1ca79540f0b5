#include "oracle/interpret/ptx/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle::ptx {

Decoder::Decoder(const Statement& statement, Linker& linker)
    : statement_(statement), linker_(linker) {
  for (const auto part : std::views::split(statement.opcode, '.'))
    modifiers_.emplace_back(part.begin(), part.end());
  name_ = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
}

void Decoder::require(bool is_known) const {
  if (!is_known)
    throw CannotFollow{
        fmt::format("the instruction `{}` in line {}", statement_.opcode, statement_.line)};
}

std::optional<size_t> Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  const auto own = std::ranges::find_first_of(modifiers_, modifiers);
  if (own == modifiers_.end()) return std::nullopt;
  const size_t place = std::ranges::find(modifiers, *own) - modifiers.begin();
  modifiers_.erase(own);
  return place;
}

bool Decoder::take(std::string_view modifier) {
  return take_any({modifier}).has_value();
}

size_t Decoder::take_one(std::initializer_list<std::string_view> modifiers) {
  const std::optional<size_t> place = take_any(modifiers);
  require(place.has_value());
  return place.value();
}

void Decoder::pass_over(std::initializer_list<std::string_view> prefixes) {
  std::erase_if(modifiers_, [&](std::string_view own) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
      return prefix.ends_with("::") ? own.starts_with(prefix) : own == prefix;
    });
  });
}

std::optional<Scalar> Decoder::peek_type() const {
  for (const std::string& own : modifiers_) {
    if (const std::optional<Scalar> type = scalar_named(own)) return type;
  }
  return std::nullopt;
}

Scalar Decoder::take_type() {
  const std::optional<Scalar> type = peek_type();
  require(type.has_value());
  modifiers_.erase(std::ranges::find(modifiers_, type, scalar_named));
  return type.value();
}

Space Decoder::take_space() {
  for (auto own = modifiers_.begin(); own != modifiers_.end(); ++own) {
    if (const std::optional<Space> space = space_named(*own)) {
      modifiers_.erase(own);
      return *space;
    }
  }
  return Space::Generic;
}

const Argument& Decoder::argument(size_t place) const {
  require(place < arguments());
  return statement_.arguments[place];
}

std::vector<Slot> Decoder::sources(size_t place, Scalar type) {
  const Argument& own = argument(place);
  std::vector<Slot> slots;
  for (const Term& term : own.terms) {
    require(!term.is_negated && (own.offset == 0 || term.kind == Term::Kind::Variable));
    slots.push_back(term.kind == Term::Kind::Variable
                        ? linker_.literal(linker_.address_of(term.value) + own.offset)
                        : linker_.slot_of(term, type));
  }
  return slots;
}

std::vector<Slot> Decoder::results(size_t place) {
  for (const Term& term : argument(place).terms)
    require(term.kind == Term::Kind::Register || term.name == "_");
  return sources(place);
}

Slot Decoder::only(std::span<const Slot> slots) const {
  require(slots.size() == 1);
  return slots[0];
}

Predicate Decoder::predicate(size_t place) {
  const std::vector<Term>& terms = argument(place).terms;
  require(terms.size() == 1);
  return {linker_.slot_of(terms[0], {}), terms[0].is_negated};
}

uint64_t Decoder::literal(size_t place) const {
  const std::vector<Term>& terms = argument(place).terms;
  require(terms.size() == 1 && terms[0].kind == Term::Kind::Bits);
  return terms[0].value;
}

Place Decoder::place(size_t place, Space space, int bytes) {
  const Argument& own = argument(place);
  require(own.terms.size() == 1);
  linker_.note_access(space, bytes);
  return {space, linker_.slot_of(own.terms[0], {}), own.offset};
}

Instruction decode(const Statement& statement, Linker& linker) {
  Decoder decoder(statement, linker);
  const Opcode::For types =
      decoder.peek_type().value_or(u32).is_float() ? Opcode::For::Floats : Opcode::For::Integers;
  for (const auto family : {access_opcodes(), bit_opcodes(), control_opcodes(), exchange_opcodes(),
                            float_opcodes(), integer_opcodes(), matrix_opcodes(), move_opcodes()}) {
    for (const Opcode& opcode : family) {
      if (opcode.name != decoder.name() ||
          (opcode.types != Opcode::For::Any && opcode.types != types))
        continue;
      Instruction instruction = opcode.decode(decoder);
      decoder.require_no_modifier_left();
      instruction.statement = &statement;
      if (statement.guard)
        instruction.guard = {linker.slot_of(*statement.guard, {}), statement.guard->is_negated};
      return instruction;
    }
  }
  decoder.require(false);
  return {};
}

}  // namespace tilesmith::oracle::ptx
