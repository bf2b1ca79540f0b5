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

std::set<std::string> words_of(const Trace& trace) {
  std::set<std::string> words;
  for (const Step& step : trace) {
    for (std::string& word : words_of(step)) words.insert(std::move(word));
  }
  return words;
}

}  // namespace tilesmith::fuzz
