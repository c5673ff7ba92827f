"""Packs what ./dev package has built, and prints the file's path."""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "build/dist"
VERSION = re.findall(r"(?m)^  version: '(.*)',$", (ROOT / "meson.build").read_text())[0]
LITTER = shutil.ignore_patterns("target", "__pycache__", ".*")

# Debian's packages of what is compiled in.
IN_THE_LIBRARY = ["libfmt-dev", "nlohmann-json3-dev", "libvulkan-dev", "opencl-c-headers"]
IN_THE_BINARIES = {
    "linux": [*IN_THE_LIBRARY, "libcli11-dev", "libstdc++6"],
    "windows": [*IN_THE_LIBRARY, "libcli11-dev", "mingw-w64-common", "gcc-mingw-w64-base"],
}
THIRD_PARTY = re.compile(r"(?:.*/include/)((?:fmt|nlohmann|CL|vulkan|vk_video)/.*)")

BUILDS = {"linux": ROOT / "build/portable", "windows": ROOT / "build/windows"}
NATIVE_FILES = {
    "linux": ["lib/libaccel.so.1", "libexec/accel/accel-probe", "bin/accel"],
    "windows": ["bin/accel.dll", "bin/accel-probe.exe", "bin/accel.exe"],
}


def run(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def add_licences(ours: Path, others: Path, packages: Iterable[str]) -> None:
    copy(ROOT / "LICENSE", ours / "LICENSE")
    for name in packages:
        copy(Path("/usr/share/doc", name, "copyright"), others / f"{name}.txt")


def install(system: str, folder: Path) -> Path:
    run("meson", "install", "-C", BUILDS[system], "--no-rebuild", "--strip", "--destdir", folder)
    if system == "linux":
        # conda's compiler writes its own folder into each file's search path.
        library, helper, command = (folder / name for name in NATIVE_FILES[system])
        run("patchelf", "--remove-rpath", library.resolve(), helper)
        run("patchelf", "--set-rpath", "$ORIGIN/../lib", command)
    return folder


def tarball(folder: Path) -> Path:
    file = DIST / f"{folder.name}.tar.gz"
    run(
        "tar", "--owner=0", "--group=0", "--sort=name", "-czf", file, folder.name, cwd=folder.parent
    )
    return file


def add_sources(package: Path) -> None:
    """The library's sources and the headers that they need, laid out as in a checkout."""
    flags = ["-std=c++20", "-Icapi/amalgam", "-Iinclude", "-Isrc"]
    needed = shlex.split(run("g++", *flags, "-M", "capi/amalgam/accel.cpp").replace("\\\n", " "))
    ours = [
        *ROOT.glob("capi/*.[ch]pp"),
        *ROOT.glob("capi/amalgam/*"),
        ROOT / "include/accel/accel.h",
    ]
    ours += (path for path in ROOT.glob("src/**/*.[ch]pp") if path.parent != ROOT / "src/cli")
    for path in ours:
        copy(path, package / "libaccel" / path.relative_to(ROOT))
    theirs = [found for found in map(THIRD_PARTY.fullmatch, needed) if found]
    for found in theirs:
        copy(Path(found[0]), package / "libaccel/third_party" / found[1])
    add_licences(package, package / "licences", IN_THE_LIBRARY)
    copy(ROOT / "docs/bindings.md", package / "README.md")


def make_linux(scratch: Path) -> Path:
    folder = install("linux", scratch / f"libaccel-{VERSION}-linux-x86_64")
    add_licences(folder, folder / "licences", IN_THE_BINARIES["linux"])
    copy(ROOT / "docs/packaging.md", folder / "README.md")
    return tarball(folder)


def make_windows(scratch: Path) -> Path:
    folder = install("windows", scratch / f"libaccel-{VERSION}-windows-x86_64")
    shutil.rmtree(folder / "share")
    add_licences(folder, folder / "licences", IN_THE_BINARIES["windows"])
    copy(ROOT / "docs/windows.md", folder / "README.md")
    return Path(shutil.make_archive(str(DIST / folder.name), "zip", folder))


def make_crate(scratch: Path) -> Path:
    crate = Path(shutil.copytree(ROOT / "capi/rust", scratch / "crate", ignore=LITTER))
    add_sources(crate)
    run("cargo", "package", "-q", "--offline", "--no-verify", "--target-dir=target", cwd=crate)
    return Path(shutil.copy(crate / f"target/package/accel-{VERSION}.crate", DIST))


def make_go(scratch: Path) -> Path:
    module = scratch / f"libaccel-{VERSION}-go"
    shutil.copytree(ROOT / "capi/go", module, ignore=LITTER)
    add_sources(module)
    (module / "installed.go").unlink()
    for file in module.glob("vendored.*"):
        text = file.read_text().removeprefix("//go:build accel_vendored\n\n")
        file.write_text(text.replace("${SRCDIR}/../..", "${SRCDIR}/libaccel"))
    (module / "sources.go").write_text(
        'package accel\n\nimport "embed"\n\n'
        "// This makes `go mod vendor` keep the two folders. The linker leaves them out of programs.\n"
        "//\n//go:embed libaccel licences\nvar _ embed.FS\n"
    )
    return tarball(module)


def pack_wheel(system: str, platform: str, scratch: Path, into: Path) -> Path:
    """The same files and metadata as meson-python gives, around binaries that are built already."""
    # Only the environment that ./dev makes for wheels has these two.
    import pyproject_metadata
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project["project"] |= {"version": VERSION, "dynamic": []}
    metadata = pyproject_metadata.StandardMetadata.from_pyproject(project, ROOT)

    package = Path(
        shutil.copytree(ROOT / "capi/python/accel", scratch / "wheel/accel", ignore=LITTER)
    )
    installed = install(system, scratch / "installed")
    for name in NATIVE_FILES[system]:
        shutil.copy(installed / name, package)
    if system == "linux":
        run("patchelf", "--set-rpath", "$ORIGIN", package / "accel")

    info = package.with_name(f"libaccel-{VERSION}.dist-info")
    add_licences(info / "licenses", info / "licenses", IN_THE_BINARIES[system])
    scripts = "".join(f"{name} = {target}\n" for name, target in metadata.scripts.items())
    (info / "METADATA").write_bytes(bytes(metadata.as_rfc822()))
    (info / "entry_points.txt").write_text(f"[console_scripts]\n{scripts}")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: libaccel\nRoot-Is-Purelib: false\nTag: py3-none-{platform}\n"
    )
    run(sys.executable, "-m", "wheel", "pack", "-d", into, package.parent)
    return into / f"libaccel-{VERSION}-py3-none-{platform}.whl"


def make_linux_wheel(scratch: Path) -> Path:
    platform = "manylinux_2_28_x86_64"
    wheel = pack_wheel("linux", "linux_x86_64", scratch, scratch)
    # It gives the tag only to a wheel that deserves it.
    run("auditwheel", "repair", "--plat", platform, "--only-plat", "-w", DIST, wheel)
    return DIST / wheel.name.replace("linux_x86_64", platform)


def make_windows_wheel(scratch: Path) -> Path:
    return pack_wheel("windows", "win_amd64", scratch, DIST)


MAKERS = {
    "linux": make_linux,
    "windows": make_windows,
    "linux-wheel": make_linux_wheel,
    "windows-wheel": make_windows_wheel,
    "crate": make_crate,
    "go": make_go,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=MAKERS)
    maker = MAKERS[parser.parse_args().package]
    DIST.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        print(maker(Path(scratch)))


if __name__ == "__main__":
    main()
