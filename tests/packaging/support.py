"""What the packaging tests share. ACCEL_BUILD names a Meson build folder that is already built."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs/examples"
MACHINE = ROOT / "capi/rust/tests/machine.json"
DIST = ROOT / "build/dist"
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libaccel-dev"
GO = {"CGO_ENABLED": "1", "GOFLAGS": "-buildvcs=false", "GOPROXY": "off"}
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# The examples ask for 12 GiB. Of MACHINE's GPUs the RTX 4090 beats the T4, the GTX 1650 has 4 GB,
# and the H100 is in prohibited mode.
EXPECTED = [
    "cuda:1 in bf16",
    "  cuda:0 outranked",
    "  cuda:1 selected",
    "  cuda:2 not-enough-memory",
    "  cuda:3 not-usable",
    "  cpu:0 wrong-type",
]


def attempt(*command, env=None, **options):
    """Runs a command with none of the caller's ACCEL_ variables."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("ACCEL_")}
    inherited.pop("DESTDIR", None)
    merged = inherited | {k: str(v) for k, v in (env or {}).items()}
    return subprocess.run(
        command, env=merged, capture_output=True, text=True, timeout=1800, check=False, **options
    )


def run(*command, **options):
    """The output of a command that must succeed."""
    result = attempt(*command, **options)
    if result.returncode != 0:
        line = shlex.join(map(str, command))
        raise AssertionError(f"{line} gave {result.returncode}\n{result.stdout}{result.stderr}")
    return result.stdout


def require(*tools):
    missing = [tool for tool in tools if shutil.which(tool) is None]
    if missing:
        raise unittest.SkipTest(f"not installed: {', '.join(missing)}")


def introspect(build, topic):
    return json.loads((build / f"meson-info/intro-{topic}.json").read_text())


def options_of(build):
    return {option["name"]: option["value"] for option in introspect(build, "buildoptions")}


def shared_build():
    """The build under test, if ordinary programs of this machine can load its library."""
    if not os.environ.get("ACCEL_BUILD"):
        raise unittest.SkipTest("ACCEL_BUILD does not name a build folder")
    build = Path(os.environ["ACCEL_BUILD"]).resolve()
    options = options_of(build)
    if options["default_library"] == "static":
        raise unittest.SkipTest("the build has no shared library")
    if options.get("b_sanitize", "none") not in ("none", []) or options.get("b_coverage"):
        raise unittest.SkipTest("the build is instrumented")
    if re.search(r"(?m)^cross_file", (build / "meson-private/cmd_line.txt").read_text()):
        raise unittest.SkipTest("the build is for another machine")
    return build


def header_text():
    text = (ROOT / "include/accel/accel.h").read_text()
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def header_functions():
    return set(re.findall(r"(?m)^ACCEL_API [^(]*?(\w+)\(", header_text()))


def exports(library):
    rows = [line.split() for line in run("nm", "-D", "--defined-only", library).splitlines()]
    # The absolute symbols are the version script's nodes.
    return {name.split("@")[0] for _, kind, name in rows if kind != "A"}


def needed(binary):
    """The libraries that it needs, without their versions: libc, libstdc++."""
    return set(re.findall(r"NEEDED\s+(\S+?)\.so", run("objdump", "-p", binary)))


