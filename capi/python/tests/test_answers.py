"""Each question reaches the library, and each part of its answer comes back."""

import json
import os
import re
from pathlib import Path

from support import HOPPER_ONLY, MACHINE, ROOT, SERVER, WORKSTATION, Case, ids

import accel
from accel import Build

FIRST_UUID = "GPU-00000001-0000-0000-0000-000000000000"


class Devices(Case):
    def test_they_are_listed_and_found(self):
        s = self.machine
        self.assertEqual(ids(s.devices), "cuda:0 cuda:1 cuda:2 cuda:3 cpu:0")
        self.assertEqual(s.devices_by_type("cpu"), (s.host,))
        self.assertEqual(s.devices_by_backend("CUDA"), s.devices[:4])
        self.assert_prints("snapshot True 12.8", s.origin, s.cuda_available, s.cuda_driver_version)
        found = s.find("GPU-0123"), s.find(None), s.default_device(), s.current_cuda_device()
        self.assertEqual(ids(found), "cuda:1 cuda:1 cuda:1 cuda:0")
        self.assertEqual(s.default_device("fp4"), s.host)

    def test_their_properties(self):
        d = self.machine.devices[1]
        self.assert_prints(
            "cuda 1 gpu 1 nvidia", d.backend, d.index, d.type, d.type_index, d.vendor
        )
        self.assert_prints("0000:01:00.0 True Ada Lovelace", d.pci, d.usable, d.generation)
        self.assert_prints("8.9 sm_89 2520", d.compute_capability, d.arch, d.clock_mhz)
        self.assertEqual((d.compute_units, d.cores, d.tensor_cores), (128, 16384, 512))
        self.assertEqual((d.total_memory, d.free_memory), (24e9, 5e9))
        self.assertEqual(d.peak_fp32_flops, 2 * 16384 * 2520e6)
        self.assertEqual(d.properties["max_work_group_size"], 1024)
        self.assertEqual([d.supports_sub_group_size(n) for n in (32, 64)], [True, False])
        self.assertEqual(d.features & {"async-copy", "avx2"}, {"async-copy"})
        self.assertEqual(json.loads(d.to_json())["name"], "NVIDIA GeForce RTX 4090")

    def test_what_is_unknown_is_none(self):
        d = accel.parse_snapshot('{"format": 1, "devices": [{"id": "cuda:0"}]}').devices[0]
        unknown = d.name, d.uuid, d.total_memory, d.compute_capability, d.peak_bandwidth, d.same_as
        self.assertEqual(set(unknown), {None})
        self.assertNotIn(accel.Property.L3_CACHE_SIZE, d.properties)
        self.assertIs(d.dtype_level("bf16"), accel.Level.UNKNOWN)

    def test_other_apis_and_windows(self):
        devices = [
            {"id": "cuda:0", "pci": "0000:01:00.0", "driver_model": "wddm", "luid": 2**63},
            {"id": "hip:0", "gfx_target": "gfx90a:xnack-"},
            {"id": "vulkan:0", "pci": "0000:01:00.0"},
        ]
        system = accel.parse_snapshot(json.dumps({"format": 1, "devices": devices}))
        cuda, hip, vulkan = (system.find(device["id"]) for device in devices)
        self.assertEqual((cuda.driver_model, cuda.properties["luid"]), ("wddm", 2**63))
        self.assert_prints("gfx90a gfx90a:xnack-", hip.effective_arch, hip.gfx_target)
        self.assertEqual(vulkan.same_as, cuda)

    def test_dtypes(self):
        t4, _, gtx = self.machine.devices[:3]
        self.assertEqual(t4.choose_dtype("bf16"), "fp16")
        self.assertEqual(t4.choose_dtype("bf16", keep_range=True), "fp32")
        supports = t4.supports_fp64, t4.supports_fp16, t4.supports_bf16, t4.supports_fp8
        self.assert_prints("True True False False True", *supports, t4.supports_int8_tensor_cores)
        self.assertEqual(gtx.dtype_level("fp16"), "slow")
        self.assertTrue(gtx.dtype_caveat("fp16"))
        self.assertIsNone(t4.dtype_caveat("fp16"))

    def test_a_finding_names_its_device(self):
        (finding,) = (each for each in self.machine.findings if each.code == "device-prohibited")
        self.assert_prints("warning cuda:3", finding.severity, finding.device)

    def test_topology_and_nvml(self):
        s = self.server
        links = [(link.a.id, link.b.id, link.kind, link.bandwidth) for link in s.links]
        self.assertEqual(
            links, [("cuda:0", "cuda:1", "nvlink", 300e9), ("cuda:0", "cuda:2", "cross-node", None)]
        )
        places = [(d.properties.get("numa_node"), d.local_cpus) for d in s.devices[:3]]
        self.assertEqual(places, [(0, "0-3,8-11"), (None, None), (1, "4-7")])
        self.assert_prints("True the GPUs are of one model", s.cuda_via_nvml, s.cuda_via_reason)
        self.assertIsNone(self.machine.cuda_via_reason)

    def test_backends_filter_a_snapshot(self):
        for backends in ("cpu", []):
            self.assertEqual(ids(accel.load_snapshot(MACHINE, backends=backends).devices), "cpu:0")
        self.assertIn("vulkan:0", ids(accel.load_snapshot(SERVER, backends="all").devices))


