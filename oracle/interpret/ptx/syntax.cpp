#include "oracle/interpret/ptx/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <map>
#include <ranges>
#include <utility>

#include "oracle/interpret/ptx/tokens.h"

namespace tilesmith::oracle::ptx {
namespace {

constexpr auto space_names =
    std::to_array<std::string_view>({"generic", "global", "const", "shared", "local", "param"});

constexpr uint64_t most_registers = 1 << 18;
constexpr uint64_t largest_variable = uint64_t{1} << 31U;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

template <class Number, class... Format>
std::optional<Number> number_in(std::string_view text, Format... format) {
  Number value{};
  const char* end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, value, format...);
  return error == std::errc() && rest == end ? std::optional(value) : std::nullopt;
}

/// What one pair of braces declares.
struct Scope {
  std::map<std::string, Term, std::less<>> names;
  /// `%r<20>` stands for `%r0` to `%r19`. Each has its first register and its count.
  std::map<std::string, std::pair<Term, uint64_t>, std::less<>> families;
  size_t first_statement = 0;

  std::optional<Term> find(std::string_view name) const {
    if (const auto own = names.find(name); own != names.end()) return own->second;
    for (size_t stem = name.size(); stem > 0 && is_digit(name[stem - 1]);) {
      const auto family = families.find(name.substr(0, --stem));
      const auto number = number_in<uint64_t>(name.substr(stem));
      if (family == families.end() || !number || *number >= family->second.second) continue;
      Term member = family->second.first;
      member.value += *number;
      return member;
    }
    return std::nullopt;
  }
};

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  Module parse() && {
    while (!tokens_.peek().empty()) {
      if (skip_annotation()) continue;
      for (const std::string_view linkage : {".visible", ".extern", ".weak"})
        tokens_.accept(linkage);
      if (tokens_.peek() == ".entry" || tokens_.peek() == ".func") {
        function();
      } else {
        variables();
      }
    }
    return std::move(module_);
  }

 private:
  /// What is there for linkers, debuggers and optimizers.
  bool skip_annotation() {
    constexpr auto lines =
        std::to_array<std::string_view>({".version", ".target", ".address_size", ".file", ".loc"});
    if (std::ranges::count(lines, tokens_.peek()) > 0) {
      tokens_.skip_line();
    } else if (tokens_.accept(".pragma")) {
      constexpr std::string_view mask = "\"used_bytes_mask ";
      if (const std::string_view text = tokens_.peek(); text.starts_with(mask))
        used_bytes_ = std::strtoul(std::string(text.substr(mask.size())).c_str(), nullptr, 0);
      skip_past(";");
    } else if (tokens_.accept(".section")) {
      skip_past("}");
    } else {
      return false;
    }
    return true;
  }

  void skip_past(std::string_view last) {
    while (!tokens_.peek().empty() && tokens_.peek() != last) tokens_.next();
    tokens_.expect(last);
  }

  std::string name() {
    const std::string_view word = tokens_.peek();
    if (word.empty() || (std::isalpha(static_cast<unsigned char>(word[0])) == 0 &&
                         !std::string_view("_$%").contains(word[0])))
      tokens_.fail("expected a name");
    return std::string(tokens_.next());
  }

  Term literal() {
    const bool is_negative = tokens_.accept("-");
    std::string_view word = tokens_.peek();
    if (word.ends_with('U')) word.remove_suffix(1);
    const int form = word.size() > 2 && word[0] == '0' ? std::tolower(word[1]) : 0;
    std::optional<uint64_t> bits;
    if (form == 'x' || form == 'f' || form == 'd' || form == 'b') {
      bits = number_in<uint64_t>(word.substr(2), form == 'b' ? 2 : 16);
    } else if (word.contains('.')) {
      bits = number_in<double>(word).transform(std::bit_cast<uint64_t, double>);
    } else {
      bits = number_in<uint64_t>(word, word.starts_with('0') ? 8 : 10);
    }
    if (!bits) tokens_.fail("expected a number");
    tokens_.next();
    const bool is_double = form == 'd' || word.contains('.');
    if (is_negative)
      bits = is_double || form == 'f' ? *bits ^ (uint64_t{1} << (is_double ? 63U : 31U)) : -*bits;
    return {is_double ? Term::Kind::Double : Term::Kind::Bits, *bits};
  }

