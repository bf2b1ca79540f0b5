#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

#include "codegen/host.h"
#include "codegen/llvm_error.h"
#include "codegen/native_code.h"

namespace tilesmith {

const llvm::orc::JITTargetMachineBuilder& host_machine() {
  static const llvm::orc::JITTargetMachineBuilder host = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    auto detected = unwrap(llvm::orc::JITTargetMachineBuilder::detectHost());
    detected.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    return detected;
  }();
  return host;
}

LoadedCode load_object(const std::string& object) {
  // Making a session costs more than linking a kernel, so each thread keeps one. Each kernel has a
  // library of its own in it.
  thread_local const std::shared_ptr<llvm::orc::LLJIT> session =
      unwrap(llvm::orc::LLJITBuilder()
                 .setJITTargetMachineBuilder(host_machine())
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
  const auto entry = [&](const char* symbol) {
    return unwrap(session->lookup(library, symbol)).toPtr<KernelEntry>();
  };
  return {.setup = entry(setup_symbol), .body = entry(body_symbol), .memory = memory};
}

}  // namespace tilesmith
