// Nodes that sample images, and those that transform signals.

#include "fuzz/graph/recipes.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

using enum Domain;

void grid_sample(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const bool is_old = graph.opset() < 20;
  const Edge x = graph.operand({Float, is_old ? 4 : 3, is_old ? 4 : 5, false});
  Attributes attributes;
  maybe(
      graph, attributes, "mode",
      draw_word(graph, {"nearest", is_old ? "bilinear" : "linear", is_old ? "bicubic" : "cubic"}));
  maybe(graph, attributes, "padding_mode", draw_word(graph, {"zeros", "border", "reflection"}));
  maybe(graph, attributes, "align_corners", draw_flag(graph));
  Shape shape = {x.shape[0]};
  while (std::ssize(shape) + 1 < x.rank()) shape.push_back(choices.between(1, 3));
  shape.push_back(x.rank() - 2);
  const Edge grid =
      choices.chance(1, 3) || element_count(shape) > 512
          ? graph.tensor(x.type, shape)
          : graph.numbers(x.type, shape, {-1, 0.3, 0.125, 1, -0.77, 1.4, 0, -2.6, 0.9, 5.1, -0.41});
  graph.add(op, {x, grid}, attributes);
}

void roi_align(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x = graph.operand({Float, 4, 4, false});
  const int64_t count = choices.between(1, 3);
  Attributes attributes;
  maybe(graph, attributes, "mode", draw_word(graph, {"avg", "max"}));
  maybe(graph, attributes, "coordinate_transformation_mode",
        draw_word(graph, {"half_pixel", "output_half_pixel"}), 16);
  for (const char* name : {"output_height", "output_width"})
    maybe(graph, attributes, name, choices.between(1, 3));
  maybe(graph, attributes, "sampling_ratio", choices.between(0, 3));
  maybe(graph, attributes, "spatial_scale", choices.pick({0.5, 0.25, 2.0}));
  // Constants, since the readers take as long as a region is large.
  std::vector<double> corners;
  for (int64_t region = 0; region < count; ++region) {
    const double left = choices.pick({0.0, 0.3, 1.0, -2.2, -31.7});
    const double top = choices.pick({0.0, 1.7, -0.6, -19.1});
    corners = joined(corners, {left, top, left + choices.pick({0.4, 2.0, 5.3, 45.1}),
                               top + choices.pick({0.0, 1.0, 3.9, 26.3})});
  }
  graph.add(op,
            {x, graph.numbers(x.type, {count, 4}, corners),
             graph.numbers(Type::I64, {count}, {static_cast<double>(x.shape[0] - 1), 0})},
            attributes);
}

Edge scalar_integer(GraphBuilder& graph, int64_t value) {
  return graph.numbers(Type::I64, {}, {static_cast<double>(value)});
}

void dft(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  Attributes attributes;
  for (const char* name : {"inverse", "onesided"}) maybe(graph, attributes, name, draw_flag(graph));
  const bool is_onesided = integer_or(attributes, "onesided", 0) == 1;
  Shape shape = graph.draw_shape(choices.between(2, 3));
  const int64_t axis = choices.between(0, std::ssize(shape) - 1);
  const bool names_axis = choices.chance(2, 3);
  for (int64_t& extent : shape) extent += is_onesided ? 1 : 0;
  shape.push_back(is_onesided ? 1 + integer_or(attributes, "inverse", 0) : choices.between(1, 2));
  const int64_t named = choices.chance(1, 2) ? axis : axis - std::ssize(shape);
  if (names_axis && graph.opset() < 20) attributes["axis"] = named;
  graph.add(op,
            {graph.tensor(graph.draw_type(Float), shape),
             choices.chance(1, 2)
                 ? scalar_integer(graph, choices.chance(1, 4) ? int64_t{32} << choices.between(0, 4)
                                                              : choices.between(1, 40))
                 : Edge(),
             names_axis && graph.opset() >= 20 ? scalar_integer(graph, named) : Edge()},
            attributes);
}

void stft(GraphBuilder& graph, std::string_view op) {
  Choices& choices = graph.choices();
  const Edge x =
      graph.tensor(graph.draw_type(Float),
                   {choices.between(1, 2), choices.between(1, 40), choices.pick({1, 1, 2})});
  const int64_t length = choices.between(1, x.shape[1]);
  Attributes attributes;
  maybe(graph, attributes, "onesided", draw_flag(graph));
  if (x.shape[2] == 2) attributes["onesided"] = int64_t{0};
  graph.add(op,
            {x, scalar_integer(graph, choices.between(1, 8)),
             choices.chance(1, 2) ? graph.weights(x.type, {length}) : Edge(),
             choices.chance(2, 3) ? scalar_integer(graph, length) : Edge()},
            attributes);
}

void cosine_window(GraphBuilder& graph, std::string_view op) {
  Attributes attributes;
  maybe(graph, attributes, "periodic", draw_flag(graph));
  maybe(graph, attributes, "output_datatype", int64_t{onnx_code(graph.draw_type(Float))});
  graph.add(op, {scalar_integer(graph, graph.choices().between(1, 40))}, attributes);
}

constexpr auto sampling_table = std::to_array<Recipe>({
    {"BlackmanWindow", cosine_window, 17, 1},
    {"DFT", dft, 17},
    {"GridSample", grid_sample, 16, 3},
    {"HammingWindow", cosine_window, 17, 1, 28},
    {"HannWindow", cosine_window, 17, 1},
    {"RoiAlign", roi_align, 10},
    {"STFT", stft, 17},
});

}  // namespace

std::span<const Recipe> sampling_recipes() {
  return sampling_table;
}

}  // namespace tilesmith::fuzz
