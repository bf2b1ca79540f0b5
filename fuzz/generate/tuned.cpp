#include "fuzz/generate/tuned.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/generate/workload.h"
#include "graph/winograd/winograd.h"
#include "ir/text/parse.h"
#include "tune/forms.h"

namespace tilesmith::fuzz {
namespace {

/// From 2^10 to 2^22, with the short ones most often, since they cost least.
int64_t draw_terms(Choices& choices) {
  const int64_t least = int64_t{1} << std::min(choices.between(8, 22), choices.between(13, 24));
  return choices.pick({least, least + 1, least + choices.between(0, least - 1)});
}

/// One to three extents whose product is about `terms`.
Shape draw_term_axes(Choices& choices, int64_t terms) {
  Shape extents;
  for (int64_t more = choices.pick({0, 0, 1, 2}); more > 0; --more) {
    extents.push_back(choices.pick({1, 2, 3, 7, 16, 33}));
    terms = (terms / extents.back()) + 1;
  }
  extents.insert(extents.begin() + choices.between(0, std::ssize(extents)), terms);
  return extents;
}

}  // namespace

Trace draw_trace(const Case& tile) {
  Choices choices(tile.seed.value_or(0));
  // Narrow vectors let small workloads have several of them.
  const tune::Platform platform = {tile.target, cpu_named(choices.pick(cpu_names()))};
  const tune::Space space = {"plain", tile.workload};
  Trace trace = space.draw(platform, Decider({}, choices.bits())).trace;
  if (choices.chance(1, 2)) return trace;
  return space.draw(platform, Decider(tune::mutated(trace, choices))).trace;
}

Workload padded_convolution(Choices& choices) {
  const int64_t batch = choices.between(1, 2);
  const int64_t channels = choices.pick({1, 2, 3, 5, 16});
  const int64_t filters = choices.pick({1, 3, 4, 8, 9, 18});
  // The window along the rows may be one that no form takes, as the depth of a volume is.
  const int64_t rows = choices.pick({3, 3, 3, 1, 2, 5, 7});
  const int64_t columns = choices.pick({3, 3, 3, 5, 7});
  const int64_t stride = choices.pick({1, 1, 1, 2});
  const int64_t height = choices.between(1, rows * columns > 9 ? 3 : 7);
  const int64_t width = choices.between(1, 9);
  const bool is_open = choices.chance(1, 6);
  const std::string text = fmt::format(
      R"({size}
    input X: f32[{n}, {c}, {h}, {w}]
    {role} W: f32[{f}, {c}, {r}, {s}]
    let Pad[n<{n}, c<{c}, y<{h2}, x<{w2}]: f32 = select(
      y >= {top} and y < {h} + {top} and x >= {left} and x < {w} + {left},
      X[n, c, y - {top}, x - {left}], 0.0)
    output Y[n<{n}, f<{f}, y<{h3}, x<{w}]: f32 = sum(
      c<{c}, r<{r}, s<{s}; Pad[n, c, {y} + r, x + s] * W[f, c, r, s]))",
      fmt::arg("size", is_open ? "size images = 1:3" : ""),
      fmt::arg("n", is_open ? "images" : std::to_string(batch)), fmt::arg("c", channels),
      fmt::arg("f", filters), fmt::arg("h", height), fmt::arg("w", width), fmt::arg("r", rows),
      fmt::arg("s", columns), fmt::arg("top", rows / 2), fmt::arg("left", columns / 2),
      fmt::arg("h2", height + rows - 1), fmt::arg("w2", width + columns - 1),
      fmt::arg("h3", ((height - 1) / stride) + 1), fmt::arg("y", stride == 1 ? "y" : "y * 2"),
      fmt::arg("role", choices.pick({"const", "input"})));
  const Workload workload = parse_case(text).workload;
  // Or the targets that try its forms would pass with nothing to try.
  invariant(with_winograd(workload, winograd_tiles[0]).has_value(),
            "a plain convolution has no Winograd form");
  return !is_open && choices.chance(1, 2) ? extend_workload(choices, workload) : workload;
}

Workload long_sum(Choices& choices) {
  constexpr int64_t most_work = 1 << 22;
  const int64_t terms = draw_terms(choices);
  const Shape over = draw_term_axes(choices, terms);
  const auto draw_results = [&](int64_t most) {
    return std::clamp<int64_t>(choices.pick({1, 2, 3, 8, 16, 17, 40}), 1,
                               std::max<int64_t>(most, 1));
  };
  const int64_t rows = draw_results(most_work / terms);
  const int64_t columns = draw_results(most_work / terms / rows);
  const char* const type = choices.pick({"f32", "f32", "f32", "f16", "bf16"});

  std::vector<std::string> axes;
  std::vector<std::string> names;
  for (const int64_t extent : over) {
    names.push_back(fmt::format("k{}", names.size()));
    axes.push_back(fmt::format("{}<{}", names.back(), extent));
  }
  std::string text;
  // The terms of a result lie along memory, or across it.
  const auto operand = [&](std::string_view name, std::string_view axis, int64_t extent) {
    const bool is_along = choices.chance(1, 2);
    const auto listed = [&](const auto& own, const auto& others) {
      return fmt::format(fmt::runtime(is_along ? "{0}, {1}" : "{1}, {0}"), own,
                         fmt::to_string(fmt::join(others, ", ")));
    };
    text += fmt::format("{} {}: {}[{}]\n", choices.pick({"input", "input", "const"}), name, type,
                        listed(extent, over));
    return fmt::format("{}[{}]", name, listed(axis, names));
  };
  const bool is_product = choices.chance(1, 2);
  std::string term = operand("A", "i", rows);
  if (is_product) {
    term += " * " + operand("B", "j", columns);
  } else {
    term = fmt::format(fmt::runtime(choices.pick({"{0}", "abs({0})", "{0} * {0}"})), term);
  }
  const bool has_epilogue = choices.chance(1, 2);
  const std::string results = fmt::format("[i<{}, j<{}]: {}", rows, is_product ? columns : 1, type);
  text += fmt::format("{} S{} = sum({}; {})\n", has_epilogue ? "let" : "output", results,
                      fmt::join(axes, ", "), term);
  if (has_epilogue) text += fmt::format("output Y{} = S[i, j] / 1024.0", results);
  return parse_case(text).workload;
}

}  // namespace tilesmith::fuzz
