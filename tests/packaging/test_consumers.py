"""CMake, Rust and Go programs, built outside the checkout against a prefix that has been moved."""

import shutil
import unittest

import support
from support import EXAMPLES, ROOT, attempt, require, run


class Consumers(support.Case):
    @classmethod
    def setUpClass(cls):
        require("meson", "gcc", "pkg-config")
        build = support.shared_build()
        super().setUpClass()
        cls.prefix = support.Prefix.moved(build, cls.folder)
        cls.env = (
            cls.prefix.env
            | support.GO
            | {
                "CARGO_TARGET_DIR": cls.folder / "target",
                "CARGO_NET_OFFLINE": "true",
                "RUSTDOCFLAGS": "-D warnings",
            }
        )
        cls.c = cls.prefix.compile(
            "gcc -std=c99", EXAMPLES / "pick.c", cls.folder / "pick", *cls.prefix.flags("--libs")
        )
        # Go's cache knows a package by its path, and not by what pkg-config said for it.
        cls.module = shutil.copytree(ROOT / "capi/go", cls.folder / "go")
        cls.crate = shutil.copytree(
            ROOT / "capi/rust", cls.folder / "rust", ignore=shutil.ignore_patterns("target")
        )

    def assert_agrees_with_c(self, program):
        self.assertEqual(
            self.assert_picks_the_4090(program, self.env),
            self.assert_picks_the_4090(self.c, self.env),
        )
        workstation = self.env | {"ACCEL_SNAPSHOT": EXAMPLES / "workstation.json"}
        self.assertEqual(run(program, env=workstation), run(self.c, env=workstation))
        machine = self.env | {"ACCEL_SNAPSHOT": support.MACHINE}
        for each in (program, self.c):
            # A T4 has no bf16, and the GTX 1650 is too small.
            t4 = run(each, env=machine | {"ACCEL_DEVICE": "cuda:0"})
            self.assertEqual(t4.splitlines()[0], "cuda:0 in fp16")
            self.assertEqual(attempt(each, env=machine | {"ACCEL_DEVICE": "cuda:2"}).returncode, 1)

    def test_cmake_consumer(self):
        require("cmake")
        self.assert_agrees_with_c(self.prefix.cmake(EXAMPLES / "pick.c", self.folder / "cmake"))

    def test_rust_consumer(self):
        require("cargo")
        folder = support.rust_project(self.folder / "pick-rs", 'path = "../rust"', "pick")
        run("cargo", "build", cwd=folder, env=self.env)
        self.assert_agrees_with_c(self.folder / "target/debug/pick")

    def test_go_consumer(self):
        require("go")
        folder = support.go_project(self.folder / "pick-go", self.module, "pick")
        run("go", "build", cwd=folder, env=self.env)
        self.assert_agrees_with_c(folder / "pick")

    def test_the_go_launcher_starts_the_right_build_on_each_machine(self):
        require("go")
        folder = support.go_project(self.folder / "launch-go", self.module, "launch")
        run("go", "build", cwd=folder, env=self.env)
        for build in ("cuda", "rocm", "vulkan", "avx2", "plain"):
            server = folder / "lib" / build / "server"
            server.parent.mkdir(parents=True)
            server.write_text(
                "#!/bin/sh\necho $0 ${CUDA_VISIBLE_DEVICES-unset} ${HIP_VISIBLE_DEVICES-unset} $*\n"
            )
            server.chmod(0o755)

        def launch(machine, **variables):
            env = self.env | {"ACCEL_SNAPSHOT": machines / machine} | variables
            unset = ("-u", "CUDA_VISIBLE_DEVICES", "-u", "HIP_VISIBLE_DEVICES")
            return attempt("env", *unset, "./launch", cwd=folder, env=env)

        machines = ROOT / "tests/data/launch"
        rows = (machines / "expected.tsv").read_text().splitlines()[1:]
        self.assertEqual(len(rows), 7)
        for machine, build, devices, cuda, hip in map(str.split, rows):
            with self.subTest(machine):
                result = launch(machine)
                started = f"lib/{build}/server {cuda} {hip} --model model.gguf\n"
                self.assertEqual((result.returncode, result.stdout), (0, started), result.stderr)
                self.assertIn(f" on [{devices.replace(',', ' ')}] ", result.stderr)

        refused = launch("nvidia.json", ACCEL_DEVICE="cuda:9")
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertIn("no build runs", refused.stderr)

    def test_the_crate_passes_its_tests_and_doc_tests(self):
        require("cargo")
        run("cargo", "test", "--locked", cwd=self.crate, env=self.env)
        run("cargo", "doc", cwd=self.crate, env=self.env)

    def test_the_crate_is_clean(self):
        require("cargo", "cargo-clippy", "cargo-fmt", "rustfmt")
        run(
            "cargo", "clippy", "--all-targets", "--", "-D", "warnings", cwd=self.crate, env=self.env
        )
        run("cargo", "fmt", "--check", cwd=self.crate, env=self.env)
        run("rustfmt", "--check", "--edition=2021", *EXAMPLES.glob("*.rs"))

    def test_the_module_passes_its_tests_with_no_race(self):
        require("go")
        run("go", "test", "-race", cwd=self.module, env=self.env)

    def test_the_module_is_clean(self):
        require("go", "gofmt")
        run("go", "vet", cwd=self.module, env=self.env)
        self.assertEqual(run("gofmt", "-l", self.module, *EXAMPLES.glob("*.go")), "")


class Manual(unittest.TestCase):
    def test_it_shows_the_whole_go_launcher_in_at_most_25_lines(self):
        launcher = (EXAMPLES / "launch.go").read_text()
        self.assertLessEqual(len(launcher.splitlines()), 25)
        page = (ROOT / "docs/launching.md").read_text()
        self.assertTrue(f"```go\n{launcher}```\n" in page, "launching.md differs from launch.go")
