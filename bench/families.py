"""Exports a small model with random weights: families.py NAME FILE.

Needs PyTorch, timm and transformers. The families differ in how they are exported as well as in
what they are. Beside FILE it leaves a copy with no weights, as FILE.bare, and it prints the shapes
to build for.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import onnx
import timm
import torch
import transformers
from torch import nn

STORED_BYTES = 1024  # smaller tensors may be shapes or axes, and are kept


@dataclass
class Family:
    model: nn.Module
    inputs: dict[str, torch.Tensor]
    opset: int = 17
    dynamo: bool = False
    free_axes: dict[str, dict[int, str]] = field(default_factory=dict)


def calling(module: nn.Module, call: Callable[..., Any]) -> nn.Module:
    """The exporter wants tensors in and out."""

    class Caller(nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = module

        def forward(self, *inputs: torch.Tensor) -> Any:
            return call(self.model, *inputs)

    return Caller()


def tokens(*shape: int) -> torch.Tensor:
    return torch.randint(0, 1000, shape, dtype=torch.int32)


def vit() -> Family:
    """Layer norm in pieces, as every export before opset 17 has it."""
    timm.layers.set_fused_attn(False)
    model = timm.create_model("vit_base_patch16_224", depth=3)
    return Family(model, {"input": torch.randn(8, 3, 224, 224)}, opset=13)


def bert() -> Family:
    """A text encoder with a mask and free sizes, in opset 14."""
    config = transformers.BertConfig(num_hidden_layers=3, vocab_size=4096, attn_implementation="eager")
    model = calling(
        transformers.BertModel(config),
        lambda m, ids, mask: m(ids, attention_mask=(1 - mask[:, None, None, :].float()) * -1e4)[:2],
    )
    inputs = {"ids": tokens(8, 128), "mask": torch.ones(8, 128, dtype=torch.int32)}
    return Family(model, inputs, opset=14, free_axes={name: {0: "batch", 1: "length"} for name in inputs})


def llama() -> Family:
    """One step of a decoder with a KV cache, grouped heads and rotary positions."""
    blocks = 3
    config = transformers.LlamaConfig(
        num_hidden_layers=blocks,
        hidden_size=1024,
        intermediate_size=2816,
        num_attention_heads=16,
        num_key_value_heads=4,
        vocab_size=8192,
    )

    def step(model: nn.Module, ids: torch.Tensor, *past: torch.Tensor) -> Any:
        cache = transformers.DynamicCache(config=config)
        for block in range(blocks):
            cache.update(past[2 * block], past[2 * block + 1], block)
        logits = model(ids, past_key_values=cache, use_cache=True).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))

    past = {f"past{index}": torch.randn(4, 4, 256, 64) for index in range(2 * blocks)}
    return Family(calling(transformers.LlamaForCausalLM(config), step), {"ids": tokens(4, 1), **past})


def gpt2() -> Family:
    """From the dynamo exporter, whose node names tell no module."""
    config = transformers.GPT2Config(n_layer=3, vocab_size=4096, attn_implementation="eager")
    model = calling(transformers.GPT2LMHeadModel(config), lambda m, ids: m(ids, use_cache=False).logits)
    return Family(model, {"ids": tokens(4, 256)}, dynamo=True)


def swin() -> Family:
    model = timm.create_model("swin_tiny_patch4_window7_224", depths=(2, 2), num_heads=(3, 6))
    return Family(model, {"input": torch.randn(4, 3, 224, 224)})


def detr() -> Family:
    backbone = transformers.ResNetConfig(
        embedding_size=32, hidden_sizes=[32, 64], depths=[1, 1], layer_type="basic", out_features=["stage2"]
    )
    config = transformers.DetrConfig(backbone_config=backbone, encoder_layers=2, decoder_layers=2)
    model = calling(transformers.DetrForObjectDetection(config), lambda m, pixels: m(pixels)[:2])
    return Family(model, {"pixels": torch.randn(2, 3, 192, 192)})


def whisper() -> Family:
    config = transformers.WhisperConfig(
        encoder_layers=2, decoder_layers=2, vocab_size=4096, pad_token_id=0, bos_token_id=1, eos_token_id=2
    )
    model = calling(
        transformers.WhisperForConditionalGeneration(config),
        lambda m, sound, ids: m(sound, decoder_input_ids=ids, use_cache=True).logits,
    )
    return Family(model, {"sound": torch.randn(1, 80, 3000), "ids": tokens(1, 32)})


def torch_encoder() -> Family:
    """PyTorch's own layers, with a head size that no fused attention has."""
    torch.backends.mha.set_fastpath_enabled(False)
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(400, 4, 1600), 3, enable_nested_tensor=False)
    return Family(model, {"input": torch.randn(200, 8, 400)})


def deit() -> Family:
    """From the dynamo exporter, whose optimiser leaves many nodes with no record of their module."""
    model = timm.create_model("deit_tiny_patch16_224", depth=4)
    return Family(model, {"input": torch.randn(8, 3, 224, 224)}, opset=18, dynamo=True)


def convnext() -> Family:
    """Convolutions, with a compiled region for each block's norm and perceptron."""
    model = timm.create_model("convnext_tiny", depths=(1, 1, 2, 1))
    return Family(model, {"input": torch.randn(8, 3, 224, 224)})


