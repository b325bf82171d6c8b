"""The injected library under NVIDIA's real NVTX, which needs no GPU."""

import signal
import sys

import pytest
from recording_file import read_records, records_in


def pushed(folder):
    return [record.name for record in records_in(folder, "push")]


def test_every_way_of_naming_a_range(record, folder):
    record("""
        mark("plain")
        mark("")
        nvtx.nvtxRangePushW("wide é 層 🙂"); nvtx.nvtxRangePop()
        nvtx.nvtxRangePushA(None); nvtx.nvtxRangePop()
        nvtx.nvtxRangePop()
        with tensorrt_range("registered"): pass
        nvtx.nvtxRangeEnd(ctypes.c_uint64(nvtx.nvtxRangeStartA(b"free")))
    """)
    assert pushed(folder) == ["plain", "", "wide é 層 🙂", "", "registered"]
    assert [pop.domain for pop in records_in(folder, "pop")] == ["", "", "", "", "TensorRT"]
    (start,), (end,) = records_in(folder, "range_start"), records_in(folder, "range_end")
    assert (start.name, start.id) == ("free", end.id)


def test_threads_never_share_the_id_of_a_range(record, folder):
    record("""
        import threading
        for _ in range(3):
            thread = threading.Thread(target=nvtx.nvtxRangeStartA, args=(b"free",))
            thread.start(); thread.join()
        nvtx.nvtxRangeStartA(b"free")
    """)
    assert len({start.id for start in records_in(folder, "range_start")}) == 4


def test_push_and_pop_answer_as_they_do_with_no_profiler(record):
    assert record("print(nvtx.nvtxRangePushA(b'a'), nvtx.nvtxRangePop())").stdout == "-2 -2\n"


def test_threads_forks_and_child_programs(record, folder):
    record("""
        import subprocess, threading
        with tensorrt_range("before the fork"):
            if os.fork() == 0:
                mark("forked")
                sys.exit()
            os.wait()
        thread = threading.Thread(target=mark, args=["thread"])
        thread.start(); thread.join()
        subprocess.run([sys.executable, "-c", "import guest; guest.mark('child')"], cwd="/")
    """)
    files = [read_records(path) for path in folder.iterdir()]
    names = sorted(sorted(r.name for r in file if r.kind == "push") for file in files)
    assert names == [["before the fork", "forked"], ["before the fork", "thread"], ["child"]]
    assert all(file[-1].kind == "end" for file in files)
    assert len({push.thread for push in records_in(folder, "push")}) == 4


def test_exec_starts_a_second_file(record, folder):
    record("""
        mark("first"); wait_until_saved("first")
        os.execv(sys.executable, [sys.executable, "-c", "import guest; guest.mark('second')"])
    """)
    assert sorted(pushed(folder)) == ["first", "second"]


def test_a_full_disk_stops_the_recording_and_not_the_program(record, folder):
    done = record("""
        mark("fits"); wait_until_saved("fits")
        path = f"{os.environ['LAYERSCOPE_RECORD_FOLDER']}/{os.getpid()}.lsrec"
        os.symlink("/dev/full", path + "~"); os.link(path, path + ".kept"); os.rename(path + "~", path)
        mark("does not fit")
        switch(1); switch(1)
        mark("after")
        os.rename(path + ".kept", path)
        print("unharmed")
    """)
    assert done.stdout == "unharmed\n"
    assert done.stderr.count("No space left on device") == 1
    assert pushed(folder) == ["fits"]


def test_a_file_size_limit_raises_no_signal(record, folder):
    done = record("""
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1001, 1001))
        for _ in range(100): mark("range")
    """)
    assert "File too large" in done.stderr
    assert 0 < len(pushed(folder)) < 100


