#include "codegen/machine.h"

#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace tilesmith {

llvm::orc::JITTargetMachineBuilder machine_for(const Cpu& cpu) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  llvm::orc::JITTargetMachineBuilder machine(
      llvm::Triple(std::string(triple_of(cpu.architecture))));
  machine.setCPU(cpu.architecture == Architecture::X86 ? "x86-64" : "generic")
      .addFeatures(cpu.features)
      .setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  return machine;
}

}  // namespace tilesmith
