"""Recordings saved from a real GPU must open for ever, and damaged ones must be refused clearly."""

import gzip
import random
import struct

import pytest
from recording_file import MAGIC
from test_record_on_gpu import assert_known_times


def framed(kind, layout, *fields):
    payload = struct.pack("<" + layout, *fields)
    return struct.pack("<I", kind | len(payload) << 8) + payload


@pytest.fixture
def saved(data):
    return (data / "recordings" / "v1-plain.lsrec").read_bytes()


@pytest.fixture
def write(tmp_path):
    def run(content):
        (tmp_path / "any name").write_bytes(content)
        return tmp_path / "any name"

    return run


@pytest.mark.parametrize(
    "name", ["v1-plain.lsrec", "v1-graph.lsrec", "v1-sampled.lsrec.gz", "v1-killed.lsrec.gz"]
)
def test_saved_recordings_give_the_known_kernel_lengths(show, data, name):
    profile = show(data / "recordings" / name)
    assert_known_times(profile)
    assert profile["inputs"][0]["format"] == "recording"
    assert profile["run"]["gpu"] == "NVIDIA H200"
    assert bool(profile["warnings"]) == ("killed" in name)


def test_later_record_types_and_longer_records_are_tolerated(show, saved, write):
    later = saved[:16] + framed(200, "3s", b"new") + saved[16:] + framed(17, "qQ", 1, 2)
    assert show(write(gzip.compress(later)))["layers"] == show(write(saved))["layers"]


@pytest.mark.parametrize("filler", [b"", b"\0" * 4096])
def test_a_cut_recording_opens(show, data, write, filler):
    killed = gzip.decompress((data / "recordings" / "v1-killed.lsrec.gz").read_bytes())
    assert_known_times(show(write(killed + filler if filler else killed[:-1001])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (struct.pack("<II", 2, 1), "format 2"),
        (b"\1\0", "inside its header"),
        (struct.pack("<II", 1, 1) + framed(8, "q", 1), "shorter than its type"),
        (struct.pack("<II", 1, 1) + framed(3, "qII", 1, 0, 9), "string that is not there"),
        (struct.pack("<II", 1, 1) + framed(2, "I", 2**32 - 1), "out of order"),
        (struct.pack("<II", 1, 1) + framed(7, "qqII", -(2**63), 2**63 - 1, 1, 0), "out of range"),
        (struct.pack("<II", 1, 1) + framed(7, "qqII", 2, 1, 1, 0), "ends before it starts"),
    ],
)
def test_damage_is_named(cli, write, content, message):
    assert message in cli("show", write(MAGIC + content), check=2).stderr


def test_random_damage_never_crashes(cli, saved, write):
    chance = random.Random(1)
    for _ in range(40):
        damaged = bytearray(saved)
        for _ in range(chance.randint(1, 4)):
            damaged[chance.randrange(16, len(saved))] = chance.randrange(256)
        assert cli("show", write(damaged), check=None).returncode in (0, 2)


def test_a_real_recording_with_rests(show, data):
    """1,300 launches of a U-Net's CUDA graph on an H100."""
    profile = show(data / "recordings" / "v1-rests.lsrec.gz")
    untraced = profile["latency"]["untraced"]
    assert (profile["iterations"], untraced["inferences"], profile["warnings"]) == (658, 641, [])
    assert untraced["latency"]["mean_ms"] == pytest.approx(0.4916, abs=1e-4)
    assert untraced["traced_latency_ms"] == pytest.approx(0.5307, abs=1e-4)
