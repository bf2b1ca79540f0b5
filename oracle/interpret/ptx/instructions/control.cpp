// Branches, calls and barriers.

#include "oracle/interpret/ptx/decoder.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle::ptx {
namespace {

using Flow = Instruction::Flow;

Instruction branch(Decoder& decoder) {
  decoder.pass_over({"uni"});
  const std::vector<Term>& terms = decoder.argument(0).terms;
  decoder.require(terms.size() == 1 && terms[0].kind == Term::Kind::Label);
  return {.flow = Flow::Branch, .target = decoder.linker().present().start + terms[0].value};
}

/// The caller's variable and the callee's are given one another's bytes.
struct Handover {
  Address own;
  Address theirs;
  int64_t bytes;
};

std::vector<Handover> handovers(Decoder& decoder, std::optional<size_t> argument,
                                std::span<const size_t> formals) {
  const std::vector<Term> none;
  const std::vector<Term>& terms = argument ? decoder.argument(*argument).terms : none;
  decoder.require(terms.size() == formals.size());
  Linker& linker = decoder.linker();
  std::vector<Handover> all;
  for (size_t i = 0; i < terms.size(); ++i) {
    const int64_t bytes = linker.bytes_of(formals[i]);
    decoder.require(terms[i].kind == Term::Kind::Variable &&
                    linker.bytes_of(terms[i].value) == bytes);
    all.push_back({linker.address_of(terms[i].value), linker.address_of(formals[i]), bytes});
  }
  return all;
}

void copy_parameter(Memory& memory, Address to, Address from, int64_t bytes) {
  for (int64_t i = 0; i < bytes; ++i) memory.store(to + i, 1, memory.load(from + i, 1));
}

Instruction call(Decoder& decoder) {
  decoder.pass_over({"uni"});
  const std::vector<Term>& first = decoder.argument(0).terms;
  const size_t named = first.size() == 1 && first[0].kind == Term::Kind::Name ? 0 : 1;
  decoder.require(decoder.argument(named).terms.size() == 1);
  const Linker::Callee callee = decoder.linker().callee(decoder.argument(named).terms[0].name);
  const auto given = named + 1 < decoder.arguments() ? std::optional(named + 1) : std::nullopt;
  const auto inward = handovers(decoder, given, callee.function->parameters);
  const auto outward = handovers(decoder, named == 1 ? std::optional<size_t>(0) : std::nullopt,
                                 callee.function->results);
  return {.action =
              [=, back = decoder.linker().next_place()](Warp& warp, Mask lanes) {
                for_each_lane(lanes, [&](unsigned lane) {
                  if (std::exchange(warp[callee.return_place][lane], back) != 0)
                    throw CannotFollow{"a recursive call of `" + callee.function->name + "`"};
                  for (const auto& [own, theirs, bytes] : inward)
                    copy_parameter(warp.memory_of(lane), theirs, own, bytes);
                });
              },
          .flow = Flow::Branch,
          .target = callee.start,
          .on_return =
              [=](Warp& warp, Mask lanes) {
                for_each_lane(lanes, [&](unsigned lane) {
                  for (const auto& [own, theirs, bytes] : outward)
                    copy_parameter(warp.memory_of(lane), own, theirs, bytes);
                });
              }};
}

Instruction leave(Decoder& decoder) {
  decoder.pass_over({"uni"});
  const Linker::Callee& own = decoder.linker().present();
  const bool ends = decoder.name() == "exit" || own.function->is_entry;
  return {.flow = ends ? Flow::Exit : Flow::Return, .slot = own.return_place};
}

Instruction trap(Decoder& /*decoder*/) {
  return {[](Warp& warp, Mask lanes) {
    warp.memory_of(std::countr_zero(lanes));
    throw Fault{Finding::Kind::Crash, "the kernel gives up"};
  }};
}

Instruction barrier(Decoder& decoder) {
  decoder.require(decoder.take("sync") && decoder.arguments() == 1);
  if (!decoder.take("warp")) {
    decoder.pass_over({"cta", "aligned"});
    decoder.require(decoder.literal(0) == 0);
    return {.flow = Flow::Barrier};
  }
  const Slot members = decoder.source(0);
  return {.action =
              [=](Warp& warp, Mask lanes) {
                for_each_lane(lanes, [&](unsigned lane) {
                  warp.memory_of(lane).meet_in_warp(static_cast<Mask>(warp[members][lane]));
                });
              },
          .flow = Flow::Meet,
          .slot = members};
}

constexpr auto control_table = std::to_array<Opcode>({
    {"bar", barrier},
    {"barrier", barrier},
    {"bra", branch},
    {"call", call},
    {"exit", leave},
    {"ret", leave},
    {"trap", trap},
});

}  // namespace

std::span<const Opcode> control_opcodes() {
  return control_table;
}

}  // namespace tilesmith::oracle::ptx
