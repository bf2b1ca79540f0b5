// storage_align(B, 0, 8, 1)
//
//   B: f32[4, 16], rows 16 apart    =>    B: f32[4, 16], rows 17 apart
//
// Pads the stride of an axis until it leaves `offset` when divided by `factor`, so that a column
// does not fall into one cache set or memory bank.

#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

constexpr Check storage_align_tensor{"storage_align.tensor"};
constexpr Check storage_align_axis{"storage_align.axis"};
constexpr Check storage_align_factor{"storage_align.factor"};

Outcome apply_storage_align(Edit& edit, const Arguments& arguments) {
  Buffer& buffer = edit.program.buffer(arguments.get<TensorName>(0));
  const auto axis = arguments.get<int64_t>(1);
  const auto factor = arguments.get<int64_t>(2);
  const auto rank = std::ssize(buffer.stored_shape());
  if (buffer.role != Role::Let) {
    return refuse(storage_align_tensor,
                  fmt::format("the caller decides the strides of the {} {}", to_string(buffer.role),
                              buffer.name.str()),
                  "give it a cache");
  }
  if (axis < -rank || axis >= rank)
    return refuse(storage_align_axis, fmt::format("{} has no axis {}", buffer.name.str(), axis));
  if (factor < 1 || factor > max_elements)
    return refuse(storage_align_factor, "the factor must be from 1 to 2^48");

  const StrideAlignment alignment{
      .axis = static_cast<size_t>((axis + rank) % rank),
      .factor = factor,
      .offset = ((arguments.get<int64_t>(3) % factor) + factor) % factor};
  std::erase_if(buffer.alignments,
                [&](const StrideAlignment& a) { return a.axis == alignment.axis; });
  buffer.alignments.push_back(alignment);

  // A stride grows by less than its factor, and so by no more than that many times.
  Shape most = buffer.stored_shape();
  for (const StrideAlignment& a : buffer.alignments) most.push_back(a.factor);
  if (const auto size = checked_product(most); !size) return std::unexpected(size.error());
  return {};
}

}  // namespace

Primitive storage_align() {
  using enum Parameter::Kind;
  return {{.name = "storage_align",
           .parameters =
               {{"tensor", Tensor}, {"axis", Integer}, {"factor", Integer}, {"offset", Integer}},
           .checks = {storage_align_tensor, storage_align_axis, storage_align_factor}},
          Primitive::Gives::Nothing,
          apply_storage_align};
}

}  // namespace tilesmith::primitives
