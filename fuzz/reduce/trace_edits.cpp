#include <algorithm>
#include <map>

#include "fuzz/reduce/edits.h"
#include "fuzz/step_words.h"
#include "schedule/schema.h"
#include "support/overloaded.h"

namespace tilesmith::fuzz {
namespace {

template <class T>
std::vector<T> without(std::vector<T> items, size_t index) {
  items.erase(items.begin() + static_cast<ptrdiff_t>(index));
  return items;
}

/// `tile` with `replacement` for its step `index`, and without the later steps that use `gone`.
Case with_steps(Case tile, size_t index, const Trace& replacement, std::vector<std::string> gone) {
  Trace& trace = *tile.trace;
  const Trace rest = without_users({trace.begin() + static_cast<ptrdiff_t>(index) + 1, trace.end()},
                                   std::move(gone));
  trace.resize(index);
  trace.insert(trace.end(), replacement.begin(), replacement.end());
  trace.insert(trace.end(), rest.begin(), rest.end());
  return tile;
}

/// `tile` without a step, whose results all become `name`: a split's loops become the whole loop.
Case bypassing(Case tile, size_t index, const std::string& name) {
  Trace& trace = *tile.trace;
  for (size_t later = index + 1; later < trace.size(); ++later) {
    for_each_word(trace[later], [&](std::string& text) {
      if (std::ranges::count(trace[index].results, text) > 0) text = name;
    });
  }
  trace = without(trace, index);
  return tile;
}

std::vector<Argument> simpler(const Argument& argument) {
  std::vector<Argument> options;
  const auto offer = [&](auto value) {
    options.push_back({.value = std::move(value), .keyword = argument.keyword});
  };
  match(
      argument.value,
      [&](int64_t n) {
        for (const int64_t m : {int64_t{0}, int64_t{1}, int64_t{2}, n / 2, n > 0 ? n - 1 : n + 1}) {
          offer(m);
        }
      },
      [&](const Argument::List& list) {
        for (size_t i = 0; i < list.size(); ++i) {
          for (Argument& element : simpler(list[i])) {
            Argument::List changed = list;
            changed[i] = std::move(element);
            offer(changed);
          }
        }
      },
      [&](const IndexMap& map) {
        offer(IndexMap{map.parameters, map.parameters});
        for (size_t i = 0; i < map.results.size(); ++i) {
          offer(IndexMap{map.parameters, without(map.results, i)});
          for (const Expr operand : map.results[i].operands()) {
            IndexMap changed = map;
            changed.results[i] = operand;
            if (operand.type() == Type::Index) offer(changed);
          }
        }
      },
      [](const auto&) {});
  return options;
}

}  // namespace

Trace without_users(const Trace& trace, std::vector<std::string> gone) {
  Trace kept;
  for (const Step& step : trace) {
    const std::vector<std::string> words = words_of(step);
    if (std::ranges::find_first_of(words, gone) != words.end()) {
      gone.insert(gone.end(), step.results.begin(), step.results.end());
    } else {
      for (const std::string& rebound : step.results) std::erase(gone, rebound);
      kept.push_back(step);
    }
  }
  return kept;
}

Trace without_loops(const Trace& trace, std::vector<std::string> gone) {
  const auto is_gone = [&](const Argument& argument) {
    const auto* name = std::get_if<Argument::Word>(&argument.value);
    return name != nullptr && std::ranges::count(gone, name->text) > 0;
  };
  std::map<std::string, std::string> aliases;
  Trace kept;
  for (Step step : trace) {
    for_each_word(step, [&](std::string& text) {
      if (aliases.contains(text)) text = aliases.at(text);
    });
    const Schema* schema = find_schema(step.primitive);
    const bool lists_loops =
        schema != nullptr &&
        std::ranges::count(schema->parameters, Parameter::Kind::Loops, &Parameter::kind) > 0;
    const bool is_shorter = lists_loops && std::erase_if(step.arguments, is_gone) > 0;
    if (std::ranges::any_of(step.arguments, is_gone) || (is_shorter && step.arguments.empty())) {
      gone.insert(gone.end(), step.results.begin(), step.results.end());
    } else if (is_shorter && step.arguments.size() == 1) {
      for (const std::string& result : step.results) aliases[result] = words_of(step).at(0);
    } else {
      for (const std::string& rebound : step.results) std::erase(gone, rebound);
      kept.push_back(step);
    }
  }
  return kept;
}

std::vector<Case> drop_steps(const Case& tile) {
  std::vector<Case> edits;
  if (!tile.trace) return edits;
  const Trace& trace = *tile.trace;
  for (size_t dropped = trace.size(); dropped > 1; dropped /= 2) {
    edits.emplace_back(tile).trace->resize(trace.size() - dropped);
  }
  for (const Tensor& tensor : tile.workload.tensors)
    edits.emplace_back(tile).trace = without_users(trace, {tensor.name.str()});
  for (size_t index = trace.size(); index-- > 0;) {
    edits.push_back(with_steps(tile, index, {}, trace[index].results));
    if (trace[index].results.empty()) continue;
    for (const std::string& name : words_of(trace[index])) {
      edits.push_back(bypassing(tile, index, name));
      // Or one result alone becomes it, as when all other factors of a split are 1.
      for (size_t kept = 0; kept < trace[index].results.size() && trace[index].results.size() > 1;
           ++kept) {
        Case edit = tile;
        edit.trace = without_loops(trace, without(trace[index].results, kept));
        if (edit.trace->size() > index && (*edit.trace)[index].results == trace[index].results)
          edits.push_back(bypassing(edit, index, name));
      }
    }
  }
  return edits;
}

std::vector<Case> shrink_arguments(const Case& tile) {
  std::vector<Case> edits;
  for (size_t index = 0; tile.trace && index < tile.trace->size(); ++index) {
    const Step& step = (*tile.trace)[index];
    for (size_t a = 0; a < step.arguments.size(); ++a) {
      Step changed = step;
      changed.arguments = without(step.arguments, a);
      edits.push_back(with_steps(tile, index, {changed}, {}));

      // A list with an element for each result loses the two together.
      const auto* list = std::get_if<Argument::List>(&step.arguments[a].value);
      for (size_t i = 0; list != nullptr && list->size() == step.results.size() && i < list->size();
           ++i) {
        changed = step;
        changed.arguments[a].value = without(*list, i);
        changed.results = without(step.results, i);
        Case shorter = with_steps(tile, index, {changed}, {});
        shorter.trace = without_loops(*shorter.trace, {step.results[i]});
        edits.push_back(shorter);
      }

      for (Argument& option : simpler(step.arguments[a])) {
        changed = step;
        changed.arguments[a] = std::move(option);
        edits.push_back(with_steps(tile, index, {changed}, {}));
      }
    }
  }
  return edits;
}

}  // namespace tilesmith::fuzz
