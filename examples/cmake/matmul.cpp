// Builds a matrix product, schedules it, runs it, and compares it with plain loops.

#include <tilesmith/compiler.h>

#include <iostream>
#include <string>
#include <vector>

namespace ts = tilesmith::api;

static ts::Workload matmul(size_t size) {
  const std::string n = std::to_string(size);
  const std::string matrix = ": f32[" + n + ", " + n + "]\n";
  return ts::Workload("input A" + matrix + "input B" + matrix + "output C[i<" + n + ", j<" + n +
                      "]: f32 = sum(k<" + n + "; A[i, k] * B[k, j])");
}

int main() try {
  constexpr size_t size = 64;
  const ts::Schedule tiled = ts::Schedule(matmul(size)).then(R"(
    i, j, k = loops(C)
    jo, ji = split(j, [_, 16])
    reorder(jo, k, ji)
    parallel(i)
    vectorize(ji)
  )");
  std::cout << tiled.loops();

  // A step that could change the values is refused, and leaves the schedule as it was.
  try {
    tiled.then("parallel(k)");
  } catch (const ts::Error& refusal) {
    std::cout << "parallel(k) is refused by " << refusal.check() << '\n';
  }

  // Small whole numbers, so that any order of the sum is exact.
  std::vector<float> a(size * size);
  std::vector<float> b(size * size);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(i % 7);
    b[i] = static_cast<float>(i % 5);
  }
  ts::Kernel kernel(tiled);
  const auto* c = static_cast<const float*>(kernel.run({{"A", a}, {"B", b}}).at("C").data);

  size_t right = 0;
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) {
      float sum = 0;
      for (size_t k = 0; k < size; ++k) sum += a[(i * size) + k] * b[(k * size) + j];
      right += c[(i * size) + j] == sum ? 1 : 0;
    }
  }
  std::cout << right << " of " << size * size << " elements are right\n";
  return right == size * size ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
