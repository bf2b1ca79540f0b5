// The compiler works on candidates in other processes: side by side, and so that one on which it
// crashes or hangs costs only itself.
#pragma once

#include <functional>

#include "support/serialize.h"
#include "tune/failure.h"

namespace tilesmith::tune {

/// Gives what `work` returns for each number below `count`, or how it died.
using Isolation = std::function<std::vector<std::expected<std::string, std::string>>(
    size_t count, const std::function<std::string(size_t)>& work)>;

template <class T>
struct Answer {
  T value;
  std::optional<Failure> failure;

  friend auto members(Answer& answer) { return std::tie(answer.value, answer.failure); }
};

/// Whatever `work` throws becomes a failure.
template <class T>
std::vector<Fallible<T>> each_isolated(const Isolation& isolation, size_t count,
                                       const std::function<Fallible<T>(size_t)>& work) {
  using enum Failure::Kind;
  const auto answer_for = [&](size_t number) -> Answer<T> {
    try {
      Fallible<T> result = work(number);
      return result ? Answer<T>{.value = *std::move(result)} : Answer<T>{.failure = result.error()};
    } catch (const MissingDependency& error) {
      return {.failure = Failure{Machinery, "build", error.what()}};
    } catch (const std::exception& error) {
      return {.failure = Failure{InternalError, "build", error.what()}};
    }
  };
  std::vector<Fallible<T>> results;
  for (const auto& bytes : isolation(count, [&](size_t i) { return serialize(answer_for(i)); })) {
    Answer<T> answer = bytes ? deserialize<Answer<T>>(*bytes)
                             : Answer<T>{.failure = Failure{InternalError, "build", bytes.error()}};
    if (answer.failure) {
      results.emplace_back(std::unexpect, *std::move(answer.failure));
    } else {
      results.emplace_back(std::move(answer.value));
    }
  }
  return results;
}

}  // namespace tilesmith::tune
