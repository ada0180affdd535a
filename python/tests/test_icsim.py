import json
import runpy
import sys
from pathlib import Path

import pytest

import icsim

BUFFER = "platform.link_types.wire.buffer"
# The round trip is 500 ns, so the BDP is 10 KB, and 6 MB take 300 us at the full rate.
WIRE = {
    "platform": {
        "link_types": {"wire": {"bandwidth": "20GB/s", "latency": "249.6ns", "payload": 16}},
        "devices": {"gpu": {"kind": "gpu", "count": 2}},
        "links": [{"between": ["gpu0", "gpu1"], "type": "wire"}],
    },
    "workload": {"kind": "transfers", "transfers": [{"from": "gpu0", "to": "gpu1", "size": "6MB"}]},
}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def time_of(result):
    return result["runs"][0]["time_s"]


def test_a_scenario_is_a_name_a_path_or_a_mapping():
    result = icsim.run("hgx_h100_tp8", set={"workload.parallel.tp": 4})
    assert result["runs"][0]["textbook_s"] == pytest.approx(7.9734e-3, rel=1e-3)
    assert list(Path().iterdir()) == []
    path = Path("-odd name; $(x).yaml")
    path.write_text(json.dumps(WIRE))
    assert time_of(icsim.run(path)) == time_of(icsim.run(WIRE)) == pytest.approx(300e-6, rel=0.01)


def test_values_may_be_texts_numbers_mappings_or_paths():
    for change in ({BUFFER: "5KB"}, {BUFFER: 5000}, {"platform.link_types": {"wire": {"buffer": "5KB"}}}):
        assert time_of(icsim.run(WIRE, set=change)) == pytest.approx(600e-6, rel=0.01)
    platform = Path("a: b #c.yaml")
    platform.write_text(json.dumps(WIRE["platform"]))
    assert time_of(icsim.run(WIRE, set={"platform": platform}, exact=True)) == pytest.approx(300e-6, rel=0.01)


def test_a_sweep_finds_the_knee_and_writes_files_when_asked():
    for values in (range(2000, 20001, 6000), "2KB..20KB+6KB", ["2KB", "8KB", "14KB", "20KB"]):
        result = icsim.sweep(WIRE, vary={BUFFER: values}, jobs=1, out="out")
        assert [run["efficiency"] for run in result["runs"]] == pytest.approx([0.2, 0.8, 1, 1], rel=0.01)
        assert result["knees"][0]["knee_bytes"] == pytest.approx(10_000, rel=0.011)
    assert json.loads(Path("out/result.json").read_text()) == result


def test_a_plan_ranks_candidates():
    result = icsim.plan("instances_deadline")
    assert len(result["candidates"]) > 1
    pytest.importorskip("pandas")
    assert list(result.candidates()["gpus"]) == [each.get("gpus") for each in result["candidates"]]


def test_tables_have_a_row_for_each_run_link_and_stall():
    pytest.importorskip("pandas")
    result = icsim.sweep(WIRE, vary={BUFFER: ["5KB", "20KB"]})
    assert list(result.runs()[BUFFER]) == ["5KB", "20KB"]
    assert list(result.runs()["limit.kind"]) == ["buffer", "bandwidth"]
    assert list(result.links()["credit_stall_s"]) == pytest.approx([300e-6, 0], rel=0.01)
    assert result.stalls()[["run", "from", "kind"]].to_numpy().tolist() == [[0, "gpu0", "buffer"]]
    assert icsim.run(WIRE).stalls()["cost_s"].sum() == 0


def test_only_tables_need_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    result = icsim.run(WIRE)
    with pytest.raises(ImportError, match="pandas"):
        result.links()


def test_errors_are_exceptions(monkeypatch):
    with pytest.raises(icsim.InputError, match="ambiguous"):
        icsim.run(WIRE, set={BUFFER: "16K"})
    with pytest.raises(icsim.InputError, match=r"stdin:1:\d+: .*workload"):
        icsim.run({"platform": "hgx_h100", "worklod": {}})
    with pytest.raises(icsim.CannotFinishError, match="deadlock"):
        icsim.run("deadlock")
    with pytest.raises(icsim.InputError) as failure:
        icsim.sweep("hgx_h100_tp8", vary={"workload.parallel.tp": [8, 16]})
    assert len(failure.value.result["runs"]) == 1
    monkeypatch.setenv("ICSIM", "./missing")
    with pytest.raises(icsim.IcsimError, match="set ICSIM"):
        icsim.run(WIRE)


def test_warnings_are_pythons():
    with pytest.warns(icsim.IcsimWarning, match="does not fit"):
        icsim.run("hgx_h100_tp8", set={"workload.batch": 64})


def test_the_example_plots_the_knee(monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    pytest.importorskip("pandas")
    monkeypatch.setattr(sys, "argv", ["buffer_knee.py", "knee.png"])
    runpy.run_path(str(Path(__file__).parents[1] / "examples/buffer_knee.py"), run_name="__main__")
    # The BDP is 25 GB/s times a round trip of 311.5 ns.
    assert "the BDP is 7788 B" in capsys.readouterr().out
    assert Path("knee.png").read_bytes().startswith(b"\x89PNG")
