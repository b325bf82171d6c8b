"""One model whose inferences are shared between GPUs."""

import re

import pytest
from trace_making import network


@pytest.mark.parametrize(("second_us", "expected_ms"), [(50, []), (100, [0.68, 1.08])])
def test_gpus_that_differ_get_a_time_each(program, analysed, second_us, expected_ms):
    for device, us in enumerate((50, second_us)):
        thread = program.thread(1 + device, device=device, stream=7 + device)
        for _ in range(12):
            thread.infer(network("a", us=us))
    times = re.findall(r"([\d.]+) ms on GPU", " ".join(analysed()["warnings"]))
    assert list(map(float, times)) == pytest.approx(expected_ms, abs=0.03)