class Selections(Case):
    def test_each_requirement_reaches_the_library(self):
        for needs, expected in (
            ({}, "cuda:1 cuda:0 cuda:2"),
            ({"dtype": None, "features": [], "exclude": []}, "cuda:1 cuda:0 cuda:2"),
            ({"count": 2}, "cuda:1 cuda:0"),
            ({"count": "all"}, "cuda:1 cuda:0 cuda:2"),
            ({"type": "cpu"}, "cpu:0"),
            ({"backend": "vulkan"}, ""),
            ({"among": ["cuda:2", self.machine.devices[0]]}, "cuda:2 cuda:0"),
            ({"among": "cuda:2,cuda:0"}, "cuda:2 cuda:0"),
            ({"prefer": "order"}, "cuda:0 cuda:1 cuda:2"),
            ({"min_compute_capability": (8, 0)}, "cuda:1"),
            ({"dtype": "half"}, "cuda:1 cuda:0"),
            ({"features": ["tensor-cores", "async-copy"]}, "cuda:1"),
            ({"min_free_memory": "1GiB"}, "cuda:1"),
            ({"min_memory": 12e9}, "cuda:1 cuda:0"),
            ({"min_memory": 1 << 40}, "cpu:0"),
            ({"min_memory": 1 << 40, "no_fallback": True}, ""),
            ({"architectures": "7.5"}, "cuda:0 cuda:2"),
            ({"architectures": ["sm_75", "compute_86"]}, "cuda:1 cuda:0 cuda:2"),
            ({"architectures": "7.5", "toolkit": "13.0"}, "cpu:0"),
            ({"binary": self.product(80, 90)}, "cpu:0"),
            ({"binary": self.product(80, 90), "exclude": "90.*", "follow": True}, "cuda:1"),
        ):
            with self.subTest(needs):
                selection = self.machine.selection(**needs)
                self.assertEqual(ids(selection.devices), expected)
                self.assertEqual(bool(selection), bool(expected))

    def test_a_fit_gives_shares(self):
        fit = self.server.selection(fit="30GB", reserve=1e9, prefer="connected")
        self.assertEqual((ids(fit.devices), fit.shares), ("cuda:0 cuda:1", (20e9, 10e9)))
        self.assertIn("cuda:1", fit.to_json())
        self.assertIsNone(self.server.selection().shares)

    def test_the_environment_is_applied_to_a_copy(self):
        os.environ.update(CUDA_VISIBLE_DEVICES="7", KEPT="parent")
        selection = self.server.selection(among="cuda:0")
        self.assertEqual(selection.environ(), {**os.environ, "CUDA_VISIBLE_DEVICES": FIRST_UUID})
        self.assertEqual(selection.environ({}), {"CUDA_VISIBLE_DEVICES": FIRST_UUID})
        self.assertEqual(os.environ["CUDA_VISIBLE_DEVICES"], "7")

    def test_a_variable_may_be_unset(self):
        radeon = accel.parse_snapshot("""{"format": 1, "environment": {"CUDA_VISIBLE_DEVICES": "0"},
            "backends": [{"name": "cuda", "status": "missing"}, {"name": "hip"}],
            "devices": [{"id": "hip:0", "gfx_target": "gfx1100"}]}""")
        environ = radeon.selection().environ({"CUDA_VISIBLE_DEVICES": "0"})
        self.assertEqual(environ, {"HIP_VISIBLE_DEVICES": "0"})

    def test_a_backend_that_is_named_is_discovered(self):
        self.play(WORKSTATION)
        self.assertNotIn("hip:0", ids(accel.discover().devices))
        self.assertIn("hip:0", ids(accel.discover(requirements={"backend": "hip"}).devices))
        self.assertEqual(accel.select(architectures="gfx1100").id, "hip:0")
        self.assertIn("hip", accel.backends_named([Build("a", kind="hip:gfx1100")]))
        self.assertIn("vulkan", accel.backends_named([], backend="vulkan"))

    def test_require_has_no_fallback(self):
        self.assertEqual(self.machine.require(dtype="bf16").id, "cuda:1")
        self.assertEqual(self.server.select(binary=HOPPER_ONLY).id, "cpu:0")
        with self.assert_fails("no-kernel-image", "sm_90a"):
            self.server.require(binary=HOPPER_ONLY)

    def test_accel_device_counts_unless_it_is_ignored(self):
        os.environ["ACCEL_DEVICE"] = "cuda:2"
        self.assertEqual(accel.load_snapshot(MACHINE).select().id, "cuda:2")
        self.assertEqual(
            accel.load_snapshot(MACHINE, ignore_environment=True).select().id, "cuda:1"
        )


