"""The installed files, after the prefix has been moved."""

import re
import shutil
import unittest

import support
from support import EXAMPLES, MACHINE, WARNINGS, attempt, require, run


class Installed(support.Case):
    @classmethod
    def setUpClass(cls):
        require("meson", "gcc", "g++", "pkg-config")
        cls.build = support.shared_build()
        super().setUpClass()
        cls.prefix = support.Prefix.moved(cls.build, cls.folder)
        cls.loader = cls.prefix.compile(
            "gcc -std=c99", EXAMPLES / "dlopen.c", cls.folder / "dlopen", "-ldl"
        )

    def link(self, compiler, example):
        program = self.folder / example.replace(".", "-")
        flags = self.prefix.flags("--libs")
        return self.prefix.compile(compiler, EXAMPLES / example, program, *flags)

    def test_c_and_cpp_link_through_pkg_config_and_agree(self):
        c = self.assert_picks_the_4090(self.link("gcc -std=c99", "pick.c"), self.prefix.env)
        cpp = self.assert_picks_the_4090(self.link("g++ -std=c++17", "pick.cpp"), self.prefix.env)
        self.assertEqual(c, cpp)

    def test_dlopen_needs_no_link(self):
        self.assertNotIn("libaccel", support.needed(self.loader))
        output = run(self.loader, env=self.prefix.env | {"ACCEL_SNAPSHOT": MACHINE})
        self.assertIn("cuda:1 NVIDIA GeForce RTX 4090\n", output)

    def test_a_library_opened_by_a_relative_path_finds_the_helper(self):
        library = self.prefix.library.relative_to(self.folder)
        self.assertIn("cpu:0", run(self.loader, library, cwd=self.folder))

    def test_the_command_finds_the_library_and_the_helper(self):
        output = run(self.prefix.cli, "list", "--backends", "cuda", env={"LD_LIBRARY_PATH": ""})
        self.assertIn("cpu:0", output)

    def test_a_removed_helper_is_a_clear_error(self):
        aside = self.prefix.helper.rename(self.folder / "aside")
        self.addCleanup(aside.rename, self.prefix.helper)
        result = attempt(self.loader, self.prefix.library)
        self.assertEqual(result.returncode, 1)
        self.assertIn("accel-probe", result.stderr)
        self.assertIn(str(self.prefix.path), result.stderr)

    def test_a_library_and_a_helper_in_one_folder_are_a_bundle(self):
        bundle = self.folder / "bundle"
        bundle.mkdir()
        shutil.copy(self.prefix.library, bundle)
        shutil.copy(self.prefix.helper, bundle)
        self.assertIn("cpu:0", run(self.loader, bundle / "libaccel.so.1"))

    def test_there_is_a_manual_page(self):
        self.assertRegex(self.prefix.manual.read_text(), r"(?mi)^\.TH \"?accel")

    def test_the_library_exports_the_headers_functions_and_nothing_else(self):
        self.assertEqual(support.exports(self.prefix.library), support.header_functions())

    def test_the_library_has_its_soname_and_is_never_unloaded(self):
        dynamic = run("readelf", "-d", self.prefix.library)
        self.assertRegex(dynamic, r"\(SONAME\).*\[libaccel\.so\.1\]")
        self.assertRegex(dynamic, r"\(FLAGS_1\).*NODELETE")

    def test_the_library_and_the_helper_need_only_the_c_and_cpp_runtimes(self):
        runtimes = {"libc", "libm", "libdl", "libpthread", "libgcc_s", "libstdc++"}
        for binary in (self.prefix.library, self.prefix.helper):
            others = support.needed(binary) - runtimes
            self.assertEqual([name for name in others if not name.startswith("ld-linux")], [])

    def test_the_library_does_nothing_at_load_time(self):
        if support.options_of(self.build)["static_cpp_runtime"]:
            self.skipTest("the C++ runtime's own initialisers are linked in")
        empty = self.folder / "empty.so"
        run("g++", "-shared", "-xc++", "-", "-o", empty, input="")

        def initialisers(library):
            return re.findall(r"INIT_ARRAYSZ\)\s+(\d+)", run("readelf", "-d", library))

        self.assertEqual(initialisers(self.prefix.library), initialisers(empty))

    def test_the_header_the_packages_and_the_crate_have_the_projects_version(self):
        version = support.introspect(self.build, "projectinfo")["version"]
        major, minor, patch = map(int, version.split("."))
        number = major * 1_000_000 + minor * 1000 + patch
        self.compile_header(
            "gcc", "c11", "accel.h", f'_Static_assert(ACCEL_VERSION == {number}, "");'
        )
        self.assertEqual(self.prefix.flags("--modversion"), [version])
        self.assertIn(version, run(self.prefix.cli, "--version"))
        self.assertIn(
            f'\nversion = "{version}"', (support.ROOT / "capi/rust/Cargo.toml").read_text()
        )

    def compile_header(self, compiler, standard, header, code=""):
        flags = [f"-std={standard}", "-xc++" if "++" in standard else "-xc", *WARNINGS]
        if header == "accel.h":
            flags.append("-Wpadded")
            # Clang warns of padding only in a struct that is used.
            structs = re.findall(r"typedef struct (\w+) \{", support.header_text())
            code += "".join(f"extern char size_of_{name}[sizeof({name})];\n" for name in structs)
        source = f"#include <accel/{header}>\n#include <dlfcn.h>\n{code}\n"
        source += (
            "ACCEL_FUNCTION(accel_select) load(void *l) { return ACCEL_DLSYM(l, accel_select); }\n"
        )
        run(compiler, *flags, "-fsyntax-only", "-I", self.prefix.include, "-", input=source)

    def compile_headers(self, c, cpp):
        require(c, cpp)
        self.compile_header(c, "c99", "accel.h")
        self.compile_header(c, "c11", "accel.h")
        self.compile_header(cpp, "c++17", "accel.h")
        self.compile_header(cpp, "c++17", "accel.hpp")

    def test_the_headers_are_clean_under_gcc(self):
        self.compile_headers("gcc", "g++")

    def test_the_headers_are_clean_under_clang(self):
        self.compile_headers("clang", "clang++")


class Readme(unittest.TestCase):
    def test_it_shows_the_examples_that_are_run(self):
        readme = (support.ROOT / "README.md").read_text()
        for example in ("pick.c", "alone.rs", "alone.go"):
            self.assertIn(f"\n{(EXAMPLES / example).read_text()}```\n", readme)
