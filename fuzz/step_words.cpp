#include "fuzz/step_words.h"

namespace tilesmith::fuzz {
namespace {

void visit_words(std::vector<Argument>& arguments, const std::function<void(std::string&)>& visit) {
  for (Argument& argument : arguments) {
    if (auto* name = std::get_if<Argument::Word>(&argument.value)) visit(name->text);
    if (auto* list = std::get_if<Argument::List>(&argument.value)) visit_words(*list, visit);
  }
}

}  // namespace

void for_each_word(Step& step, const std::function<void(std::string&)>& visit) {
  visit_words(step.arguments, visit);
}

std::vector<std::string> words_of(Step step) {
  std::vector<std::string> words;
  for_each_word(step, [&](std::string& text) { words.push_back(std::move(text)); });
  return words;
}

}  // namespace tilesmith::fuzz
