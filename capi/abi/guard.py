"""Records libaccel's ABI, and finds what a library and its header break of a record.

A record is two files: abidw's description of the functions and structs, and a list of the
constants, which are macros and anonymous enumerators and so leave no trace in the library.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

BASELINE = Path(__file__).resolve().parent
INCLUDE = BASELINE.parents[1] / "include"
CORPUS = "libaccel.abi"
CONSTANTS = "constants.txt"

# abidiff's exit status is a set of bits.
TOOL_FAILED = 1 | 2


def record(library: Path, include: Path, folder: Path) -> None:
    (folder / CORPUS).write_text(_corpus(library, include))
    (folder / CONSTANTS).write_text(_constants(include))


def breaks(folder: Path) -> str:
    """What the record in `folder` breaks of the baseline, as a report. Additions break nothing."""
    lost = sorted(_lines(BASELINE) - _lines(folder))
    report = "".join(f"changed or removed: {line}\n" for line in lost)
    with tempfile.NamedTemporaryFile(suffix=".abi") as trimmed:
        _without_appended_fields(folder / CORPUS).write(trimmed.name)
        command = ["abidiff", "--no-default-suppression", "--no-added-syms", "--harmless"]
        result = subprocess.run(
            [*command, BASELINE / CORPUS, trimmed.name], capture_output=True, text=True, check=False
        )
    if result.returncode < 0 or result.returncode & TOOL_FAILED:
        raise RuntimeError(f"abidiff failed: {result.stderr}")
    return report + (result.stdout if result.returncode else "")


def names(folder: Path) -> set[str]:
    """Every function, field and constant that a record describes."""
    corpus = ElementTree.parse(folder / CORPUS)
    functions = {f.attrib["name"] for f in corpus.iterfind(".//function-decl[@elf-symbol-id]")}
    fields = {
        f"{struct.get('name')}.{field.get('name')}"
        for struct in _structs(corpus)
        for field in struct.iter("var-decl")
    }
    return functions | fields | {line.split(" = ")[0] for line in _lines(folder)}


def _corpus(library: Path, include: Path) -> str:
    command: list[str | Path] = [
        "abidw",
        *("--headers-dir", include, "--drop-private-types", "--exported-interfaces-only"),
        *("--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--short-locs"),
        *("--no-architecture", "--no-elf-needed", "--no-parameter-names", "--drop-undefined-syms"),
        *("--type-id-style", "hash"),
    ]
    corpus = subprocess.check_output([*command, library], text=True)
    # With no debug information abidiff compares only symbol names, and passes.
    if "<function-decl" not in corpus:
        raise RuntimeError(f"{library} has no debug information")
    return corpus


def _constants(include: Path) -> str:
    header = re.sub(r"/\*.*?\*/", "", (include / "accel/accel.h").read_text(), flags=re.DOTALL)
    found = [a or b for a, b in re.findall(r"#define (ACCEL_\w+) |(ACCEL_\w+) =", header)]
    numbers = [n for n in found if n not in ("ACCEL_API", "ACCEL_SONAME", "ACCEL_VERSION")]
    numbers += ["ACCEL_MAKE_VERSION(1, 2, 3)", "ACCEL_BACKEND_BIT(3)"]
    source = "#include <accel/accel.h>\n#include <stdio.h>\nint main(void) {\n"
    source += 'puts("ACCEL_SONAME = " ACCEL_SONAME);\n'
    source += "".join(f'printf("{n} = %lld\\n", (long long){n});\n' for n in numbers) + "}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "constants")
        command: list[str | Path] = ["cc", "-I", include, "-xc", "-", "-o", program]
        subprocess.run(command, input=source, text=True, check=True)
        return subprocess.check_output([program], text=True)


def _lines(folder: Path) -> set[str]:
    return set((folder / CONSTANTS).read_text().splitlines())


def _structs(corpus: ElementTree.ElementTree) -> list[ElementTree.Element]:
    return corpus.findall(".//class-decl[@size-in-bits]")


# abidiff's own suppression for this, has_data_member_inserted_at, hides every other change to a
# struct that has also grown.
def _without_appended_fields(path: Path) -> ElementTree.ElementTree:
    baseline = _structs(ElementTree.parse(BASELINE / CORPUS))
    sizes = {struct.get("name"): int(struct.attrib["size-in-bits"]) for struct in baseline}
    corpus = ElementTree.parse(path)
    for struct in _structs(corpus):
        size = sizes.get(struct.get("name"))
        if size is None or int(struct.attrib["size-in-bits"]) <= size:
            continue
        struct.set("size-in-bits", str(size))
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= size:
                struct.remove(member)
    return corpus
