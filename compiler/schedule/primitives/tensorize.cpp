// tensorize(j, dot_u8_i8_16x4)
//
//   for j<16                                dot_u8_i8_16x4 j<16 k<4: C[j], A[k], B[j, k]
//     for k<4                         =>
//       C[j] += i32(A[k]) * i32(B[j, k])
//
// The nest must be an instance of the intrinsic's definition. The kernel then holds one instruction
// in its place. A guard may leave out results, as at the edge of a tensor, but no terms.

#include <algorithm>

#include "schedule/legality/intrinsic_match.h"
#include "schedule/primitive.h"

namespace tilesmith::primitives {
namespace {

constexpr Check tensorize_match{"tensorize.match"};

Outcome apply_tensorize(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<LoopId>(0);
  const auto& intrinsic = arguments.get<std::string>(1);
  const std::vector<Site> sites = sites_of(edit.program);
  const Site& site = *std::ranges::find_if(sites, [&](const Site& s) { return s.is_under(id); });
  if (const auto why =
          mismatch(site, edit.path(id).size() - 1, intrinsic_named(intrinsic), edit.arith())) {
    return refuse(tensorize_match, fmt::format("the nest is no {}: {}", intrinsic, *why));
  }
  edit.loop(id).intrinsic = intrinsic;
  return {};
}

}  // namespace

Primitive tensorize() {
  Parameter intrinsic{.name = "intrinsic", .kind = Parameter::Kind::Word};
  for (const Intrinsic& known : intrinsics()) intrinsic.words.push_back(known.name);
  return {{.name = "tensorize",
           .parameters = {{"loop", Parameter::Kind::Loop}, intrinsic},
           .checks = {tensorize_match}},
          Primitive::Gives::Nothing,
          apply_tensorize};
}

}  // namespace tilesmith::primitives
