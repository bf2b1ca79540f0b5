#include "fuzz/generate/layers.h"

#include <fmt/core.h>

#include "graph/precision.h"
#include "graph/winograd/winograd.h"
#include "ir/text/parse.h"

namespace tilesmith::fuzz {
namespace {

int64_t draw_channels(Choices& choices) {
  return choices.pick({3, 8, 16, 24, 32, 40, 48, 64, 96, 128, 144, 192, 256, 320, 512});
}

int64_t draw_side(Choices& choices) {
  return choices.pick({7, 8, 13, 14, 17, 19, 28, 35, 55, 56, 112, 149, 224});
}

int64_t draw_tokens(Choices& choices) {
  return choices.pick({1, 7, 32, 49, 77, 128, 197, 257, 384, 512, 1500});
}

int64_t draw_width(Choices& choices) {
  return choices.pick({10, 64, 80, 128, 312, 384, 576, 768, 1000, 1024, 1536, 3072});
}

/// A convolution, a depthwise one or a pooling, with its channels first or last.
std::string sliding_layer(Choices& choices) {
  const int64_t channels = draw_channels(choices);
  const int64_t side = draw_side(choices);
  const int64_t window = choices.pick({1, 3, 3, 3, 5, 7});
  const int64_t stride = choices.pick({1, 1, 2});
  const int64_t margin = window / 2;
  const int64_t results = ((side - 1) / stride) + 1;
  const uint64_t kind = choices.weighted(std::array{4U, 1U, 1U});
  const int64_t filters = kind == 0 ? draw_channels(choices) : channels;
  const auto in_order = [is_last = choices.chance(1, 2)](const auto& channel,
                                                         const std::string& place) {
    return is_last ? fmt::format("{}, {}", place, channel) : fmt::format("{}, {}", channel, place);
  };
  const std::string element =
      in_order(kind == 0 ? "c" : "f", fmt::format("y * {0} + r, x * {0} + s", stride));
  const std::string axes =
      in_order(fmt::format("f<{}", filters), fmt::format("y<{0}, x<{0}", results));
  const std::array reductions = {
      fmt::format("sum(c<{0}, r<{1}, s<{1}; Pad[{2}] * W[f, c, r, s])", channels, window, element),
      fmt::format("sum(r<{0}, s<{0}; Pad[{1}] * W[f, 0, r, s])", window, element),
      fmt::format("maximum(r<{0}, s<{0}; Pad[{1}])", window, element)};
  return fmt::format("input X: f32[{}]\n", in_order(channels, fmt::format("{0}, {0}", side))) +
         (kind == 2 ? ""
                    : fmt::format("const W: f32[{0}, {1}, {2}, {2}]\n", filters,
                                  kind == 0 ? channels : 1, window)) +
         fmt::format("const Bias: f32[{}]\n", filters) +
         fmt::format(
             "let Pad[{0}]: f32 = select(y >= {1} and y < {2} and x >= {1} and x < {2}, X[{3}], "
             "{4})\n",
             in_order(fmt::format("c<{}", channels),
                      fmt::format("y<{0}, x<{0}", side + (2 * margin))),
             margin, side + margin, in_order("c", fmt::format("y - {0}, x - {0}", margin)),
             kind == 2 ? "-inf" : "0.0") +
         fmt::format("let Layer[{}]: f32 = {}\n", axes, reductions[kind]) +
         fmt::format("output Y[{}]: f32 = max(Layer[{}] + Bias[f], 0.0)", axes,
                     in_order("f", "y, x"));
}

/// A dense layer, or the products of the heads of an attention.
std::string product_layer(Choices& choices) {
  const int64_t heads = choices.pick({1, 1, 1, 6, 12});
  const int64_t rows = draw_tokens(choices);
  const int64_t columns = heads > 1 ? rows : draw_width(choices);
  const int64_t terms = heads > 1 ? choices.pick({32, 64}) : draw_width(choices);
  const bool is_transposed = choices.chance(1, 3);
  const auto [left, right, total] = choices.pick<std::array<const char*, 3>>({{"f32", "f32", "f32"},
                                                                              {"f32", "f32", "f32"},
                                                                              {"f32", "f32", "f32"},
                                                                              {"f16", "f16", "f16"},
                                                                              {"u8", "i8", "i32"},
                                                                              {"i8", "i8", "i32"}});
  const std::string axes = fmt::format("[h<{}, i<{}, j<{}]: {}", heads, rows, columns, total);
  return fmt::format("input A: {}[{}, {}, {}]\n", left, heads, rows, terms) +
         fmt::format("{} B: {}[{}, {}, {}]\n", heads > 1 ? "input" : "const", right, heads,
                     is_transposed ? columns : terms, is_transposed ? terms : columns) +
         fmt::format("input Skip: {}[{}, {}, {}]\n", total, heads, rows, columns) +
         fmt::format(
             fmt::runtime(std::string_view(left) == total
                              ? "let C{0} = sum(k<{1}; A[h, i, k] * B[h, {2}])\n"
                              : "let C{0} = sum(k<{1}; i32(A[h, i, k]) * i32(B[h, {2}]))\n"),
             axes, terms, is_transposed ? "j, k" : "k, j") +
         fmt::format("output Y{} = C[h, i, j] + Skip[h, i, j]", axes);
}

/// What a CPU computes band by band: an attention, or a depthwise convolution between two of 1x1.
std::string chain_of_layers(Choices& choices) {
  if (choices.chance(1, 2)) {
    return fmt::format(
        R"(input Q: f32[{0}, {1}, {3}]
           input K: f32[{0}, {2}, {3}]
           input V: f32[{0}, {2}, {3}]
           let Scores[h<{0}, i<{1}, j<{2}]: f32 = sum(k<{3}; Q[h, i, k] * K[h, j, k])
           let Top[h<{0}, i<{1}]: f32 = maximum(j<{2}; Scores[h, i, j])
           let Power[h<{0}, i<{1}, j<{2}]: f32 = exp(Scores[h, i, j] - Top[h, i])
           let Total[h<{0}, i<{1}]: f32 = sum(j<{2}; Power[h, i, j])
           let Share[h<{0}, i<{1}, j<{2}]: f32 = Power[h, i, j] / Total[h, i]
           output Y[h<{0}, i<{1}, k<{3}]: f32 = sum(j<{2}; Share[h, i, j] * V[h, j, k]))",
        choices.pick({1, 2, 6}), draw_tokens(choices), draw_tokens(choices),
        choices.pick({32, 64}));
  }
  const int64_t side = draw_side(choices);
  const int64_t stride = choices.pick({1, 2});
  return fmt::format(
      R"(input X: f32[{0}, {0}, {3}]
         const Widen: f32[{4}, {3}]
         const W: f32[{4}, 3, 3]
         const Narrow: f32[{3}, {4}]
         let Wide[y<{0}, x<{0}, f<{4}]: f32 = sum(c<{3}; X[y, x, c] * Widen[f, c])
         let Pad[y<{0} + 2, x<{0} + 2, f<{4}]: f32 = select(
           y >= 1 and y <= {0} and x >= 1 and x <= {0}, max(Wide[y - 1, x - 1, f], 0.0), 0.0)
         let Window[y<{1}, x<{1}, f<{4}]: f32 = sum(
           r<3, s<3; Pad[y * {2} + r, x * {2} + s, f] * W[f, r, s])
         output Y[y<{1}, x<{1}, c<{3}]: f32 = sum(f<{4}; Window[y, x, f] * Narrow[c, f]))",
      side, ((side - 1) / stride) + 1, stride, choices.pick({8, 16, 24, 58}),
      draw_channels(choices));
}

