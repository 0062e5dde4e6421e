import os
import runpy
import sys
import tempfile
from pathlib import Path

from conftest import ROOT, run


def test_the_search_runs_on_a_local_ray():
    # Short, because Ray puts sockets there.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:
        # With no such file, Ray asks cloud metadata servers where it is, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        on_loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        variables = {**os.environ, **on_loopback, "HOME": home, "RAY_TMPDIR": home}
        variables.pop("RAY_ADDRESS", None)
        output = run(sys.executable, ROOT / "examples/python/ray_search.py", "4", env=variables)
    assert " of 4 schedules are legal" in output
    assert "as fast as the original loops" in output


def test_the_example_gives_ray_a_cluster_file_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    # Only the definitions are read, so no Ray is started.
    example = runpy.run_path(str(ROOT / "examples/python/ray_search.py"))
    with example["home_with_cluster_file"]():
        assert "type: local" in run("sh", "-c", "cat ~/ray_bootstrap_config.yaml")
        lent = Path.home()
    assert Path.home() == tmp_path
    assert not lent.exists()
    assert not list(tmp_path.iterdir())
