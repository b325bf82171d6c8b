"""Files of other kinds give no layer, and odd files of the right kind give the right ones."""

# ruff: noqa: E501 - lines of other programs are kept whole

import json
import random
import shutil
import tarfile

import pytest
from trtexec_files import exported_profile

ROWS = [("conv1 + relu1", 1.25), ("pool", 0.5), ("fc", 2.125)]
WORDS = [
    "accuracy",
    "loss",
    "recall",
    "precision",
    "f1",
    "mAP",
    "lr",
    "momentum",
    "dropout_rate",
    "price",
    "weight",
    "height",
    "temperature",
    "humidity",
    "apple",
    "London",
    "threshold",
    "iou",
    "alpha",
    "beta",
    "epoch_1",
    "epoch_2",
    "mean",
    "max",
    "top1",
    "top5",
    "val_loss",
    "train_acc",
    "score",
    "cpu",
    "memory",
]
SHAPES = [
    lambda rows: json.dumps(dict(rows)),
    lambda rows: json.dumps({name: [value, value * 2] for name, value in rows}),
    lambda rows: json.dumps([dict(rows), dict(rows)]),
    lambda rows: json.dumps([{"name": name, "mean": value} for name, value in rows]),
    lambda rows: json.dumps({"profile": dict(rows)}),
    lambda rows: "".join(f"{name},{value}\n" for name, value in rows),
    lambda rows: "name,average\n" + "".join(f"{name},{value}\n" for name, value in rows),
    lambda rows: "".join(f"{name}\t{value}\n" for name, value in rows),
    lambda rows: "".join(f"{name}: {value}\n" for name, value in rows) * 2,
    lambda rows: "".join(f"{name} = {value}\n" for name, value in rows),
]
OTHERS = {
    "stages": "preprocess: 1.2ms\nforward: 5.5ms\nnms: 0.4ms\npostprocess: 0.7ms\n" * 3,
    "stage-json": '{"preprocess_ms": 1.5, "inference_ms": 4.5, "postprocess_ms": 0.5}',
    "ultralytics": "Speed: 1.2ms preprocess, 5.3ms inference, 1.0ms postprocess per image at shape (1, 3, 640, 640)\n",
    "ping": "".join(f"64 bytes from box: icmp_seq={n} ttl=64 time=0.0{n} ms\n" for n in range(1, 9)),
    "web": "connect: 12.5 ms\nredirect: 3.5 ms\ntransfer: 40.25 ms\n",
    "pytest": "0.52s call     tests/test_a.py::test_one\n0.31s setup    tests/test_a.py::test_two\n",
    "frames": "".join(f"frame {n}: 3.{n} ms\n" for n in range(9)),
    "batches": "".join(f"Batch size {2**n}: {n}.5 ms\n" for n in range(5)),
    "concurrency": "".join(
        f"Concurrency: {n}, throughput: 12.5 infer/sec, latency {n}719 usec\n" for n in range(1, 6)
    ),
}


def layers_in(cli, path):
    done = cli("show", path, "--json", check=None)
    assert done.returncode in (0, 2)
    return json.loads(done.stdout)["layers"] if done.returncode == 0 else []


@pytest.mark.parametrize("shape", range(len(SHAPES)))
def test_names_with_numbers_are_no_layers(cli, write, shape):
    chance = random.Random(shape)
    for _ in range(12):
        rows = [
            (name, round(chance.uniform(0.01, 9), 3)) for name in chance.sample(WORDS, chance.randint(3, 7))
        ]
        assert layers_in(cli, write(SHAPES[shape](rows))) == [], rows


@pytest.mark.parametrize("name", OTHERS)
def test_other_times_are_no_layers(cli, write, name):
    assert layers_in(cli, write(OTHERS[name])) == []


def test_no_file_of_this_project_but_its_profiles_has_layers(cli, root):
    folders = [root / name for name in ("docs", "schema", "requirements", "scripts")]
    files = [
        path for folder in folders for path in folder.iterdir() if path.is_file() and path.suffix != ".md"
    ]
    for path in [*files, root / "web/package-lock.json", root / "web/tsconfig.json", root / "pyproject.toml"]:
        assert layers_in(cli, path) == [], path


def test_a_loose_file_counts_only_when_it_is_named(cli, show, write, tmp_path):
    path = write('{"conv": 0.5, "fc": 0.25}', "times.json")
    assert "give it by name" in cli(tmp_path, check=2).stderr
    assert (show(path)["total_ms"], show(path)["run"]["method"]) == (0.75, None)
    assert "IProfiler" not in cli(path).stdout


def test_metrics_beside_a_failed_build_pass_no_gate(cli, data, tmp_path):
    (tmp_path / "metrics.json").write_text('{"accuracy": 0.76, "loss": 0.12, "recall": 0.05}')
    shutil.copy(data / "cases/unsupported-op-trt80.log", tmp_path)
    assert (
        "unsupported-op"
        in cli("diff", data / "transformers/bert", tmp_path, "--fail-above", 5, check=2).stderr
    )


