// R = cache_read(C, A, local)
//
//   C[i] = A[i] ...    =>    A.local[v] = A[v]
//                            C[i] = A.local[i] ...
//
// R copies the box around what C reads, as far out as the stage that writes A allows.
// The scopes are `global`, `shared` and `local`.

#include "schedule/rewrites/caching.h"

namespace tilesmith::primitives {
namespace {

constexpr Check cache_read_not_read{"cache_read.not_read"};

Outcome apply_cache_read(Edit& edit, const Arguments& arguments) {
  const auto reader = arguments.get<StageId>(0);
  const Buffer source = edit.program.buffer(arguments.get<TensorName>(1));
  if (!reads(edit.stage(reader), source.name)) {
    return refuse(
        cache_read_not_read,
        fmt::format("{} does not read {}", edit.stage(reader).tensor.str(), source.name.str()));
  }
  const TensorName cache = add_cache(edit, source, scope_named(arguments.get<std::string>(2)));
  redirect_loads(edit.stage(reader), source.name, cache);
  return feed(edit, copy_stage(edit.program, cache, source), reader);
}

}  // namespace

Primitive cache_read() {
  return {{.name = "cache_read",
           .parameters = {{"stage", Parameter::Kind::Stage},
                          {"tensor", Parameter::Kind::Tensor},
                          scope_parameter()},
           .checks = {cache_read_not_read}},
          Primitive::Gives::Stages,
          apply_cache_read};
}

}  // namespace tilesmith::primitives
