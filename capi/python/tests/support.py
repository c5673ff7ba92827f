"""What the tests share. They test whichever `accel` is installed or on PYTHONPATH.

Figures are the mock machines' own, the records in tests/data, or NVIDIA's datasheets'.
"""

import contextlib
import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import accel

ROOT = Path(__file__).resolve().parents[3]
MACHINE = ROOT / "capi/go/testdata/machine.json"
SERVER = ROOT / "capi/go/testdata/server.json"
WORKSTATION = ROOT / "docs/examples/workstation.json"
HOPPER_ONLY = ROOT / "tests/data/binaries/sm_90a.cubin"

posix_only = unittest.skipIf(sys.platform == "win32", "Windows has no fork, exec or byte paths")


def ids(devices):
    return " ".join(device.id for device in devices)


def recorded_gpu(name):
    with open(ROOT / "tests/data/gpus.csv", encoding="utf-8") as table:
        row = next(row for row in csv.DictReader(table) if row["name"] == name)
    return "[cuda.device]\n" + "".join(f"{key}={value}\n" for key, value in row.items() if value)


class Case(unittest.TestCase):
    def setUp(self):
        # No test makes a link in it.
        folder = tempfile.TemporaryDirectory(prefix="accel-python-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        patch = mock.patch.dict(os.environ, XDG_CACHE_HOME=folder.name, LOCALAPPDATA=folder.name)
        patch.start()
        self.addCleanup(patch.stop)
        for name in list(os.environ):
            if name.startswith("ACCEL_") or name.endswith("_VISIBLE_DEVICES"):
                del os.environ[name]
        self.machine = accel.load_snapshot(MACHINE)
        self.server = accel.load_snapshot(SERVER)

    def play(self, snapshot):
        os.environ["ACCEL_SNAPSHOT"] = str(snapshot)

    def simulate(self, driver=""):
        """Gives this process and its children a driver with a T4 and an RTX 4090."""
        if "SIM_CUDA" not in os.environ:
            self.skipTest("SIM_CUDA does not name the simulated driver")
        gpus = recorded_gpu("Tesla T4") + recorded_gpu("NVIDIA GeForce RTX 4090")
        (self.folder / "machine").write_bytes(f"[cuda]\n{driver}\n{gpus}".encode())
        os.environ["ACCEL_CUDA_LIBRARY"] = os.path.abspath(os.environ["SIM_CUDA"])
        os.environ["SIM_MACHINE"] = str(self.folder / "machine")

    def product(self, *capabilities):
        """A folder with a PTX file for each capability, such as 75.ptx."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for each in capabilities:
            ptx = f".version 8.0\n.target sm_{each}\n.address_size 64\n.entry k() {{ ret; }}\n"
            (folder / f"{each}.ptx").write_bytes(ptx.encode())
        return folder

    def attempt(self, *arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(command, text=True, timeout=120, check=False, **options)

    def python(self, *arguments, **options):
        """What a new interpreter prints. It must succeed, and warn of nothing."""
        result = self.attempt(*arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout.strip()

    def assert_prints(self, expected, *values):
        self.assertEqual(" ".join(map(str, values)), expected)

    @contextlib.contextmanager
    def assert_fails(self, code, words=""):
        with self.assertRaises(accel.Error) as caught:
            yield
        self.assertEqual(caught.exception.code, code, caught.exception)
        self.assertIn(words, str(caught.exception))
