#include "schedule/sampling.h"

namespace tilesmith {

std::vector<int64_t> deal_factors(Choices& choices, int64_t extent, size_t count,
                                  int64_t innermost_limit) {
  std::vector<int64_t> factors(count, 1);
  for (const int64_t prime : prime_factors(extent)) {
    const bool innermost_full =
        count > 1 && innermost_limit > 0 && factors.back() * prime > innermost_limit;
    factors[choices.below(innermost_full ? count - 1 : count)] *= prime;
  }
  return factors;
}

std::vector<int64_t> prime_factors(int64_t number) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; prime * prime <= number; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  if (number > 1) primes.push_back(number);
  return primes;
}

LoopPath places_for(std::span<const Site> readers) {
  LoopPath places = readers.empty() ? LoopPath() : readers[0].loops;
  for (const Site& reader : readers) places.resize(shared_depth(places, reader.loops));
  return places;
}

}  // namespace tilesmith
