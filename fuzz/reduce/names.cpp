#include <algorithm>
#include <map>
#include <utility>

#include "fuzz/reduce/edits.h"
#include "fuzz/step_words.h"
#include "ir/traverse.h"
#include "support/text/ascii.h"

namespace tilesmith::fuzz {
namespace {

using Renaming = std::map<std::string, std::string>;

std::string nth_name(std::string_view letters, size_t n) {
  const std::string letter(1, letters[n % letters.size()]);
  return n < letters.size() ? letter : letter + '_' + std::to_string(n / letters.size());
}

void rename_axes(Definition& definition) {
  Substitution renamed;
  const auto rename = [&](std::vector<Axis>& axes, std::string_view letters) {
    for (size_t n = 0; n < axes.size(); ++n) {
      const Expr var = definition.value.arena().var(nth_name(letters, n));
      renamed[std::exchange(axes[n].var, var)] = var;
    }
  };
  rename(definition.axes, "ijklm");
  rename(definition.reduction_axes, "rstuv");
  definition.value = substitute(definition.value, renamed);
  if (definition.step) definition.step = renamed.at(definition.step);
}

/// Whether a later step uses this binding of `name`.
bool is_used(const Trace& trace, size_t binder, const std::string& name) {
  for (size_t index = binder + 1; index < trace.size(); ++index) {
    if (std::ranges::count(words_of(trace[index]), name) > 0) return true;
    if (std::ranges::count(trace[index].results, name) > 0) return false;
  }
  return false;
}

/// Results that had a capital, as stages do by custom, keep one.
void rename_results(Trace& trace, Renaming names) {
  std::map<char, int> used;
  for (size_t index = 0; index < trace.size(); ++index) {
    for_each_word(trace[index], [&](std::string& text) {
      if (names.contains(text)) text = names[text];
    });
    for (std::string& result : trace[index].results) {
      const char stem = is_capital(result[0]) ? 'S' : 'l';
      const std::string name =
          is_used(trace, index, result) ? stem + std::to_string(++used[stem]) : "_";
      names[std::exchange(result, name)] = name;
    }
  }
}

}  // namespace

Case with_canonical_names(Case tile) {
  Arena& arena = *tile.workload.arena;
  Renaming names;
  for (Tensor& tensor : tile.workload.tensors) {
    const std::string name = nth_name("ABCDEFGH", names.size());
    names[std::exchange(tensor.name, arena.tensor(name)).str()] = name;
    if (tensor.definition) rename_axes(*tensor.definition);
  }
  transform_definitions(tile.workload, [&](Expr e) {
    if (e.op() != Op::Load) return e;
    return arena.load(arena.tensor(names.at(e.tensor().str())), e.type(), e.operands());
  });
  for (Expectation& expectation : tile.expectations) {
    if (auto* values = std::get_if<Expectation::Values>(&expectation.what)) {
      values->tensor = arena.tensor(names.at(values->tensor.str()));
    }
    if (auto* size = std::get_if<Expectation::Size>(&expectation.what)) {
      if (names.contains(size->tensor)) size->tensor = names[size->tensor];
    }
  }
  if (tile.trace) rename_results(*tile.trace, names);
  return tile;
}

}  // namespace tilesmith::fuzz