  uint64_t count_up_to(uint64_t most) {
    const uint64_t count = literal().value;
    if (count > most) tokens_.fail(fmt::format("{} is more than the limit of {}", count, most));
    return count;
  }

  /// Passes over alignments, and over what a pointer points to.
  Scalar declared_type() {
    std::optional<Scalar> type;
    while (tokens_.peek().starts_with('.')) {
      if (tokens_.peek() == ".v2" || tokens_.peek() == ".v4")
        tokens_.fail("declarations of vectors are not supported");
      const std::string_view word = tokens_.next().substr(1);
      if (word.ends_with("align")) literal();
      if (const std::optional<Scalar> own = scalar_named(word)) type = own;
    }
    if (!type) tokens_.fail("expected a type");
    return *type;
  }

  size_t variable(Space space, Scalar type) {
    Variable declared = {.name = name(), .space = space, .type = type, .bytes = type.bytes()};
    while (tokens_.accept("[")) {
      declared.is_dynamic = tokens_.peek() == "]";
      if (!declared.is_dynamic)
        declared.bytes *= static_cast<int64_t>(
            count_up_to(largest_variable / std::max<uint64_t>(declared.bytes, 1)));
      tokens_.expect("]");
    }
    if (tokens_.accept("=")) {
      const bool is_list = tokens_.accept("{");
      do {
        const auto bytes = std::bit_cast<std::array<std::byte, 8>>(bits_as(literal(), type));
        declared.initial.insert(declared.initial.end(), bytes.begin(),
                                bytes.begin() + type.bytes());
      } while (is_list && tokens_.accept(","));
      if (is_list) tokens_.expect("}");
      declared.bytes = std::max(declared.bytes, std::ssize(declared.initial));
    }
    scopes_.back().names[declared.name] = {Term::Kind::Variable, module_.variables.size()};
    module_.variables.push_back(std::move(declared));
    return module_.variables.size() - 1;
  }

