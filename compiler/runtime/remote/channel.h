// Messages over a pair of file descriptors.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/remote/protocol.h"

namespace tilesmith::remote {

/// The other end has gone, keeps silent, or speaks something else.
class Disconnected : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What comes before each message, in every version.
struct Header {
  std::array<char, 8> magic = {'t', 'i', 'l', 'e', 's', 'm', 't', 'h'};
  uint32_t version = protocol_version;
  Message message = Message::Done;
  uint64_t bytes = 0;
};

/// It owns neither descriptor. Every member throws Disconnected.
struct Channel {
  int in = -1;
  int out = -1;

  void send(Message message, std::string_view body = {}) const;

  /// The body follows, for one of the next two to take.
  Header receive() const;
  std::string body(const Header& header) const;
  void read(std::span<std::byte> bytes) const;
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace tilesmith::remote
