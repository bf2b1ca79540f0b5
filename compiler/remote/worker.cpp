#include "remote/worker.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

#include "runtime/plan_runner.h"
#include "support/files/installation.h"
#include "support/serialize.h"

namespace tilesmith::remote {
namespace {

/// How long a worker may keep silent, beyond the time that its kernels may take.
constexpr double patience = 120;

}  // namespace

std::string_view to_string(Phase phase) {
  constexpr std::array names = {"connect", "allocate", "fill", "launch", "run"};
  return names.at(static_cast<size_t>(phase));
}

MachineryFailure::MachineryFailure(Phase when, const std::string& cause)
    : MissingDependency(fmt::format("the worker failed to {}: {}", to_string(when), cause)),
      phase(when) {}

Worker::Worker(WorkerOptions options) : options_(std::move(options)) {}
Worker::~Worker() = default;

void Worker::stop() {
  process_.reset();
  sent_.clear();
}

Coprocess& Worker::process() {
  if (process_) return *process_;
  std::vector<std::string> command = {"/bin/sh", "-c", options_.command};
  if (options_.command.empty()) command = {companion_program("tilesmith-worker")};
  process_ = std::make_unique<Coprocess>(command);
  machine_ = deserialize<MachineInfo>(
      ask(Phase::Connect, Message::Hello, serialize(options_.greeting), patience));
  // Code generators tell CPUs apart by their names.
  if (machine_.cpu != native_cpu()) machine_.cpu.name = "runner";
  return *process_;
}

const MachineInfo& Worker::machine() {
  process();
  return machine_;
}

std::string Worker::ask(Phase phase, Message message, std::string_view body,
                        double patience_seconds, std::span<std::byte> into) {
  const Coprocess& other = process();
  const Channel channel = {.in = other.socket(), .out = other.socket()};
  Header header;
  std::string reply;
  try {
    other.allow_silence(patience_seconds);
    channel.send(message, body);
    header = channel.receive();
    if (header.version != protocol_version) {
      throw Disconnected(
          fmt::format("it speaks version {} of the protocol, and not {}. Install "
                      "the worker that came with this Tilesmith",
                      header.version, protocol_version));
    }
    if (header.message == Message::Done && !into.empty() && header.bytes == into.size()) {
      channel.read(into);
    } else {
      reply = channel.body(header);
    }
  } catch (const Disconnected& error) {
    const std::string cause = error.what() + other.post_mortem();
    stop();
    throw MachineryFailure(phase, cause);
  }
  if (header.message == Message::Done) return reply;

  using enum KernelFailure::Kind;
  const std::string printed = other.printed();
  stop();
  if (header.message == Message::Failed) {
    const auto [when, cause, text] = deserialize<Trouble>(reply);
    if (cause == Trouble::Cause::BadInput) throw InputError(text);
    if (cause == Trouble::Cause::Machinery) throw MachineryFailure(when, text + printed);
    throw KernelFailure(when, cause == Trouble::Cause::Unfit ? Unfit : Crash, text + printed);
  }
  const auto death = deserialize<Death>(reply);
  const auto when = static_cast<Phase>(death.phase);
  if (when < Phase::Launch) throw MachineryFailure(when, strsignal(death.signal) + printed);
  if (death.signal != SIGALRM) throw KernelFailure(when, Crash, strsignal(death.signal) + printed);
  throw KernelFailure(when, Hang,
                      fmt::format("it did not end within {:.3g} s",
                                  when == Phase::Run ? run_limit_seconds_ : launch_limit_seconds));
}

uint64_t Worker::number_of(const Array& tensor) {
  const std::pair key(tensor.bytes().data(), tensor.bytes().size());
  if (!sent_.contains(key)) {
    ask(Phase::Allocate, Message::Reserve, serialize(std::ssize(tensor.bytes())), patience);
    ask(Phase::Fill, Message::Fill, as_text(tensor.bytes()), patience);
    sent_.emplace(key, std::pair(sent_.size(), tensor));
  }
  return sent_.at(key).first;
}

void Worker::load(const Package& package, std::span<const Array> inputs) {
  Loading loading = {.package = package};
  for (const Array& constant : package.plan.constants)
    loading.constants.push_back(number_of(constant));
  for (const Array& input : inputs) loading.inputs.push_back(number_of(input));
  ask(Phase::Launch, Message::Load, serialize(std::move(loading)), patience + launch_limit_seconds);
  outputs_ = package.plan.outputs;
}

std::vector<double> Worker::run(const Runs& runs) {
  run_limit_seconds_ = runs.limit_seconds;
  const double longest = runs.limit_seconds * static_cast<double>(runs.count);
  return deserialize<std::vector<double>>(
      ask(Phase::Run, Message::Run, serialize(runs), longest > 0 ? patience + longest : 0));
}

void Worker::forget() {
  ask(Phase::Allocate, Message::Forget, {}, patience);
  sent_.clear();
}

void Worker::keep_outputs() {
  ask(Phase::Allocate, Message::Keep, {}, patience);
}

std::vector<Elements> Worker::inspect(const std::vector<Shape>& offsets) {
  return deserialize<std::vector<Elements>>(
      ask(Phase::Run, Message::Inspect, serialize(offsets), patience));
}

Arrays Worker::outputs() {
  const PortArrays arrays(outputs_);
  for (uint64_t place = 0; place < outputs_.size(); ++place) {
    ask(Phase::Run, Message::Fetch, serialize(place), patience, arrays.in_order[place].bytes());
  }
  return arrays.by_name;
}

}  // namespace tilesmith::remote
