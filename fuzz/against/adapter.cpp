#include "fuzz/against/adapter.h"

#include <fmt/ranges.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/error.h"
#include "support/files/installation.h"
#include "support/process/run_program.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

/// An adapter that can is expected to end a request well before this.
constexpr int seconds_a_request = 120;
/// It may have its compiler to install.
constexpr int seconds_to_start = 3600;

constexpr std::array<std::string_view, 6> outcome_names = {"done",  "refused", "inexpressible",
                                                           "error", "crash",   "hang"};

template <class Enum, size_t count>
Enum named(const std::array<std::string_view, count>& names, const std::string& name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end())
    throw InputError(fmt::format("`{}` is none of {}", name, fmt::join(names, ", ")));
  return static_cast<Enum>(found - names.begin());
}

std::vector<std::string> command_for(const std::string& name) {
  if (name.contains('/')) return {fs::absolute(name)};
  const fs::path folder = data_folder("adapters");
  std::set<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (fs::exists(entry.path() / "requirements.txt", absent))
      names.insert(entry.path().filename());
  }
  if (!names.contains(name)) {
    throw InputError(fmt::format("there is no adapter `{}`. Give {}, or the path of a program",
                                 name, fmt::join(names, ", ")));
  }
  return {"python3", "-I", folder / "launch.py", name};
}

Peer peer_from(const Json& hello) {
  if (const int64_t protocol = hello.at("protocol").get<int64_t>(); protocol != adapter_protocol) {
    throw InputError(fmt::format("it speaks version {}, and not {}", protocol, adapter_protocol));
  }
  Peer peer = {.name = hello.at("name"),
               .version = hello.at("version"),
               .requests = hello.at("requests"),
               .variants = {""}};
  if (const Json* variants = member(hello, "variants"); variants && !variants->empty())
    peer.variants = variants->get<std::vector<std::string>>();
  for (const std::string& name : hello.at("undefined").get<std::vector<std::string>>())
    peer.undefined.insert(named<oracle::Hazard>(oracle::hazard_names, name));
  return peer;
}

[[noreturn]] void give_up(const InputError& error) {
  throw MissingDependency(fmt::format("the adapter broke the protocol: {}", error.what()));
}

}  // namespace

bool Peer::takes(std::string_view request) const {
  return std::ranges::count(requests, request) > 0;
}

std::string_view to_string(Reply::Outcome outcome) {
  return outcome_names.at(static_cast<size_t>(outcome));
}

bool is_installed(const std::string& name) {
  const auto asked = run_program(std::array<std::string, 5>{
      "python3", "-I", data_folder("adapters") / "launch.py", "--installed", name});
  return asked && asked->succeeded;
}

Adapter::Adapter(const std::string& name) : command_(command_for(name)) {
  start();
}

void Adapter::start() try {
  process_ = std::make_unique<Coprocess>(command_);
  process_->allow_silence(1);
  const Reply hello =
      exchange({{"request", "hello"}, {"protocol", adapter_protocol}}, seconds_to_start, {});
  if (hello.outcome != Reply::Outcome::Done)
    throw MissingDependency("the adapter did not start: " + hello.message());
  peer_ = peer_from(hello.body);
} catch (const InputError& error) {
  give_up(error);
}

Reply Adapter::ask(Json::object_t request, const std::function<void()>& waiting) try {
  if (!process_ || process_->has_hung_up()) start();
  return exchange(std::move(request), seconds_a_request, waiting);
} catch (const InputError& error) {
  process_.reset();
  give_up(error);
}

Reply Adapter::exchange(Json::object_t request, int patience_seconds,
                        const std::function<void()>& waiting) {
  // A fork that was killed has left its reply behind.
  const std::string id = fmt::format("{}-{}", getpid(), ++requests_);
  request.emplace_back("id", id);
  const std::string line = print_json(request) + '\n';
  std::string_view unsent = line;
  std::string received;
  std::array<char, 1 << 16> chunk{};
  const auto lost = [&](Reply::Outcome outcome, const std::string& message) {
    process_.reset();
    return Reply{outcome, Json::object_t{{"message", message}}};
  };

  for (int silences = 0; silences < patience_seconds;) {
    size_t searched = received.size();
    const ssize_t count =
        unsent.empty() ? recv(process_->socket(), chunk.data(), chunk.size(), 0)
                       : send(process_->socket(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      ++silences;
      if (waiting) waiting();
    } else if (count <= 0) {
      return lost(Reply::Outcome::Crash, "its process ended" + process_->post_mortem());
    } else if (!unsent.empty()) {
      unsent.remove_prefix(count);
    } else {
      received.append(chunk.data(), count);
    }
    for (size_t end = 0; (end = received.find('\n', searched)) != std::string::npos; searched = 0) {
      const Json body = parse_json(std::string_view(received).substr(0, end));
      received.erase(0, end + 1);
      if (const Json* note = member(body, "note")) {
        fmt::print(stderr, "{}\n", note->get<std::string>());
      } else if (body.at("id").get<std::string>() == id) {
        return {named<Reply::Outcome>(outcome_names, body.at("outcome").get<std::string>()), body};
      }
    }
  }
  return lost(Reply::Outcome::Hang, fmt::format("no reply in {} s", patience_seconds));
}

}  // namespace tilesmith::fuzz
