"""The metrics and their intervals, on outputs whose right answers are known."""

import math

import numpy as np
import pytest
from layerscope.driver.errors import RefusedError
from layerscope.driver.metrics import drop
from layerscope.driver.metrics.boxes import Boxes
from layerscope.driver.metrics.masks import Masks
from layerscope.driver.metrics.metric import score
from layerscope.driver.metrics.neighbours import Neighbours
from layerscope.driver.metrics.top1 import Top1
from pytest import approx


def measured(kind, owns, trues, labels=None):
    metric = kind(trues[0])
    for at, (own, true) in enumerate(zip(owns, trues)):
        metric.add(own, true, None if labels is None else labels[at])
    return drop.measure(metric.scores()) if metric.scores() else None


def named(arrays):
    return [{"y": np.asarray(one)} for one in arrays]


@pytest.mark.parametrize(("wrong", "count"), [(0, 10), (0, 368), (3, 1000), (40, 500)])
def test_the_interval_of_a_share_is_clopper_and_pearsons(wrong, count):
    def chance_of_at_most(errors, rate):
        return sum(math.comb(count, k) * rate**k * (1 - rate) ** (count - k) for k in range(errors + 1))

    found = drop.measure([score(int(at >= wrong), 1) for at in range(count)])
    low, high = (end / 100 for end in found.drop_interval)
    assert found.drop == approx(100 * wrong / count)
    assert chance_of_at_most(wrong, high) == approx(0.025, abs=0.008)
    assert (1 - chance_of_at_most(wrong - 1, low) == approx(0.025, abs=0.008)) if wrong else low == 0


def test_the_interval_holds_the_true_drop_of_a_ratio():
    """Samples differ in their size, as sentences do in their words, and the reference errs too."""
    random, misses = np.random.default_rng(0), 0
    for _ in range(60):
        totals = random.integers(1, 8, 80)
        references = random.binomial(totals, 0.9)
        rows = [score(random.binomial(right, 0.97), right, total) for right, total in zip(references, totals)]
        low, high = drop.measure(rows).drop_interval
        misses += not low <= 3 <= high
        assert high - low < 15
    assert misses <= 3


def test_top1_compares_classes_and_not_values():
    trues = np.random.default_rng(0).normal(size=(50, 10))
    owns = 3 * trues + 7
    owns[:5] *= -1
    assert measured(Top1, named(owns), named(trues)).value == approx(0.9)
    labels = trues.argmax(1)
    labels[25:] = (labels[25:] + 1) % 10
    for form in (labels, np.eye(10)[labels], labels.astype("f4")):
        assert measured(Top1, named(owns), named(trues), form)[:3] == approx((0.5, 0.4, 20))


@pytest.mark.parametrize(
    ("true", "own"),
    [
        ([[-2.0], [3.0], [0.3], [1.5]], [[-1.0], [2.0], [0.7], [-0.1]]),
        ([[0.1], [0.9], [0.3], [0.6]], [[0.2], [0.8], [0.4], [0.4]]),
        ([3, 1, 4, 1], [3, 1, 4, 2]),
        ([np.eye(4)], [np.eye(4)[[0, 1, 2, 2]]]),
    ],
    ids=["a logit", "a probability", "integers", "tokens"],
)
def test_top1_reads_each_form_of_classifier(true, own):
    assert measured(Top1, named(own), named(true)).value == approx(0.75)


@pytest.mark.parametrize("label", ["cat", 10, 0.5, [1, 2]])
def test_a_label_that_is_no_class_is_refused(label):
    with pytest.raises(RefusedError, match="as its number"):
        measured(Top1, named([np.arange(10.0)]), named([np.arange(10.0)]), [label])


