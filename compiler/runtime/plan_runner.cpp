#include "runtime/plan_runner.h"

#include "support/error.h"

namespace tilesmith {

std::vector<void*> addresses_of(std::span<const Plan::Port> ports, const Arrays& arrays) {
  std::vector<void*> addresses;
  for (const auto& [name, type, shape] : ports) {
    const auto given = arrays.find(name);
    invariant(
        given != arrays.end() && given->second.type() == type && given->second.shape() == shape,
        "a tensor is missing, or is not what the model was compiled for");
    addresses.push_back(given->second.bytes().data());
  }
  return addresses;
}

PortArrays::PortArrays(std::span<const Plan::Port> ports) {
  for (const auto& [name, type, shape] : ports) {
    const Array& values = in_order.emplace_back(type, shape);
    addresses.push_back(values.bytes().data());
    by_name.emplace(name, values);
  }
}

}  // namespace tilesmith
