// The compiler works on candidates in other processes: side by side, and so that one on which it
// crashes or hangs costs only itself.
#pragma once

#include <functional>
#include <numeric>

#include "support/serialize.h"
#include "tune/failure.h"

namespace tilesmith::tune {

/// Gives what `work` returns for each number below `count`, or how it died.
/// Each piece of work has a process, and each CPU one at a time.
std::vector<Fallible<std::string>> in_children(size_t count,
                                               const std::function<std::string(size_t)>& work);

template <class T>
struct Answer {
  T value;
  std::optional<Failure> failure;
};

/// Whatever `work` throws becomes a failure. One of the machinery is tried twice more.
template <class T>
std::vector<Fallible<T>> each_isolated(size_t count,
                                       const std::function<Fallible<T>(size_t)>& work) {
  using enum Failure::Kind;
  const auto answer_for = [&](size_t number) -> Answer<T> {
    try {
      Fallible<T> result = work(number);
      return result ? Answer<T>{.value = *std::move(result)} : Answer<T>{.failure = result.error()};
    } catch (const MissingDependency& error) {
      return {.failure = Failure{Machinery, "build", error.what()}};
    } catch (const std::bad_alloc&) {
      return {.failure = Failure{Machinery, "build", "out of memory"}};
    } catch (const std::exception& error) {
      return {.failure = Failure{InternalError, "build", error.what()}};
    }
  };
  std::vector<Fallible<T>> results(count);
  std::vector<size_t> waiting(count);
  std::iota(waiting.begin(), waiting.end(), 0);
  for (int attempt = 0; attempt < 3 && !waiting.empty(); ++attempt) {
    const auto replies =
        in_children(waiting.size(), [&](size_t i) { return serialize(answer_for(waiting[i])); });
    for (size_t i = 0; i < replies.size(); ++i) {
      Answer<T> answer = replies[i] ? deserialize<Answer<T>>(*replies[i])
                                    : Answer<T>{.failure = replies[i].error()};
      results[waiting[i]] = answer.failure ? Fallible<T>(std::unexpect, *answer.failure)
                                           : Fallible<T>(std::move(answer.value));
    }
    std::erase_if(waiting,
                  [&](size_t i) { return results[i] || results[i].error().kind != Machinery; });
  }
  return results;
}

}  // namespace tilesmith::tune
