// Text for people and for files. What parse.h reads is printed so that it reads back the same.
#pragma once

#include <string>

#include "ir/case.h"
#include "ir/kernel.h"
#include "ir/program.h"

namespace tilesmith {

std::string to_string(Expr e);
/// One element, as a literal.
std::string to_string(const Array& array, int64_t offset);
std::string to_string(const IndexMap& map);
std::string to_string(const Argument& argument);
std::string to_string(const Step& step);
std::string to_string(const Trace& trace);
std::string to_string(const Tensor& tensor);
/// As declared: `f32[n, 3]`.
std::string to_string(Type type, const Shape& shape, const OpenShape& open);
std::string to_string(const Workload& workload, const SizeValues& listed = {});
std::string to_string(const Case& tile);

// These are for reading only.
std::string to_string(const Program& program);
std::string to_string(const Kernel& kernel);

}  // namespace tilesmith