/// What works on rows one by one: a softmax, a layer norm of embeddings, or the best class.
std::string row_layer(Choices& choices) {
  constexpr std::array<std::string_view, 4> layers = {
      R"(input X: f32[{0}, {1}]
         let Top[i<{0}]: f32 = maximum(k<{1}; X[i, k])
         let Power[i<{0}, k<{1}]: f32 = exp(X[i, k] - Top[i])
         let Total[i<{0}]: f32 = sum(k<{1}; Power[i, k])
         output Y[i<{0}, k<{1}]: f32 = Power[i, k] / Total[i])",
      R"(input Ids: i64[{0}]
         const Table: f32[500, {1}]
         let X[i<{0}, k<{1}]: f32 = Table[min(max(index(Ids[i]), 0), 499), k]
         let Total[i<{0}]: f32 = sum(k<{1}; X[i, k])
         let Centered[i<{0}, k<{1}]: f32 = X[i, k] - Total[i] / {1}.0
         let Squares[i<{0}]: f32 = sum(k<{1}; Centered[i, k] * Centered[i, k])
         output Y[i<{0}, k<{1}]: f32 = Centered[i, k] / sqrt(Squares[i] / {1}.0 + 0.001))",
      R"(input X: f32[{0}, {1}]
         output Top[i<{0}]: f32 = maximum(k<{1}; X[i, k]))",
      R"(input X: f32[{0}, {1}]
         output Class[i<{0}]: i64 = argmax(k<{1}; X[i, k]))"};
  const int64_t rows = draw_tokens(choices);
  const int64_t width = draw_width(choices);
  return fmt::format(fmt::runtime(choices.pick(layers)), rows, width);
}

}  // namespace

Workload generate_layer(Choices& choices, double most_work) {
  const auto draw = choices.pick(
      {sliding_layer, sliding_layer, product_layer, product_layer, row_layer, chain_of_layers});
  // A tape that has run out gives the least of each extent, so this ends.
  for (;;) {
    Workload layer = parse_case(draw(choices)).workload;
    if (choices.chance(1, 2))
      layer = with_winograd(layer, choices.pick(winograd_tiles)).value_or(layer);
    double work = 0;
    // An iteration that no product is in takes several times as long.
    for (const Tensor& tensor : layer.tensors) {
      work += 8 * static_cast<double>(element_count(tensor.shape));
      if (tensor.definition) work += work_of(*tensor.definition);
    }
    if (work <= most_work)
      return task_with_precision(layer, choices.chance(1, 6) ? Precision::BF16 : Precision::F32);
  }
}

}  // namespace tilesmith::fuzz
