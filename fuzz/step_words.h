// The words among a step's arguments: the names that it uses, and words such as `local`.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "ir/trace.h"

namespace tilesmith::fuzz {

void for_each_word(Step& step, const std::function<void(std::string&)>& visit);
std::vector<std::string> words_of(Step step);
std::set<std::string> words_of(const Trace& trace);

}  // namespace tilesmith::fuzz
