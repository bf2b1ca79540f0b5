#include "runtime/remote/channel.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tilesmith::remote {
namespace {

/// Takes the result of a `read` or a `write`, and gives the bytes that it moved.
size_t moved(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && errno == EINTR) return 0;
  if (result == 0 || errno == EPIPE || errno == ECONNRESET)
    throw Disconnected("the connection closed");
  throw Disconnected(errno == EAGAIN ? "no answer came in time" : std::strerror(errno));
}

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    // Unlike `write`, this raises no SIGPIPE.
    ssize_t result = send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (result < 0 && errno == ENOTSOCK) result = write(descriptor, bytes.data(), bytes.size());
    bytes.remove_prefix(moved(result));
  }
}

}  // namespace

void Channel::send(Message message, std::string_view body) const {
  const Header header = {.message = message, .bytes = body.size()};
  write_all(out, as_text(std::as_bytes(std::span(&header, 1))));
  write_all(out, body);
}

Header Channel::receive() const {
  Header header;
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(&header, 1));
  read(bytes);
  if (header.magic != Header().magic) {
    throw Disconnected(
        fmt::format("what came is no message of Tilesmith's. It starts {:?}", as_text(bytes)));
  }
  return header;
}

std::string Channel::body(const Header& header) const {
  std::string text(header.bytes, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

void Channel::read(std::span<std::byte> bytes) const {
  while (!bytes.empty()) bytes = bytes.subspan(moved(::read(in, bytes.data(), bytes.size())));
}

}  // namespace tilesmith::remote
