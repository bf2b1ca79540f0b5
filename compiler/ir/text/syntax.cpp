#include "ir/text/syntax.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/operators.h"
#include "ir/workload.h"

namespace tilesmith {
namespace {

void add_operand(Syntax& node, Syntax operand) {
  node.depth = std::max(node.depth, operand.depth + 1);
  if (node.depth > max_syntax_depth) throw too_deep(node.position);
  node.operands.push_back(std::move(operand));
}

/// Precedence climbing. `nesting` counts the calls in progress.
class SyntaxParser {
 public:
  explicit SyntaxParser(Tokens& tokens) : tokens_(tokens) {}

  Syntax expression(Precedence weakest, int nesting) {
    if (nesting > max_nesting) {
      throw InputError(fmt::format("the expression nests more than {} levels deep", max_nesting),
                       tokens_.peek().position);
    }
    Syntax left = prefixed(weakest, nesting);
    for (const Operator* info = infix(); info != nullptr && info->precedence >= weakest;
         info = infix()) {
      Syntax node{
          .kind = Syntax::Kind::Operator, .op = info->op, .position = tokens_.next().position};
      add_operand(node, std::move(left));
      add_operand(node, expression(tighter(info->precedence), nesting + 1));
      left = std::move(node);
      if (const Operator* next = infix();
          next != nullptr && is_comparison(info->op) && is_comparison(next->op)) {
        throw InputError("comparisons do not chain", tokens_.peek().position,
                         "write `a < b and b < c`");
      }
    }
    return left;
  }

 private:
  static Precedence tighter(Precedence level) {
    return static_cast<Precedence>(static_cast<int>(level) + 1);
  }

  const Operator* infix() const {
    for (const Operator& info : operators()) {
      if (info.arity == 2 && info.precedence != Precedence::Call && tokens_.at(info.spelling))
        return &info;
    }
    return nullptr;
  }

  bool at_number(size_t ahead) const {
    const Token::Kind kind = tokens_.peek(ahead).kind;
    return kind == Token::Kind::Integer || kind == Token::Kind::Float || tokens_.at("inf", ahead) ||
           tokens_.at("nan", ahead);
  }

  Syntax number(std::string_view sign, Position position) {
    const Token token = tokens_.next();
    return {
        .kind = token.kind == Token::Kind::Integer ? Syntax::Kind::Integer : Syntax::Kind::Float,
        .text = std::string(sign).append(token.text),
        .position = position};
  }

  Syntax prefixed(Precedence weakest, int nesting) {
    const Position position = tokens_.peek().position;
    // The sign is part of a literal, or the lowest integer could not be written.
    if ((tokens_.at("-") || tokens_.at("+")) && at_number(1)) {
      return number(tokens_.next().text == "-" ? "-" : "", position);
    }
    for (const Op op : {Op::Neg, Op::Not}) {
      const Operator& info = operator_of(op);
      if (info.precedence >= weakest && tokens_.accept(info.spelling)) {
        Syntax node{.kind = Syntax::Kind::Operator, .op = op, .position = position};
        add_operand(node, expression(info.precedence, nesting + 1));
        return node;
      }
    }
    return primary(nesting);
  }

  Syntax primary(int nesting) {
    const Position position = tokens_.peek().position;
    if (at_number(0)) return number("", position);
    if (tokens_.accept("(")) {
      Syntax inner = expression(Precedence::Or, nesting + 1);
      tokens_.expect(")");
      return inner;
    }
    if (tokens_.at("not") || infix() != nullptr) tokens_.fail("an expression");
    Syntax node{.text = std::string(tokens_.expect(Token::Kind::Name, "an expression").text),
                .position = position};
    const auto read_operand = [&] { add_operand(node, expression(Precedence::Or, nesting + 1)); };
    if (node.text == "true" || node.text == "false") {
      node.kind = Syntax::Kind::Bool;
    } else if (tokens_.accept("[")) {
      node.kind = Syntax::Kind::Subscript;
      tokens_.list_until("]", read_operand);
    } else if (tokens_.accept("(")) {
      if (reducer_named(node.text) || node.text == "scan" || node.text == "fold") {
        throw InputError(fmt::format("`{}` must be the whole right-hand side", node.text), position,
                         fmt::format("give the {} a `let` of its own",
                                     reducer_named(node.text) ? "reduction" : node.text));
      }
      node.kind = Syntax::Kind::Call;
      tokens_.list_until(")", read_operand);
    }
    return node;
  }

  Tokens& tokens_;
};

}  // namespace

InputError too_deep(Position position) {
  return InputError(
      fmt::format("the expression is more than {} operations deep", max_expression_depth),
      position);
}

Syntax parse_syntax(Tokens& tokens) {
  return SyntaxParser(tokens).expression(Precedence::Or, 0);
}

}  // namespace tilesmith
