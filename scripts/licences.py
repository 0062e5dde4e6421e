"""Prints the notices of all that is linked into the program and its plugin."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NOTICE_NAME = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)", re.IGNORECASE)
RULE = "=" * 78

HEAD = """\
polly-jscop holds the works below, each under the terms that follow its name.

It also holds parts of Rust's standard library (The Rust Project Developers, MIT OR Apache-2.0),
and code from LLVM's headers (Apache-2.0 WITH LLVM-exception). On Debian and Ubuntu, the Apache
licence is in /usr/share/common-licenses/Apache-2.0.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def linked() -> set[tuple[str, str]]:
    """The name and version of each crate that is built into the binaries."""
    packages = ["--package=polly-jscop", "--package=jscop-plugin"]
    tree = cargo("tree", *packages, "--edges=normal,no-proc-macro", "--prefix=none")
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def texts_in(folder: Path) -> list[str]:
    files = sorted(file for file in folder.iterdir() if NOTICE_NAME.match(file.name))
    return [file.read_text(errors="replace").strip() for file in files if file.is_file()]


def texts_of(package: dict[str, Any], packages: list[dict[str, Any]]) -> list[str]:
    """A crate that is published without its licence may have a sibling that has it."""
    home = package["repository"]
    siblings = [other for other in packages if home and other["repository"] == home]
    for candidate in [package, *siblings]:
        if texts := texts_in(Path(candidate["manifest_path"]).parent):
            return texts
    if "Apache-2.0" in package["license"] and "AND" not in package["license"]:
        return ["Taken under the Apache licence, version 2.0."]
    if package["license"] == "MIT":
        model = Path(next(iter(packages_named("isl-rs", packages)))["manifest_path"]).parent
        terms = texts_in(model / "isl")[0].partition("Permission is hereby granted")
        holders = ", ".join(package["authors"]) or f"the authors of {package['name']}"
        return [f"Copyright (c) {holders}\n\n{terms[1]}{terms[2]}"]
    sys.exit(f"{package['name']} {package['version']} has no licence text")


def packages_named(name: str, packages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [package for package in packages if package["name"] == name]


def main() -> None:
    packages = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    isl = Path(packages_named("isl-rs", packages)[0]["manifest_path"]).with_name("isl")
    allocator = Path(packages_named("libmimalloc-sys", packages)[0]["manifest_path"])
    works: dict[str, list[str]] = defaultdict(list)
    for folder in [isl, isl / "imath", allocator.with_name("mimalloc")]:
        works[texts_in(folder)[0]].append(folder.name)
    wanted = linked()
    for package in packages:
        if package["source"] and (package["name"], package["version"]) in wanted:
            title = f"{package['name']} {package['version']} ({package['license']})"
            for text in texts_of(package, packages):
                works[text].append(title)
    print(HEAD)
    for text, titles in works.items():
        print(RULE, *titles, RULE, "", text, "", sep="\n")


if __name__ == "__main__":
    main()
