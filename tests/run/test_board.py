"""A Jetson's state, from files laid out as its kernel lays them out, and from tegrastats."""

import json
import shutil

import pytest

ORIN = (
    "05-13-2026 12:04:03 RAM 877/7620MB (lfb 14x4MB) SWAP 0/3810MB (cached 0MB)"
    " CPU [38%@1497,2%@729,off,0%@729]"
    " EMC_FREQ 61%@2133 GR3D_FREQ {load}%@[{mhz},0] cv0@-256C cpu@57.1C gpu@58.6C VDD_IN 16321mW/11204mW\n"
)
NANO = (
    "RAM 330/3964MB (lfb 758x4MB) CPU [9%@102,1%@102,0%@102,0%@102] EMC_FREQ 0% GR3D_FREQ 99%"
    " PMIC@100C GPU@22.5C POM_5V_IN 933/933\n"
)


@pytest.fixture
def jetson(tmp_path):
    def lay_out(mode=2, mhz=612, cooling=0):
        gpu, cpu, thermal = "sys/class/devfreq/17000000.ga10b", "sys/devices/system/cpu", "sys/class/thermal"
        files = {
            "var/lib/nvpmodel/status": f"pmode:000{mode} fmode:quiet",
            "etc/nvpmodel.conf": "# < POWER_MODEL ID=2 NAME=old >\n< POWER_MODEL ID=0 NAME=MAXN >\n"
            "< POWER_MODEL ID=2 NAME=MODE_15W >",
            f"{gpu}/cur_freq": mhz * 10**6,
            f"{gpu}/min_freq": 306 * 10**6,
            f"{gpu}/max_freq": 918 * 10**6,
            f"{gpu}/device/load": 990,
            f"{cpu}/cpu0/cpufreq/scaling_cur_freq": 1497000,
            f"{cpu}/cpu1/online": 0,
            f"{thermal}/thermal_zone0/temp": 61500,
            f"{thermal}/cooling_device0/type": "pwm-fan",
            f"{thermal}/cooling_device0/cur_state": 2,
            f"{thermal}/cooling_device1/type": "thermal-devfreq-0",
            f"{thermal}/cooling_device1/cur_state": cooling,
        }
        for name, content in files.items():
            (tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "root" / name).write_text(f"{content}\n")
        return {"LAYERSCOPE_BOARD_ROOT": tmp_path / "root"}

    return lay_out


def test_a_run_keeps_the_state_and_a_diff_names_it_first(machine, jetson, show, cli, check_schema):
    assert (
        "Jetson     MODE_15W, GPU at 612 of 918 MHz (not locked), 1 core" in machine.run(env=jetson()).stdout
    )
    profile = show(machine.out)
    check_schema(profile)
    assert (profile["run"]["board"]["celsius"], profile["run"]["throttling"]) == (61.5, [])
    before = shutil.copytree(machine.out, machine.folder / "before")
    machine.run(env=jetson(0, 918, cooling=3), layers=[["conv1 + relu1", 0.7], ["pool", 0.5]])
    text = " ".join(cli("diff", before, machine.out).stdout.split())
    changes = [
        "power mode went from 'MODE_15W' to 'MAXN'",
        "clock went from 612 to 918 MHz",
        "last run was throttled (heat)",
    ]
    assert all(text.index(change) < text.index("conv1") for change in changes)
    assert "power mode" in cli("diff", before, machine.out, "--fail-above", 5, check=2).stderr
    machine.run()
    assert show(machine.out)["run"]["board"] is None


@pytest.fixture
def beside(show, write):
    profile = write(
        json.dumps([{"count": 9}, {"name": "a", "timeMs": 9, "averageMs": 1, "percentage": 100}]), "p.json"
    )
    return lambda text: show(profile, write(text))["run"]


def test_tegrastats_counts_while_the_gpu_works(beside):
    log = "NV Power Mode: 15W\n2\n" + ORIN.format(load=0, mhz=306) * 9 + ORIN.format(load=99, mhz=612) * 3
    run = beside(log + ORIN.format(load=99, mhz=612).partition("12,0]")[0])
    assert (
        run["board"].items()
        >= {"power_mode": "15W", "gpu_mhz": 612, "least_gpu_mhz": 612, "samples": 3}.items()
    )
    assert run["board"].items() >= {"memory_mhz": 2133, "cpu_mhz": 1497, "cores": 3, "celsius": 58.6}.items()
    assert run["throttling"] == []


def test_without_root_the_clocks_stay_unknown(beside):
    board = beside(NANO * 2)["board"]
    assert (board["gpu_mhz"], board["memory_mhz"], board["celsius"]) == (None, None, 22.5)


@pytest.mark.parametrize(("clocks", "is_throttled"), [((306, 612, 918), False), ((918, 612, 612), True)])
def test_a_clock_that_falls_under_full_load_is_throttling(beside, clocks, is_throttled):
    assert (
        bool(beside("".join(ORIN.format(load=99, mhz=mhz) for mhz in clocks))["throttling"]) == is_throttled
    )


def test_the_state_alone_says_what_to_add(cli, write):
    assert "Give it beside" in cli("show", write(NANO), check=2).stderr
