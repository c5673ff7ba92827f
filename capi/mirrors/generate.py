"""Rewrites the files that repeat what accel.h declares."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import amalgam
import cpp
import exports
import go
import header
import internal
import python
import rust
from spelling import NOTICE

ROOT = Path(__file__).resolve().parents[2]

Mirror = Callable[[header.Header], Iterable[str]]

WHOLE_FILES: dict[str, Mirror] = {
    "capi/accel.def": exports.module_definition,
    "capi/amalgam/accel.cpp": amalgam.source,
    "capi/go/enums.go": go.constants,
    "capi/libaccel.map": exports.version_script,
    "capi/python/accel/_enums.py": python.enumerations,
    "capi/python/accel/_native.py": python.declarations,
    "capi/rust/src/enums.rs": rust.enumerations,
    "capi/rust/src/sys.rs": rust.sys,
    "capi/rust/src/sys/latest.rs": rust.latest,
    "src/model/enums.hpp": internal.enumerations,
}

# In these, only the lines between the two markers are generated.
MARKED_FILES: dict[str, Mirror] = {"include/accel/accel.hpp": cpp.enumerations}
BEGIN, END = f"// Begin: {NOTICE}\n", "// End of the generated code.\n"


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8") if (ROOT / path).exists() else ""


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def between_markers(path: str, text: str) -> str:
    before, _, rest = read(path).partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise header.Refusal(f"{path}: these two markers must be there, in order:\n{BEGIN}{END}")
    return before + BEGIN + text + END + after


def stale_files() -> dict[str, str]:
    """Each file that is out of date, with the text that it should have."""
    declared = header.parse((ROOT / header.PATH).read_text(encoding="utf-8"))
    texts = {path: text_of(mirror(declared)) for path, mirror in WHOLE_FILES.items()}
    for path, mirror in MARKED_FILES.items():
        texts[path] = between_markers(path, text_of(mirror(declared)))
    return {path: text for path, text in texts.items() if text != read(path)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev mirrors", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if any is stale")
    check = parser.parse_args().check
    try:
        stale = stale_files()
    except header.Refusal as refusal:
        sys.exit(str(refusal))
    if check and stale:
        names = text_of(f"{path} is stale" for path in stale)
        sys.exit(f"{names}Run ./dev mirrors, and commit the result.")
    for path, text in stale.items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
