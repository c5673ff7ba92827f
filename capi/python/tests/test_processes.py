"""Discovery with the simulated driver, start-up, and the `accel` command."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from support import MACHINE, WORKSTATION, Case, posix_only

import accel

PACKAGE = Path(accel.__file__).parent

DRIVER_IS_LOADED = """
import ctypes, os, sys
def loaded():
    path = os.environ["ACCEL_CUDA_LIBRARY"]
    if sys.platform == "win32":
        return ctypes.windll.kernel32.GetModuleHandleW(path) != 0
    return os.path.realpath(path) in open("/proc/self/maps").read()
"""


class Discovery(Case):
    def test_it_selects_on_a_live_machine(self):
        self.simulate()
        device = accel.select(dtype="bf16", min_memory="12GB")
        answer = device.id, device.name, device.choose_dtype("bf16"), device.system.origin
        self.assert_prints("cuda:1 NVIDIA GeForce RTX 4090 bf16 live", *answer)

    def test_only_a_call_that_says_so_loads_the_driver_here(self):
        self.simulate()
        isolated = """
import accel
build = accel.Build("a", architectures="8.9")
accel.discover(), accel.select(), accel.require(), accel.selection()
accel.pick([build]), accel.check(build), accel.discover(isolation=None)
print(loaded())
"""
        for call in ("discover(isolation='none')", "in_process_system()"):
            script = f"{DRIVER_IS_LOADED}{isolated}print(accel.{call}.select(), loaded())"
            self.assertEqual(self.python("-c", script), "False\ncuda:1 True")

    def test_require_gives_the_cause_and_the_remedy(self):
        self.simulate("init_result=803")
        finding = accel.discover(diagnose=True).findings[0]
        with self.assert_fails("cuda-driver-mismatch", finding.remedy):
            accel.require()

    def test_options_reach_the_library(self):
        self.simulate()
        self.assertIsNone(accel.discover().devices[0].free_memory)
        self.assertTrue(accel.discover(quick=True).cuda_via_reason)
        origins = [accel.discover(max_age=60).origin for _ in range(2)]
        self.assertEqual(origins, ["live", "cache"])
        self.assertEqual(accel.discover(max_age=60, query_free_memory=True).origin, "live")

    def test_another_thread_runs_while_a_driver_hangs(self):
        self.simulate("on_init=hang")
        log, found = self.folder / "log", []
        os.environ["SIM_LOG"] = str(log)
        waiter = threading.Thread(target=lambda: found.append(accel.discover(timeout=2)))
        waiter.start()
        while waiter.is_alive() and not (log.exists() and "hang" in log.read_text()):
            time.sleep(0.01)
        # With the GIL held, this thread could have seen the hang only after the answer came.
        self.assertEqual(found, [])
        waiter.join()
        self.assertEqual(found[0].findings[0].code, "probe-timeout")

    @posix_only
    def test_a_drivers_odd_bytes_can_be_printed(self):
        self.simulate()
        machine = self.folder / "machine"
        machine.write_bytes(machine.read_bytes().replace(b"Tesla T4", b"Tesla \xff\xfe"))
        script = "import accel; d = accel.discover(isolation='none').devices[0]; d.to_json()\n"
        self.assertIn("Tesla", self.python("-c", script + "print(d.name.encode())"))

    def test_the_process_wide_system_widens_for_a_backend_that_is_named(self):
        self.play(WORKSTATION)
        script = """
import accel, pickle
system, wider = accel.in_process_system(), accel.in_process_system("hip")
device = system.select(backend="hip")
pick = system.pick([accel.Build("rocm", architectures="gfx1100")])
print(len(system.devices_by_backend("hip")), device.system == wider, device in pick.system.devices)
print(pickle.loads(pickle.dumps(device)).arch, system == accel.in_process_system())
"""
        self.assertEqual(self.python("-c", script), "0 True True\ngfx1100 True")

    def test_a_device_reaches_a_worker(self):
        self.play(MACHINE)
        script = """
import accel, multiprocessing, operator
devices = accel.discover().devices[:2]
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(*pool.map(operator.methodcaller("choose_dtype", "bf16"), devices))
"""
        self.assertEqual(self.python("-c", script), "fp16 bf16")

    @posix_only
    def test_objects_and_discovery_work_on_both_sides_of_a_fork(self):
        self.simulate()
        script = """
import accel, os
device = accel.select()
if os.fork():
    assert os.wait()[1] == 0
print(device.choose_dtype("bf16"), accel.select() == device)
"""
        self.assertEqual(self.python("-c", script), "bf16 True\nbf16 True")


class StartUp(Case):
    def test_a_selection_imports_nothing_that_ctypes_does_not(self):
        script = """
import sys, os, ctypes, __future__
before = set(sys.modules)
import accel
print(accel.select(dtype="bf16", min_memory="12GB").type in ("cpu", "gpu"))
print([name for name in set(sys.modules) - before if not name.startswith(("accel", "ctypes"))])
"""
        # Without site, whose .pth files may import anything.
        os.environ["PYTHONPATH"] = str(PACKAGE.parent)
        self.assertEqual(self.python("-S", "-c", script), "True\n[]")

    def test_the_library_is_taken_only_from_the_package(self):
        (self.folder / "accel").mkdir()
        for source in PACKAGE.glob("*.py"):
            shutil.copy(source, self.folder / "accel")
        os.environ["LD_LIBRARY_PATH"] = str(PACKAGE)
        os.environ["PATH"] += os.pathsep + str(PACKAGE)
        result = self.attempt("-c", "import accel", cwd=self.folder)
        self.assertRegex(result.stderr, "ImportError: cannot load .*accel.* libaccel wheel")


class Command(Case):
    def test_its_output_and_status_are_passed_on(self):
        self.play(MACHINE)
        self.assertEqual(self.python("-m", "accel", "select"), "cuda:1")
        for status, arguments in ((1, ["--among", "cuda:9"]), (2, ["--dtype", "b f 17"])):
            result = self.attempt("-m", "accel", "select", *arguments)
            self.assertEqual(result.returncode, status)
            self.assertIn(arguments[1], result.stderr)

    @posix_only
    def test_what_it_runs_keeps_the_process_and_inherits_nothing_of_pythons(self):
        self.play(MACHINE)
        for name in ("LC_ALL", "LC_CTYPE", "LANG"):
            os.environ.pop(name, None)
        script = "echo $$ ${LC_CTYPE-unset}; grep SigIgn /proc/$$/status"
        command = [sys.executable, "-m", "accel", "run", "--", "sh", "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            pid, locale, _, ignored = child.stdout.read().split()
        self.assertEqual((int(pid), locale), (child.pid, b"unset"))
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            self.assertFalse(int(ignored, 16) >> (number - 1) & 1, number)