def detector(layout, objects):
    """Each object is found several times over, among empty places. They are (x, y, class, score)."""
    random = np.random.default_rng(0)
    centred = np.hstack([random.uniform(100, 600, (60, 2)), random.uniform(10, 50, (60, 2))])
    scores = random.uniform(0, 0.001, (60, 7))
    for at, (x, y, kind, value) in enumerate(objects):
        centred[3 * at : 3 * at + 3] = np.add([x, y, 40, 40], [[0], [1], [2]])
        scores[3 * at : 3 * at + 3, kind] = value * np.array([1, 0.9, 0.8])
    corners = np.hstack([centred[:, :2] - centred[:, 2:] / 2, centred[:, :2] + centred[:, 2:] / 2])
    best, kinds = scores.max(1, keepdims=True), scores.argmax(1)
    stale = np.where(np.arange(60) < 3 * len(objects), best[:, 0], 0.99 * random.uniform(size=60))
    return {
        "yolov8": {"y": np.hstack([centred, scores]).T},
        "yolov8, with masks": {"y": np.hstack([centred, scores, random.normal(size=(60, 8))]).T},
        "yolov8, turned": {"y": np.hstack([centred, scores])},
        "yolov5": {"y": np.hstack([centred, best, scores / best])},
        "end to end": {"y": np.hstack([corners, best, kinds[:, None]])},
        "detr": {"logits": np.log(np.hstack([scores, 1 - best])), "boxes": centred / 640},
        "sigmoid": {"boxes": centred / 640, "logits": np.log(scores / (1 - scores))},
        "nms": {"n": np.array([3 * len(objects)]), "boxes": corners, "scores": stale, "classes": kinds},
    }[layout]


@pytest.mark.parametrize(
    "layout",
    ["yolov8", "yolov8, with masks", "yolov8, turned", "yolov5", "end to end", "detr", "sigmoid", "nms"],
)
def test_boxes_are_read_from_each_layout(layout):
    kept, tie = (100, 100, 1, 0.9), (500, 100, 3, 0.26)
    true = [kept, tie, (200, 200, 2, 0.8), (300, 300, 2, 0.8), (400, 400, 0, 0.7)]
    # One is moved a little, one loses a tie, one changes its class, one is moved away and one is lost.
    own = [(103, 100, 1, 0.8), (500, 100, 3, 0.2), (200, 200, 4, 0.8), (340, 300, 2, 0.8)]
    assert measured(Boxes, [detector(layout, own)], [detector(layout, true)]).value == approx(3 / 8)
    assert measured(Boxes, [detector(layout, [])], [detector(layout, [])]) is None


def test_a_first_image_may_have_no_boxes_after_an_nms():
    found = named([np.zeros((0, 6)), [[10, 10, 50, 50, 0.9, 2]]])
    assert measured(Boxes, found, found).value == 1


def test_an_output_that_holds_no_boxes_is_refused():
    with pytest.raises(RefusedError, match=r"'y' \(1000\).*FILE.py:FUNCTION"):
        Boxes({"y": np.zeros(1000, "f4")})


@pytest.mark.parametrize(
    "form",
    [
        lambda mask: mask,
        lambda mask: np.eye(2, dtype="f4")[mask],
        lambda mask: np.eye(2, dtype="f4")[mask].transpose(2, 0, 1),
        lambda mask: (8.0 * mask - 4)[None],
        lambda mask: 0.1 + 0.8 * mask,
    ],
    ids=["classes", "channels last", "channels first", "a logit", "a probability"],
)
def test_a_small_mask_counts_as_much_as_its_background(form):
    true, own = np.zeros((2, 100, 120), int)
    true[:10, :20] = own[:10, :10] = 1
    assert measured(Masks, named([form(own)]), named([form(true)])).value == approx((0.5 + 118 / 119) / 2)
    assert measured(Masks, named([form(0 * own)]), named([form(0 * true)])) is None


def test_a_class_that_the_engine_invents_counts_against_it():
    true, own = np.zeros((2, 100, 100), int)
    own[:10] = 3
    assert measured(Masks, named([own]), named([true]))[:2] == approx((1, 0.45))


def test_neighbours_survive_a_rotation_but_not_noise():
    random = np.random.default_rng(0)
    trues = random.normal(size=(2500, 16))
    rotation = np.linalg.qr(random.normal(size=(16, 16)))[0]
    assert measured(Neighbours, named(trues @ rotation), named(trues)).drop == 0
    assert measured(Neighbours, named(trues + random.normal(size=trues.shape)), named(trues)).drop > 50
    assert measured(Neighbours, named(trues[:11]), named(trues[:11])) is None
