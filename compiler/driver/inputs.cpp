#include "driver/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/choices.h"
#include "support/error.h"
#include "support/machine/memory.h"

namespace tilesmith {
namespace {

/// What the elements of one tensor have in common.
struct Character {
  /// Without such tensors, every sum of logarithms or roots would be NaN, and test nothing.
  bool positive;
  /// In the extreme style, one element in this many is extreme. Where all are, so is every sum.
  uint64_t rarity;
  bool tiny = false;  ///< In the scaled style.
};

int64_t small_whole(Choices& choices, Type type, bool positive) {
  // Products of the 16-bit floats run out of bits soonest.
  const int64_t reach = is_float(type) && size_of(type) == 2 ? 3 : 7;
  if (positive) return choices.between(1, reach);
  return choices.between(is_unsigned(type) ? 0 : -reach, reach);
}

double moderate_real(Choices& choices, bool positive) {
  const uint64_t bits = choices.bits();
  const double significand = 1 + (static_cast<double>(bits >> 12U) * 0x1p-52);
  constexpr std::array scales = {0.0625, 0.125, 0.25, 0.25, 0.5, 0.5, 1.0, 1.0};
  const double size = significand * scales[bits % scales.size()];
  return positive || (bits & scales.size()) == 0 ? size : -size;
}

double extreme_real(Choices& choices, Type type) {
  const int digits = precision(type);
  const int top = type == Type::F16 ? 15 : type == Type::F64 ? 1023 : 127;  // The exponent.
  const double least_normal = std::ldexp(1.0, 1 - top);
  const double ulp = std::ldexp(1.0, 1 - digits);
  // Where casts to the integer types saturate, and where whole numbers stop being dense.
  const double edge = std::ldexp(1.0, choices.pick({7, 8, 15, 16, 31, 32, 63, 64, digits}));
  const double size =
      choices.pick<double>({NAN, INFINITY, INFINITY, 0.0, 0.0, std::ldexp(2 - ulp, top),
                            least_normal * ulp, least_normal, edge, edge - (edge / 2 * ulp), 0.5});
  return choices.chance(1, 2) ? -size : size;
}

int64_t wide_integer(Choices& choices, Type type) {
  // Every width is as likely, so that most sums and products do not wrap, and some do.
  const auto unused = static_cast<unsigned>(64 - choices.between(1, int64_t{8} * size_of(type)));
  const uint64_t bits = choices.bits();
  return is_signed(type) ? static_cast<int64_t>(bits) >> unused
                         : static_cast<int64_t>(bits >> unused);
}

int64_t extreme_integer(Choices& choices, Type type) {
  const auto least = static_cast<uint64_t>(lowest(type));
  const auto greatest = static_cast<uint64_t>(highest(type));
  return wrap(type,
              static_cast<int64_t>(choices.pick<uint64_t>(
                  {least, least + 1, greatest, greatest - 1, (greatest / 2) + 1, 0, UINT64_MAX})));
}

/// What tells the styles of real data apart, by the range of the type.
struct Sizes {
  double offset;
  double spread;
  double outlier;
  double root_of_overflow;
};

Sizes sizes_of(Type type) {
  if (type == Type::F16) return {100, 1, 1e4, 1e3};
  if (type == Type::BF16) return {100, 4, 1e9, 1e20};
  return {1e4, 0.125, 1e9, type == Type::F32 ? 1e20 : 1e170};
}

double draw_float(Choices& choices, Type type, ValueStyle style, Character character) {
  using enum ValueStyle;
  if (style == Extreme && choices.chance(1, character.rarity)) return extreme_real(choices, type);
  if (style == Whole || style == Extreme)
    return static_cast<double>(small_whole(choices, type, character.positive));
  if (style == Sparse) return choices.pick({0.0, 0.0, 1.0, character.positive ? 0.0 : -1.0});
  const double real = moderate_real(choices, character.positive);
  const Sizes sizes = sizes_of(type);
  switch (style) {
    case Negative: return -std::abs(real);
    case Offset: return sizes.offset + (real * sizes.spread);
    case Mask: return choices.chance(1, 3) ? -sizes.outlier : real;
    case Scaled:
      return character.tiny ? real / sizes.root_of_overflow / 1e3 : real * sizes.root_of_overflow;
    default: return real;
  }
}

int64_t draw_integer(Choices& choices, Type type, ValueStyle style, Character character) {
  if (type == Type::Bool) return choices.between(0, 1);
  if (style == ValueStyle::Real && choices.chance(3, 4)) return wide_integer(choices, type);
  if (style == ValueStyle::Extreme && choices.chance(1, 2)) return extreme_integer(choices, type);
  if (style == ValueStyle::Negative && is_signed(type)) return -small_whole(choices, type, true);
  return small_whole(choices, type, character.positive);
}

/// Gives each row of the last axis, or of the last few, the value of its first element.
void make_rows_constant(Choices& choices, Array& values) {
  const std::span<const int64_t> shape = values.shape();
  if (shape.empty()) return;
  const int64_t row =
      element_count(shape.last(choices.chance(1, 2) ? 1 : choices.between(1, std::ssize(shape))));
  const size_t width = size_of(values.type());
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    if (offset % row == 0) continue;
    std::ranges::copy(values.bytes().subspan((offset - 1) * width, width),
                      values.bytes().subspan(offset * width).begin());
  }
}

}  // namespace

