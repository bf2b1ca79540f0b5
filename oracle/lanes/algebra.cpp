#include "oracle/lanes/algebra.h"

#include "support/machine/memory.h"

namespace tilesmith::oracle {

Array Algebra::words_of(const Array& values) const {
  const Array result = new_words(values.size());
  for (int64_t i = 0; Word& word : words_in(result)) {
    word = is_float(values.type()) ? word_of(values.type(), values.float_at(i)) : values.int_at(i);
    ++i;
  }
  return result;
}

Array new_words(int64_t count) {
  if (constexpr int64_t many = 1 << 24; count > many)
    require_memory(static_cast<double>(count) * sizeof(Word),
                   "a word for each element of a tensor");
  return {Type::U64, {count}};
}

}  // namespace tilesmith::oracle