class Builds(Case):
    def test_a_check_of_a_system(self):
        check = self.machine.check(Build(architectures="8.6", toolkit="12.4"))
        self.assert_prints(
            "True 12.4 1 None", bool(check), check.toolkit, check.module_count, check.path
        )
        (target,) = check.targets
        self.assert_prints("sm_86 cuda None", target.name, target.backend, target.ptx_version)
        t4, rtx = check.results[:2]
        self.assert_prints("no no-kernel-image None", t4.verdict, t4.code, t4.via)
        self.assert_prints("cuda:1 native sm_86 None", rtx.device, rtx.verdict, rtx.via, rtx.code)
        self.assertIn("sm_86", check.to_json())

    def test_a_check_discovers_both_vendors(self):
        self.play(WORKSTATION)
        results = accel.check(Build(architectures="gfx1100")).results
        self.assertEqual(ids(result.device for result in results if result.passed), "hip:0")

    def test_checks_of_gpus_that_are_not_here(self):
        check = accel.check_capabilities(Build(architectures="8.0+PTX"), [(7, 5), "8.6", 90])
        verdicts = [(result.compute_capability, result.verdict) for result in check.results]
        self.assertEqual(verdicts, [((7, 5), "no"), ((8, 6), "native"), ((9, 0), "jit")])
        self.assertFalse(check)
        build = Build(architectures="8.6", toolkit="12.4")
        self.assertFalse(accel.check_capabilities(build, ["8.6"], driver="11.8"))
        self.assertFalse(accel.check(build, on="8.6", driver="11.8"))
        for on in ("8.6", [(8, 6), (8, 9)], self.machine.devices[1].compute_capability):
            self.assertTrue(accel.check(build, on=on, driver="12.8"))
        amd = accel.check(Build(architectures="gfx1030"), on=["gfx1030", "gfx1032"]).results[1]
        self.assert_prints("no gfx1032 None", amd.verdict, amd.arch, amd.device)

    def test_strict_refuses_a_partial_verdict(self):
        # By make.sh, one of its modules is for 8.0 and the other for 9.0.
        archive = ROOT / "tests/data/binaries/two-modules.a"
        self.assertEqual(accel.check(archive, on="8.0").results[0].verdict, "partial")
        self.assertTrue(accel.check(archive, on="8.0"))
        self.assertFalse(accel.check(archive, on="8.0", strict=True))

    def test_each_file_of_a_product(self):
        folder = self.product(75, 90)
        self.assertFalse(self.server.check(folder))
        build = Build(binary=folder, more_binaries=[self.product(80)], exclude=["90.*", "absent"])
        check = self.server.check(build)
        self.assertTrue(check)
        self.assertIn("absent", check.notes[0])
        files = {f.path.name: (f.targets[0].name, f.targets[0].ptx_version) for f in check.files}
        self.assertEqual(
            files, {"75.ptx": ("compute_75", (8, 0)), "80.ptx": ("compute_80", (8, 0))}
        )

    def test_a_pick(self):
        builds = [
            Build("new", architectures="12.0"),
            Build("old", architectures="8.6"),
            Build("cpu"),
        ]
        pick = self.machine.pick(builds)
        self.assert_prints("old cuda:1", pick.build, ids(pick.devices))
        new, old, _ = pick.candidates
        self.assertEqual((new.code, new.chosen, old.chosen), ("no-kernel-image", False, True))
        self.assertIs(pick.system, self.machine)
        self.assertIn('"old"', pick.to_json())
        none = self.machine.pick(builds[:1])
        self.assertEqual((none.build, bool(none)), (None, False))

    def test_a_pick_with_no_system_owns_one(self):
        self.play(SERVER)
        pick = accel.pick([Build("cuda", kind="cuda:12.8:8.0"), Build("any", kind="cpu")], fit=50e9)
        self.assert_prints("cuda 3", pick.build, len(pick.selection.shares))
        self.assertEqual(pick.system.find(FIRST_UUID).id, "cuda:0")
        (note,) = accel.pick([Build("vk", kind="vulkan:1.2")]).selection.notes
        self.assertIn("Vulkan has no variable", note)

    def test_progress_names_each_file(self):
        folder, seen = self.product(75, 80, 90), {}
        self.server.check(Build(binary=folder, progress=seen.__setitem__))
        self.assertEqual(set(seen), set(folder.iterdir()))
        self.assertGreaterEqual(max(seen.values()), 2)

    def test_what_progress_raises_goes_on_after_the_call(self):
        calls = []

        def interrupt(path, files_read):
            calls.append(path)
            raise KeyboardInterrupt

        first = Build("a", binary=self.product(75, 80), progress=interrupt)
        for others in ([], [Build("b", binary=self.folder / "absent")]):
            calls.clear()
            with self.assertRaises(KeyboardInterrupt):
                self.server.pick([first, *others])
            self.assertEqual(len(calls), 1)


