// W = cache_write(C, local)
//
//   C[i] = sum(...)    =>    C.local[i] = sum(...)
//                            C[v] = C.local[v]
//
// C still names the computation, and W the copy. As tensors, C is the cache and W the original.

#include "schedule/rewrites/caching.h"

namespace tilesmith::primitives {
namespace {

Outcome apply_cache_write(Edit& edit, const Arguments& arguments) {
  return write_through_cache(edit, arguments.get<StageId>(0),
                             scope_named(arguments.get<std::string>(1)));
}

}  // namespace

Primitive cache_write() {
  return {
      {.name = "cache_write", .parameters = {{"stage", Parameter::Kind::Stage}, scope_parameter()}},
      Primitive::Gives::Stages,
      apply_cache_write};
}

}  // namespace tilesmith::primitives
