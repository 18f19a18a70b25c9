"""The inference engine of the embedded model: an int8 graph that ONNX Runtime runs on the CPU."""
