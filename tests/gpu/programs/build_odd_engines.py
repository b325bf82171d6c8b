"""Builds engines that `layerscope run` never builds itself, in the folder given."""

import sys
from pathlib import Path

import tensorrt as trt

logger = trt.Logger(trt.Logger.WARNING)
builder = trt.Builder(logger)
flag = getattr(trt.NetworkDefinitionCreationFlag, "EXPLICIT_BATCH", None)
EXPLICIT = 0 if flag is None else 1 << int(flag)


def pool(network, tensor):
    layer = network.add_pooling_nd(tensor, trt.PoolingType.MAX, (2, 2))
    layer.name = "pool"
    layer.get_output(0).name = "y"
    network.mark_output(layer.get_output(0))


def two_profiles(network, config):
    """Its input's three channels are padded to eight."""
    x = network.add_input("x", trt.float16, (-1, 3, 64, 64))
    x.allowed_formats = 1 << int(trt.TensorFormat.HWC8)
    if hasattr(trt.BuilderFlag, "FP16"):
        config.set_flag(trt.BuilderFlag.FP16)
    pool(network, x)
    for batches in ((1, 2, 4), (8, 8, 16)):
        profile = builder.create_optimization_profile()
        profile.set_shape("x", *((batch, 3, 64, 64) for batch in batches))
        config.add_optimization_profile(profile)


def shape_input(network, config):
    resize = network.add_resize(network.add_input("x", trt.float32, (1, 3, 32, 32)))
    resize.set_input(1, network.add_input("size", trt.int32, (4,)))
    resize.name = "resize"
    network.mark_output(resize.get_output(0))
    profile = builder.create_optimization_profile()
    profile.set_shape_input("size", *((1, 3, side, side) for side in (32, 64, 256)))
    config.add_optimization_profile(profile)


def implicit_batch(network, _config):
    builder.max_batch_size = 8
    pool(network, network.add_input("x", trt.float32, (3, 64, 64)))


def no_ranges(network, config):
    config.profiling_verbosity = trt.ProfilingVerbosity.NONE
    pool(network, network.add_input("x", trt.float32, (1, 3, 64, 64)))


for define in (two_profiles, shape_input, implicit_batch, no_ranges):
    if define is implicit_batch and not hasattr(builder, "max_batch_size"):
        continue
    network = builder.create_network(0 if define is implicit_batch else EXPLICIT)
    config = builder.create_builder_config()
    define(network, config)
    Path(sys.argv[1], define.__name__ + ".engine").write_bytes(
        builder.build_serialized_network(network, config)
    )