def segformer() -> Family:
    """Attention with convolutions inside it, from the dynamo exporter."""
    config = transformers.SegformerConfig(depths=[1, 1, 1, 1], num_labels=32)
    model = calling(transformers.SegformerForSemanticSegmentation(config), lambda m, pixels: m(pixels).logits)
    return Family(model, {"pixels": torch.randn(2, 3, 512, 512)}, opset=18, dynamo=True)


def denoiser() -> Family:
    """DnCNN for 540p, pruned to 44 channels."""
    layers: list[nn.Module] = [nn.Conv2d(3, 44, 3, padding=1), nn.ReLU()]
    for _ in range(4):
        layers += [nn.Conv2d(44, 44, 3, padding=1), nn.ReLU()]
    return Family(
        nn.Sequential(*layers, nn.Conv2d(44, 3, 3, padding=1)), {"input": torch.randn(1, 3, 540, 960)}
    )


def pruned_vgg() -> Family:
    """From the dynamo exporter, with the widths that pruning leaves."""
    layers: list[nn.Module] = []
    for before, after in ((3, 45), (45, 90), (90, 181), (181, 181)):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    model = nn.Sequential(*layers, nn.Conv2d(181, 64, 1))
    return Family(model, {"input": torch.randn(16, 3, 224, 224)}, opset=18, dynamo=True)


def mixer() -> Family:
    model = timm.models.MlpMixer(patch_size=16, num_blocks=2, embed_dim=512)
    return Family(model, {"input": torch.randn(16, 3, 224, 224)})


def vit_small32() -> Family:
    """From the dynamo exporter, with large patches."""
    model = timm.create_model("vit_small_patch32_384", depth=2)
    return Family(model, {"input": torch.randn(16, 3, 384, 384)}, opset=18, dynamo=True)


def fsrcnn() -> Family:
    """Super-resolution, with the paper's 56 and 12 channels."""
    layers: list[nn.Module] = []
    for before, after, size in ((3, 56, 5), (56, 12, 1), (12, 12, 3), (12, 12, 3), (12, 56, 1)):
        layers += [nn.Conv2d(before, after, size, padding=size // 2), nn.PReLU(after)]
    model = nn.Sequential(*layers, nn.Conv2d(56, 12, 3, padding=1), nn.PixelShuffle(2))
    return Family(model, {"input": torch.randn(1, 3, 540, 960)})


def matting() -> Family:
    """One level down and up with a skip connection, from the dynamo exporter."""
    shapes = ((3, 20, 3), (20, 36, 3), (56, 20, 3), (20, 1, 1))
    convolutions = nn.ModuleList(nn.Conv2d(a, b, size, padding=size // 2) for a, b, size in shapes)

    def forward(layers: Any, image: torch.Tensor) -> Any:
        fine = layers[0](image).relu()
        coarse = nn.functional.interpolate(
            layers[1](nn.functional.max_pool2d(fine, 2)).relu(), scale_factor=2
        )
        return layers[3](layers[2](torch.cat([fine, coarse], 1)).relu()).sigmoid()

    return Family(
        calling(convolutions, forward), {"input": torch.randn(4, 3, 512, 512)}, opset=18, dynamo=True
    )


def gmlp() -> Family:
    block = timm.models.mlp_mixer.SpatialGatingBlock
    model = timm.models.MlpMixer(
        patch_size=16,
        num_blocks=1,
        embed_dim=256,
        mlp_ratio=6,
        block_layer=block,
        mlp_layer=timm.layers.GatedMlp,
    )
    return Family(model, {"input": torch.randn(32, 3, 224, 224)})


def vit_patch14() -> Family:
    """One block of DINOv2's small model, at 224 pixels."""
    model = timm.create_model("vit_small_patch14_dinov2", depth=1, img_size=224)
    return Family(model, {"input": torch.randn(16, 3, 224, 224)})


FAMILIES = {
    make.__name__: make
    for make in (
        *(vit, bert, llama, gpt2, swin, detr, whisper, torch_encoder, deit, convnext, segformer),
        *(denoiser, pruned_vgg, mixer, vit_small32, fsrcnn, matting, gmlp, vit_patch14),
    )
}


def save_without_weights(path: str) -> None:
    model = onnx.load(path)
    constants = [attribute.t for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *constants]:
        if len(tensor.raw_data) > STORED_BYTES:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")
    for node in model.graph.node:  # these hold the paths of this machine
        traces = [entry for entry in node.metadata_props if entry.key.endswith("stack_trace")]
        for entry in traces:
            node.metadata_props.remove(entry)
    onnx.save(model, path + ".bare")


def main(name: str, path: str) -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    family = FAMILIES[name]()
    for value in family.model.eval().state_dict().values():
        if value.is_floating_point():
            value.add_(torch.rand_like(value) * 1e-3)  # or the exporter merges equal weights
    torch.onnx.export(
        family.model,
        tuple(family.inputs.values()),
        path,
        input_names=list(family.inputs),
        opset_version=family.opset,
        dynamo=family.dynamo,
        dynamic_axes=family.free_axes or None,
        external_data=False,
        verbose=False,
    )
    save_without_weights(path)
    print(",".join(f"{key}:{'x'.join(map(str, value.shape))}" for key, value in family.inputs.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
