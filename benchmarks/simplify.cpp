// How the time to simplify grows with the size of an expression, for several shapes of expression.
// Prints a Markdown table, with the exponent of the power law through its first and last columns.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "arith/analyzer.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/choices.h"

namespace tilesmith {
namespace {

constexpr std::array sizes = {625, 1250, 2500, 5000, 10000};
constexpr int repeats = 9;

class Parts {
 public:
  Parts() {
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
      axes.push_back({arena.var(name), 4096});
    }
  }

  Expr variable() { return choices.pick(axes).var; }
  int64_t factor() { return choices.between(2, 64); }
  /// Rarely the same twice, so that caches gain little.
  Expr affine() {
    const Expr scaled = variable() * factor();
    return scaled + variable() + choices.between(0, 999);
  }
  Expr digit() {
    const Expr quotient = floordiv(affine(), factor());
    return floormod(quotient, factor());
  }

  Arena arena;
  Choices choices{1};
  std::vector<Axis> axes;
};

Expr balanced_tree(Parts& parts, int leaves) {
  if (leaves == 1) return parts.affine();
  const Expr left = balanced_tree(parts, leaves / 2);
  const Expr both_sides = make(parts.choices.pick({Op::Add, Op::Sub, Op::Min, Op::Max}),
                               {left, balanced_tree(parts, leaves - (leaves / 2))});
  const Op division = parts.choices.pick({Op::FloorDiv, Op::TruncDiv, Op::EucDiv, Op::FloorMod});
  return binary(division, both_sides,
                division == Op::FloorMod ? 4096 : parts.choices.between(2, 3));
}

template <Expr (*extend)(Parts&, Expr)>
Expr chain(Parts& parts, int links) {
  Expr e = parts.affine();
  for (int i = 0; i < links; ++i) e = extend(parts, e);
  return e;
}

Expr add_digit(Parts& parts, Expr e) {
  const Expr digit = parts.digit();
  return e + (digit * parts.factor());
}

Expr add_split_and_fused(Parts& parts, Expr e) {
  const Expr whole = parts.affine();
  const int64_t low = parts.factor();
  const int64_t high = low * parts.factor();
  return e + (floordiv(whole, high) * high) + (floordiv(floormod(whole, high), low) * low) +
         floormod(whole, low);
}

Expr divide_again(Parts& parts, Expr e) {
  const Op op = parts.choices.pick({Op::FloorDiv, Op::FloorMod});
  const Expr dividend = (e * 3) + parts.affine();
  return binary(op, dividend, parts.factor() + 2);
}

Expr clamp_again(Parts& parts, Expr e) {
  const Op op = parts.choices.pick({Op::Min, Op::Max});
  return make(op, {e, parts.affine()});
}

Expr select_again(Parts& parts, Expr e) {
  const Expr test = eq(floormod(parts.affine(), 1009), 0);
  return select(test, parts.affine(), e);
}

struct Family {
  const char* name;
  Expr (*build)(Parts&, int count);
};

constexpr auto families = std::to_array<Family>({
    {"balanced tree", balanced_tree},
    {"sum of digits", chain<add_digit>},
    {"sum that recombines", chain<add_split_and_fused>},
    {"nested divisions", chain<divide_again>},
    {"nested min and max", chain<clamp_again>},
    {"nested selects", chain<select_again>},
});

/// As it would be written out, with a shared part counted each time.
int64_t written_nodes(Expr root) {
  std::unordered_map<Expr, int64_t> counted;
  for_each_node(root, [&](Expr e) {
    int64_t size = 1;
    for (const Expr operand : e.operands()) size += counted.at(operand);
    counted[e] = size;
  });
  return counted.at(root);
}

/// The count at which the family has about this many nodes.
int count_for(const Family& family, int nodes) {
  constexpr int sample = 256;
  Parts parts;
  return static_cast<int>(int64_t{nodes} * sample / written_nodes(family.build(parts, sample)));
}

/// The median processor time, each run with a new arena and analyzer.
double milliseconds(const Family& family, int nodes) {
  const int count = count_for(family, nodes);
  std::array<double, repeats> times{};
  for (double& time : times) {
    Parts parts;
    const Expr e = family.build(parts, count);
    const std::clock_t start = std::clock();
    Analyzer().with(parts.axes).simplify(e);
    time = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  std::ranges::sort(times);
  return times[repeats / 2];
}

void print_table() {
  fmt::print("| Milliseconds for nodes |");
  for (const int size : sizes) fmt::print(" {} |", size);
  fmt::print(" Exponent |\n|---|");
  for (size_t i = 0; i <= sizes.size(); ++i) fmt::print("--:|");
  for (const Family& family : families) {
    fmt::print("\n| {} |", family.name);
    std::vector<double> times;
    for (const int size : sizes)
      fmt::print(" {:.1f} |", times.emplace_back(milliseconds(family, size)));
    const double growth = static_cast<double>(sizes.back()) / sizes.front();
    fmt::print(" {:.2f} |", std::log(times.back() / times.front()) / std::log(growth));
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace tilesmith

int main() {
  tilesmith::print_table();
}
