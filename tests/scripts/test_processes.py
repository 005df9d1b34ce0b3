import os
import subprocess
import sys
from pathlib import Path
from signal import SIGKILL

import pytest

from scripts.checkouts import comparison
from scripts.processes import Process, in_turns
from scripts.results import Figures

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux")


def run_python(tmp_path, *arguments):
    variables = os.environ | {"BENCHMARK_WORK": str(tmp_path / "work")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def test_cases_take_turns_forwards_and_backwards():
    calls = iter(range(6))
    assert in_turns(dict.fromkeys("ab", calls.__next__), 3) == {"a": [0, 3, 4], "b": [1, 2, 5]}


def test_the_peak_memory_is_that_of_one_process(tmp_path):
    program = """
from scripts.processes import apart
for code in ("len(b'x' * 100_000_000)", "0"):
    value, finished = apart(eval, code)
    print(value, finished.megabytes)
"""
    size, large, _, small = map(float, run_python(tmp_path, "-c", program).stdout.split())
    assert size == 100e6 and large - small == pytest.approx(100, abs=10)


def test_a_process_is_awaited_until_it_prints_and_a_failure_names_its_log(tmp_path):
    waiting = Process(["sh", "-c", "echo step 12 >&2; exec sleep 60"], tmp_path / "waits")
    assert waiting.wait_for(r"^step \d+") == "step 12"
    waiting.finish(SIGKILL)

    failing = Process(["false"], tmp_path / "fails")
    for wait in (lambda: failing.wait_for("step"), failing.finish):
        with pytest.raises(SystemExit, match=r"fails\.log"):
            wait()


def test_checkouts_are_compared_by_the_median_of_each_turns_ratio():
    def rounds(*cells):
        return [[Figures("t", {"case": "x"}, {"memory": each, "same": "yes"})] for each in cells]

    table = comparison(rounds("300 MB", "200 MB", "1,800 MB"), rounds("100", "400", "1,200"))
    assert table.splitlines()[2:] == ["| t, x: memory | 300 | 400 | 1.50 | 3.00, 0.50, 1.50 |"]


def test_against_runs_the_mtrain_of_the_other_checkout(tmp_path):
    (tmp_path / "other/mtrain").mkdir(parents=True)
    (tmp_path / "other/mtrain/__init__.py").write_text("raise SystemExit('the other mtrain')")
    arguments = ["checks", "--help", "--against", tmp_path / "other"]
    done = run_python(tmp_path, "-m", "scripts", *arguments)
    assert done.returncode == 1
    assert done.stderr.index("--tuning") < done.stderr.index("the other mtrain")
