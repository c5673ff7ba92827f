"""Arguments, errors and objects behave as a Python programmer expects."""

import copy
import datetime
import gc
import inspect
import json
import os
import pickle
import pydoc
import weakref
from concurrent.futures import ThreadPoolExecutor

from support import MACHINE, SERVER, Case, posix_only

import accel
from accel import Build

INVALID = "invalid-argument"


class Arguments(Case):
    def test_sizes(self):
        for size, expected in (
            ("12GB", 12 * 10**9),
            ("6 GiB", 6 << 30),
            (12e9, 12 * 10**9),
            (7, 7),
        ):
            self.assertEqual(accel.parse_size(size), expected)
        self.assertEqual(accel.parse_size(2**64 - 1), 2**64 - 1)

    def test_what_ctypes_would_wrap_or_cut_is_refused_by_name(self):
        for name, values in {
            "min_memory": [True, -1, -0.5, float("nan"), float("inf"), 2**64, 2.0**64, "12G", "12"],
            "count": [0, -1, True, 2**32],
            "dtype": ["bf17", "bf16\0", 5],
            "among": ["cuda:0\0", ["cuda:0", "\0"], []],
            "binary": ["a\0b"],
            "exclude": [["a\0"]],
            "min_compute_capability": ["new", (8, 9, 1), -1, 2**32 + 89],
            "toolkit": ["twelve"],
        }.items():
            for value in values:
                with self.subTest(name=name, value=value), self.assert_fails(INVALID, name):
                    self.machine.select(**{name: value})

    def test_a_wrong_type_or_keyword_is_a_type_error(self):
        for name, value in (
            ("min_memory", [1]),
            ("count", 1.5),
            ("binary", 3),
            ("no_fallback", "false"),
            ("min_memroy", None),
        ):
            with self.subTest(name), self.assertRaisesRegex(TypeError, name):
                accel.select(**{name: value})
        self.assertRaisesRegex(TypeError, "Build", self.machine.pick, ["cuda"])
        self.assertRaisesRegex(TypeError, "str or bytes", accel.parse_snapshot, MACHINE)
        self.assertRaisesRegex(TypeError, "progress", Build, progress=True)
        self.assertRaisesRegex(TypeError, "discover", accel.System)

    def test_errors_have_the_code_of_their_status(self):
        s, absent = self.machine, self.folder / "absent"
        for code, words, ask in (
            ("not-found", "cuda:9", lambda: s.find("cuda:9")),
            (INVALID, "cuda:x", lambda: s.find("cuda:x")),
            (INVALID, "NUL", lambda: s.find("cuda:0\0")),
            (INVALID, "bf16", lambda: accel.Dtype("bf17")),
            (INVALID, "builds", lambda: accel.pick([])),
            (INVALID, "empty", lambda: accel.check("", on="8.6")),
            (INVALID, "`on`", lambda: accel.check(Build(architectures="8.6"), driver="12.8")),
            (INVALID, "give a binary", lambda: s.check(Build(architectures="8.0", follow=True))),
            (INVALID, "timeout", lambda: accel.discover(timeout=0)),
            (INVALID, "timeout", lambda: accel.discover(timeout=2**32 / 1000)),
            (INVALID, "isolation", lambda: accel.discover(isolation="none", timeout=1e-9)),
            (INVALID, "max_age", lambda: accel.discover(max_age=datetime.timedelta(seconds=-1))),
            (INVALID, "backends", lambda: accel.discover(backends=["vulcan"])),
            ("io", "absent", lambda: s.select(binary=absent)),
            ("io", "absent", lambda: accel.load_snapshot(absent)),
            ("malformed", "empty", lambda: accel.parse_snapshot(b"")),
            ("helper", "absent", lambda: accel.discover(helper_path=absent)),
        ):
            with self.subTest(code=code, words=words), self.assert_fails(code, words):
                ask()
        self.assertRaises(LookupError, s.find, "cuda:9")
        self.assertRaises(ValueError, s.find, "cuda:x")

    def test_help_names_every_requirement(self):
        names = list(accel.Requirements.__annotations__)
        for function in (accel.select, accel.require, accel.selection, self.machine.select):
            self.assertEqual(list(inspect.signature(function).parameters), names)
        self.assertEqual(list(inspect.signature(self.machine.pick).parameters), ["builds", *names])
        self.assertIn("min_memory=None", pydoc.render_doc(accel.select))
        for name in names:
            self.assertRegex(accel.Requirements.__doc__, rf"(?m)^ *(\w+, )?{name}\b")

    def test_a_path_may_have_any_letters(self):
        folder = self.product(80).rename(self.folder / "Программы 应用")
        self.assertEqual(self.server.check(folder).files[0].path, folder / "80.ptx")

    @posix_only
    def test_a_path_need_not_be_utf8(self):
        folder = self.product(80).rename(self.folder / os.fsdecode(b"caf\xe9"))
        for path in (folder, os.fsencode(folder)):
            self.assertEqual(self.server.check(path).files[0].path, folder / "80.ptx")
        with self.assertRaises(accel.Error) as caught:
            self.server.check(folder / "absent")
        self.assertIn(b"absent", str(caught.exception).encode())


