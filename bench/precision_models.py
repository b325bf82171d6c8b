"""Exports trained models with real inputs, for precisions.py: precision_models.py FOLDER NAME...

Each gets FOLDER/NAME, with model.onnx, its inputs, and in `flags` what `tune` is to be given for them. The
weights are from Hugging Face. It needs PyTorch, timm, transformers, scikit-learn and PyAV, and Debian's
dataset-fashion-mnist, fortunes and opencv-doc. BATCH and TRAINING set the batch and the images that a
classifier's new head learns from.
"""

import gzip
import os
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy
import timm
import torch
import transformers
from PIL import Image, ImageOps
from sklearn.linear_model import LogisticRegression
from torch import nn

BATCH, TRAINING = int(os.environ.get("BATCH", "32")), int(os.environ.get("TRAINING", "1000"))
IMAGES, SAMPLES, TOKENS, SIDE = 10000, 4000, 64, 224
FASHION = Path("/usr/share/datasets/fashion-mnist")
SAYINGS = Path("/usr/share/games/fortunes")
STREET = "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
PLANTED_FACTOR = 300


def export(model: Any, inputs: dict[str, Any], outputs: list[str], folder: Path) -> None:
    torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        folder / "model.onnx",
        input_names=list(inputs),
        output_names=outputs,
        opset_version=17,
        dynamo=False,
    )


class Picking(nn.Module):  # type: ignore[misc]
    """A model of transformers, with plain tensors for its outputs."""

    def __init__(self, model: Any, pick: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.pick = model, pick

    def forward(self, *inputs: Any) -> Any:
        return self.pick(self.model(*inputs), *inputs)


def fashion(part: str, count: int) -> tuple[Any, Any]:
    images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:]
    return numpy.frombuffer(images, "u1").reshape(-1, 28, 28)[:count], numpy.frombuffer(labels, "u1")[:count]


def image_flags(mean: list[float], std: list[float]) -> str:
    return "--inputs images --preprocess unit --mean {},{},{} --std {},{},{}".format(*mean, *std)


def clothes(body: Any, mean: list[float], std: list[float], folder: Path) -> str:
    """The body keeps its weights, and gets a head for Fashion-MNIST's ten classes."""
    images, labels = fashion("train", TRAINING)
    centre, spread = (torch.tensor(one).reshape(3, 1, 1) for one in (mean, std))

    def features_of(batch: Any) -> Any:
        large = nn.functional.interpolate(batch[:, None] / 255, SIDE, mode="bilinear")
        return body.eval()((large - centre) / spread)

    features = torch.cat([features_of(batch) for batch in torch.tensor(images).split(50)])
    fitted = LogisticRegression(max_iter=1000).fit(features, labels)
    head = nn.Linear(features.shape[1], 10)
    head.load_state_dict({"weight": torch.tensor(fitted.coef_), "bias": torch.tensor(fitted.intercept_)})
    model = nn.Sequential()
    model.body, model.head = body, head
    export(model, {"image": torch.zeros(BATCH, 3, SIDE, SIDE)}, ["scores"], folder)
    for at, (image, label) in enumerate(zip(*fashion("t10k", IMAGES))):
        (folder / "images" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / "images" / str(label) / f"{at}.png")
    return image_flags(mean, std) + " --labels images"


def resnet(name: str, folder: Path, is_planted: bool = False) -> str:
    body = timm.create_model(name, pretrained=True, num_classes=0)
    if is_planted:  # one channel is made loud, and its reader deaf to it, which keeps the function
        block = body.layer3[1]
        loud = int(block.bn1.bias.argmax())
        block.bn1.weight[loud] *= PLANTED_FACTOR
        block.bn1.bias[loud] *= PLANTED_FACTOR
        block.conv2.weight[:, loud] /= PLANTED_FACTOR
        block.act1 = nn.Hardtanh(0, 1e4)  # across a plain ReLU the channels would just be balanced
    return clothes(body, *IMAGENET, folder)


def vit(folder: Path) -> str:
    model = transformers.ViTForImageClassification.from_pretrained(
        "google/vit-base-patch16-224", attn_implementation="eager"
    )
    return clothes(
        Picking(model.vit, lambda result, _: result.last_hidden_state[:, 0]), [0.5] * 3, [0.5] * 3, folder
    )


def detr(folder: Path) -> str:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", attn_implementation="eager"
    )
    picking = Picking(model, lambda result, _: (result.logits, result.pred_boxes))
    export(picking, {"image": torch.zeros(max(1, BATCH // 8), 3, 576, 768)}, ["logits", "boxes"], folder)
    (folder / "images").mkdir(exist_ok=True)
    for at, frame in enumerate(av.open(STREET).decode(video=0)):
        frame.to_image().save(folder / "images" / f"{at:03}.jpg")
        ImageOps.mirror(frame.to_image()).save(folder / "images" / f"{at:03}-mirrored.jpg")
    return image_flags(*IMAGENET) + " --metric boxes"


def text(name: str, kind: Any, pick: Callable[..., Any], metric: str, folder: Path) -> str:
    books = [path.read_text(errors="replace") for path in sorted(SAYINGS.glob("*.u8"))]
    sayings = sorted(
        {" ".join(one.split()) for book in books for one in book.split("\n%\n") if len(one) > 100}
    )
    tokens = transformers.AutoTokenizer.from_pretrained(name)(
        random.Random(0).sample(sayings, SAMPLES),
        padding="max_length",
        truncation=True,
        max_length=TOKENS,
        return_tensors="pt",
    )
    inputs = {key: tokens[key].int() for key in ("input_ids", "attention_mask")}
    numpy.savez(folder / "tokens.npz", **inputs)
    model = Picking(kind.from_pretrained(name, attn_implementation="eager"), pick)
    export(model, {key: one[:BATCH] for key, one in inputs.items()}, ["result"], folder)
    return f"--inputs tokens.npz --metric {metric}"


def logits(result: Any, *_: Any) -> Any:
    return result.logits


def mean_token(result: Any, _: Any, mask: Any) -> Any:
    return (result.last_hidden_state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


MODELS: dict[str, Callable[[Path], str]] = {
    "resnet18": partial(resnet, "resnet18.a1_in1k"),
    "resnet50": partial(resnet, "resnet50.a1_in1k"),
    "planted": partial(resnet, "resnet18.a1_in1k", is_planted=True),
    "vit": vit,
    "detr": detr,
    "distilbert": partial(
        text,
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        transformers.AutoModelForSequenceClassification,
        logits,
        "top1",
    ),
    "minilm": partial(
        text, "sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel, mean_token, "neighbours"
    ),
    # No rule has been shaped by this one.
    "ner": partial(text, "dslim/bert-base-NER", transformers.AutoModelForTokenClassification, logits, "top1"),
}

if __name__ == "__main__":
    torch.set_grad_enabled(False)
    for model_name in sys.argv[2:]:
        own = Path(sys.argv[1], model_name)
        own.mkdir(parents=True, exist_ok=True)
        (own / "flags").write_text(MODELS[model_name](own))
