"""A second export into one folder."""


def test_an_earlier_exports_times_go_and_other_peoples_stay(cli, data, tmp_path):
    timed, untimed = data / "transformers/bert-iprofiler", data / "transformers/bert-built"
    cli("export", timed, "--to", "trex", "-o", tmp_path)
    assert (tmp_path / "profile.json").exists()
    cli("export", untimed, "--to", "trex", "-o", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {
        "graph.json",
        "profile.metadata.json",
        "build.metadata.json",
    }
    (tmp_path / "profile.json").write_text("mine")
    assert "Remove it" in cli("export", untimed, "--to", "trex", "-o", tmp_path, check=2).stderr
    assert (tmp_path / "profile.json").read_text() == "mine"
