import json
import os
import re
import tomllib

import pytest
from conftest import BINARY, ROOT, run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The Debian package, unpacked."""
    folder = tmp_path_factory.mktemp("deb")
    run(ROOT / "scripts/deb", folder)
    (package,) = folder.glob("*.deb")
    assert "clang-22" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder)
    return folder / "usr"


def test_the_version_names_llvms_and_isls():
    llvm = run("llvm-config-22", "--version").strip()
    assert run("polly-jscop", "--version").splitlines()[1:] == [f"LLVM {llvm}", "isl 0.27"]


def test_the_packaged_program_passes_its_own_examination(installed):
    variables = {**os.environ, "XDG_CACHE_HOME": str(installed.parent / "cache")}
    findings = json.loads(run(installed / "bin/polly-jscop", "doctor", "--json", env=variables))
    assert [finding for finding in findings if not finding["works"]] == []


@pytest.mark.parametrize(
    ("variable", "status", "words"),
    [
        ("POLLY_JSCOP_CLANG", 2, "FAILED  C and C++: cannot find"),
        ("POLLY_JSCOP_FLANG", 0, "missing Fortran: cannot find"),
        ("POLLY_JSCOP_CONFIG", 2, "FAILED  schedulers: /nowhere"),
    ],
)
def test_the_doctor_says_what_is_wrong(variable, status, words):
    assert words in run(BINARY, "doctor", env={**os.environ, variable: "/nowhere"}, status=status)


def test_the_package_has_the_licences_of_what_it_links(installed):
    notices = (installed / "share/doc/polly-jscop/copyright").read_text()
    titles = set(re.findall(r"^([\w-]+)(?: \d\S* \(.*\))?$", notices, re.MULTILINE))
    assert {"isl", "imath", "inkwell", "tokio", "serde"} <= titles
    manifest = tomllib.loads((ROOT / "cli/Cargo.toml").read_text())
    assert {name for name in manifest["dependencies"] if not name.startswith("jscop-")} <= titles
    assert "Michael J. Fromberger" in notices


def test_the_package_has_man_pages(installed):
    assert "tune" in run("man", "--manpath", installed / "share/man", "polly-jscop")
    assert "--schedules" in run("man", "--manpath", installed / "share/man", "polly-jscop-cc")


@pytest.mark.parametrize(
    ("words", "completed"),
    [("tu", "tune"), ("optimize --scri", "--script"), ("c++ --str", "--strict")],
)
def test_bash_completes_commands_and_options(installed, words, completed):
    script = f"""
        source {installed}/share/bash-completion/completions/polly-jscop
        COMP_WORDS=(polly-jscop {words}) COMP_CWORD={len(words.split())}
        complete=$(complete -p polly-jscop | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        $complete polly-jscop "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}"
    """
    assert run("bash", "-c", script).strip() == completed
