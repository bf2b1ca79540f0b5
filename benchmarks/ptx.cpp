// Runs one PTX kernel in the interpreter, and prints its counts as JSON. ci/ptx-peers calls it.
//
//   bench-ptx FILE ENTRY BLOCKS_X _Y _Z THREADS_X _Y _Z SHARED_BYTES ARGUMENT...
//
// An argument is a number, or a .npy file as in=FILE, out=FILE or both=FILE. The files of the last
// two are written again.

#include <fmt/core.h>

#include <fstream>

#include "oracle/interpret/ptx/machine.h"
#include "oracle/interpret/ptx/speculation.h"
#include "oracle/lanes/algebra.h"
#include "runtime/npy.h"
#include "support/files/reading.h"

namespace tilesmith::oracle::ptx {
namespace {

constexpr size_t first_argument = 9;

/// `written` gets the tensors that the kernel writes, by their files.
uint64_t argument_for(const std::string& word, const Variable& parameter, Memory& memory,
                      std::map<std::string, Address>& written) {
  if (!word.contains('=')) {
    const Scalar as_float = {Scalar::Kind::Float, static_cast<unsigned>(8 * parameter.bytes)};
    return word.find_first_of(".en") == std::string::npos ? std::stoll(word)
                                                          : float_bits(as_float, std::stod(word));
  }
  const std::string path = word.substr(word.find('=') + 1);
  const std::string name = std::filesystem::path(path).stem();
  const Array values = read_npy(path);
  if (word.starts_with("in=")) return memory.add_input(name, values);
  return written[path] = word.starts_with("out=")
                             ? memory.add_output(name, values.type(), values.shape())
                             : memory.add_updated(name, values);
}

void run(const std::vector<std::string>& words) {
  if (words.size() < first_argument) throw InputError("see benchmarks/ptx.cpp for the arguments");
  const Source source = {words[0], read_file(words[0])};
  const Module module = reading(source, [&] { return parse_module(source.text); });
  const Function* entry = module.find(words[1]);
  if (entry == nullptr || entry->parameters.size() != words.size() - first_argument)
    throw InputError("no kernel of that name takes so many arguments");
  const auto number = [&](size_t place) { return static_cast<unsigned>(std::stoul(words[place])); };
  const LaunchShape shape = {
      {number(2), number(3), number(4)}, {number(5), number(6), number(7)}, number(8)};

  const Program program = link(module, *entry);
  Counts counts;
  const Arrays results = run_judging_doubts([&](Memory& memory) {
    std::vector<uint64_t> arguments;
    std::map<std::string, Address> written;
    for (const std::string& word : std::span(words).subspan(first_argument))
      arguments.push_back(argument_for(word, program.variables[arguments.size()], memory, written));
    counts = launch(program, shape, arguments, memory);
    Arrays contents;
    for (const auto& [path, address] : written) contents.emplace(path, memory.contents(address));
    return contents;
  });
  for (const auto& [path, values] : results)
    std::ofstream(path, std::ios::binary) << encode_npy(values);
  std::string members;
  for (const auto& [name, count] : Counts::members)
    members += fmt::format("{}\"{}\": {}", members.empty() ? "" : ", ", name, counts.*count);
  fmt::print("{{{}}}\n", members);
}

}  // namespace
}  // namespace tilesmith::oracle::ptx

int main(int count, char** words) {
  std::string complaint;
  try {
    tilesmith::oracle::ptx::run({words + 1, words + count});
    return 0;
  } catch (const tilesmith::oracle::Fault& fault) {
    complaint = fault.message;
  } catch (const tilesmith::oracle::CannotFollow& obstacle) {
    complaint = "the interpreter cannot follow " + obstacle.what;
  } catch (const std::exception& error) {
    complaint = error.what();
  }
  std::fputs((complaint + '\n').c_str(), stderr);
  return 1;
}
