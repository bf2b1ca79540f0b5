// The readers of text and files. Each must take any bytes, and either reject them as bad input or
// give something that prints and reads back the same.
#include <array>

#include "arith/rules/rules.h"
#include "arith/validate.h"
#include "driver/inputs.h"
#include "fuzz/generate/case.h"
#include "fuzz/generate/indices.h"
#include "fuzz/generate/workload_builder.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/target.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "runtime/npy.h"
#include "schedule/schedule.h"
#include "support/text/encoding.h"

namespace tilesmith::fuzz {
namespace {

/// `reprint` reads its text and prints what it read.
template <std::string (*reprint)(std::string_view)>
std::optional<Failure> round_trip(std::string_view text, Context& context) {
  std::string printed;
  try {
    printed = reprint(text);
  } catch (const InputError& error) {
    context.counters.count("verdict/rejected");
    // Wording the message reads the text again, at a position that may be wrong.
    error.in({.name = "case", .text = std::string(text)});
    return std::nullopt;
  }
  context.counters.count("verdict/accepted");
  context.counters.count("oracle/round trip");
  try {
    const std::string again = reprint(printed);
    if (again == printed) return std::nullopt;
    return Failure{"round-trip", "printer",
                   "printed first as\n" + printed + "\nand then as\n" + again, "round trip"};
  } catch (const InputError& error) {
    return Failure{"round-trip", "printer", printed + "\ndoes not read back: " + error.what(),
                   "round trip"};
  }
}

std::string generate_tile(Choices& choices, Context& context) {
  // What the walk counts would be reported as reach, though none of it is run.
  Context scratch{.on_attempt = context.on_attempt};
  return to_string(generate_case(choices, scratch));
}

std::string reprint_tile(std::string_view text) {
  const Case tile = parse_case(plain_text(text));
  validate(tile.workload);
  if (tile.trace) check_trace(tile.workload, *tile.trace);
  return to_string(tile);
}

std::string generate_expression(Choices& choices, Context& /*context*/) {
  Arena arena;
  const std::array axes = {Axis{arena.var("x"), 16}, Axis{arena.var("y"), 5}};
  return to_string(choices.chance(1, 3) ? draw_condition(choices, axes, 3)
                                        : draw_index(choices, axes, 3));
}

std::string reprint_expression(std::string_view text) {
  Arena arena;
  return to_string(parse_index_expression(arena, text));
}

std::string generate_rule(Choices& choices, Context& context) {
  const std::string left = generate_expression(choices, context);
  const std::string right = generate_expression(choices, context);
  return "some-rule [floor, trunc]: div(" + left + ", c1) -> mod(" + right + ", c1) if c1 > 0\n";
}

/// Rules have no printer, so their text stands for them.
std::string reread_rules(std::string_view text) {
  const RuleSet rules(parse_rules({.name = "case", .text = plain_text(text)}));
  return std::string(text);
}

std::string generate_npy(Choices& choices, Context& /*context*/) {
  const Type type = choices.pick(data_types);
  const Shape shape = draw_shape(choices, choices.below(4), 12);
  return encode_npy(generate_values(type, shape, ValueStyle::Extreme, choices.bits()));
}

std::string reencode_npy(std::string_view bytes) {
  return encode_npy(decode_npy(bytes));
}

}  // namespace

extern const FuzzTarget tile_parser_target = {
    .name = "parse-tile",
    .summary = "Bytes as a .tile file: parser, validity checks and printer",
    .extension = ".tile",
    .share = 8,
    .generate = generate_tile,
    .run = round_trip<reprint_tile>,
    .reduce = reduce_bytes,
};

extern const FuzzTarget expression_parser_target = {
    .name = "parse-expression",
    .summary = "Bytes as an index expression",
    .extension = ".txt",
    .share = 3,
    .generate = generate_expression,
    .run = round_trip<reprint_expression>,
    .reduce = reduce_bytes,
};

extern const FuzzTarget rules_parser_target = {
    .name = "parse-rules",
    .summary = "Bytes as a .rules file",
    .extension = ".rules",
    .share = 3,
    .generate = generate_rule,
    .run = round_trip<reread_rules>,
    .reduce = reduce_bytes,
};

extern const FuzzTarget npy_parser_target = {
    .name = "parse-npy",
    .summary = "Bytes as a NumPy array",
    .extension = ".npy",
    .share = 2,
    .has_comments = false,
    .generate = generate_npy,
    .run = round_trip<reencode_npy>,
    .reduce = reduce_bytes,
};

}  // namespace tilesmith::fuzz
