#include "runtime/packed_arrays.h"

#include "runtime/npy.h"
#include "support/serialize.h"

namespace tilesmith {
namespace {

struct Entry {
  std::string name;
  std::string npy;
};

}  // namespace

std::string pack_arrays(const Arrays& arrays) {
  std::vector<Entry> entries;
  for (const auto& [name, values] : arrays) entries.emplace_back(name, encode_npy(values));
  return serialize(std::move(entries));
}

Arrays unpack_arrays(std::string_view bytes) {
  Arrays arrays;
  for (const auto& [name, file] : deserialize<std::vector<Entry>>(bytes))
    arrays.emplace(name, decode_npy(file));
  return arrays;
}

}  // namespace tilesmith
