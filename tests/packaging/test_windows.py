"""The packages on Windows, used under the Wine that ./dev windows has started."""

import glob
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import support
from support import EXAMPLES, MACHINE, ROOT, WARNINGS, attempt, run

MINGW = "x86_64-w64-mingw32"
SIMULATED = ROOT / "build/windows/tests/sim"
CLANG_CL = min(glob.glob("/usr/bin/clang-cl*"), default="clang-cl")
BEST = "cuda:1 NVIDIA GeForce RTX 4090\n"
# Debian's own has the standard library for Windows.
CARGO = {
    "RUSTC": "/usr/bin/rustc",
    "RUSTFLAGS": "-D warnings",
    "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER": f"{MINGW}-gcc-posix",
    "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER": "wine",
}
CGO = support.GO | {"GOOS": "windows", "CC": f"{MINGW}-gcc-posix", "CXX": f"{MINGW}-g++-posix"}


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class Package(support.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.odd = cls.folder / "Программы и 应用 (x64)"
        # Linkers and cgo take their flags more easily from a plain path.
        cls.plain = cls.folder / "plain"
        for folder in (cls.odd, cls.plain):
            support.unpack("libaccel-*-windows-x86_64.zip", folder)
        cls.bin = cls.plain / "bin"
        cls.driver = support.simulated_gpus(cls.folder, on_windows(SIMULATED / "nvcuda.dll"))
        cls.found = {"WINEPATH": on_windows(cls.bin)}

    def accel(self, *arguments, **options):
        return attempt("wine", self.odd / "bin/accel.exe", *arguments, **options)

    def assert_picks_under_wine(self, program):
        output = run("wine", program, env=self.found | {"ACCEL_SNAPSHOT": MACHINE})
        self.assertEqual([line.split(": ")[0] for line in output.splitlines()], support.EXPECTED)

    def test_it_selects_with_isolation_from_a_folder_with_spaces_and_other_letters(self):
        result = self.accel("select", env=self.driver, cwd="/")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "cuda:1\n", ""))

    def test_it_needs_only_windows_own_dlls_and_exports_only_the_header(self):
        def dump(name):
            return run(f"{MINGW}-objdump", "-p", self.bin / name)

        own = {"advapi32.dll", "kernel32.dll", "msvcrt.dll"}
        for name in ("accel.dll", "accel-probe.exe", "accel.exe"):
            needed = set(re.findall(r"dll name: (\S+)", dump(name).lower()))
            self.assertEqual(needed - own, {"accel.dll"} if name == "accel.exe" else set(), name)
        exported = re.findall(r"(?m)^\t\[ *\d+\] (\w+)$", dump("accel.dll"))
        self.assertEqual(set(exported), support.header_functions())
        imported = re.findall(r"T __imp_(\w+)", run("llvm-nm", self.plain / "lib/accel.lib"))
        self.assertEqual(set(imported), support.header_functions())

    def test_it_carries_the_licences_of_what_is_compiled_in(self):
        licences = "".join(path.read_text() for path in (self.plain / "licences").iterdir())
        for holder in ("Victor Zverovich", "Niels Lohmann", "Cincinnati", "Khronos", "mingw-w64"):
            self.assertIn(holder, licences)

    def test_a_snapshot_gives_the_same_diagnosis_on_the_other_system(self):
        linux = support.shared_build() / "accel"
        broken = self.folder / "broken"
        broken.write_text("[cuda]\ninit_result=803\n")
        here = {
            "ACCEL_CUDA_LIBRARY": linux.parent / "tests/sim/libcuda.so.1",
            "SIM_MACHINE": broken,
        }
        saved = {
            "windows": self.accel("doctor", "--json", env=self.driver | {"SIM_MACHINE": broken}),
            "linux": attempt(linux, "doctor", "--json", env=here),
        }
        for system, live in saved.items():
            # As Windows PowerShell's > writes it.
            file = self.odd / f"{system}.json"
            file.write_text(live.stdout, encoding="utf-16", newline="\r\n")
            findings = json.loads(live.stdout)["findings"]
            self.assertEqual(findings[0]["code"], "cuda-driver-mismatch")
            self.assertEqual("Windows" in findings[0]["remedy"], system == "windows")
            for form in ([], ["--json"]):
                ours = attempt(linux, "doctor", "--from", file, *form)
                theirs = self.accel("doctor", "--from", on_windows(file), *form)
                self.assertEqual((ours.returncode, ours.stdout), (theirs.returncode, theirs.stdout))
            self.assertEqual(json.loads(ours.stdout)["findings"], findings)

    def test_an_unpacker_is_named_when_it_is_absent_and_found_beside_the_library(self):
        system = os.environ["WINEPREFIX"] + "/drive_c/windows/system32/"
        check = ("check", ROOT / "tests/data/bundles/compressed-3.co", "--on", "gfx1100")
        beside = shutil.move(system + "zstd.dll", self.folder / "zstd.dll")
        self.addCleanup(shutil.copy, beside, system)
        self.assertIn("zstd.dll cannot be loaded", self.accel(*check, cwd=self.folder).stderr)
        shutil.copy(beside, self.odd / "bin")
        self.assertEqual(self.accel(*check).returncode, 0)

    def test_microsofts_toolchain_takes_the_header_and_the_import_library(self):
        definitions = self.folder / "kernel32.def"
        definitions.write_text(
            "LIBRARY kernel32.dll\nEXPORTS\nExitProcess\nGetModuleHandleA\nGetProcAddress\n"
        )
        kernel = self.folder / "kernel32.lib"
        run("llvm-dlltool", "-m", "i386:x86-64", "-d", definitions, "-l", kernel)
        for language in ("/TC", "/TP"):
            code, program = self.folder / "msvc.obj", self.folder / "msvc.exe"
            run(
                *(
                    CLANG_CL,
                    "/c",
                    language,
                    "/W4",
                    "/WX",
                    "/GS-",
                    "/Zl",
                    "-Wno-missing-field-initializers",
                ),
                *("/clang:-ffreestanding", f"/I{self.plain}/include", f"/Fo{code}"),
                *("--", ROOT / "tests/packaging/no_runtime.c"),
            )
            run(
                *("lld-link", "/entry:start", "/subsystem:console", "/nodefaultlib"),
                *(code, kernel, self.plain / "lib/accel.lib", f"/out:{program}"),
            )
            self.assertEqual(attempt("wine", program, env=self.found | self.driver).returncode, 101)

    def test_the_cpp_header_is_standard_and_survives_the_macros_of_windows_h(self):
        source = self.folder / "after_windows.cpp"
        header = (self.plain / "include/accel/accel.hpp").read_text()
        # libstdc++ would switch these two off, and Microsoft's library does not.
        source.write_text(
            "".join(re.findall(r"#include <\w+>\n", header)) + "#include <windows.h>\n"
            "#define min(a, b) no\n#define max(a, b) no\n#include <accel/accel.hpp>\n"
        )
        strict = ("-std=c++17", "-pedantic-errors", *WARNINGS, f"-I{self.plain}/include")
        run(f"{MINGW}-g++-posix", *strict, "-fsyntax-only", source)
        run(
            "clang++",
            *strict,
            "-Wgnu",
            "-fsyntax-only",
            "-xc++",
            "-include",
            "accel/accel.hpp",
            os.devnull,
        )
        self.assertEqual(re.findall(r"\b__\w+|#pragma", header), [])

        program = self.folder / "pick-cpp.exe"
        run(
            *(
                f"{MINGW}-g++-posix",
                *strict,
                "-std=c++20",
                "-Wno-missing-field-initializers",
                "-static",
            ),
            *(EXAMPLES / "pick.cpp", self.plain / "lib/accel.lib", "-o", program),
        )
        self.assert_picks_under_wine(program)

    def test_the_example_loads_it_at_run_time(self):
        program = self.folder / "load.exe"
        run(
            f"{MINGW}-gcc-posix",
            "-std=c99",
            *WARNINGS,
            f"-I{self.plain}/include",
            EXAMPLES / "loadlibrary.c",
            "-o",
            program,
        )
        self.assertEqual(
            attempt("wine", program, env=self.found).returncode, 1, "PATH is not searched"
        )
        beside = shutil.copy(program, self.odd / "bin")
        self.assertEqual(run("wine", beside, env=self.driver), BEST)

    def test_cmake_finds_it(self):
        build = support.cmake_project(
            EXAMPLES / "pick.c",
            self.folder / "cmake",
            self.odd,
            "-DCMAKE_SYSTEM_NAME=Windows",
            f"-DCMAKE_C_COMPILER={MINGW}-gcc-posix",
        )
        self.assert_picks_under_wine(build / "consumer.exe")

    def test_the_crate_passes_its_tests_with_its_oldest_compiler(self):
        crate = shutil.copytree(
            ROOT / "capi/rust", self.folder / "rust", ignore=shutil.ignore_patterns("target")
        )
        env = (
            self.found
            | CARGO
            | {"ACCEL_LIB_DIR": self.plain / "lib", "CARGO_HOME": self.folder / "cargo"}
        )
        output = run(
            "/usr/bin/cargo",
            "test",
            "--offline",
            "--tests",
            "--target=x86_64-pc-windows-gnu",
            cwd=crate,
            env=env,
        )
        self.assertGreater(sum(map(int, re.findall(r"(\d+) passed", output))), 20)

    def test_the_go_module_passes_its_tests(self):
        module = shutil.copytree(ROOT / "capi/go", self.folder / "go")
        env = (
            self.found
            | CGO
            | {"CGO_CFLAGS": f"-I{self.plain}/include", "CGO_LDFLAGS": f"-L{self.plain}/lib"}
        )
        run("go", "vet", cwd=module, env=env)
        self.assertGreater(
            run("go", "test", "-v", "-exec=wine", cwd=module, env=env).count("--- PASS"), 15
        )

    def test_the_wheel_selects_and_passes_its_tests(self):
        site = self.folder / "site пакеты"
        run(
            *(
                support.TOOLS / "wheels/bin/python",
                "-m",
                "pip",
                "install",
                "--no-index",
                "--no-deps",
            ),
            *("--platform=win_amd64", "--target", site, support.newest("libaccel-*-win_amd64.whl")),
        )
        python = ("wine", "C:/python/python.exe")
        env = {"PYTHONPATH": on_windows(site), "SIM_CUDA": self.driver["ACCEL_CUDA_LIBRARY"]}
        self.assertEqual(run(*python, "-m", "accel", "select", env=env | self.driver), "cuda:1\n")
        tests = on_windows(ROOT / "capi/python/tests")
        result = attempt(*python, "-m", "unittest", "discover", "-s", tests, env=env)
        self.assertRegex(result.stderr, r"\nRan \d\d+ tests.*\n\nOK( \(skipped=\d\))?\n$")

    def test_rust_and_go_programs_are_one_file_each(self):
        crate = support.unpack("accel-*.crate", self.folder / "crate")
        module = support.unpack("libaccel-*-go.tar.gz", self.folder / "module")
        rust = support.rust_project(self.folder / "alone-rs", f'path = "{crate}"')
        go = support.go_project(self.folder / "alone-go", module)
        cargo = ("/usr/bin/cargo", "build", "--offline", "--target=x86_64-pc-windows-gnu")
        with ThreadPoolExecutor() as pool:
            building = pool.submit(run, "go", "build", cwd=go, env=CGO)
            run(*cargo, cwd=rust, env=CARGO | {"CARGO_HOME": self.folder / "cargo"})
            building.result()
        broken = self.folder / "crashing"
        broken.write_text("[cuda]\non_init=crash\n")
        for name, folder in {"rust": rust / "target/x86_64-pc-windows-gnu/debug", "go": go}.items():
            empty = self.folder / f"только {name}"
            empty.mkdir()
            program = shutil.move(folder / "alone.exe", empty)
            self.assertEqual(run("wine", program, env=self.driver), BEST)
            output = run("wine", program, env=self.driver | {"SIM_MACHINE": broken})
            self.assertRegex(output, "^cpu:0 ")
