"""The other ways to build libaccel. Each class compiles it once, from a copy of the sources."""

import os
import re
import shutil

import support
from support import EXAMPLES, ROOT, attempt, require, run

ISOLATE = ROOT / "tests/packaging/isolate.c"
ACCEL_ERROR_HELPER = 6


class Subproject(support.Case):
    @classmethod
    def setUpClass(cls):
        require("meson", "ninja", "git", "gcc", "g++")
        super().setUpClass()
        origin = support.git_repository(cls.folder / "origin")

        project = cls.folder / "project"
        (project / "subprojects").mkdir(parents=True)
        (project / "subprojects/accel.wrap").write_text(
            f"[wrap-git]\nurl = {origin.as_uri()}\nrevision = HEAD\n\n"
            "[provide]\ndependency_names = accel\n"
        )
        shutil.copy(EXAMPLES / "pick.c", project)
        shutil.copy(ISOLATE, project)
        (project / "meson.build").write_text(
            "project('consumer', 'c')\n"
            "executable('pick', 'pick.c', dependencies: dependency('accel', version: '>=1.0'))\n"
            "accel_dep = subproject('accel').get_variable('accel_dep')\n"
            "executable('isolate', 'isolate.c', dependencies: accel_dep)\n"
        )
        cls.build = project / "build"
        run("meson", "setup", "--buildtype=plain", "--force-fallback-for=accel", cls.build, project)
        cls.library = cls.build / "subprojects/accel/libaccel.so.1"
        cls.helper = cls.build / "subprojects/accel/accel-probe"

    def compile(self, static_cpp_runtime):
        # The option only relinks.
        run("meson", "configure", self.build, f"-Daccel:static_cpp_runtime={static_cpp_runtime}")
        run("meson", "compile", "-C", self.build)

    def test_a_c_project_gets_it_from_a_wrap(self):
        self.compile(static_cpp_runtime="false")
        output = self.assert_picks_the_4090(self.build / "pick")
        run(self.build / "isolate")
        self.assertIn("libstdc++", support.needed(self.library))
        self.assertEqual(support.introspect(self.build, "tests"), [])
        with self.subTest("the same reasons as the installed library gives"):
            prefix = support.Prefix.moved(support.shared_build(), self.folder)
            flags = prefix.flags("--libs")
            c = prefix.compile("gcc", EXAMPLES / "pick.c", self.folder / "pick", *flags)
            self.assertEqual(output, self.assert_picks_the_4090(c, prefix.env))

    def test_a_static_cpp_runtime_is_neither_needed_nor_exported(self):
        self.compile(static_cpp_runtime="true")
        for binary in (self.library, self.helper):
            self.assertEqual(support.needed(binary) & {"libstdc++", "libgcc_s"}, set())
        self.assertEqual(support.exports(self.library), support.header_functions())
        self.assert_picks_the_4090(self.build / "pick")
        run(self.build / "isolate")
        # An error travels as an exception, so this needs the runtime's unwinder.
        result = attempt(
            self.build / "isolate", env={"ACCEL_SNAPSHOT": self.folder / "absent.json"}
        )
        self.assertGreater(result.returncode, 0)
        self.assertIn("absent.json", result.stderr)


class Static(support.Case):
    @classmethod
    def setUpClass(cls):
        require("meson", "ninja", "gcc", "g++", "pkg-config")
        super().setUpClass()
        build, path = cls.folder / "build", cls.folder / "prefix"
        run(
            *(
                "meson",
                "setup",
                build,
                support.copy_sources(cls.folder / "source"),
                f"--prefix={path}",
            ),
            *("--buildtype=plain", "--default-library=static"),
            *("-Dtests=disabled", "-Dopencl=disabled", "-Dvulkan=disabled"),
        )
        run("meson", "install", "-C", build)
        cls.prefix = support.Prefix(path, support.options_of(build))
        # Nothing installed may lean on the build folder, as a thin archive would.
        shutil.rmtree(build)

    def link(self, source, program):
        return self.prefix.compile("gcc", source, program, *self.prefix.flags("--static", "--libs"))

    def test_pkg_config_consumers_run_and_isolate(self):
        pick = self.link(EXAMPLES / "pick.c", self.folder / "pick")
        self.assertNotIn("libaccel", support.needed(pick))
        self.assert_picks_the_4090(pick)
        run(self.link(ISOLATE, self.folder / "isolate"))

    def test_a_program_that_is_its_own_helper_runs_alone(self):
        program = self.link(EXAMPLES / "alone.c", self.folder / "alone")
        aside = self.prefix.helper.rename(self.folder / "aside")
        self.addCleanup(aside.rename, self.prefix.helper)
        driver = support.shared_build() / "tests/sim/libcuda.so.1"
        output = run(program, env=support.simulated_gpus(self.folder, driver))
        self.assertEqual(output, "cuda:1 NVIDIA GeForce RTX 4090\n")
        loader = re.findall(r"interpreter: (.*)]", run("readelf", "-l", program))
        self.assertIn("through the loader", attempt(*loader, program).stderr)

    def test_a_privileged_program_is_never_its_own_helper(self):
        if os.geteuid() != 0 or os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("only root can make a program of another group, where setgid is honoured")
        program = self.link(EXAMPLES / "alone.c", self.folder / "setgid")
        os.chown(program, -1, os.getgid() + 1)
        program.chmod(0o2755)
        aside = self.prefix.helper.rename(self.folder / "aside")
        self.addCleanup(aside.rename, self.prefix.helper)
        self.assertIn("A program that is setuid", attempt(program).stderr)
        arguments = ("cuda", "--accel-protocol=2", f"--parent={os.getpid()}")
        result = attempt(program, *arguments, env={"ACCEL_IS_HELPER": "1"})
        self.assertEqual((result.returncode, result.stdout), (2, ""))

    def test_cmake_consumers_run_and_isolate(self):
        require("cmake")
        self.assert_picks_the_4090(
            self.prefix.cmake(EXAMPLES / "pick.c", self.folder / "cmake-pick")
        )
        run(self.prefix.cmake(ISOLATE, self.folder / "cmake-isolate"))

    def test_once_the_prefix_moves_only_programs_inside_it_find_the_helper(self):
        inside = self.link(ISOLATE, self.prefix.cli.with_name("isolate"))
        outside = shutil.copy(inside, self.folder / "outside")
        moved = self.prefix.path.rename(self.folder / "elsewhere")
        self.addCleanup(moved.rename, self.prefix.path)
        run(moved / inside.relative_to(self.prefix.path))
        self.assertEqual(attempt(outside).returncode, ACCEL_ERROR_HELPER)
