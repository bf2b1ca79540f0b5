#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include "codegen/llvm_error.h"
#include "codegen/machine.h"
#include "codegen/native_code.h"

namespace tilesmith {

LoadedCode load_object(const std::string& object, const CodeOptions& options) {
  // Making a session costs more than linking a kernel, so each thread keeps one. Each kernel has a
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
  const auto entry = [&](const std::string& symbol) {
    return unwrap(session->lookup(library, symbol)).toPtr<KernelEntry>();
  };
  return {
      .setup = entry(options.setup_symbol), .body = entry(options.body_symbol), .memory = memory};
}

}  // namespace tilesmith
