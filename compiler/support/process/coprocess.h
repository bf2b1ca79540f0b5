// A program that is talked to over its standard input and output.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace tilesmith {

/// In a process group of its own: Ctrl-C passes it by, and all that it started ends with it. A fork
/// of its starter may talk to it too, and leaves it running.
class Coprocess {
 public:
  /// Looks for `command[0]` on the PATH. If it cannot be started, its socket is closed at once.
  explicit Coprocess(std::vector<std::string> command);
  ~Coprocess();
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;

  int socket() const { return socket_; }
  /// After so long, a read or a write fails. 0 has no end.
  void allow_silence(double seconds) const;
  bool has_hung_up() const;

  /// Its standard error, after a line break, to follow a sentence.
  std::string printed() const;
  /// Likewise, with how it ended before that.
  std::string post_mortem() const;

 private:
  int socket_ = -1;
  int log_;
  pid_t pid_ = 0;
  pid_t starter_;
  std::string cannot_start_;
};

}  // namespace tilesmith
