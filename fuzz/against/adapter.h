// Another compiler, behind a long-lived process. See docs/adapters.md for the protocol.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "oracle/semantics/hazards.h"
#include "support/json.h"
#include "support/process/coprocess.h"

namespace tilesmith::fuzz {

inline constexpr int adapter_protocol = 1;

/// What an adapter says of its compiler.
struct Peer {
  std::string name;
  std::string version;
  std::vector<std::string> requests;
  /// Ways to compile a model, the plainest first.
  std::vector<std::string> variants;
  std::set<oracle::Hazard> undefined;

  bool takes(std::string_view request) const;
  std::string title() const { return name + ' ' + version; }
};

struct Reply {
  enum class Outcome : uint8_t { Done, Refused, Inexpressible, Error, Crash, Hang };

  Outcome outcome = Outcome::Done;
  Json body;

  /// Whether the compiler is at fault, whatever it was asked.
  bool failed() const { return outcome >= Outcome::Error; }
  std::string message() const { return text_at(body, "message"); }
};

/// As in the protocol.
std::string_view to_string(Reply::Outcome outcome);

/// Whether one that comes with Tilesmith would start without installing anything.
bool is_installed(const std::string& name);

/// Forks may use it too, one at a time. Its members throw MissingDependency if it cannot be started
/// or breaks the protocol.
class Adapter {
 public:
  /// One that comes with Tilesmith, or else the path of a program. Throws InputError if there is no
  /// such adapter.
  explicit Adapter(const std::string& name);

  const Peer& peer() const { return peer_; }
  /// `waiting` is called now and then until the reply comes. If the process dies or keeps silent,
  /// that is the reply, and the next request starts another.
  Reply ask(Json::object_t request, const std::function<void()>& waiting = {});

 private:
  void start();
  Reply exchange(Json::object_t request, int patience_seconds,
                 const std::function<void()>& waiting);

  std::vector<std::string> command_;
  std::unique_ptr<Coprocess> process_;
  Peer peer_;
  int64_t requests_ = 0;
};

}  // namespace tilesmith::fuzz
