"""ONNX Runtime on the CPU: as a compiler under test, and as one of two readers of ONNX."""
