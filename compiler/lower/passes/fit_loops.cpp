// Ends each loop, and each launch, where the guards on open sizes stop letting anything through.
//
//   for io<1024                       for io<(n + 3) // 4
//     for ii<4                          for ii<min(n - io * 4, 4)
//       if io * 4 + ii < n      =>        B[io * 4 + ii] = ...
//         B[io * 4 + ii] = ...
//
// A loop that fuses an open one has gaps, and not just an end: `f % 512 < n`. It is taken apart at
// the period of such a guard, and its parts are fitted. If it is parallel, they are fused again.

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "analysis/trip_count.h"
#include "arith/simplify/sum.h"
#include "ir/build.h"
#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// An expression gains `gain` whenever a variable gains `period`.
struct Drift {
  int64_t period = 1;
  int64_t gain = 0;
};

std::optional<Drift> drift_of(Expr e, Expr var) {
  constexpr int64_t largest = int64_t{1} << 56;
  const auto scaled = [](Drift drift, arith::Wide times) -> std::optional<Drift> {
    if (std::max(drift.period, std::abs(drift.gain)) * times > largest) return std::nullopt;
    return Drift{static_cast<int64_t>(drift.period * times),
                 static_cast<int64_t>(drift.gain * times)};
  };
  if (!contains(e, var)) return Drift();
  if (e == var) return Drift{1, 1};
  if ((e.op() == Op::FloorDiv || e.op() == Op::FloorMod) && e[1].is_const() &&
      e[1].int_value() > 0) {
    const int64_t divisor = e[1].int_value();
    std::optional<Drift> drift = drift_of(e[0], var);
    if (drift) drift = scaled(*drift, divisor / std::gcd(drift->gain, divisor));
    if (drift) drift->gain = e.op() == Op::FloorDiv ? drift->gain / divisor : 0;
    return drift;
  }
  if (!arith::is_linear(e)) return std::nullopt;
  const arith::Sum sum(e);
  std::optional<Drift> total = Drift();
  for (const auto& [atom, coefficient] : sum.terms()) {
    std::optional<Drift> part = drift_of(atom, var);
    if (part) total = scaled(*total, part->period / std::gcd(part->period, total->period));
    if (part && total) part = scaled(*part, total->period / part->period);
    if (!part || !total || std::abs(part->gain) > largest / std::abs(coefficient))
      return std::nullopt;
    total->gain += part->gain * coefficient;
  }
  return total;
}

/// The loop as its digits, outermost first, each of which ends where some guard starts again.
std::vector<Axis> digits_of(const Axis& loop, const Block& body) {
  std::set<int64_t> periods = {loop.extent};
  for_each_statement(body, [&](const Statement& statement) {
    const auto* branch = std::get_if<If>(&statement);
    if (branch == nullptr || !branch->condition.has_sizes()) return;
    for_each_node(branch->condition, [&](Expr e) {
      const auto drift = e.op() == Op::FloorMod ? drift_of(e, loop.var) : std::nullopt;
      if (drift && loop.extent % drift->period == 0) periods.insert(drift->period);
    });
  });
  std::vector<Axis> digits;
  int64_t inside = 1;
  for (const int64_t period : periods) {
    if (period == inside || period % inside != 0) continue;
    const std::string name = loop.var.name() + "." + std::to_string(digits.size());
    digits.insert(digits.begin(), {loop.var.arena().var(name), period / inside});
    inside = period;
  }
  return digits;
}

/// The iterations of one loop in which anything is stored that outlives them.
struct Reach {
  Expr var;
  std::span<const Expr> fixed;
  int64_t extent;
  std::set<TensorName> own = {};

  Expr of(const Block& block, const Analyzer& analyzer) {
    Expr trips = var.arena().index(0);
    for (const Statement& statement : block) {
      if (trips.is(extent)) break;
      const Expr more = of(statement, analyzer);
      trips = more.is(extent) ? more : analyzer.simplify(max(trips, more));
    }
    return trips;
  }

  Expr of(const Statement& statement, const Analyzer& analyzer) {
    if (const auto* store = std::get_if<Store>(&statement))
      return var.arena().index(own.contains(store->tensor) ? 0 : extent);
    if (const auto* allocate = std::get_if<Allocate>(&statement)) own.insert(allocate->buffer.name);
    if (const auto* branch = std::get_if<If>(&statement)) {
      const Expr then = under(branch->condition, branch->then, analyzer);
      if (branch->otherwise.empty()) return then;
      return max(then, under(negation(branch->condition), branch->otherwise, analyzer));
    }
    const std::vector<const Block*> inner = blocks_of(statement);
    return inner.empty() ? var.arena().index(0) : of(*inner[0], inside(statement, analyzer));
  }

  Expr under(Expr condition, const Block& block, const Analyzer& analyzer) {
    Expr allowed = trips_under(analyzer, condition, var, fixed);
    // The first iterations may have been peeled off, and then their guards have no `var`.
    if (!allowed && contains(condition, var)) {
      const int64_t last = analyzer.assuming(condition).bounds(var).max;
      if (last < extent - 1) allowed = var.arena().index(last + 1);
    }
    const Expr needed = of(block, analyzer);
    return !allowed ? needed : needed.is(extent) ? allowed : min(allowed, needed);
  }
};

