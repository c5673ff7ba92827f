"""./dev mirrors, run on a copy of the tree whose header has been edited."""

import shutil
import tempfile
import unittest
from pathlib import Path

from support import ROOT, attempt, require, run

HEADER = "include/accel/accel.h"
CPP, INTERNAL = "include/accel/accel.hpp", "src/model/enums.hpp"
SYS, RUST = "capi/rust/src/sys/latest.rs", "capi/rust/src/enums.rs"
GO, EXPORTS = "capi/go/enums.go", "capi/libaccel.map"
FIRST_SYS, DLL_EXPORTS = "capi/rust/src/sys.rs", "capi/accel.def"
PYTHON, CTYPES = "capi/python/accel/_enums.py", "capi/python/accel/_native.py"
MIRRORS = {CPP, INTERNAL, SYS, FIRST_SYS, RUST, GO, PYTHON, CTYPES, EXPORTS, DLL_EXPORTS}
AMALGAM = "capi/amalgam/accel.cpp"

LAST_LINES = "#ifdef __cplusplus\n}"


class Mirrors(unittest.TestCase):
    def setUp(self):
        self.tree = Path(tempfile.mkdtemp(prefix="accel-mirrors-"))
        self.addCleanup(shutil.rmtree, self.tree)
        shutil.copytree(ROOT / "capi/mirrors", self.tree / "capi/mirrors")
        # The amalgam lists the sources, so they must be there too.
        sources = [*ROOT.glob("src/**/*.cpp"), *ROOT.glob("capi/*.cpp")]
        for path in ("dev", HEADER, AMALGAM, *MIRRORS, *(s.relative_to(ROOT) for s in sources)):
            (self.tree / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, self.tree / path)

    def read(self, path):
        return (self.tree / path).read_text()

    def mirrors(self, *options):
        return attempt(self.tree / "dev", "mirrors", *options)

    def generate(self):
        run(self.tree / "dev", "mirrors")

    def insert(self, text, before=LAST_LINES):
        header = self.read(HEADER)
        self.assertEqual(header.count(before), 1, before)
        (self.tree / HEADER).write_text(header.replace(before, f"{text}\n{before}"))

    def add_enumerator(self, enumeration, name, comment=""):
        """Gives it the next value, and returns that."""
        start, rest = self.read(HEADER).split(f"typedef int32_t {enumeration};")
        body, end = rest.split("};", 1)
        value = body.count(" = ") + 1
        body += f", {name} = {value} {comment}\n"
        (self.tree / HEADER).write_text(f"{start}typedef int32_t {enumeration};{body}}};{end}")
        return value

    def assert_has(self, path, text):
        self.assertIn(text, " ".join(self.read(path).split()))

    def test_a_property_reaches_every_language_with_its_comment(self):
        value = self.add_enumerator("accel_property", "ACCEL_PROPERTY_FAN_MHZ", "/* at rest */")
        self.generate()
        self.assert_has(CPP, "fan_mhz = ACCEL_PROPERTY_FAN_MHZ, };")
        self.assert_has(INTERNAL, f"fan_mhz = {value}, }};")
        self.assert_has(INTERNAL, '"fan_mhz");')
        self.assert_has(SYS, f"pub const ACCEL_PROPERTY_FAN_MHZ: accel_property = {value};")
        self.assert_has(RUST, "/// At rest. FanMhz = ACCEL_PROPERTY_FAN_MHZ, }")
        self.assert_has(GO, f"PropertyFanMHz Property = {value} // at rest )")
        self.assert_has(PYTHON, f"#: at rest FAN_MHZ = Member({value}) class")

    def test_a_backend_reaches_every_language(self):
        value = self.add_enumerator("accel_backend", "ACCEL_BACKEND_NEW_API")
        self.generate()
        self.assert_has(CPP, "new_api = ACCEL_BACKEND_NEW_API, };")
        self.assert_has(INTERNAL, f"new_api = {value}, }};")
        self.assert_has(INTERNAL, '"new-api");')
        self.assert_has(SYS, f"pub const ACCEL_BACKEND_NEW_API: accel_backend = {value};")
        self.assert_has(RUST, "NewApi = ACCEL_BACKEND_NEW_API, }")
        self.assert_has(GO, f"BackendNewApi Backend = {value} )")
        self.assert_has(PYTHON, f"NEW_API = Member({value}) class")

    def test_a_field_reaches_rust_and_python_but_not_the_structs_of_the_first_release(self):
        self.insert("const char *const *added; char match[8];", before="} accel_options;")
        self.generate()
        self.assert_has(SYS, "pub added: *const *const c_char, pub r#match: [c_char; 8], }")
        self.assert_has(CTYPES, '("added", POINTER(c_char_p)), ("match", c_char * 8), )')
        self.assertEqual(self.read(FIRST_SYS), (ROOT / FIRST_SYS).read_text())

    def test_a_later_function_gets_a_node_that_inherits_the_one_before(self):
        first_node = self.read(EXPORTS).split("};")[0]
        self.insert(
            "ACCEL_API void accel_last(void); /* Since 1.100. */\n\n"
            "/* Both are new.\n * Since 1.1. */\n"
            "ACCEL_API size_t accel_added_count(const accel_system *system);\n"
            "ACCEL_API void accel_added_free(char **added);\n\n"
            "/* Since 1.99. */\nACCEL_API void accel_later(void);"
        )
        self.generate()
        self.assert_has(SYS, "pub fn accel_added_count(system: *const accel_system) -> usize;")
        self.assert_has(SYS, "pub fn accel_added_free(added: *mut *mut c_char);")
        self.assert_has(CTYPES, 'int] = Function("accel_added_count", c_size_t, c_void_p)')
        self.assert_has(CTYPES, 'None] = Function("accel_added_free", None, POINTER(c_void_p))')
        self.assertTrue(self.read(EXPORTS).startswith(first_node + "};\nACCEL_1.1 {"))
        self.assert_has(EXPORTS, "ACCEL_1.100 { global: accel_last; } ACCEL_1.99;")

        require("cc", "nm")
        names = ("accel_version", "accel_added_count", "accel_added_free")
        run(
            *("cc", "-shared", "-fPIC", "-xc", "-", "-o", "stub.so"),
            f"-Wl,--version-script={EXPORTS},--undefined-version",
            input="".join(f"void {name}(void) {{}}\n" for name in names),
            cwd=self.tree,
        )
        symbols = run("nm", "-D", "--defined-only", self.tree / "stub.so").split()
        for name, release in zip(names, ("1.0", "1.1", "1.1"), strict=True):
            self.assertIn(f"{name}@@ACCEL_{release}", symbols)

    def test_the_check_names_each_stale_file_and_changes_none(self):
        self.assertEqual(self.mirrors("--check").stderr, "")
        self.add_enumerator("accel_backend", "ACCEL_BACKEND_NEW_API")
        result = self.mirrors("--check")
        self.assertEqual(result.returncode, 1)
        self.assertEqual(
            {path for path in MIRRORS if path in result.stderr},
            MIRRORS - {EXPORTS, DLL_EXPORTS, FIRST_SYS, CTYPES},
        )
        self.assertIn("./dev mirrors", result.stderr)
        for path in MIRRORS:
            self.assertEqual(self.read(path), (ROOT / path).read_text())
        self.generate()
        self.assertEqual(self.mirrors("--check").returncode, 0)

    def test_a_file_that_lost_its_markers_is_left_alone(self):
        text = self.read(CPP).replace("// End of the generated code.\n", "")
        (self.tree / CPP).write_text(text)
        self.assertIn("markers", self.mirrors().stderr)
        self.assertEqual(self.read(CPP), text)

    def test_what_cannot_be_mirrored_is_refused_with_its_line(self):
        enumeration = "/* A hue. */\ntypedef int32_t accel_hue;\nenum {\nACCEL_HUE_RED = 1,\n"
        header = self.read(HEADER)
        # The line to be named is the one with the @.
        for text in (
            "@typedef void (*accel_callback)(void);",
            "@void accel_unexported(void);",
            "@ACCEL_API long accel_odd(void);",
            "ACCEL_API void accel_odd(size_t size,\n@...);",
            "@ACCEL_API void accel_odd(char name[4]);",
            "@ACCEL_API const char *accel_version(void);",
            "/* since 1.1 */\n@ACCEL_API void accel_odd(void);",
            "#ifdef _WIN32\n@ACCEL_API void accel_odd(void);\n#endif",
            "@#define ACCEL_ODD (1 << 3)",
            "typedef struct accel_odd {\n@uint32_t bits : 3;\n} accel_odd;",
            "typedef struct accel_odd {\n@uint32_t x, y;\n} accel_odd;",
            enumeration + "@ACCEL_HUE_BLUE\n};",
            enumeration + "@ACCEL_HUE_BLUE = 3\n};",
            enumeration + "@ACCEL_TINT_BLUE = 2\n};",
            enumeration.replace("typedef", "@typedef") + "};",
        ):
            with self.subTest(text):
                (self.tree / HEADER).write_text(header)
                self.insert(text.replace("@", ""))
                line = (header.split(LAST_LINES)[0] + text.split("@")[0]).count("\n") + 1
                result = self.mirrors()
                self.assertEqual(result.returncode, 1)
                self.assertTrue(result.stderr.startswith(f"{HEADER}:{line}: "), result.stderr)
