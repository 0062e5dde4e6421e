import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polly_jscop
import pytest
from conftest import ROOT, SAMPLES, run, sample, serving


def test_the_wheel_is_installed_typed_and_of_the_binarys_version():
    folder = Path(polly_jscop.__file__).parent
    assert folder.parent.name == "site-packages" and (folder / "py.typed").exists()
    assert run("polly-jscop", "-V").split()[1] == polly_jscop.__version__


def test_an_illegal_step_is_explained_and_can_be_undone_or_repaired():
    start = sample("stencil")
    fused = start.transform("fuse S0.1 S1.1")
    assert not fused.verdict and fused.verdict.step == "fuse S0.1 S1.1"
    assert "S0[0, 2] ran at" in str(fused.verdict)
    assert [loop.name for loop in fused.loops()] == ["S0.0", "S0.1"]
    with pytest.raises(polly_jscop.Error, match="no legal schedule"):
        fused.code()
    assert fused.undo().jscop == start.jscop
    assert fused.transform("shift S1.1 1").verdict
    with pytest.raises(polly_jscop.Error, match="nothing to undo"):
        start.undo()
    with pytest.raises(polly_jscop.RequestError, match="no step `fuze`"):
        start.transform("fuze S0.1 S1.1")


def test_a_counterexample_gives_only_the_times_that_there_are():
    scop = sample("recurrence")
    partial = scop.jscop
    partial["statements"][0]["schedule"] = "{ S0[i, j] -> [i, j] : i != 2 }"
    text = str(scop.validate(partial))
    assert "never runs" in text and text.endswith("]") and "None" not in text


def test_the_tree_the_dependences_and_the_steps():
    scop = sample("recurrence")
    (outer,) = scop.tree()
    assert [(node.kind, node.counter) for node in outer.walk()] == [
        ("loop", "i"),
        ("loop", "j"),
        ("statement", None),
    ]
    assert {each.distances for each in scop.dependences()} == {((1, -1),), ((0, 1),)}
    steps = scop.steps(outer)
    assert {step.verdict.kind for step in steps} == {"legal", "illegal"}
    for step in steps:
        assert scop.transform(step).verdict.kind == step.verdict.kind, step


def test_files_of_ones_own_are_judged_one_or_many():
    scop = sample("recurrence")

    def at(timestamp):
        file = scop.jscop
        file["statements"][0]["schedule"] = f"{{ S0[i, j] -> [{timestamp}] }}"
        return file

    verdicts = scop.validate_many(map(at, ["i, i + j", "j, i", "i, ("] * 50))
    assert [verdict.kind for verdict in verdicts] == ["legal", "illegal", "unreadable"] * 50
    assert scop.adopt(at("i, i + j")).transform("interchange S0.0 S0.1").verdict
    with pytest.raises(polly_jscop.Error, match="no legal schedule"):
        scop.adopt(at("j, i")).transform("unroll S0.1 2")


def test_a_schedulers_answer_can_be_transformed_further():
    tiled = sample("product").optimize("isl", isl={"tileSizes": [24]})
    marked = tiled.transform("parallel S1.0")
    assert "24 * c0" in marked.code() and marked.validate(marked)
    assert "lanes" in " ".join(sample("product").optimize().notes)


def test_the_default_schedulers_answer_is_a_script():
    chosen = sample("product").optimize()
    assert "kernel" in chosen.chosen_script and "auto" not in chosen.chosen_script
    assert chosen.undo().transform(chosen.chosen_script).code() == chosen.code()