bool has_size_guard(const Block& block) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) {
    const auto* branch = std::get_if<If>(&statement);
    found = found || (branch != nullptr && branch->condition.has_sizes());
  });
  return found;
}

/// Whether the threads of a block must all run the block as often.
bool needs_all_threads(const Block& block) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) {
    const auto* store = std::get_if<Store>(&statement);
    found = found || std::holds_alternative<Barrier>(statement) ||
            (store != nullptr && store->shuffle != 0);
  });
  return found;
}

void substitute_digits(Block& body, Expr var, std::span<const Axis> digits) {
  Expr whole = digits[0].var;
  for (const Axis& digit : digits.subspan(1)) whole = whole * digit.extent + digit.var;
  substitute(body, {{var, whole}});
}

/// Fits a loop whose iterations are independent, as one loop. `analyzer` knows all but its range.
Axis fit_concurrent(const Axis& loop, Block& body, Analyzer analyzer) {
  std::vector<Axis> digits = digits_of(loop, body);
  if (digits.size() <= 1) digits = {loop};
  if (digits.size() > 1) substitute_digits(body, loop.var, digits);
  analyzer = analyzer.with(digits);
  body = simplified(std::move(body), analyzer);
  for (Axis& digit : digits)
    digit = fitted(Analyzer(analyzer.options()), digit,
                   Reach{digit.var, {}, digit.extent}.of(body, analyzer));
  for (const Axis& digit : digits) analyzer = analyzer.assuming(lt(digit.var, digit.length()));
  body = simplified(std::move(body), analyzer);
  if (digits.size() == 1) return digits[0];

  Substitution fused;
  Expr rest = loop.var;
  Expr total = loop.var.arena().index(1);
  for (size_t i = digits.size(); i-- > 0;) {
    // The first digit too is taken modulo its length, so that its range can be read off it.
    const Expr length = max(digits[i].length(), 1);
    fused[digits[i].var] = floormod(rest, length);
    rest = floordiv(rest, length);
    total = total * digits[i].length();
  }
  substitute(body, fused);
  return fitted(Analyzer(analyzer.options()), loop, total);
}

/// `fixed` are the variables that a trip count here may depend on.
void fit_block(Block& block, const Analyzer& analyzer, std::vector<Expr> fixed);

void fit_serial(For& loop, const Analyzer& analyzer, std::span<const Expr> fixed) {
  const int64_t extent = loop.extent.int_value();
  if (const std::vector<Axis> digits = digits_of({loop.var, extent}, loop.body);
      digits.size() > 1 && !needs_all_threads(loop.body)) {
    substitute_digits(loop.body, loop.var, digits);
    for (size_t i = digits.size(); i-- > 1;)
      loop.body = block_of(For{digits[i].var, digits[i].length(), loop.kind, std::move(loop.body)});
    loop.var = digits[0].var;
    loop.extent = digits[0].length();
    loop.body = simplified(std::move(loop.body), inside(loop, analyzer));
  }
  const bool in_step = needs_all_threads(loop.body);
  const int64_t most = loop.extent.int_value();
  const Expr trips = Reach{loop.var, in_step ? std::span<const Expr>() : fixed, most}.of(
      loop.body, inside(loop, analyzer));
  // One idle iteration keeps the barriers that were placed between the last and what follows.
  if (const Expr fewer = fewer_trips(analyzer, in_step ? trips + 1 : trips, most)) {
    loop.extent = fewer;
    loop.body = simplified(std::move(loop.body), inside(loop, analyzer));
  }
}

void fit_block(Block& block, const Analyzer& analyzer, std::vector<Expr> fixed) {
  for (Statement& statement : block) {
    auto* loop = std::get_if<For>(&statement);
    if (loop != nullptr && has_size_guard(loop->body)) {
      if (loop->kind == LoopKind::Serial) fit_serial(*loop, analyzer, fixed);
      if (loop->kind == LoopKind::Parallel) {
        loop->extent =
            fit_concurrent({loop->var, loop->extent.int_value()}, loop->body, analyzer).length();
      }
    }
    const bool is_uniform = loop != nullptr && loop->kind != LoopKind::Vector;
    if (is_uniform) fixed.push_back(loop->var);
    for (Block* inner : blocks_of(statement)) fit_block(*inner, inside(statement, analyzer), fixed);
    if (is_uniform) fixed.pop_back();
  }
}

}  // namespace

void fit_loops(Kernel& kernel, const Analyzer& analyzer) {
  if (!has_size_guard(kernel.body)) return;
  fit_block(kernel.body, analyzer, {});
  kernel.body = simplified(std::move(kernel.body), analyzer);
}

void fit_launches(Kernel& kernel, const Analyzer& analyzer) {
  for_each_launch(kernel, [&](Launch& launch) {
    for (Axis& blocks : std::span(launch.grid.axes).first(3)) {
      if (blocks.extent == 1 || !has_size_guard(launch.body)) continue;
      blocks = fit_concurrent(blocks, launch.body, analyzer.with(launch.grid.axes));
    }
  });
}

}  // namespace tilesmith::passes
