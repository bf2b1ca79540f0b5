#include "onnx/operators/window.h"

#include <fmt/format.h>

#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

/// The limit keeps the products of these numbers within 64 bits.
void require_range(std::string_view name, const Integers& values, size_t count, int64_t least) {
  if (values.size() != count) {
    throw InputError(fmt::format("`{}` needs {} values, but has {}", name, count, values.size()));
  }
  for (const int64_t value : values) {
    if (value < least || value > INT32_MAX) {
      throw InputError(
          fmt::format("`{}` has {}, which is not from {} to {}", name, value, least, INT32_MAX));
    }
  }
}

/// An attribute whose default is its least value.
Integers sizes(NodeContext& node, std::string_view name, size_t count, int64_t least) {
  Integers values = node.attribute<Integers>(name).value_or(Integers(count, least));
  require_range(name, values, count, least);
  return values;
}

/// The window without its outputs, and `auto_pad`.
std::pair<Window, std::string_view> read_attributes(NodeContext& node, const Value& x,
                                                    const Shape& kernel) {
  require_rank(x, 3);
  const size_t rank = x.rank() - 2;
  require_range("kernel_shape", kernel, rank, 1);
  const Integers strides = sizes(node, "strides", rank, 1);
  const Integers dilations = sizes(node, "dilations", rank, 1);
  const Integers pads = sizes(node, "pads", 2 * rank, 0);
  const std::string_view padding =
      node.attribute<std::string>("auto_pad") == ""
          ? "NOTSET"
          : node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (padding != "NOTSET" && pads != Integers(2 * rank, 0)) {
    throw InputError("`auto_pad` and `pads` are both given");
  }
  Window window;
  for (size_t d = 0; d < rank; ++d) {
    window.push_back(
        {x.shape[d + 2], kernel[d], strides[d], dilations[d], pads[d], pads[rank + d], 0});
  }
  return {window, padding};
}

void share_padding(WindowAxis& axis, const Extent& needed, std::string_view padding) {
  const Extent total = max(needed, 0);
  axis.before = padding == "SAME_UPPER" ? total / 2 : total - (total / 2);
  axis.after = total - axis.before;
}

Extent count_windows(const WindowAxis& axis, bool ceil_mode) {
  const Extent slack = axis.before + axis.input + axis.after - axis.span();
  if (!ceil_mode) return (slack / axis.stride) + 1;
  const Extent last = ceil_div(max(slack, 0), axis.stride);
  // A window that would start in the padding after the input is left out.
  return min(last + 1, max(last, ceil_div(axis.before + axis.input, axis.stride)));
}

}  // namespace

Window read_window(NodeContext& node, const Value& x, const Shape& kernel, bool ceil_mode) {
  auto [window, padding] = read_attributes(node, x, kernel);
  if (padding.starts_with("SAME")) {
    for (WindowAxis& axis : window) {
      axis.output = ceil_div(axis.input, axis.stride);
      share_padding(axis, axis.reach() - axis.input, padding);
    }
    return window;
  }
  Extents spans;
  Extents extents;
  for (const WindowAxis& axis : window) {
    spans.push_back(axis.span());
    extents.push_back(axis.before + axis.input + axis.after);
  }
  for (size_t d = 0; d < window.size(); ++d) {
    // The specification's two formulas for VALID give the same number.
    const bool rounds_up = ceil_mode && padding != "VALID";
    // Rounding up lets the last window stick out by less than a stride, even if it is the first.
    if (!ensure_at_most(spans[d] - (rounds_up ? window[d].stride - 1 : 0), extents[d])) {
      throw InputError(fmt::format("the window [{}] is larger than the padded input [{}]",
                                   fmt::join(spans, ", "), fmt::join(extents, ", ")));
    }
    window[d].output = count_windows(window[d], rounds_up);
  }
  return window;
}

Window read_transposed_window(NodeContext& node, const Value& x, const Shape& kernel) {
  auto [window, padding] = read_attributes(node, x, kernel);
  const Integers extra = sizes(node, "output_padding", window.size(), 0);
  std::optional<Integers> asked = node.attribute<Integers>("output_shape");
  // Some exporters list the batch and the channels too.
  if (asked && asked->size() == x.rank()) asked = slice_of(*asked, 2);
  if (asked) require_range("output_shape", *asked, window.size(), 0);
  for (size_t d = 0; d < window.size(); ++d) {
    WindowAxis& axis = window[d];
    axis.output = axis.input;
    const Extent strided = element_count(Extents{axis.output, axis.stride});
    const Extent whole = strided - axis.stride + axis.span() + extra[d];
    if (asked || padding.starts_with("SAME")) {
      axis.input = asked ? (*asked)[d] : strided;
      share_padding(axis, whole - axis.input, padding);
    } else {
      axis.input = whole - axis.before - axis.after;
    }
    if (!ensure_at_most(0, axis.input)) {
      throw InputError(
          fmt::format("the padding {} is larger than the output {} that it is cut from",
                      axis.before + axis.after, whole));
    }
  }
  return window;
}

Extents output_extents(const Window& window) {
  Extents extents;
  for (const WindowAxis& axis : window) extents.push_back(axis.output);
  return extents;
}

std::vector<Expr> window_positions(const Window& window, Indices output, Indices tap) {
  std::vector<Expr> positions(window.size());
  for (size_t d = 0; d < window.size(); ++d) {
    positions[d] = times(output[d], window[d].stride) + times(tap[d], window[d].dilation);
  }
  return positions;
}

Expr is_within(const Window& window, Indices positions, bool with_padding) {
  Expr within = positions.front().arena().boolean(true);
  for (size_t d = 0; d < window.size(); ++d) {
    const WindowAxis& axis = window[d];
    const Extent begin = with_padding ? 0 : axis.before;
    const Extent end = axis.before + axis.input + (with_padding ? axis.after : 0);
    if (begin.most() > 0) within = both(within, ge(positions[d], begin));
    if (!is_at_most(axis.reach(), end)) within = both(within, lt(positions[d], end));
  }
  return within;
}

Value padded(NodeContext& node, const Value& x, const Window& window, Expr fill) {
  Extents shape = slice_of(x.shape, 0, 2);
  bool reaches_outside = false;
  for (const WindowAxis& axis : window) {
    shape.push_back(axis.reach());
    reaches_outside |= axis.before.most() > 0 || !is_at_most(axis.reach(), axis.input);
  }
  if (!reaches_outside) return x;
  return node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0);
    for (size_t d = 0; d < window.size(); ++d) source[d + 2] = plus(i[d + 2], -window[d].before);
    return select(is_within(window, i.subspan(2), false), x[source], fill);
  });
}

}  // namespace tilesmith
