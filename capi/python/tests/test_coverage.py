"""Whatever accel.h gains is missed here until the package uses it."""

import ast
import re
import unittest
from pathlib import Path

from support import ROOT

import accel

HEADER = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "include/accel/accel.h").read_text(encoding="utf-8"))

NEEDLESS = {
    *("ACCEL_API", "ACCEL_SONAME", "ACCEL_VERSION"),  # these serve only C
    "accel_helper_main",  # the package has its helper beside it
    "progress_context",  # a closure needs none
    *("compute_capability_major", "compute_capability_minor"),  # ComputeCapability has them
    *("struct_size", "reserved", "reserved_2"),
}


def used():
    """Each c.NAME and raw.NAME outside the generated declarations, and each converted field."""
    for path in Path(accel.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in ("c", "raw"):
                yield node.attr
            elif isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Dict):
                yield from (key.value for key in node.value.keys if isinstance(key, ast.Constant))


class Coverage(unittest.TestCase):
    def assert_uses(self, names):
        self.assertTrue(names)
        self.assertEqual(set(names) - set(used()) - NEEDLESS, set())

    def test_every_function_is_used(self):
        self.assert_uses(re.findall(r"(?m)^ACCEL_API [^(]*?(\w+)\(", HEADER))

    def test_every_flag_is_used(self):
        self.assert_uses(re.findall(r"#define (ACCEL_\w+) ", HEADER))

    def test_every_struct_and_field_is_used(self):
        structs = dict(re.findall(r"(?s)typedef struct (\w+) \{(.*?)\}", HEADER))
        self.assert_uses([*structs, *re.findall(r"(\w+)(?:\[\d+\])?;", "".join(structs.values()))])

    def test_every_enumeration_is_exported_with_its_values(self):
        enumerations = dict(
            re.findall(r"(?s)typedef int32_t accel_(\w+);\s*enum \{(.*?)\}", HEADER)
        )
        del enumerations["enum"]
        for word, body in enumerations.items():
            name = word.title().replace("_", "")
            self.assertIn(name, accel.__all__)
            for member, value in re.findall(
                rf"ACCEL_(?:{word.upper()}_|ERROR_)?(\w+) = (\d+)", body
            ):
                self.assertEqual(getattr(getattr(accel, name), member).value, int(value))