@pytest.mark.parametrize("name", ["product.c", "product.cpp"])
def test_a_program_is_built_with_the_schedule_that_it_is_given(checkout, name):
    source = checkout / "examples/recipes" / name
    source.write_text(
        """
        #include <stdio.h>
        static double a[40][40], c[40][40];
        __attribute__((noinline)) void f(int n) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) c[i][j] = a[j][i] + i;
        }
        int main(int count, char **words) { f(38 + count); printf("%g\\nseconds: 0.25\\n", c[7][9]); }
        """
    )
    program = polly_jscop.Program(source)
    (scop,) = program.scops
    found = program.measure(scop.transform("tile S0.0 8 8"), runs=2)
    assert (found.times, found.output) == ((0.25, 0.25), "7\n")
    original = program.build("original", scop).read_bytes()
    assert program.build("tiled", scop.transform("tile S0.0 8 8")).read_bytes() != original

    threaded = polly_jscop.Program(source, options=["--parallel"])
    marked = scop.transform("parallel S0.0")
    assert b"GOMP_parallel" in threaded.build("threads", marked).read_bytes()

    source.write_text(source.read_text().replace("j = 0", "j = 1"))
    with pytest.raises(polly_jscop.Error, match="stale"):
        program.build("stale", scop)


def test_fortran_is_exported():
    scops = polly_jscop.export(ROOT / "tests/fortran/product.f90")
    assert max(len(scop.loops()) for scop in scops) >= 3


@pytest.mark.parametrize("children_first", [False, True])
def test_a_pickled_scop_works_in_a_process_whose_server_dies_with_it(children_first):
    child = """
import pickle, sys
from polly_jscop import _local
scop = pickle.load(sys.stdin.buffer)
print(scop.undo().transform("reverse S0.0").verdict.kind, _local.address()[0], flush=True)
import time; time.sleep(100)
"""
    scop = sample("recurrence").transform("skew S0.0 S0.1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", child], **pipes) as process:
        process.stdin.write(pickle.dumps(scop))
        process.stdin.close()
        verdict, url = process.stdout.readline().decode().split()
        # As Ray ends its workers.
        if children_first:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            assert children
            for child in children:
                os.kill(int(child), signal.SIGKILL)
        process.kill()
    assert verdict == "illegal"
    with pytest.raises(ConnectionError):
        for _ in range(400):
            socket.create_connection(("127.0.0.1", url.rpartition(":")[2])).close()
            time.sleep(0.05)


def test_a_given_server_is_used_with_its_token_from_any_thread(monkeypatch):
    with serving(POLLY_JSCOP_TOKEN="secret") as url:
        scop = sample("product", polly_jscop.Service(url))
        with pytest.raises(polly_jscop.RequestError, match="token"):
            scop.code()
        monkeypatch.setenv("POLLY_JSCOP_TOKEN", "secret")
        assert b"secret" not in pickle.dumps(scop)
        with ThreadPoolExecutor(4) as pool:
            tiled = list(pool.map(lambda size: scop.transform(f"tile S0.0 {size}"), range(2, 20)))
        assert all(f"/{size})" in each.jscop["schedTree"] for size, each in enumerate(tiled, 2))
    with pytest.raises(polly_jscop.Error, match="no answer"):
        scop.code()


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        ("scop.transform('reverse S0.0')", 1, "step 1, `reverse S0.0`: illegal"),
        ("'skew S0.0 S0.1; tile S0.0 8 8'", 0, "legal"),
        ("scop.optimize('isl')", 0, "legal"),
        ("print('noise')", 0, "legal"),
        ("'tile S0.9 8'", 3, "no loop `S0.9`"),
        ("1 / 0", 3, "ZeroDivisionError"),
    ],
)
def test_a_decorated_function_is_a_scheduler(checkout, answer, status, words):
    code = f"import polly_jscop\n@polly_jscop.scheduler\ndef mine(scop):\n    return {answer}\n"
    (checkout / "mine.py").write_text(code)
    (checkout / "tools.toml").write_text("schedulers.mine.command = ['python3', 'mine.py']")
    command = ["optimize", SAMPLES / "recurrence.jscop", "--scheduler=mine", "--config=tools.toml"]
    assert words in run("polly-jscop", *command, status=status)
