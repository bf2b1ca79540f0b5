// Typed identities: one kind of entity cannot be passed as another.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace tilesmith {

template <class Tag>
struct Id {
  uint32_t value = 0;
  auto operator<=>(const Id&) const = default;
};

/// An interned name. Equality is one comparison, and order is that of the text.
template <class Tag>
class Name {
 public:
  Name() = default;
  explicit Name(const std::string* interned) : text_(interned) {}

  const std::string& str() const { return *text_; }

  bool operator==(const Name&) const = default;
  std::strong_ordering operator<=>(const Name& other) const { return str() <=> other.str(); }

 private:
  const std::string* text_ = nullptr;
};

}  // namespace tilesmith
