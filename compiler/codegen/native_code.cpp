#include "codegen/native_code.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/emit_kernel.h"
#include "codegen/host.h"
#include "codegen/llvm_error.h"

namespace tilesmith {
namespace {

/// A target machine builds its tables on first use, which costs more than a small kernel does.
llvm::TargetMachine& target_machine(Optimization optimization) {
  thread_local std::array<std::unique_ptr<llvm::TargetMachine>, 2> machines;
  auto& machine = machines[static_cast<size_t>(optimization)];
  if (!machine) {
    llvm::orc::JITTargetMachineBuilder builder = host_machine();
    builder.setCodeGenOptLevel(optimization == Optimization::Full
                                   ? llvm::CodeGenOptLevel::Aggressive
                                   : llvm::CodeGenOptLevel::None);
    machine = unwrap(builder.createTargetMachine());
  }
  return *machine;
}

void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  // What is vectorized and unrolled is the schedule's to say.
  llvm::PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = tuning.LoopInterleaving =
      tuning.LoopUnrolling = false;
  llvm::PassBuilder passes(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  passes.registerModuleAnalyses(modules);
  passes.registerCGSCCAnalyses(call_graph);
  passes.registerFunctionAnalyses(functions);
  passes.registerLoopAnalyses(loops);
  passes.crossRegisterProxies(loops, functions, call_graph, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3).run(module, modules);
}

}  // namespace

std::string generate_code(const Kernel& kernel, Optimization optimization, CodeForm form) {
  llvm::TargetMachine& machine = target_machine(optimization);
  llvm::LLVMContext context;
  context.setDiscardValueNames(form != CodeForm::Llvm);
  llvm::Module module("kernel", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  const llvm::StringRef features = machine.getTargetFeatureString();
  emit_kernel(
      kernel, module,
      {.byte_dot_product = features.contains("+avx512vnni") && features.contains("+avx512vl")});

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  if (llvm::verifyModule(module, &out))
    internal_error("codegen made invalid LLVM IR: " + std::string(code));
  if (optimization == Optimization::Full) optimize(module, machine);

  if (form == CodeForm::Llvm) {
    module.print(out, nullptr);
  } else {
    llvm::legacy::PassManager backend;
    const auto file = form == CodeForm::Object ? llvm::CodeGenFileType::ObjectFile
                                               : llvm::CodeGenFileType::AssemblyFile;
    invariant(!machine.addPassesToEmitFile(backend, out, nullptr, file),
              "LLVM has no back end for this machine");
    backend.run(module);
  }
  return std::string(code);
}

}  // namespace tilesmith