  void variables() {
    const std::string_view word = tokens_.peek();
    const auto space = word.starts_with('.') ? space_named(word.substr(1)) : std::nullopt;
    if (!space) tokens_.fail("expected a declaration");
    tokens_.next();
    const Scalar type = declared_type();
    do {
      variable(*space, type);
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  void registers(Function& function) {
    const bool is_predicate = declared_type().kind == Scalar::Kind::Predicate;
    do {
      const std::string own = name();
      const Term first = {
          .kind = Term::Kind::Register, .value = function.registers, .is_predicate = is_predicate};
      if (tokens_.accept("<")) {
        const uint64_t count = count_up_to(most_registers);
        scopes_.back().families[own] = {first, count};
        function.registers += count;
        tokens_.expect(">");
      } else {
        scopes_.back().names[own] = first;
        ++function.registers;
      }
    } while (tokens_.accept(","));
    tokens_.expect(";");
  }

  std::vector<size_t> parameters() {
    std::vector<size_t> places;
    if (!tokens_.accept("(")) return places;
    while (!tokens_.accept(")")) {
      if (!places.empty()) tokens_.expect(",");
      tokens_.expect(".param");
      places.push_back(variable(Space::Param, declared_type()));
    }
    return places;
  }

  void function() {
    Function declared = {.is_entry = tokens_.next() == ".entry"};
    scopes_.emplace_back();
    declared.results = parameters();
    declared.name = name();
    declared.parameters = parameters();
    // Bounds on the launch, and hints.
    while (!tokens_.peek().empty() && tokens_.peek() != "{" && tokens_.peek() != ";") {
      if (!skip_annotation()) tokens_.next();
    }
    if (!tokens_.accept(";")) {
      body(declared);
      module_.functions.push_back(std::move(declared));
    }
    scopes_.pop_back();
  }

  void body(Function& function) {
    tokens_.expect("{");
    const size_t outside = scopes_.size();
    for (scopes_.emplace_back(); scopes_.size() > outside;) {
      if (skip_annotation()) continue;
      if (tokens_.accept("{")) {
        scopes_.push_back({.first_statement = function.body.size()});
      } else if (tokens_.accept("}")) {
        close_scope(function);
      } else if (tokens_.accept(".reg")) {
        registers(function);
      } else if (tokens_.peek().starts_with('.')) {
        variables();
      } else {
        statement(function);
      }
    }
  }

  /// A branch may name a label that comes after it.
  void close_scope(Function& function) {
    const Scope& scope = scopes_.back();
    for (Statement& statement : std::span(function.body).subspan(scope.first_statement)) {
      if (!statement.opcode.starts_with("bra") || statement.arguments.size() != 1) continue;
      for (Term& term : statement.arguments[0].terms) {
        if (const auto label = scope.names.find(term.name); label != scope.names.end())
          term = label->second;
      }
    }
    scopes_.pop_back();
  }

  void statement(Function& function) {
    Statement made = {.line = tokens_.line()};
    if (tokens_.accept("@")) made.guard = term();
    made.opcode = name();
    if (tokens_.accept(":")) {
      scopes_.back().names[made.opcode] = {Term::Kind::Label, function.body.size()};
      return;
    }
    while (!tokens_.accept(";")) {
      if (!made.arguments.empty() && !tokens_.accept(",")) tokens_.fail("expected `,` or `;`");
      made.arguments.push_back(argument());
    }
    made.used_bytes = std::exchange(used_bytes_, UINT32_MAX);
    function.body.push_back(std::move(made));
  }

  Argument argument() {
    Argument made;
    for (const auto& [opening, closing] : {std::pair("{", "}"), {"(", ")"}}) {
      if (!tokens_.accept(opening)) continue;
      while (!tokens_.accept(closing)) {
        if (!made.terms.empty()) tokens_.expect(",");
        made.terms.push_back(term());
      }
      return made;
    }
    const bool is_address = tokens_.accept("[");
    made.terms.push_back(term());
    if (tokens_.accept("|")) made.terms.push_back(term());
    if (tokens_.accept("+") || tokens_.peek() == "-")
      made.offset = static_cast<int64_t>(literal().value);
    if (is_address) tokens_.expect("]");
    return made;
  }

  Term term() {
    const std::string_view first = tokens_.peek();
    if (first == "-" || (!first.empty() && is_digit(first[0]))) return literal();
    const bool is_negated = tokens_.accept("!");
    const std::string own = name();
    for (const Scope& scope : scopes_ | std::views::reverse) {
      std::optional<Term> found = scope.find(own);
      if (!found || found->kind == Term::Kind::Label) continue;
      found->is_negated = is_negated;
      return *found;
    }
    return {Term::Kind::Name, 0, is_negated, own};
  }

  Tokens tokens_;
  Module module_;
  std::vector<Scope> scopes_ = {{}};
  uint32_t used_bytes_ = UINT32_MAX;  ///< Of the next statement.
};

}  // namespace

std::string_view to_string(Space space) {
  return space_names[static_cast<size_t>(space)];
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "shared::cta") return Space::Shared;
  if (name == "param::entry" || name == "param::func") return Space::Param;
  const auto* found = std::find(space_names.begin() + 1, space_names.end(), name);
  if (found == space_names.end()) return std::nullopt;
  return static_cast<Space>(found - space_names.begin());
}

uint64_t bits_as(const Term& literal, Scalar type) {
  return literal.kind == Term::Kind::Double && type.is_float()
             ? float_bits(type, std::bit_cast<double>(literal.value))
             : literal.value;
}

const Function* Module::find(std::string_view name) const {
  const auto found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

Module parse_module(std::string_view text) {
  return Parser(text).parse();
}

}  // namespace tilesmith::oracle::ptx
