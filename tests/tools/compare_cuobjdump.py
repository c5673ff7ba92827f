"""Compares the targets that we read with cuobjdump's. Run it as `./dev compare`."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from common import KERNEL, Tally, accel, nvcc_targets, output


def theirs(cuobjdump: str, file: Path) -> dict[str, int]:
    listing = subprocess.run(
        [cuobjdump, "-lelf", "-lptx", file], check=False, text=True, capture_output=True
    ).stdout
    images = re.findall(r"^(ELF|PTX) file +\d+: .*sm_(\w+)\.(?:cubin|ptx)$", listing, re.MULTILINE)
    return dict(Counter(("sm_" if kind == "ELF" else "compute_") + name for kind, name in images))


def ours(build: Path, file: Path) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for group in accel(build, "check", file, "--on", "9.0")["modules"]:
        for target in group["targets"]:
            # cuobjdump leaves out LTO IR, and the f of a cubin.
            if not target.startswith("lto_"):
                counts[target.removesuffix("f") if target.startswith("sm_") else target] += group[
                    "count"
                ]
    return dict(counts)


def built_by(nvcc: str, folder: Path) -> Iterator[Path]:
    def make(name: str, *flags: str | Path) -> Path:
        output(
            nvcc,
            "-ccbin",
            "g++",
            "-Wno-deprecated-gpu-targets",
            "-Xcompiler",
            "-fPIC",
            *flags,
            "-o",
            folder / name,
        )
        return folder / name

    targets = nvcc_targets(nvcc)
    for target in targets:
        yield make(f"{target}.cubin", "-cubin", f"-arch=sm_{target}", KERNEL)

    # nvcc refuses a family target beside the plain one of the same number.
    for kind, chosen in [
        ("plain", [t for t in targets if t.isdigit()]),
        ("a", [t for t in targets if t.endswith("a")]),
        ("f", [t for t in targets if t.endswith("f")]),
    ]:
        both = [f"-gencode=arch=compute_{t},code=[sm_{t},compute_{t}]" for t in chosen]
        for packing, flag in [("raw", "--no-compress"), ("packed", "-Xfatbin=-compress-all")]:
            yield make(f"{kind}-{packing}.fatbin", "-fatbin", flag, *both, KERNEL)
        plain = make(f"{kind}.o", "-c", *both, KERNEL)
        separate = make(f"{kind}-rdc.o", "-c", "-rdc=true", *both, KERNEL)
        yield from (plain, separate)
        yield make(f"{kind}.a", "-lib", plain, separate)
        yield make(f"{kind}.so", "-shared", *both, plain)
        yield make(f"{kind}-rdc.so", "-shared", *both, separate)

    lto = make("lto.o", "-c", "-rdc=true", "-arch=sm_80", "-dlto", KERNEL)
    yield lto
    yield make("lto.so", "-shared", "-arch=sm_80", "-dlto", lto)
    (folder / "main.cpp").write_text("int main() {}\n")
    yield make("program", "-arch=sm_86", KERNEL, folder / "main.cpp")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--cuobjdump", required=True)
    parser.add_argument("--nvcc", action="append", default=[])
    parser.add_argument("--files", nargs="*", type=Path, default=[])
    arguments = parser.parse_args()

    tally = Tally()

    def compare(file: Path) -> None:
        tally.compare(file.name, ours(arguments.build, file), theirs(arguments.cuobjdump, file))

    for file in arguments.files:
        compare(file)
    for nvcc in arguments.nvcc:
        with tempfile.TemporaryDirectory() as folder:
            for file in built_by(nvcc, Path(folder)):
                compare(file)
    return tally.finish()


if __name__ == "__main__":
    sys.exit(main())
