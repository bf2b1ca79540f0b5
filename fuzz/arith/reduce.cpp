#include "fuzz/arith/reduce.h"

#include <algorithm>
#include <cmath>

#include "fuzz/arith/question.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

/// Nodes and declarations first, then the sizes of the numbers.
std::pair<int64_t, double> weight_of(Question question) {
  int64_t nodes = std::ssize(question.variables());
  double numbers = 0;
  const auto add = [&](int64_t number) {
    numbers += std::log1p(std::abs(static_cast<double>(number)));
  };
  for (const Expr* root : question.expressions()) {
    nodes += tree_size(*root);
    for_each_node(*root, [&](Expr e) { add(e.is_const() ? e.int_value() : 1); });
  }
  for (const auto& [var, range] : question.variables()) {
    add(range.min);
    add(range.max);
  }
  return {nodes, numbers};
}

std::vector<int64_t> nearer_zero(int64_t number) {
  return {0, 1, number / 2, number - (number / 8), number > 0 ? number - 1 : number + 1};
}

std::vector<Expr> replacements_for(const Question& question, Expr part) {
  Arena& arena = *question.arena;
  std::vector<Expr> options;
  for_each_node(part, [&](Expr inner) {
    if (inner != part && inner.type() == part.type() && inner.depth() + 3 >= part.depth())
      options.push_back(inner);
  });
  if (is_float(part.type())) return options;
  for (const int64_t number : nearer_zero(part.is_const() ? part.int_value() : 4)) {
    options.push_back(arena.integer(part.type(), number));
  }
  if (part.type() == Type::Index && part.depth() > 1) {
    for (const Variable& variable : question.variables()) options.push_back(variable.var);
  }
  return options;
}

class Shrinker {
 public:
  Shrinker(Question question, const StillFails& still_fails)
      : best_(std::move(question)), still_fails_(still_fails) {}

  std::string reduce() && {
    best_.origin.clear();
    while (drop_parts() || replace_parts() || shrink_ranges()) {
    }
    return to_string(best_);
  }

 private:
  /// Keeps the edit if it gives a smaller question that fails alike.
  template <class Edit>
  bool attempt(const Edit& edit) {
    Question candidate = best_;
    edit(candidate);
    const std::vector<Expr*> roots = candidate.expressions();
    const auto is_unused = [&](const auto& declared) {
      return std::ranges::none_of(roots,
                                  [&](const Expr* root) { return contains(*root, declared.var); });
    };
    std::erase_if(candidate.fixed, is_unused);
    std::erase_if(candidate.loops, is_unused);
    if (weight_of(candidate) >= weight_of(best_) || !still_fails_(to_string(candidate)))
      return false;
    best_ = std::move(candidate);
    return true;
  }

  bool drop_parts() {
    for (ptrdiff_t i = 0; best_.asks.size() > 1 && i < std::ssize(best_.asks); ++i) {
      if (attempt([&](Question& q) { q.asks.erase(q.asks.begin() + i); })) return true;
    }
    const ptrdiff_t rank = std::ssize(best_.asks.front().indices);
    for (ptrdiff_t i = 0; rank > 1 && i < rank; ++i) {
      const auto drop_dimension = [&](Question& q) {
        for (Ask& ask : q.asks) {
          if (std::ssize(ask.indices) != rank) continue;
          ask.indices.erase(ask.indices.begin() + i);
          if (!ask.shape.empty()) ask.shape.erase(ask.shape.begin() + i);
        }
      };
      if (attempt(drop_dimension)) return true;
    }
    return attempt([](Question&) {});
  }

  bool replace_parts() {
    bool shrank = false;
    for (size_t i = 0; i < best_.expressions().size(); ++i) {
      std::vector<Expr> parts;
      for_each_node(*best_.expressions()[i], [&](Expr e) { parts.push_back(e); });
      std::ranges::reverse(parts);
      for (const Expr part : parts) shrank = replace(i, part) || shrank;
    }
    return shrank;
  }

  bool replace(size_t root, Expr part) {
    if (!contains(*best_.expressions()[root], part)) return false;
    return std::ranges::any_of(replacements_for(best_, part), [&](Expr smaller) {
      return attempt([&](Question& q) {
        for (Expr* e : q.expressions()) *e = substitute(*e, {{part, smaller}});
      });
    });
  }

  bool shrink_ranges() {
    for (size_t i = 0; i < best_.fixed.size(); ++i) {
      for (const auto end : {&Interval::min, &Interval::max}) {
        for (const int64_t number : nearer_zero(best_.fixed[i].range.*end)) {
          if (attempt([&](Question& q) { q.fixed[i].range.*end = number; })) return true;
        }
      }
    }
    for (size_t i = 0; i < best_.loops.size(); ++i) {
      for (const int64_t extent : nearer_zero(best_.loops[i].extent)) {
        if (extent > 0 && attempt([&](Question& q) { q.loops[i].extent = extent; })) return true;
      }
    }
    return false;
  }

  Question best_;
  const StillFails& still_fails_;
};

}  // namespace

std::string reduce_question(std::string text, const StillFails& still_fails) {
  try {
    return Shrinker(parse_question(text), still_fails).reduce();
  } catch (const InputError&) {
    return text;
  }
}

}  // namespace tilesmith::fuzz
