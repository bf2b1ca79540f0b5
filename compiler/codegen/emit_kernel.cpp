#include "codegen/emit_kernel.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <utility>

#include "analysis/scatter.h"
#include "arith/machine_arithmetic.h"
#include "codegen/emit_expr.h"
#include "codegen/transposes.h"
#include "lower/walk.h"
#include "support/error.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// LLVM's time grows with the square of a function's loops, so a long row of them is cut up.
constexpr ptrdiff_t nests_a_function = 32;
/// Likewise with its straight code. Further transposes in a function stay loops.
constexpr int64_t most_turned_iterations = 256;

bool is_long_row(const Block& block) {
  const auto is_nest = [](const Statement& statement) {
    const auto* loop = std::get_if<For>(&statement);
    return loop != nullptr && loop->kind != LoopKind::Vector;
  };
  const auto names_a_value = [](const Statement& s) { return std::holds_alternative<Assign>(s); };
  return std::ranges::count_if(block, is_nest) > 2 * nests_a_function &&
         std::ranges::none_of(block, names_a_value);
}

/// Emits one LLVM function: an entry, a part of one, or the body of a parallel loop.
class FunctionEmitter {
 public:
  FunctionEmitter(const Kernel& kernel, llvm::Module& module, const Cpu& cpu)
      : kernel_(kernel), module_(module), cpu_(cpu), b_(module.getContext()) {}

  void entry(const std::string& symbol, const Block& block) {
    llvm::Type* pointer = b_.getPtrTy();
    begin(symbol, llvm::Function::ExternalLinkage, {pointer, pointer, pointer, pointer});
    for (size_t i = 0; i < kernel_.parameters.size() && !block.empty(); ++i) {
      const Buffer& parameter = kernel_.parameters[i];
      Value* base = b_.CreateLoad(pointer, b_.CreateConstGEP1_64(pointer, function_->getArg(0), i),
                                  parameter.name.str());
      frame_.buffers[parameter.name] = {base, parameter.type, alias_tag(parameter.name.str()),
                                        has_masks(), is_byte_table(parameter)};
    }
    for (size_t i = 0; i < kernel_.sizes.size() && &block == &kernel_.body && !block.empty(); ++i) {
      Value* values = frame_.buffers.at(kernel_.parameters.back().name).base;
      frame_.variables[kernel_.sizes[i]] = {
          b_.CreateLoad(b_.getInt64Ty(), b_.CreateConstGEP1_64(b_.getInt64Ty(), values, i),
                        kernel_.sizes[i].name())};
    }
    workspace_ = function_->getArg(1);
    is_entry_ = true;
    emit(block);
    b_.CreateRetVoid();
  }

