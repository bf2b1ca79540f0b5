#include "codegen/native_code.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Instrumentation/AddressSanitizer.h>

#include <map>

#include "codegen/emit_kernel.h"
#include "codegen/llvm_error.h"
#include "codegen/machine.h"

namespace tilesmith {
namespace {

/// A target machine builds its tables on first use, which costs more than a small kernel does.
llvm::TargetMachine& target_machine(const Cpu& cpu, Optimization optimization) {
  thread_local std::map<std::pair<std::string, Optimization>, std::unique_ptr<llvm::TargetMachine>>
      machines;
  auto& machine = machines[{cpu.name, optimization}];
  if (!machine) {
    llvm::orc::JITTargetMachineBuilder builder = machine_for(cpu);
    builder.setCodeGenOptLevel(optimization == Optimization::Full
                                   ? llvm::CodeGenOptLevel::Aggressive
                                   : llvm::CodeGenOptLevel::None);
    machine = unwrap(builder.createTargetMachine());
  }
  return *machine;
}

void run_passes(llvm::Module& module, llvm::TargetMachine& machine, const CodeOptions& options) {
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
  llvm::ModulePassManager pipeline;
  if (options.optimization == Optimization::Full) {
    pipeline = passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3);
  }
  if (options.sanitize) pipeline.addPass(llvm::AddressSanitizerPass({}));
  pipeline.run(module, modules);
}

void add_attributes(llvm::Function& function, const CodeOptions& options) {
  // Tuning adds no instruction to those that the features allow.
  static const llvm::StringRef host = llvm::sys::getHostCPUName();
  function.addFnAttr("tune-cpu", options.cpu.name == native_cpu_name ? host : "generic");
  if (!options.sanitize) return;
  function.addFnAttr(llvm::Attribute::SanitizeAddress);
  function.addFnAttr("frame-pointer", "all");
}

void verify(const llvm::Function& function) {
  std::string complaint;
  llvm::raw_string_ostream out(complaint);
  if (llvm::verifyFunction(function, &out))
    internal_error("codegen made invalid LLVM IR: " + complaint);
}

}  // namespace

struct CodeBatch::State {
  CodeOptions options;  ///< With the number of the next kernel.
  llvm::TargetMachine& machine = target_machine(options.cpu, options.optimization);
  llvm::LLVMContext context = {};
  llvm::Module module{"kernel", context};
};

CodeBatch::CodeBatch(const CodeOptions& options) : state_(std::make_unique<State>(options)) {
  state_->context.setDiscardValueNames(options.form != CodeForm::Llvm);
  state_->module.setTargetTriple(state_->machine.getTargetTriple());
  state_->module.setDataLayout(state_->machine.createDataLayout());
}

CodeBatch::~CodeBatch() = default;

void CodeBatch::add(const Kernel& kernel) {
  llvm::Module& module = state_->module;
  const size_t earlier = module.size();
  try {
    emit_kernel(kernel, module, state_->options);
    for (llvm::Function& function : llvm::drop_begin(module, earlier)) {
      if (!function.isDeclaration()) add_attributes(function, state_->options);
      verify(function);
    }
  } catch (...) {
    // The kernel's functions refer to one another, and no earlier one refers to them.
    for (llvm::Function& function : llvm::drop_begin(module, earlier)) function.dropAllReferences();
    while (module.size() > earlier) module.getFunctionList().pop_back();
    throw;
  }
  ++state_->options.number;
}

std::string CodeBatch::generate() && {
  const std::unique_ptr<State> state = std::move(state_);
  auto& [options, machine, context, module] = *state;
  if (options.optimization == Optimization::Full || options.sanitize)
    run_passes(module, machine, options);

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream out(code);
  if (options.form == CodeForm::Llvm) {
    module.print(out, nullptr);
  } else {
    llvm::legacy::PassManager backend;
    const auto file = options.form == CodeForm::Object ? llvm::CodeGenFileType::ObjectFile
                                                       : llvm::CodeGenFileType::AssemblyFile;
    invariant(!machine.addPassesToEmitFile(backend, out, nullptr, file),
              "LLVM has no back end for this machine");
    backend.run(module);
  }
  return std::string(code);
}

std::string generate_code(const Kernel& kernel, const CodeOptions& options) {
  CodeBatch batch(options);
  batch.add(kernel);
  return std::move(batch).generate();
}

}  // namespace tilesmith
