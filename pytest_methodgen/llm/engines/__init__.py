"""The engines that run an embedded model: ONNX Runtime on a CPU, and CTranslate2 on a GPU."""