 private:
  void begin(const llvm::Twine& name, llvm::Function::LinkageTypes linkage,
             llvm::ArrayRef<llvm::Type*> parameters) {
    function_ = llvm::Function::Create(llvm::FunctionType::get(b_.getVoidTy(), parameters, false),
                                       linkage, name, module_);
    function_->setDoesNotThrow();
    function_->addFnAttr("prefer-vector-width", "512");
    b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "entry", function_));
  }

  llvm::MDNode* alias_tag(const std::string& name) const {
    llvm::MDBuilder metadata(module_.getContext());
    llvm::MDNode* type =
        metadata.createTBAAScalarTypeNode(name, metadata.createTBAARoot("buffers"));
    return metadata.createTBAAStructTagNode(type, type, 0);
  }

  bool has_masks() const { return cpu_.has("avx512bw"); }

  bool is_byte_table(const Buffer& buffer) const {
    return cpu_.has("avx512vbmi") && size_of(buffer.type) == 1 && buffer.shape == Shape{256} &&
           std::ranges::none_of(buffer.open_shape, &Expr::has_sizes);
  }

  llvm::AllocaInst* stack_slot(llvm::Type* type, const llvm::Twine& name) const {
    Builder at_entry(&function_->getEntryBlock(), function_->getEntryBlock().begin());
    llvm::AllocaInst* slot = at_entry.CreateAlloca(type, nullptr, name);
    slot->setAlignment(llvm::Align(cache_line));
    return slot;
  }

  /// `open` may be null. It is left out in `setup`, which knows no sizes.
  Value* bytes(int64_t constant, Expr open) {
    Value* sum = b_.getInt64(constant);
    if (!open || !frame_.variables.contains(kernel_.sizes[0])) return sum;
    return b_.CreateAdd(sum, expressions().emit(lower_divisions(Analyzer(), open)).value);
  }

  ExprEmitter expressions() { return {b_, frame_, cpu_}; }

  void emit(const Block& block) {
    const auto is_size = [](const auto& known) { return known.first.op() == Op::Size; };
    if (is_entry_ && std::ranges::all_of(frame_.variables, is_size) && is_long_row(block)) {
      for (auto next = block.begin(); next != block.end();) {
        const auto first =
            std::exchange(next, std::ranges::next(next, nests_a_function, block.end()));
        emit_apart(Block(first, next));
      }
      return;
    }
    for (const Statement& statement : block)
      std::visit([&](const auto& alternative) { emit(alternative); }, statement);
    for (const Statement& statement : block) {
      if (const auto* assign = std::get_if<Assign>(&statement)) frame_.variables.erase(assign->var);
    }
  }

  static void emit(const Instruction& /*instruction*/) { internal_error("an instruction is left"); }
  static void emit(const Launch& /*launch*/) { internal_error("a CPU has no launches"); }
  static void emit(const Barrier& /*barrier*/) { internal_error("a CPU has no barriers"); }

  void emit(const Assign& assign) {
    frame_.variables[assign.var] = expressions().emit(assign.value);
  }

  void emit(const Prefetch& prefetch) {
    const std::tuple here(b_.GetInsertBlock(), prefetch.tensor, prefetch.byte);
    if (std::exchange(last_prefetch_, here) == here) return;
    Value* first = b_.CreatePtrAdd(frame_.buffers.at(prefetch.tensor).base,
                                   expressions().emit(prefetch.byte).value);
    for (int64_t line = 0; line < prefetch.lines; ++line) {
      // Data, to be read, into the second level.
      b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {b_.getPtrTy()},
                         {b_.CreatePtrAdd(first, b_.getInt64(line * cache_line)), b_.getInt32(0),
                          b_.getInt32(2), b_.getInt32(1)});
    }
  }

  void emit(const Store& statement) {
    if (statement.prefetch) emit(*statement.prefetch);
    ExprEmitter values = expressions();
    const Storage& storage = frame_.buffers.at(statement.tensor);
    const Lanes offset = values.emit(statement.indices[0]);
    const Lanes value = values.emit(statement.value);
    Value* lanes = offset.is_uniform() && value.is_uniform()
                       ? value.value
                       : as_vector(b_, value, frame_.active.count);
    store(b_, storage, offset, to_memory(b_, storage.type, lanes), frame_.active);
  }

  void emit(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    const std::string& name = buffer.name.str();
    // Buffers in the workspace take over one another's memory, so they share a tag.
    frame_.buffers[buffer.name] =
        allocate.offset
            ? Storage{b_.CreatePtrAdd(workspace_, bytes(*allocate.offset, allocate.open_offset),
                                      name),
                      buffer.type, alias_tag("the workspace"), has_masks()}
            : Storage{
                  stack_slot(llvm::ArrayType::get(memory_type(b_, buffer.type), buffer.shape[0]),
                             name),
                  buffer.type, alias_tag(name)};
    emit(allocate.body);
    frame_.buffers.erase(buffer.name);
  }

  void emit(const If& branch) {
    const auto side = [this](const Block& block) {
      return [this, &block]() -> Value* {
        emit(block);
        return nullptr;
      };
    };
    const Lanes condition = expressions().emit(branch.condition);
    if (condition.is_uniform()) {
      emit_branches(b_, condition.value, side(branch.then), side(branch.otherwise));
      return;
    }
    const ActiveLanes outer = frame_.active;
    for (const Block* block : {&branch.then, &branch.otherwise}) {
      if (block->empty()) continue;
      frame_.active = narrowed(
          b_, outer, block == &branch.then ? condition.value : b_.CreateNot(condition.value));
      emit_branches(b_, b_.CreateOrReduce(frame_.active.mask), side(*block),
                    [] { return nullptr; });
    }
    frame_.active = outer;
  }

  void emit(const For& loop) {
    if (!loop.extent.is_const()) {
      Value* trips = expressions().emit(loop.extent).value;
      const auto run = [&]() -> Value* {
        emit_iterations(loop, trips);
        return nullptr;
      };
      emit_branches(b_, b_.CreateICmpSGT(trips, b_.getInt64(0)), run, [] { return nullptr; });
      return;
    }
    const int64_t extent = loop.extent.int_value();
    if (extent <= 0) return;
    if (emit_turned(loop)) return;
    if (loop.kind != LoopKind::Vector || extent == 1)
      return emit_iterations(loop, b_.getInt64(extent));

    frame_.variables[loop.var] = {.value = b_.getInt64(0), .stride = 1};
    frame_.active = {.count = static_cast<unsigned>(extent)};
    emit(loop.body);
    frame_.active = {};
    frame_.variables.erase(loop.var);
  }

  /// Writes out a loop whose loads can be turned in registers. Returns whether it is one.
  bool emit_turned(const For& loop) {
    if (turned_iterations_ >= most_turned_iterations) return false;
    const auto turned = turned_loads(loop, b_, frame_, cpu_);
    if (turned.empty()) return false;
    turned_iterations_ += std::ssize(turned);
    for (int64_t i = 0; i < std::ssize(turned); ++i) {
      frame_.variables[loop.var] = {b_.getInt64(i)};
      frame_.loaded = turned[i];
      emit(loop.body);
    }
    frame_.loaded.clear();
    frame_.variables.erase(loop.var);
    return true;
  }

  void emit_iterations(const For& loop, Value* trips) {
    if (loop.kind == LoopKind::Parallel) return emit_parallel(loop, trips);
    const Expr only = frame_.active.count == 1 ? only_iteration(loop) : Expr();
    if (!only) return emit_serial(loop, b_.getInt64(0), trips);
    Value* index = expressions().emit(only).value;
    const auto run = [&]() -> Value* {
      frame_.variables[loop.var] = {index};
      emit(loop.body);
      frame_.variables.erase(loop.var);
      return nullptr;
    };
    emit_branches(b_, b_.CreateICmpULT(index, trips), run, [] { return nullptr; });
  }

  /// The range is not empty.
  void emit_serial(const For& loop, Value* first, Value* end) {
    BasicBlock* before = b_.GetInsertBlock();
    BasicBlock* body = BasicBlock::Create(b_.getContext(), "for." + loop.var.name(), function_);
    b_.CreateBr(body);
    b_.SetInsertPoint(body);
    llvm::PHINode* index = b_.CreatePHI(b_.getInt64Ty(), 2, loop.var.name());
    frame_.variables[loop.var] = {index};
    emit(loop.body);
    frame_.variables.erase(loop.var);

    Value* next = b_.CreateAdd(index, b_.getInt64(1), "", true, true);
    index->addIncoming(first, before);
    index->addIncoming(next, b_.GetInsertBlock());
    BasicBlock* after = BasicBlock::Create(b_.getContext(), "end." + loop.var.name(), function_);
    b_.CreateCondBr(b_.CreateICmpSLT(next, end), body, after);
    b_.SetInsertPoint(after);
  }

  /// Lets `callee`, whose first argument is a closure, name what the block names. Returns the
  /// closure.
  Value* closure_for(const Block& block, FunctionEmitter& callee) {
    Frame& frame = callee.frame_;
    frame.variables = frame_.variables;
    std::set<TensorName> tensors = tensors_accessed(block);
    for_each_statement(block, [&](const Statement& statement) {
      const auto* store = std::get_if<Store>(&statement);
      if (store != nullptr && store->prefetch) tensors.insert(store->prefetch->tensor);
    });
    for (const TensorName tensor : tensors) {
      if (const auto known = frame_.buffers.find(tensor); known != frame_.buffers.end())
        frame.buffers.insert(*known);
    }
    std::vector<Value**> values = {&(callee.workspace_ = workspace_)};
    for (auto& [var, lanes] : frame.variables) values.push_back(&lanes.value);
    for (auto& [name, storage] : frame.buffers) values.push_back(&storage.base);

    // Calls follow one another, so one closure that fits them all serves.
    llvm::Type* word = b_.getInt64Ty();
    llvm::Type* words = llvm::ArrayType::get(word, values.size());
    if (closure_ == nullptr) closure_ = stack_slot(words, "closure");
    if (closure_->getAllocatedType()->getArrayNumElements() < values.size())
      closure_->setAllocatedType(words);
    for (size_t i = 0; i < values.size(); ++i) {
      Value*& value = *values[i];
      b_.CreateStore(value, b_.CreateConstGEP1_64(word, closure_, i));
      value = callee.b_.CreateLoad(
          value->getType(), callee.b_.CreateConstGEP1_64(word, callee.function_->getArg(0), i));
    }
    return closure_;
  }

  /// The callee has the entry's last two arguments, for a parallel loop inside.
  void emit_apart(const Block& block) {
    llvm::Type* pointer = b_.getPtrTy();
    FunctionEmitter callee(kernel_, module_, cpu_);
    callee.begin("part", llvm::Function::InternalLinkage, {pointer, pointer, pointer, pointer});
    callee.function_->addFnAttr(llvm::Attribute::NoInline);
    b_.CreateCall(callee.function_, {closure_for(block, callee), function_->getArg(1),
                                     function_->getArg(2), function_->getArg(3)});
    callee.emit(block);
    callee.b_.CreateRetVoid();
  }

  /// Outlines the loop as a LoopBody.
  void emit_parallel(const For& loop, Value* trips) {
    llvm::Type* pointer = b_.getPtrTy();
    llvm::Type* word = b_.getInt64Ty();
    FunctionEmitter worker(kernel_, module_, cpu_);
    worker.begin("parallel." + loop.var.name(), llvm::Function::InternalLinkage,
                 {pointer, word, word, word});
    Value* closure = closure_for(loop.body, worker);
    worker.emit_share_of(loop);

    auto* parallel_for =
        llvm::FunctionType::get(b_.getVoidTy(), {pointer, pointer, pointer, word}, false);
    b_.CreateCall(parallel_for, function_->getArg(2),
                  {function_->getArg(3), worker.function_, closure, trips});
  }

  void emit_share_of(const For& loop) {
    Value* own_part = b_.CreateMul(function_->getArg(3),
                                   bytes(kernel_.workspace.per_worker, kernel_.open_per_worker));
    workspace_ = b_.CreatePtrAdd(
        workspace_, b_.CreateAdd(own_part, bytes(kernel_.workspace.common, kernel_.open_common)));
    emit_serial(loop, function_->getArg(1), function_->getArg(2));
    b_.CreateRetVoid();
  }

  const Kernel& kernel_;
  llvm::Module& module_;
  const Cpu& cpu_;
  Builder b_;
  llvm::Function* function_ = nullptr;
  Frame frame_;
  bool is_entry_ = false;
  int64_t turned_iterations_ = 0;
  llvm::AllocaInst* closure_ = nullptr;
  std::optional<std::tuple<BasicBlock*, TensorName, Expr>> last_prefetch_;
  Value* workspace_ = nullptr;  ///< The common part, or in a parallel loop the worker's own.
};

}  // namespace

void emit_kernel(const Kernel& kernel, llvm::Module& module, const CodeOptions& options) {
  if (options.with_setup)
    FunctionEmitter(kernel, module, options.cpu).entry(setup_symbol(options.number), kernel.setup);
  FunctionEmitter(kernel, module, options.cpu).entry(body_symbol(options.number), kernel.body);
}

}  // namespace tilesmith
