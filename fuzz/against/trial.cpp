#include "fuzz/against/trial.h"

#include <fmt/core.h>

#include "fuzz/against/wire.h"
#include "ir/text/print.h"
#include "support/text/encoding.h"

namespace tilesmith::fuzz {
namespace {

oracle::Expected within(Tolerance tolerance, oracle::Expected expected, Type type) {
  auto* range = std::get_if<oracle::Enclosure>(&expected);
  if (range == nullptr || !range->has_numbers() || range->has_infinity()) return expected;
  const oracle::Enclosure own = rounded(type, *range);
  range->include(own.low - tolerance.absolute - (tolerance.relative * std::abs(own.low)));
  range->include(own.high + tolerance.absolute + (tolerance.relative * std::abs(own.high)));
  range->forget_sign_of_zero();
  return expected;
}

/// The least and the greatest value, as text.
Json::array_t ends_of(const oracle::Expected& expected, Type type) {
  if (const auto* range = std::get_if<oracle::Enclosure>(&expected))
    return {fmt::format("{}", range->low), fmt::format("{}", range->high)};
  const std::string value = type == Type::Bool
                                ? std::to_string(std::get<oracle::Integer>(expected).value)
                                : to_string(expected, type);
  return {value, value};
}

}  // namespace

Adapter& adapter_for(Context& context, std::string_view request) {
  if (context.against.empty())
    throw MissingDependency("it is a case for another compiler. Name that with --against");
  if (!context.adapter) context.adapter = std::make_shared<Adapter>(context.against);
  const Peer& peer = context.adapter->peer();
  if (!peer.takes(request))
    throw MissingDependency(fmt::format("the adapter for {} takes no {}", peer.name, request));
  return *context.adapter;
}

Reply ask(Context& context, Json::object_t request) {
  // The adapter keeps its own time.
  return context.adapter->ask(std::move(request), [&] {
    if (context.on_phase) context.on_phase("adapter");
  });
}

std::optional<std::string> undefined_in(const Workload& workload, const Arrays& inputs,
                                        const Peer& peer) {
  for (const oracle::Hazard hazard : oracle::Reference(workload, inputs, foreign).hazards()) {
    if (peer.undefined.contains(hazard))
      return std::string(oracle::hazard_names.at(static_cast<size_t>(hazard)));
  }
  return std::nullopt;
}

Comparison not_compared(Context& context, std::string_view how, const std::string& reason) {
  context.counters.count(fmt::format("outcome/{}", how));
  context.counters.count(fmt::format("{}/{}", how, reason));
  return {.outcome = fmt::format("{}: {}", how, reason)};
}

Comparison not_compared(Context& context, const Reply& reply) {
  const std::string how =
      reply.outcome == Reply::Outcome::Refused ? "refused there" : "inexpressible";
  const std::string reason = text_at(reply.body, "reason");
  Comparison comparison = not_compared(context, how, reason);
  if (reply.message().empty()) return comparison;
  context.counters.show(fmt::format("{}/{}", how, reason), reply.message());
  comparison.outcome += ": " + reply.message();
  return comparison;
}

Comparison compared(Context& context, const std::string& what) {
  context.counters.count("outcome/agreed");
  context.counters.count("oracle/" + context.adapter->peer().title());
  return {.outcome = what, .was_compared = true};
}

void Trials::add(const std::string& inputs, Comparison comparison) {
  compared_ += comparison.was_compared ? 1 : 0;
  if (comparison.failure && count_ > 0) comparison.failure->detail += ", " + inputs;
  if (count_++ == 0 || comparison.failure || (comparison.was_compared && compared_ == 1))
    gravest_ = std::move(comparison);
}

Comparison Trials::summary() const {
  Comparison whole = gravest_;
  if (whole.was_compared && count_ > 1)
    whole.outcome += fmt::format("\n  on {} of {} sets of inputs", compared_, count_);
  return whole;
}

Discrepancy discrepancy_in(const Reply& reply) {
  const bool is_fatal = reply.outcome > Reply::Outcome::Error;
  return {is_fatal ? std::string(to_string(reply.outcome)) : "internal-error", reply.message()};
}

std::optional<Discrepancy> discrepancy_in(const Reply& reply, const std::string& name,
                                          const oracle::Answers::Output& output,
                                          Tolerance tolerance) try {
  const Tensor& tensor = *output.tensor;
  const Array actual =
      arrays_from(Json::object_t{{name, reply.body.at("outputs")[name]}}).begin()->second;
  Json::object_t expected = {{"output", name}, {"shape", tensor.shape}};
  if (actual.type() != tensor.type || actual.shape() != tensor.shape) {
    return Discrepancy{
        "wrong-shape",
        fmt::format("{} is {}, but should be {}", name, to_string(actual.type(), actual.shape()),
                    to_string(tensor.type, tensor.shape)),
        expected};
  }
  for (const auto& [offset, exact] : output.elements) {
    const oracle::Expected allowed = within(tolerance, exact, tensor.type);
    if (oracle::allows(allowed, actual, offset)) continue;
    expected["offset"] = offset;
    expected["between"] = ends_of(allowed, tensor.type);
    return Discrepancy{"wrong-value",
                       fmt::format("{} is {}, but should be {}",
                                   oracle::element_name(TensorName(&name), tensor.shape, offset),
                                   to_string(actual, offset), to_string(exact, tensor.type)),
                       expected};
  }
  return std::nullopt;
} catch (const InputError& error) {
  throw MissingDependency(fmt::format("the adapter's outputs cannot be read: {}", error.what()));
}

Comparison failed(Context& context, const Discrepancy& wrong, const std::string& culprit,
                  const Json::object_t& request) {
  const Peer peer = context.adapter->peer();
  context.counters.count("outcome/failed");
  Failure failure = {.kind = wrong.kind,
                     .blame = peer.name + ':' + culprit,
                     .detail = wrong.detail,
                     .oracle = "reference",
                     .device = peer.title()};
  if (peer.takes("script")) {
    failure.script = text_at(ask(context, {{"request", "script"},
                                           {"of", request},
                                           {"detail", wrong.detail},
                                           {"expected", wrong.expected}})
                                 .body,
                             "script");
    if (!failure.script.starts_with(script_opening))
      failure.script.insert(0, fmt::format("{}{}\n", script_opening, printable(peer.title())));
  }
  return {.failure = failure};
}

}  // namespace tilesmith::fuzz