def test_our_own_results_may_lie_in_a_runs_folder(cli, show, write, tmp_path):
    write(exported_profile(ROWS), "profile.json")
    before = show(tmp_path)
    results = {
        "show.json": cli(tmp_path, "--json"),
        "show.csv": cli(tmp_path, "--csv"),
        "groups.csv": cli(tmp_path, "--csv", "--by", "type"),
        "diff.json": cli("diff", tmp_path, tmp_path, "--json"),
        "doctor.json": cli("doctor", tmp_path, "--json"),
        "report.html": cli("report", tmp_path, "-o", "-"),
    }
    for name, done in results.items():
        write(done.stdout, name)
    assert show(tmp_path) == before
    write(cli(tmp_path).stdout, "show.txt")
    assert show(tmp_path)["layers"] == before["layers"]
    assert "does not read back" in cli(tmp_path / "show.json", check=2).stderr


@pytest.mark.parametrize(
    ("count", "total", "mean"),
    [("1000", "1250", "1,25"), ("1.000", "1.250", "1,25"), ("1,000", "1,250", "1.25")],
)
def test_an_export_in_any_locale(show, write, count, total, mean):
    record = f'{{ "name" : "conv", "timeMs" : {total}, "averageMs" : {mean}, "percentage" : 100 }}'
    result = show(write(f'[\n  {{ "count" : {count} }}\n, {record}\n]\n'))
    assert (result["iterations"], result["total_ms"]) == (1000, 1.25)


def test_decimal_commas_in_nsights_csv(times_of, write):
    header = "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
    rows = "75.0,3000000,10,300000.0,300000.5,299000,301000,12.5,gemm\n25.0,1000000,10,100000.0,100000.0,99000,101000,3.0,pool\n"
    assert times_of(write(header + rows.replace(".", ","))) == times_of(write(header + rows)) != []


@pytest.mark.parametrize("word", ["Sum", "Summe", "Gesamt", "合计", "Итого", "All layers"])
def test_a_total_is_known_by_its_value(times_of, write, word):
    assert times_of(write("layer,ms\nconv,1.0\npool,2.0\nfc,3.0\n" + f"{word},6.0\n")) == [
        ("conv", 1),
        ("pool", 2),
        ("fc", 3),
    ]


@pytest.mark.parametrize("header", ["layer,ms\n", ""])
def test_a_quoted_line_break_is_part_of_a_name(times_of, write, header):
    assert times_of(write(header + '"conv\n+ relu",1.5\npool,0.25\nfc,0.5\n')) == [
        ("conv\n+ relu", 1.5),
        ("pool", 0.25),
        ("fc", 0.5),
    ]


@pytest.mark.parametrize("ending", [" }\n......\n", " }......\n", "\n......\n", ', "percent\n......\n'])
def test_the_row_before_a_gap_is_kept(show, write, ending):
    def record(name):
        return f', {{ "name" : "{name}", "timeMs" : 10, "averageMs" : 1, "percentage" : 10'

    result = show(
        write(
            '[\n  { "count" : 10 }\n' + record("a") + " }\n" + record("b") + ending + record("z") + " }\n]\n"
        )
    )
    assert [layer["name"] for layer in result["layers"]] == ["a", "b", "z"]
    assert result["partial"]


@pytest.mark.parametrize("gap", ["......", "...", "…"])
def test_the_last_row_of_a_table_before_a_gap_is_kept(show, write, gap):
    prefix = "[03/02/2024-10:00:01] [I] "
    lines = [
        f"{prefix}=== Profile (10 iterations ) ===",
        f"{prefix}{'Layer':>40}   Time (ms)   Avg. Time (ms)   Time %",
    ]
    for name in ("a", "b", gap, "c", gap, "z"):
        lines.append(gap if name == gap else f"{prefix}{name:>40}       10.00           1.0000     10.0")
    result = show(write("\n".join(lines) + "\n"))
    assert [layer["name"] for layer in result["layers"]] == ["a", "b", "c", "z"]


def test_an_archive_gets_advice(cli, write, tmp_path):
    with tarfile.open(tmp_path / "run.tar.gz", "w:gz") as archive:
        archive.add(write(exported_profile(ROWS), "profile.json"), "profile.json")
    for verb in ("show", "doctor"):
        assert "tar xf" in cli(verb, tmp_path / "run.tar.gz", check=2).stderr


def test_a_summary_alone_says_how_to_get_layers(show, shared):
    result = show(shared / "cases/summary-only-trt10.log")
    assert result["latency"]["gpu_ms"] == 2.6874
    assert "--dumpProfile --separateProfileRun" in result["notes"][0]["text"]


def test_perf_analyzers_csv(show, write):
    titles = "Concurrency,Inferences/Second,Client Send,Server Queue,Server Compute Input,Server Compute Infer,Server Compute Output,p50 latency"
    path = write(titles + "\n1,290.5,50,40,70,3000,20,3400\n4,318,50,9000,70,3000,20,12400\n")
    result = show(path)
    assert (result["layers"], result["latency"]["queue_ms"]) == ([], 9)
    assert [one["id"] for one in result["findings"]] == ["load-limit", "queue-bound"]
    assert show(path, "--run", 1)["findings"] == []


def test_summary_lines_of_several_runs_are_several_runs(show, write):
    line = "GPU Compute Time: min = {0} ms, max = {0} ms, mean = {0} ms, median = {0} ms\n"
    path = write("fp32\n" + line.format(2.5) + "fp16\n" + line.format(1.5))
    assert "holds 2 runs" in show(path)["warnings"][0]
    assert show(path, "--run", 1)["latency"]["gpu_ms"] == 2.5
