"""Counters, memory and energy in `run`, beside mocks of ncu, NVML and a Jetson's sysfs."""

import json
import os
import sys

import pytest
from layerscope.driver.rails import Rails
from pytest import approx


@pytest.fixture
def counted(machine, show, root):
    def run(**env):
        machine.run()
        names = [layer["name"] for layer in show(machine.out)["layers"]]
        (machine.folder / "ncu").write_text(
            f"#!{sys.executable}\n" + (root / "tests/run/double/ncu_double.py").read_text()
        )
        (machine.folder / "ncu").chmod(0o755)
        path = f"{machine.folder}:{os.environ['PATH']}"
        machine.run("--counters", env={"PATH": path, "NCU_LAYERS": json.dumps(names), **env})
        return show(machine.out)

    return run


def test_counters_join_the_layers_and_leave_their_times(counted):
    profile = counted()
    assert all(layer["counters"]["dram_read_bytes"] == 70 for layer in profile["layers"])
    assert profile["run"]["method"] == "iprofiler"
    assert min(layer["mean_ms"] for layer in profile["layers"]) > 0.001


def test_a_chip_with_no_dram_counters_gives_the_others(counted):
    counters = counted(NCU_ERROR="Failed to find metric dram__bytes_read.sum")["layers"][0]["counters"]
    assert (counters["dram_read_bytes"], counters["l2_bytes"]) == (None, 70)


def test_with_no_permission_it_says_what_to_change_and_gives_the_times(counted):
    profile = counted(NCU_ERROR="ERR_NVGPUCTRPERM - The user does not have permission")
    assert profile["total_ms"] > 0
    assert profile["layers"][0]["counters"] is None
    assert any("NVreg_RestrictProfilingToAdminUsers=0" in warning for warning in profile["warnings"])


@pytest.fixture(scope="session")
def nvml(compile_library, cuda_double, root):
    library = compile_library("libnvidia-ml.so.1", (root / "tests/run/double/nvml_double.c").read_text())
    return {"LD_LIBRARY_PATH": f"{library.parent}:{cuda_double.parent}"}


@pytest.mark.parametrize(
    ("env", "expected"), [({}, (5e8, "measured")), ({"NVML_DOUBLE": "container"}, (3e8, "derived"))]
)
def test_memory(machine, show, nvml, env, expected):
    machine.run(env=nvml | env)
    memory = show(machine.out)["memory"]
    assert (memory["process_peak_bytes"], memory["process_peak_basis"]) == expected
    assert (memory["engine_bytes"], memory["context_bytes"]) == (32, 3_000_000)


def test_energy_comes_from_the_counter(machine, show, nvml, check_schema):
    assert "J an inference" in machine.run("--energy", env=nvml).stdout
    profile = show(machine.out)
    check_schema(profile)
    energy = profile["energy"]
    assert (energy["watts"], energy["sampled_watts"]) == (approx(100, rel=0.07), 90)
    assert energy["joules"] == approx(energy["watts"] * energy["seconds"] / energy["inferences"])
    assert sum(layer["estimated_joules"] for layer in profile["layers"]) == approx(energy["joules"])


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a real NVML")
def test_with_no_meter_the_times_are_still_given(machine, show):
    machine.run("--energy")
    profile = show(machine.out)
    assert (profile["energy"], profile["memory"]["process_peak_bytes"]) == (None, None)
    assert any("No energy was measured" in warning for warning in profile["warnings"])


def make_tree(root, folder, **files):
    (root / folder).mkdir(parents=True)
    for name, value in files.items():
        (root / folder / name).write_text(f"{value}\n")


def channel(number, label, millivolts, milliamperes):
    return {f"in{number}_label": label, f"in{number}_input": millivolts, f"curr{number}_input": milliamperes}


def test_a_total_rail_is_not_added_to_its_parts(tmp_path):
    rails = channel(1, "VDD_IN", 5000, 900) | channel(2, "VDD_SOC", 5000, 300) | channel(7, "sum", 1, 1)
    make_tree(tmp_path, "ina3221/1-0040/hwmon/hwmon3", **rails)
    assert (Rails(str(tmp_path)).names, Rails(str(tmp_path)).watts()) == (["VDD_IN"], 4.5)


def test_a_board_with_no_total_adds_its_rails(tmp_path):
    rails = channel(1, "VDD_GPU_SOC", 20000, 100) | channel(2, "VDD_CPU_CV", 20000, 50)
    make_tree(tmp_path, "ina3221/1-0040/hwmon/hwmon1", **rails, **channel(3, "VIN_SYS_5V0", 5000, 800))
    make_tree(tmp_path, "ina3221/1-0041/hwmon/hwmon2", **channel(2, "VDDQ_VDD2_1V8AO", 5000, 100))
    assert Rails(str(tmp_path)).watts() == approx(7)


def test_jetpack_4(tmp_path):
    make_tree(tmp_path, "ina3221x/6-0040/iio:device0", rail_name_0="POM_5V_IN", in_power0_input=3200)
    assert Rails(str(tmp_path)).watts() == approx(3.2)
