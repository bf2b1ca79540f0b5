"""TVM: its TensorIR schedules on LLVM, and its arithmetic analyzer."""
