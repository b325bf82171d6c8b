"""What drives the user's TensorRT bindings, for `layerscope run` and `layerscope.Profiler`.

Internal. It runs on Python 3.6 (JetPack 4) and uses only relative imports: the executable carries a
copy under another package name. Modules that need NumPy or `onnx` are imported only when a job needs them.
"""