class WithoutASystem(Case):
    def test_compute_capabilities(self):
        volta = accel.ComputeCapability("sm_70")
        self.assertEqual([volta.at_least(6, 1), volta.at_least(7, 5)], [True, False])
        self.assertEqual([volta.supports_toolkit(v) for v in ("cu128", (13, 0))], [True, False])
        self.assert_prints(
            "matrix True", volta.dtype_level("fp16"), volta.has_feature("tensor-cores")
        )
        arch = volta.arch
        self.assert_prints("sm_70 Volta 9.0", arch.name, arch.generation, arch.first_toolkit)
        self.assertEqual((arch.cores_per_sm, arch.tensor_cores_per_sm, arch.tegra), (64, 8, False))
        self.assertEqual(accel.describe_arch(volta), arch)
        model = "RTX 2000 Ada"
        self.assertTrue(accel.ComputeCapability(89).is_model(f"NVIDIA {model} Generation", model))
        self.assertFalse(accel.ComputeCapability(86).is_model("NVIDIA RTX A2000", model))

    def test_architectures_by_name(self):
        arch = accel.describe_arch("gfx1201")
        self.assert_prints(
            "RDNA 4 hip gfx12-generic", arch.generation, arch.backend, arch.generic_target
        )
        self.assert_prints("matrix None", arch.dtype_level("fp8"), arch.compute_capability)
        self.assertEqual(
            accel.describe_arch("8.0").features & {"async-copy", "avx2"}, {"async-copy"}
        )
        self.assertIn("avx2", accel.feature_names())

    def test_the_version_is_the_headers(self):
        header = (ROOT / "include/accel/accel.h").read_text(encoding="utf-8")
        parts = re.search(r"ACCEL_MAKE_VERSION\((\d+), (\d+), (\d+)\)", header).groups()
        major, minor, patch = map(int, parts)
        self.assertEqual(accel.__version__, ".".join(parts))
        self.assertTrue(accel.version_at_least(major, minor, patch))
        self.assertFalse(accel.version_at_least(major, minor + 1))

    def test_absent_software_is_an_answer(self):
        triton = self.machine.query_triton(self.folder / "no-python", timeout=5)
        self.assertEqual((bool(triton), triton.version), (False, None))
        self.assertIn(f"`{triton.code}`", (ROOT / "docs/troubleshooting.md").read_text("utf-8"))
        runtime = accel.query_cuda_runtime()
        self.assertTrue(runtime is None or isinstance(runtime.path, Path))