class Names(Case):
    def test_a_constant_is_its_name(self):
        bf16 = accel.Dtype.BF16
        self.assertEqual([bf16, str(bf16), f"{bf16}", {"bf16": "bf16"}[bf16]], ["bf16"] * 4)
        self.assertEqual((repr(bf16), json.dumps(bf16), bf16.value), ("Dtype('bf16')", '"bf16"', 5))
        self.assertIs(accel.Dtype("torch.bfloat16"), bf16)
        self.assertIs(pickle.loads(pickle.dumps(bf16)), bf16)
        self.assertEqual(accel.Backend.all()[:4], ("cuda", "cpu", "opencl", "vulkan"))

    def test_levels_are_ordered_by_merit_and_not_by_letter(self):
        levels = accel.Level.all()
        self.assertEqual(sorted(set(levels)), ["unknown", "none", "slow", "native", "matrix"])
        slow = accel.Level.SLOW
        self.assertEqual([slow < "native", slow <= "none", "matrix" > slow], [True, False, True])

    def test_a_value_from_a_newer_library_prints_and_can_be_passed_back(self):
        newer = accel.Dtype._of(999)
        self.assertEqual((str(newer), pickle.loads(pickle.dumps(newer)).value), ("999", 999))
        with self.assert_fails(INVALID, "999"):
            self.machine.host.choose_dtype(newer)

    def test_versions_are_tuples_that_print_as_versions(self):
        version = accel.CudaVersion("cu128")
        self.assertEqual((version, f"{version}", version.value), ((12, 8), "12.8", 12080))
        self.assertGreater(accel.ComputeCapability("12.0"), (8, 9))
        self.assertEqual(repr(accel.ComputeCapability(89)), "ComputeCapability('8.9')")


class Objects(Case):
    def answers(self, system):
        build = Build("a", binary=self.product(80), exclude=["x"], toolkit="12.4")
        return [
            *system.devices,
            *system.findings,
            *system.links,
            system.selection(),
            system.check(build),
            system.pick([build]),
            accel.describe_arch("8.9"),
            build,
        ]

    def test_they_are_immutable(self):
        for each in (self.machine, *self.answers(self.machine)):
            with self.subTest(each):
                self.assertRaisesRegex(AttributeError, "immutable", setattr, each, "name", "x")
                self.assertRaisesRegex(AttributeError, "immutable", delattr, each, "name")
                self.assertIs(copy.deepcopy(each), each)

    def test_they_pickle_and_stay_equal(self):
        for each in self.answers(self.machine) + self.answers(self.server):
            with self.subTest(each):
                again = pickle.loads(pickle.dumps(each))
                self.assertEqual((again, hash(again), repr(again)), (each, hash(each), repr(each)))

    def test_an_error_pickles(self):
        with self.assertRaises(accel.NotFoundError) as caught:
            self.machine.require(min_memory="1TB")
        again = pickle.loads(pickle.dumps(caught.exception))
        self.assertIsInstance(again, accel.NotFoundError)
        self.assertEqual(str(again), str(caught.exception))
        self.assertEqual((again.code, again.status), ("not-enough-memory", "not-found"))

    def test_a_device_is_the_same_in_another_discovery(self):
        self.assertEqual(set(accel.load_snapshot(MACHINE).devices), set(self.machine.devices))
        self.assertNotEqual(self.machine.devices[0], self.machine.devices[1])
        self.assertNotEqual(self.machine.devices[0], self.server.devices[0])

    def test_a_repr_says_what_it_is(self):
        t4 = "Device(id='cuda:0', name='Tesla T4', arch='sm_75', total_memory=16000000000)"
        self.assertEqual(repr(self.machine.devices[0]), t4)
        self.assertIn(t4, repr(self.machine))
        self.assertIn("code='selected'", repr(self.machine.selection()))

    def test_a_device_keeps_its_system_alive_and_no_longer(self):
        self.play(SERVER)
        gc.disable()
        self.addCleanup(gc.enable)
        for find in (
            accel.select,
            lambda: accel.pick([Build("a", kind="cuda:12.8:8.0")]).devices[0],
        ):
            device = find()
            memory = weakref.ref(device.system._owner)
            self.assertEqual(device.choose_dtype("bf16"), "bf16")
            self.assertIsNotNone(memory())
            del device
            self.assertIsNone(memory())

    def test_a_finalizer_that_runs_after_the_systems_gets_an_error(self):
        device = self.machine.devices[0]
        self.machine._owner.__del__()
        with self.assert_fails(INVALID):
            device.to_json()
        with self.assert_fails(INVALID):
            self.machine.select()

    def test_threads_share_a_system(self):
        with ThreadPoolExecutor(8) as pool:
            best = set(pool.map(lambda _: self.machine.selection().devices[0].id, range(200)))
        self.assertEqual(best, {"cuda:1"})
