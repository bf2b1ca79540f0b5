#include "codegen/gpu/expressions.h"

#include <fmt/core.h>

#include <utility>

#include "support/text/ascii.h"

namespace tilesmith::gpu {
namespace {

constexpr size_t longest_unnamed = 120;

}  // namespace

std::string_view bare(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i) {
    depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
    if (depth == 0) return text;
  }
  return depth == 1 ? text.substr(1, text.size() - 2) : text;
}

const std::string& Identifiers::of(char prefix, const std::string& name) {
  const auto [entry, is_new] = given_.try_emplace(prefix + name);
  if (!is_new) return entry->second;
  std::string stem = {prefix, '_'};
  for (const char c : name) stem += is_word_character(c) ? c : '_';
  entry->second = stem;
  for (int n = 2; !taken_.insert(entry->second).second; ++n)
    entry->second = fmt::format("{}_{}", stem, n);
  return entry->second;
}

ExpressionPrinter::ExpressionPrinter(Operations& operations, Identifiers& names, Lines& lines,
                                     std::span<const Expr> roots)
    : operations_(operations), names_(names), lines_(&lines) {
  for (const Expr root : roots) count_uses(root);
}

void ExpressionPrinter::count_uses(Expr e) {
  if (++uses_[e] > 1) return;
  for (const Expr operand : e.operands()) count_uses(operand);
}

std::string ExpressionPrinter::print(Expr e) {
  if (e.is_const()) return operations_.literal(e);
  if (e.op() == Op::Var || e.op() == Op::Size) return names_.of(e);
  if (const auto known = named_.find(e); known != named_.end()) return known->second;
  std::string text = compute(e);
  if (uses_.at(e) == 1 && text.size() <= longest_unnamed) return text;
  const std::string name = names_.temporary();
  lines_->add(fmt::format("const {} {} = {};", operations_.value_type(e.type()), name, bare(text)));
  return named_[e] = name;
}

std::string ExpressionPrinter::compute(Expr e) {
  if (e.op() == Op::Select) return choose(e);
  std::vector<std::string> operands;
  for (const Expr operand : e.operands()) operands.push_back(print(operand));
  if (e.op() == Op::Load)
    return operations_.from_memory(e.type(),
                                   fmt::format("{}[{}]", names_.of(e.tensor()), bare(operands[0])));
  if (e.op() == Op::Cast) return operations_.convert(e[0].type(), e.type(), operands[0]);
  return operations_.apply(e.op(), e[0].type(), operands, guarded_);
}

/// Outside its guard, where it cannot trap. A chain of selects would otherwise double at each link.
void ExpressionPrinter::name_shared_arithmetic(Expr e) {
  if (named_.contains(e) || !searched_.insert(e).second) return;
  if (uses_.at(e) > 1 && !e.reads_memory()) {
    const bool was_guarded = std::exchange(guarded_, false);
    print(e);
    guarded_ = was_guarded;
    return;
  }
  for (const Expr operand : e.operands()) name_shared_arithmetic(operand);
}

std::pair<Lines, std::string> ExpressionPrinter::side(Expr e) {
  Lines inner = lines_->nested();
  Lines* outer = std::exchange(lines_, &inner);
  const auto named_outside = named_;
  std::string text = print(e);
  named_ = named_outside;
  lines_ = outer;
  return {std::move(inner), std::move(text)};
}

std::string ExpressionPrinter::choose(Expr select) {
  const std::string condition = print(select[0]);
  for (const size_t i : {1, 2}) name_shared_arithmetic(select[i]);
  for (const Expr part : shared_sides_.of(select)) {
    ++uses_.at(part);
    print(part);
  }
  const auto [then_lines, then] = side(select[1]);
  const auto [otherwise_lines, otherwise] = side(select[2]);
  if (then_lines.text().empty() && otherwise_lines.text().empty())
    return fmt::format("({} ? {} : {})", condition, then, otherwise);

  const std::string result = names_.temporary();
  lines_->add(fmt::format("{} {};", operations_.value_type(select.type()), result));
  lines_->open(fmt::format("if ({})", bare(condition)));
  lines_->append(then_lines);
  lines_->add(fmt::format("{} = {};", result, bare(then)));
  lines_->otherwise();
  lines_->append(otherwise_lines);
  lines_->add(fmt::format("{} = {};", result, bare(otherwise)));
  lines_->close();
  return result;
}

}  // namespace tilesmith::gpu
