"""The manual's examples print what it says that they print."""

import contextlib
import io
import re
import sys
from types import SimpleNamespace
from unittest import mock

from support import HOPPER_ONLY, MACHINE, ROOT, WORKSTATION, Case


class Dtype:
    def __init__(self, name):
        self.name = name

    def __str__(self):
        return f"torch.{self.name}"


TORCH = SimpleNamespace(
    **{name: Dtype(name) for name in ("bfloat16", "float16", "float32")},
    version=SimpleNamespace(hip=None),
    device=lambda *parts: ":".join(map(str, parts)),
    cuda=SimpleNamespace(get_arch_list=lambda: ["sm_70", "sm_75"]),
)


class Manual(Case):
    def test_each_example_prints_its_comments(self):
        self.play(WORKSTATION)
        page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
        examples = re.findall(r"(?s)```python\n(.*?)```", page)
        self.assertGreater(len(examples), 5)
        for example in examples:
            with self.subTest(example), mock.patch.dict(sys.modules, torch=TORCH):
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    exec(example, {"extension_path": HOPPER_ONLY})  # noqa: S102
                self.assertEqual(
                    output.getvalue().splitlines(), re.findall(r"(?m)^# (.*)", example)
                )

    def test_the_whole_program_answers_as_the_others_do(self):
        self.play(MACHINE)
        lines = self.python(ROOT / "docs/examples/pick.py").splitlines()
        self.assertEqual(
            [line.split(": ")[0] for line in lines],
            [
                "cuda:1 in bf16",
                "  cuda:0 outranked",
                "  cuda:1 selected",
                "  cuda:2 not-enough-memory",
                "  cuda:3 not-usable",
                "  cpu:0 wrong-type",
            ],
        )
