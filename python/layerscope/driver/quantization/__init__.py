"""Explicit INT8 and FP8: where Q/DQ nodes may go, their scales, and the harm that each does.

ONNX Runtime gathers the ranges and makes the nodes. src/measure/trial/precision_search.cpp chooses
among the places.
"""
