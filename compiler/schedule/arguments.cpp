#include "schedule/arguments.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/text/print.h"
#include "schedule/primitive.h"
#include "support/text/spelling.h"

namespace tilesmith {
namespace {

using Kind = Parameter::Kind;

/// The arguments given for each parameter.
std::vector<std::vector<const Argument*>> assign(const Step& step, const Schema& schema) {
  const auto& parameters = schema.parameters;
  const auto reject = [&](const std::string& why, Position position) {
    throw InputError(why, position, "the step is " + signature(schema));
  };
  std::vector<std::vector<const Argument*>> given(parameters.size());
  size_t next = 0;
  for (const Argument& argument : step.arguments) {
    const size_t index = argument.keyword.empty()
                             ? next
                             : std::ranges::find(parameters, argument.keyword, &Parameter::name) -
                                   parameters.begin();
    if (index == parameters.size()) {
      reject(argument.keyword.empty()
                 ? "too many arguments"
                 : fmt::format("no parameter is called `{}`", argument.keyword),
             argument.position);
    }
    if (parameters[index].kind != Kind::Loops) {
      if (!given[index].empty())
        reject(fmt::format("`{}` is given twice", parameters[index].name), argument.position);
      if (argument.keyword.empty()) ++next;
    }
    given[index].push_back(&argument);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (given[i].empty() && !parameters[i].optional)
      reject(fmt::format("`{}` is missing", parameters[i].name), step.position);
  }
  return given;
}

class Resolver {
 public:
  Resolver(const Names& names, const IndexedProgram* program) : names_(names), program_(program) {}

  /// Why a name stands for nothing in the program.
  std::optional<std::string> stale;

  Arguments::Value value(const Parameter& parameter, const std::vector<const Argument*>& given) {
    const Argument& argument = *given.front();
    switch (parameter.kind) {
      case Kind::Loop:
        if (parameter.alternative == Parameter::Or::Stage &&
            std::holds_alternative<StageId>(handle(argument, "a loop or a stage"))) {
          return stage(argument, "a stage");
        }
        return loop(argument, parameter.alternative == Parameter::Or::Location);
      case Kind::Loops: {
        std::vector<LoopId> loops(given.size());
        std::ranges::transform(given, loops.begin(),
                               [&](const Argument* a) { return loop(*a, false); });
        return loops;
      }
      case Kind::Stage: return stage(argument, "a stage");
      case Kind::Tensor: return tensor(argument);
      case Kind::Integer: return integer(argument);
      case Kind::Integers:
        return list<int64_t>(argument, [&](const Argument& a) { return integer(a); });
      case Kind::Factors: return factors(argument);
      case Kind::Numbers: return list<double>(argument, number);
      case Kind::Number: return number(argument);
      case Kind::Word: return choice(argument, parameter);
      case Kind::Text: return text(argument);
      case Kind::IndexMap: return index_map(argument);
    }
    internal_error("unknown kind of parameter");
  }

 private:
  [[noreturn]] static void reject(const Argument& argument, std::string_view expected) {
    throw InputError(fmt::format("expected {}, found `{}`", expected, to_string(argument)),
                     argument.position);
  }

  template <class T>
  static const T& as(const Argument& argument, std::string_view expected) {
    if (const auto* value = std::get_if<T>(&argument.value)) return *value;
    reject(argument, expected);
  }

  const Handle& handle(const Argument& argument, std::string_view expected) const {
    const std::string& name = as<Argument::Word>(argument, expected).text;
    if (const auto found = names_.find(name); found != names_.end()) return found->second;
    throw InputError(fmt::format("`{}` is never defined", name), argument.position,
                     did_you_mean(name, names_, &Names::value_type::first));
  }

  template <class T>
  T named(const Argument& argument, std::string_view expected) const {
    if (const auto* value = std::get_if<T>(&handle(argument, expected))) return *value;
    reject(argument, expected);
  }

  void note_stale(std::string_view what, const Argument& argument) {
    if (!stale)
      stale = fmt::format("an earlier step removed the {} {}", what,
                          std::get<Argument::Word>(argument.value).text);
  }

  LoopId loop(const Argument& argument, bool or_location) {
    const auto id = named<LoopId>(argument, "a loop");
    if (id == at_root || id == inlined) {
      if (!or_location) stale = to_string(argument) + " is a location for compute_at, but no loop";
    } else if (program_ != nullptr && program_->path(id).empty()) {
      note_stale("loop", argument);
    }
    return id;
  }