def test_a_program_that_closes_every_descriptor_keeps_its_files_clean(record, folder, tmp_path):
    own = tmp_path / "own"
    record(f"""
        mark("before"); wait_until_saved("before"); switch(1)
        os.closerange(3, 256)
        files = [open({str(own)!r}, "a") for _ in range(8)]
        mark("after"); wait_until_saved("after")
    """)
    assert own.read_bytes() == b""
    assert pushed(folder) == ["before", "after"]


def test_the_recorders_thread_takes_no_signal(record):
    done = record("""
        import signal
        mark("started")
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)
        print(int(signal.sigwait([signal.SIGTERM])))
    """)
    assert done.stdout == f"{int(signal.SIGTERM)}\n"


def test_names_that_never_repeat_survive_the_bounded_string_table(record, folder):
    record("for number in range(6000): mark(f'{number:01000}')")
    assert pushed(folder) == [f"{number:01000}" for number in range(6000)]


def test_no_environment_or_argument_is_recorded(record, folder):
    record("infer(start_gpu(), 3)  # an-argument", env={"EXAMPLE_TOKEN": "a-secret"})
    (path,) = folder.iterdir()
    assert not [
        text for text in (b"EXAMPLE_TOKEN", b"a-secret", b"an-argument", b"PATH") if text in path.read_bytes()
    ]


def test_a_file_of_the_users_that_a_recording_would_replace_is_kept(record, folder):
    folder.mkdir()
    (folder / "board.json").write_text("mine")
    assert "board.json" in record("mark('first')", check=2).stderr
    assert (folder / "board.json").read_text() == "mine"


def test_an_earlier_recording_is_never_mixed_in_or_replaced(record, cli, guest_environment, tmp_path):
    record("mark('first')")
    assert "already holds a recording" in record("print('ran')", check=2).stderr
    for _ in range(2):
        cli(
            "record",
            sys.executable,
            "-c",
            "import guest; guest.mark('x')",
            env=guest_environment,
            cwd=tmp_path,
        )
    assert len(list(tmp_path.glob("layerscope-recording*/*.lsrec"))) == 2


def test_the_library_needs_only_libc_and_exports_only_its_entry_points(cli, folder):
    def inspect(tool):
        return cli(
            "record", "-o", folder, "--", "sh", "-c", f'{tool} "$CUDA_INJECTION64_PATH"'
        ).stdout.splitlines()

    exported = {line.split()[-1] for line in inspect("nm -D --defined-only")}
    assert exported == {
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "layerscope_record_switch",
        "layerscope_load_loop",
    }
    needed = [line.split()[-1] for line in inspect("objdump -p") if "NEEDED" in line]
    assert needed
    assert all(
        name.startswith(("libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux")) for name in needed
    )


def test_tensorrt_rtx_builds_the_same_and_its_ranges_are_recorded(cli, folder):
    pytest.importorskip("tensorrt_rtx_libs")
    source = """
import tensorrt_rtx_libs, tensorrt_rtx_bindings as trt
builder = trt.Builder(trt.Logger(trt.Logger.ERROR))
network = builder.create_network()
relu = network.add_activation(network.add_input("x", trt.float32, (1, 8)), trt.ActivationType.RELU)
network.mark_output(relu.get_output(0))
print(bytes(builder.build_serialized_network(network, builder.create_builder_config()))[:4])
"""
    assert cli("record", "-o", folder, "--", sys.executable, "-c", source).stdout == "b'vtrt'\n"
    assert "myelinGraphCompile" in {start.name for start in records_in(folder, "range_start")}


def test_threads_forks_and_switching_all_at_once(
    cli, compile_cpp, fake_gpu, guest_environment, folder, tmp_path
):
    compile_cpp("stress.cpp", "-pthread", fake_gpu / "fake_gpu.so", "-o", tmp_path / "stress")
    cli("record", "-o", folder, "--", tmp_path / "stress", "fork", env=guest_environment)
    files = [read_records(path) for path in folder.iterdir()]
    assert len(files) == 31
    assert all(any(record.kind == "end" for record in file) for file in files)
    assert pushed(folder).count("child") == 30
