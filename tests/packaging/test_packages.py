"""What ./dev package makes, and the git URL, used outside the checkout with no libaccel installed.

Most of these compile the whole library on one core, so they are all started at the beginning.
"""

import json
import os
import re
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import support
from support import EXAMPLES, ROOT, TOOLS, attempt, run

BEST = "cuda:1 NVIDIA GeForce RTX 4090\n"
WHEEL = "libaccel-*-py3-none-manylinux_2_28_x86_64.whl"
THIRD_PARTY = ("fmt", "nlohmann", "CL", "vulkan", "vk_video")

# Go's runtime then has a poller, signal handlers and a thread that prints.
BUSY_INITIALISER = """package main

import ("fmt"; "os"; "os/signal"; "time")

func init() {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	reader, writer, _ := os.Pipe()
	go func() {
		for ; ; time.Sleep(time.Millisecond) {
			writer.WriteString("x")
			reader.Read(make([]byte, 1))
			fmt.Fprint(os.Stderr, "tick")
		}
	}()
	time.Sleep(5 * time.Millisecond)
}
"""


class Packages(support.Case):
    @classmethod
    def setUpClass(cls):
        build = support.shared_build()
        super().setUpClass()
        cls.url = support.git_repository(cls.folder / "a checkout").as_uri()
        cls.driver = support.simulated_gpus(cls.folder, build / "tests/sim/libcuda.so.1")

        # The packages must bring these headers, so the machine's own are hidden behind traps.
        for name in THIRD_PARTY:
            for header in Path("/usr/include", name).rglob("*.h*"):
                trap = cls.folder / "traps" / header.relative_to("/usr/include")
                trap.parent.mkdir(parents=True, exist_ok=True)
                trap.write_text("#error the package lacks this header\n")
        cls.only_a_compiler = {"CPLUS_INCLUDE_PATH": cls.folder / "traps", "PKG_CONFIG": "absent"}
        cls.env = support.GO | {
            "CARGO_HOME": cls.folder / "cargo",
            "PKG_CONFIG_LIBDIR": cls.folder / "absent",
        }

        pool = ThreadPoolExecutor(os.cpu_count())
        cls.addClassCleanup(pool.shutdown, cancel_futures=True)
        builds = (cls.pip_from_git, cls.module, cls.go_checkout, cls.crate, cls.cargo_from_git)
        cls.built = {each.__name__: pool.submit(each) for each in builds}

    @classmethod
    def crate(cls):
        crate = support.unpack("accel-*.crate", cls.folder / "crate")
        project = support.rust_project(cls.folder / "from crate", f'path = "{crate}"')
        run("cargo", "build", "--offline", cwd=project, env=cls.env | cls.only_a_compiler)
        return project / "target/debug/alone"

    @classmethod
    def cargo_from_git(cls):
        """With the feature, which must pass over a library that is installed."""
        source = f'git = "{cls.url}", features = ["vendored"]'
        project = support.rust_project(cls.folder / "from git", source)
        installed = {"ACCEL_LIB_DIR": support.shared_build()}
        run("cargo", "build", cwd=project, env=cls.env | installed)
        return project / "target/debug/alone"

    @classmethod
    def module(cls):
        module = support.unpack("libaccel-*-go.tar.gz", cls.folder / "module")
        project = support.go_project(cls.folder / "from module", module)
        (project / "busy.go").write_text(BUSY_INITIALISER)
        env = cls.env | cls.only_a_compiler
        run("go", "mod", "vendor", cwd=project, env=env)
        shutil.rmtree(module)
        run("go", "build", cwd=project, env=env)
        return project / "alone"

    @classmethod
    def go_checkout(cls):
        module = cls.folder / "a checkout/capi/go"
        project = support.go_project(cls.folder / "from checkout", module)
        run("go", "build", "-tags=accel_vendored", cwd=project, env=cls.env)
        return project / "alone"

    @classmethod
    def pip_from_git(cls):
        # The environment has meson-python, so pip needs no index. Unoptimised, it is quicker.
        venv, tools = cls.folder / "pip from git", TOOLS / "wheels/bin"
        run(tools / "python", "-m", "venv", "--without-pip", "--system-site-packages", venv)
        run(
            *(venv / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation"),
            *("-Csetup-args=-Doptimization=0", f"git+{cls.url}"),
            env={"PATH": f"{os.environ['PATH']}:{tools}", "MESON": tools / "meson"},
        )
        return venv

    def assert_selects_with_isolation(self, *command, driver=None):
        env = driver or self.driver
        self.assertEqual(run(*command, env=env, cwd="/"), BEST)
        for fault in ("crash", "abort"):
            broken = self.folder / "broken"
            broken.write_text(f"[cuda]\non_init={fault}\n")
            self.assertRegex(run(*command, env=env | {"SIM_MACHINE": broken}, cwd="/"), "^cpu:0 ")

    def assert_works_alone(self, name):
        empty = self.folder / f"only {name}"
        empty.mkdir()
        program = shutil.move(self.built[name].result(), empty)
        self.assertNotIn("libaccel", support.needed(program))
        self.assert_selects_with_isolation(program)
        return Path(program)

    def assert_has_the_module_and_the_command(self, venv):
        code = "import accel; d = accel.select(dtype='bf16'); print(d.id, d.name)"
        self.assert_selects_with_isolation(venv / "bin/python", "-c", code)
        self.assertEqual(run(venv / "bin/accel", "select", env=self.driver), "cuda:1\n")
        self.assertEqual(
            attempt(
                venv / "bin/accel", "select", "--no-fallback", "--count=3", env=self.driver
            ).returncode,
            1,
        )

    def test_the_crate_needs_only_a_compiler(self):
        self.assert_works_alone("crate")

    def test_cargo_builds_it_from_a_git_url(self):
        self.assert_works_alone("cargo_from_git")

    def test_the_go_module_needs_only_a_compiler_even_when_it_is_vendored(self):
        program = self.assert_works_alone("module")
        self.assertNotIn(b"#pragma once", program.read_bytes())

    def test_a_go_checkout_compiles_the_sources_under_its_tag(self):
        self.assert_works_alone("go_checkout")

    def test_pip_builds_it_from_a_git_url(self):
        self.assert_has_the_module_and_the_command(self.built["pip_from_git"].result())

    def test_a_crate_that_cannot_be_built_says_why(self):
        crate = support.unpack("accel-*.crate", self.folder / "no compiler")
        env = self.env | {"CXX": "absent-compiler"}
        self.assertIn("needs absent-compiler", attempt("cargo", "check", cwd=crate, env=env).stderr)
        shutil.rmtree(crate / "libaccel")
        self.assertIn(
            "lacks libaccel's sources", attempt("cargo", "check", cwd=crate, env=env).stderr
        )

    def test_the_wheel_installs_and_passes_its_tests_from_python_3_9_on(self):
        for environment in ("python39", "wheels"):
            with self.subTest(environment):
                venv = self.folder / f"venv of {environment}"
                run(TOOLS / environment / "bin/python", "-m", "venv", venv)
                run(
                    venv / "bin/python", "-m", "pip", "install", "--no-index", support.newest(WHEEL)
                )
                self.assert_has_the_module_and_the_command(venv)
                tests = attempt(
                    *(venv / "bin/python", "-m", "unittest", "discover"),
                    *("-s", ROOT / "capi/python/tests"),
                    env={"SIM_CUDA": self.driver["ACCEL_CUDA_LIBRARY"]},
                    cwd=self.folder,
                )
                self.assertRegex(tests.stderr, r"\nRan \d\d+ tests.*\n\nOK\n$")

    def test_the_wheel_is_manylinux_2_28_and_needs_no_other_package(self):
        wheel = support.newest(WHEEL)
        shown = " ".join(run(TOOLS / "wheels/bin/auditwheel", "show", wheel).split())
        (glibc,) = re.findall(r'consistent with [^"]*"manylinux_2_(\d+)_x86_64"', shown)
        self.assertLessEqual(int(glibc), 28)
        with zipfile.ZipFile(wheel) as files:
            (metadata,) = (name for name in files.namelist() if name.endswith("/METADATA"))
            self.assertIn("accel/py.typed", files.namelist())
            self.assertIn(b"Requires-Python: >=3.9\n", files.read(metadata))
            self.assertNotIn(b"Requires-Dist", files.read(metadata))

    def test_the_tarball_and_the_wheel_run_on_glibc_2_28_itself(self):
        libc = TOOLS / "portable/x86_64-conda-linux-gnu/sysroot/lib64"
        self.assertIn("version 2.28", run(libc / "ld-linux-x86-64.so.2", libc / "libc.so.6"))
        old_driver = self.folder / "libcuda-2.28.so"
        run(
            *(TOOLS / "portable/bin/x86_64-conda-linux-gnu-g++", "-std=c++20", "-shared", "-fPIC"),
            *("-static-libstdc++", "-static-libgcc", f"-I{ROOT}/tests", "-o", old_driver),
            ROOT / "tests/sim/cuda.cpp",
        )
        env = self.driver | {"ACCEL_CUDA_LIBRARY": old_driver}
        for pattern in ("libaccel-*-linux-x86_64.tar.gz", WHEEL):
            folder = self.folder / "old" / pattern[-3:]
            support.unpack(pattern, folder)
            files = {path.name: path for path in folder.rglob("*accel*") if path.is_file()}
            for name in ("libaccel.so.1", "accel-probe", "accel"):
                runtimes = {"libc", "libm", "libdl", "libpthread", "ld-linux-x86-64", "libaccel"}
                self.assertEqual(support.needed(files[name]) - runtimes, set(), name)
                for path in re.findall(r"R(?:UN)?PATH +(.*)", run("objdump", "-p", files[name])):
                    self.assertRegex(path, r"^\$ORIGIN[^:]*$")
            self.assertEqual(support.exports(files["libaccel.so.1"]), support.header_functions())
            for name in ("accel-probe", "accel"):
                files[name].chmod(0o755)
                patch = (TOOLS / "wheels/bin/patchelf", files[name])
                run(*patch, "--set-interpreter", libc / "ld-linux-x86-64.so.2")
                run(*patch, "--force-rpath", "--add-rpath", libc)
            chosen = json.loads(run(files["accel"], "select", "--json", env=env))
            self.assertEqual(chosen["candidates"][1]["code"], "selected")

    def test_a_c_program_links_the_tarball_and_needs_no_helper(self):
        path = support.unpack("libaccel-*-linux-x86_64.tar.gz", self.folder / "tarball")
        folders = {"libdir": "lib", "includedir": "include", "bindir": "bin"}
        prefix = support.Prefix(path, folders | {"libexecdir": "libexec", "mandir": "share/man"})
        self.assertEqual(run(prefix.cli, "select", env=self.driver), "cuda:1\n")
        prefix.helper.unlink()
        flags = prefix.flags("--libs")
        program = prefix.compile("gcc -std=c99", EXAMPLES / "alone.c", self.folder / "c", *flags)
        self.assert_selects_with_isolation(program, driver=self.driver | prefix.env)

    def test_each_carries_the_licences_of_what_is_compiled_in(self):
        in_library = ["Apache License", "Victor Zverovich", "Niels Lohmann", "Khronos"]
        in_binaries = [*in_library, "Cincinnati", "GCC RUNTIME LIBRARY EXCEPTION"]
        for pattern, holders in {
            "accel-*.crate": in_library,
            "libaccel-*-go.tar.gz": in_library,
            "libaccel-*-linux-x86_64.tar.gz": in_binaries,
            WHEEL: in_binaries,
        }.items():
            folder = self.folder / "licences" / pattern.replace("*", "")
            support.unpack(pattern, folder)
            files = [*folder.rglob("LICENSE"), *folder.rglob("licen[cs]es/*.txt")]
            text = "".join(path.read_text() for path in files)
            self.assertEqual([holder for holder in holders if holder not in text], [], pattern)

    def test_the_go_module_is_a_tarball_with_one_top_folder(self):
        with tarfile.open(support.newest("libaccel-*-go.tar.gz")) as files:
            (top,) = {name.split("/")[0] for name in files.getnames()}
            self.assertIn(f"{top}/go.mod", files.getnames())