def copy_sources(folder):
    litter = shutil.ignore_patterns("target", "__pycache__")
    for name in ("capi", "docs", "include", "src", "tests"):
        shutil.copytree(ROOT / name, folder / name, ignore=litter)
    for name in ("meson.build", "meson_options.txt", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def git_repository(folder):
    """Of the sources as they are, committed or not."""
    git = ["git", "-C", copy_sources(folder)]
    git += ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Sources")
    return folder


def newest(pattern):
    return max(DIST.glob(pattern), key=os.path.getmtime)


def unpack(pattern, folder):
    """Unpacks one of ./dev package's files, and returns a tarball's top folder or else `folder`."""
    folder.mkdir(parents=True)
    if pattern.endswith((".zip", ".whl")):
        shutil.unpack_archive(newest(pattern), folder, "zip")
        return folder
    run("tar", "-xf", newest(pattern), "-C", folder)
    (top,) = folder.iterdir()
    return top


def rust_project(folder, source, example="alone"):
    folder.mkdir()
    shutil.copy(EXAMPLES / f"{example}.rs", folder)
    (folder / "Cargo.toml").write_text(
        f'[package]\nname = "{example}"\nversion = "0.0.0"\nedition = "2021"\n'
        f'[[bin]]\nname = "{example}"\npath = "{example}.rs"\n'
        f"[dependencies]\naccel = {{ {source} }}\n"
    )
    return folder


def go_project(folder, module, example="alone"):
    folder.mkdir()
    shutil.copy(EXAMPLES / f"{example}.go", folder)
    (folder / "go.mod").write_text(
        f"module {example}\ngo 1.19\nrequire libaccel/accel v0.0.0\n"
        f'replace libaccel/accel => "{module}"\n'
    )
    return folder


def simulated_gpus(folder, library):
    """The variables that give a program a simulated driver, with a T4 and an RTX 4090."""
    with open(ROOT / "tests/data/gpus.csv", encoding="utf-8") as table:
        rows = {row["name"]: row for row in csv.DictReader(table)}
    lines = []
    for name in ("Tesla T4", "NVIDIA GeForce RTX 4090"):
        lines += [
            "[cuda.device]",
            *(f"{key}={value}" for key, value in rows[name].items() if value),
        ]
    (folder / "machine").write_text("\n".join(lines) + "\n")
    return {"ACCEL_CUDA_LIBRARY": library, "SIM_MACHINE": folder / "machine"}


class Prefix:
    """An installed libaccel."""

    def __init__(self, path, options):
        self.path = path
        self.lib = path / options["libdir"]
        self.library = self.lib / "libaccel.so.1"
        self.include = path / options["includedir"]
        self.cli = path / options["bindir"] / "accel"
        self.helper = path / options["libexecdir"] / "accel/accel-probe"
        self.manual = path / options["mandir"] / "man1/accel.1"
        self.env = {"PKG_CONFIG_PATH": self.lib / "pkgconfig", "LD_LIBRARY_PATH": self.lib}

    @classmethod
    def moved(cls, build, folder):
        """Installs under `folder`, and then moves the prefix to another depth."""
        options = options_of(build)
        stage, path = folder / "stage", folder / "moved"
        run("meson", "install", "-C", build, "--no-rebuild", "--destdir", stage)
        (stage / options["prefix"].lstrip("/")).rename(path)
        return cls(path, options)

    def flags(self, *options):
        return shlex.split(run("pkg-config", *options, "accel", env=self.env))

    def compile(self, compiler, source, program, *flags):
        """`compiler` is a command, with its language standard."""
        run(*compiler.split(), *WARNINGS, source, "-o", program, *self.flags("--cflags"), *flags)
        return program

    def cmake(self, source, folder):
        return cmake_project(source, folder, self.path) / "consumer"


def cmake_project(source, folder, prefix, *options):
    """Builds one C file as a CMake project that knows no C++, and returns the build folder."""
    folder.mkdir()
    shutil.copy(source, folder / "main.c")
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\n"
        "project(consumer C)\n"
        "find_package(accel 1.0 REQUIRED)\n"
        "add_executable(consumer main.c)\n"
        "target_link_libraries(consumer PRIVATE accel::accel)\n"
    )
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options)
    run("cmake", "--build", folder / "build")
    return folder / "build"


class Case(unittest.TestCase):
    """Has a folder outside the checkout."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="accel-packaging-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    def assert_picks_the_4090(self, program, env=None):
        """Runs one of the pick examples on MACHINE, and returns what it printed."""
        output = run(program, env=(env or {}) | {"ACCEL_SNAPSHOT": MACHINE}, cwd=self.folder)
        self.assertEqual([line.split(": ")[0] for line in output.splitlines()], EXPECTED)
        return output