  StageId stage(const Argument& argument, std::string_view expected) {
    const auto id = named<StageId>(argument, expected);
    if (program_ != nullptr && !program_->site(id)) note_stale("stage", argument);
    return id;
  }

  TensorName tensor(const Argument& argument) {
    if (const auto* name = std::get_if<TensorName>(&handle(argument, "a tensor"))) return *name;
    const auto id = named<StageId>(argument, "a tensor");
    if (program_ == nullptr) return {};
    if (const auto site = program_->site(id)) return site->stage->tensor;
    // reverse_compute_inline removes a stage, and leaves its tensor to another.
    const TensorName name = program_->arena->tensor(std::get<Argument::Word>(argument.value).text);
    if (program_->buffers().contains(name)) return name;
    note_stale("tensor", argument);
    return {};
  }

  int64_t integer(const Argument& argument) const {
    if (const auto* value = std::get_if<int64_t>(&argument.value)) return *value;
    return named<int64_t>(argument, "a whole number");
  }

  /// Any other variable than a parameter is a sample.
  IndexMap index_map(const Argument& argument) const {
    IndexMap map = as<IndexMap>(argument, "a map such as (i) -> [i // 4, i % 4]");
    for (Expr& result : map.results) {
      result = transform(result, [&](Expr e) {
        if (e.op() != Op::Var || std::ranges::count(map.parameters, e) > 0) return e;
        return e.arena().index(
            integer({.value = Argument::Word{e.name()}, .position = argument.position}));
      });
    }
    return map;
  }

  static double number(const Argument& argument) {
    if (const auto* value = std::get_if<int64_t>(&argument.value))
      return static_cast<double>(*value);
    return as<double>(argument, "a number");
  }

  template <class T, class ReadItem>
  static std::vector<T> list(const Argument& argument, const ReadItem& read_item) {
    const auto& items = as<Argument::List>(argument, "a list");
    std::vector<T> values(items.size());
    std::ranges::transform(items, values.begin(), read_item);
    return values;
  }

  Factors factors(const Argument& argument) const {
    Factors values = list<std::optional<int64_t>>(argument, [&](const Argument& item) {
      return std::holds_alternative<Argument::Hole>(item.value) ? std::nullopt
                                                                : std::optional(integer(item));
    });
    if (values.empty()) reject(argument, "at least one factor");
    if (std::ranges::count(values, std::optional<int64_t>()) > 1)
      reject(argument, "at most one `_`");
    return values;
  }

  /// A sample's name stands for its value.
  std::string text(Argument argument) const {
    if (const auto* name = std::get_if<Argument::Word>(&argument.value)) {
      const auto found = names_.find(name->text);
      if (found != names_.end() && std::holds_alternative<int64_t>(found->second))
        argument.value = integer(argument);
    }
    if (const auto* quoted = std::get_if<Argument::Quoted>(&argument.value)) return quoted->text;
    argument.keyword.clear();
    return to_string(argument);
  }

  std::string choice(const Argument& argument, const Parameter& parameter) const {
    const auto* name = std::get_if<Argument::Word>(&argument.value);
    std::string chosen = name != nullptr ? name->text : text(argument);
    if (std::ranges::count(parameter.words, chosen) > 0) return chosen;
    reject(argument, fmt::format("one of {}", fmt::join(parameter.words, ", ")));
  }

  const Names& names_;
  const IndexedProgram* program_;
};

}  // namespace

std::string signature(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.parameters.size());
  for (const Parameter& p : schema.parameters) {
    names.push_back(fmt::format("{}{}", p.name,
                                p.kind == Kind::Loops ? "..."
                                : p.optional          ? "=..."
                                                      : ""));
  }
  return fmt::format("{}({})", schema.name, fmt::join(names, ", "));
}

Refusable<Arguments> resolve(const Step& step, const Schema& schema, const Names& names,
                             const IndexedProgram* program) {
  const auto given = assign(step, schema);
  Resolver resolver(names, program);
  Arguments arguments;
  arguments.values.resize(given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i].empty()) arguments.values[i] = resolver.value(schema.parameters[i], given[i]);
  }
  if (resolver.stale) {
    return refuse(checks::stale, *resolver.stale, "loops(S) gives the loops that a stage has now");
  }
  return arguments;
}

}  // namespace tilesmith
