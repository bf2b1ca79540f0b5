"""ONNX Runtime on the CPU, with its graph optimizations off and on."""
