#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Object/ObjectFile.h>

#include "codegen/llvm_error.h"
#include "codegen/machine.h"
#include "codegen/native_code.h"

namespace tilesmith {
namespace {

/// The section around the function `symbol`, which has been loaded at `address`.
std::span<const std::byte> section_around(const std::string& object, const std::string& symbol,
                                          const std::byte* address) {
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
  for (const llvm::object::SymbolRef& entry : file->symbols()) {
    if (unwrap(entry.getName()) == symbol)
      return {address - unwrap(entry.getValue()), unwrap(entry.getSection())->getSize()};
  }
  return {};
}

}  // namespace

std::vector<LoadedCode> load_object(const std::string& object, const CodeOptions& options,
                                    size_t kernels) {
  // Making a session costs more than linking a kernel, so each thread keeps one. Each object has a
  // library of its own in it.
  thread_local const std::shared_ptr<llvm::orc::LLJIT> session =
      unwrap(llvm::orc::LLJITBuilder()
                 .setJITTargetMachineBuilder(machine_for(native_cpu()))
                 .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                 .create());
  thread_local uint64_t libraries = 0;

  auto created = session->createJITDylib(std::to_string(libraries++));
  unwrap(created.takeError());
  llvm::orc::JITDylib& library = *created;
  const std::shared_ptr<void> memory(&library, [jit = session](llvm::orc::JITDylib* unused) {
    llvm::cantFail(jit->getExecutionSession().removeJITDylib(*unused));
    jit->getExecutionSession().getSymbolStringPool()->clearDeadEntries();
  });
  unwrap(session->addObjectFile(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  const auto address_of = [&](const std::string& symbol) {
    return unwrap(session->lookup(library, symbol));
  };
  const std::string first = body_symbol(options.number);
  const auto text = section_around(object, first, address_of(first).toPtr<const std::byte*>());
  std::vector<LoadedCode> loaded;
  loaded.reserve(kernels);
  for (size_t number = options.number; loaded.size() < kernels; ++number) {
    loaded.push_back({.setup = address_of(setup_symbol(number)).toPtr<KernelEntry>(),
                      .body = address_of(body_symbol(number)).toPtr<KernelEntry>(),
                      .text = text,
                      .memory = memory});
  }
  return loaded;
}

}  // namespace tilesmith