std::string_view to_string(ValueStyle style) {
  constexpr std::array names = {"whole",  "real",          "extreme", "negative",
                                "offset", "constant-rows", "equal",   "outlier",
                                "mask",   "scaled",        "sparse"};
  return names[static_cast<size_t>(style)];
}

Array generate_values(Type type, const Shape& shape, ValueStyle style, uint64_t seed) {
  Array values(type, shape);
  Choices choices(mix(style == ValueStyle::Equal ? 0 : seed, static_cast<uint64_t>(style)));
  const auto size = static_cast<uint64_t>(values.size());
  const Character character{
      .positive = choices.chance(1, 4),
      .rarity = std::max(size / choices.pick<uint64_t>({2, 8, 32}), uint64_t{2}),
      .tiny = style == ValueStyle::Scaled && choices.chance(1, 3)};
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    if (is_float(type)) {
      values.set_float(offset, draw_float(choices, type, style, character));
    } else {
      values.set_int(offset, draw_integer(choices, type, style, character));
    }
  }
  if (style == ValueStyle::ConstantRows) make_rows_constant(choices, values);
  if (style == ValueStyle::Outlier && is_float(type) && size > 0)
    values.set_float(choices.between(0, values.size() - 1), sizes_of(type).outlier);
  return values;
}

uint64_t seed_of(const Case& tile, TensorName tensor) {
  uint64_t seed = tile.seed.value_or(0);
  seed = mix_text(seed, tensor.str());
  return seed;
}

Arrays inputs_for(const Case& tile, ValueStyle style) {
  double bytes = 0;
  for (const Tensor& tensor : tile.workload.tensors) {
    if (!tensor.open_shape.empty())
      throw InputError(
          fmt::format("{} has an open shape, and this needs fixed ones", tensor.name.str()));
    if (tensor.role != Role::Let)
      bytes += static_cast<double>(byte_count(tensor.type, tensor.shape));
  }
  require_memory(bytes, "the inputs, consts and outputs");
  Arrays inputs;
  for (const Tensor& tensor : tile.workload.tensors) {
    if (tensor.definition) continue;
    inputs.emplace(tensor.name.str(), tensor.values
                                          ? *tensor.values
                                          : generate_values(tensor.type, tensor.shape, style,
                                                            seed_of(tile, tensor.name)));
  }
  return inputs;
}

bool has_generated_inputs(const Case& tile) {
  return std::ranges::any_of(tile.workload.tensors, [](const Tensor& tensor) {
    return !tensor.definition && !tensor.values;
  });
}

ValueStyle seeded_style(const Case& tile) {
  const uint64_t seed = tile.seed.value_or(0);
  const uint64_t round = seed / basic_styles;
  if (round % 4 != 3) return value_styles[seed % basic_styles];
  return value_styles[basic_styles + (seed % (value_styles.size() - basic_styles))];
}

}  // namespace tilesmith
