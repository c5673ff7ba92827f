"""Measures libaccel beside its peers, and prints the table. Run it as `./dev bench`."""

import argparse
import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from pathlib import Path

from common import SOURCE, accel, make_wheel, output

Timer = Callable[[], float]


def medians(rounds: int, *timers: Timer) -> list[float]:
    """In microseconds. The contenders take turns, after a round that warms the page cache."""
    samples = [[timer() for timer in timers] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def self_timed(*command: str | Path, env: dict[str, str] | None = None) -> Timer:
    return lambda: float(output(*command, env=env))


def whole_process(*command: str | Path) -> Timer:
    def timer() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return (time.perf_counter() - start) * 1e6

    return timer


def duration(us: float) -> str:
    if us < 1:
        return f"{us * 1000:.0f} ns"
    return f"{us:.1f} µs" if us < 100 else f"{us / 1000:.2f} ms"


def row(
    work: str,
    ours: str,
    beside: str = "",
    ratio: str = "",
    target: str = "",
    holds: bool | None = None,
) -> None:
    verdict = "" if holds is None else "yes" if holds else "NO"
    print(f"| {work} | {ours} | {beside} | {ratio} | {target} | {verdict} |", flush=True)


def race(work: str, ours: float, peer: str, theirs: float, most: float | None = None) -> None:
    def times(ratio: float) -> str:
        return f"{ratio:.3f} ×" if ratio > 0.6 else f"{1 / ratio:.1f} × faster"

    row(
        work,
        duration(ours),
        f"{peer}: {duration(theirs)}",
        times(ours / theirs),
        times(most) if most else "",
        ours / theirs <= most if most else None,
    )


def write_topology(root: Path, cards: int, partitions: int) -> None:
    """The kernel's files for a CPU and MI300X cards, with the figures of tests/data/amd-gpus.csv."""

    def write(path: str, content: str = "", **figures: int) -> None:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content + "".join(f"{k} {v}\n" for k, v in figures.items()))

    top = "sys/class/kfd/kfd/topology"
    write("dev/kfd")
    write("usr/share/libdrm/amdgpu.ids", "74A0,\t00,\tAnother AMD product\n" * 700)
    write(f"{top}/generation_id", "1\n")
    write(f"{top}/system_properties", platform_oem=0)
    write(f"{top}/nodes/0/gpu_id", "0\n")
    write(f"{top}/nodes/0/properties", cpu_cores_count=1, simd_count=0, mem_banks_count=1)
    write(f"{top}/nodes/0/mem_banks/0/properties", heap_type=0, size_in_bytes=2**36)
    for index in range(cards * partitions):
        card, part = divmod(index, partitions)
        node = f"{top}/nodes/{index + 1}"
        write(f"dev/dri/renderD{128 + index}")
        write(f"sys/bus/pci/devices/0000:{card + 1:02x}:00.0/revision", "0x00\n")
        write(f"{node}/gpu_id", f"{1000 + index}\n")
        write(
            f"{node}/properties",
            simd_count=4 * 304 // partitions,
            simd_per_cu=4,
            max_waves_per_simd=8,
            array_count=4,
            simd_arrays_per_engine=1,
            cu_per_simd_array=10,
            max_slots_scratch_cu=32,
            lds_size_in_kb=64,
            wave_front_size=64,
            mem_banks_count=1,
            caches_count=3,
            gfx_target_version=90402,
            vendor_id=0x1002,
            device_id=0x74A1,
            location_id=(card + 1) * 256 + part,
            drm_render_minor=128 + index,
            max_engine_clk_fcompute=2100,
            capability=0x04002280,
            unique_id=card + 1,
        )
        write(
            f"{node}/mem_banks/0/properties",
            heap_type=1,
            size_in_bytes=206141652992 // partitions,
            width=8192,
            mem_clk_max=1300,
        )
        for cache, size in enumerate((32, 4096, 262144)):
            write(f"{node}/caches/{cache}/properties", level=cache + 1, size=size, type=9)


class Bench:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.library = build / "libaccel.so.1"
        self.c_host = scratch / "c-host"
        self.host = scratch / "cpp-host"
        compile_host: list[str | Path] = [
            "cc",
            "-std=gnu11",
            "-O2",
            f"-I{SOURCE}/include",
            SOURCE / "tests/bench/first_call.c",
            "-ldl",
        ]
        output(*compile_host, "-o", self.c_host)
        output(*compile_host, "-Wl,--no-as-needed", "-lstdc++", "-o", self.host)

    def no_driver(self) -> None:
        ours, plain_c, hwloc = medians(
            300,
            *(
                self_timed(host, "accel", self.library, "in-process", "0")
                for host in (self.host, self.c_host)
            ),
            self_timed(self.host, "hwloc"),
        )
        race("First discovery with no driver, loading included", ours, "hwloc", hwloc, 1 / 2)
        row("The same, in a plain C host", duration(plain_c))

    def python_start_up(self) -> None:
        # In a bare environment, since other packages' .pth files would slow both sides.
        home = self.scratch / "python"
        venv.create(home, symlinks=True)
        (site,) = home.glob("lib/python*/site-packages")
        package = shutil.copytree(SOURCE / "capi/python/accel", site / "accel")
        for name in ("libaccel.so.1", "accel-probe"):
            shutil.copy(self.build / name, package)
        compileall.compile_dir(package, quiet=1, force=True)
        script = "import accel; accel.select()"
        ours, bare = medians(
            101, *(whole_process(home / "bin/python", "-c", code) for code in (script, "pass"))
        )
        race(f'`python -c "{script}"` with no driver', ours, "`python -c pass`", bare, 4)

    def discovery(
        self, subject: str, gpus: int, variables: dict[str, str], targets: list[float | None]
    ) -> None:
        env = (
            os.environ
            | variables
            | {"XDG_CACHE_HOME": str(self.scratch / f"cache{len(variables)}")}
        )

        def ours(mode: str) -> Timer:
            return self_timed(self.host, "accel", self.library, mode, str(gpus), env=env)

        bare, here, isolated = medians(
            21, self_timed(self.host, "bare", env=env), ours("in-process"), ours("isolated")
        )
        # A run that follows a long sleep starts on a cold processor, so the short ones go apart.
        (cached,) = medians(200, ours("cached"))
        for mode, figure, target in zip(
            ("in-process", "isolated", "cached"), (here, isolated, cached), targets, strict=True
        ):
            race(f"{subject}, {mode}", figure, "a bare C loop", bare, target)

    def simulated_driver(self) -> None:
        gpu = (
            "[cuda.device]\nname=NVIDIA H100 80GB HBM3\ncompute_capability=9.0\nsms=132\nclock_mhz=1980\n"
            "memory_clock_mhz=2619\nbus_bits=5120\ntotal_memory=85017755648\nfp64_ratio=2\n"
        )
        (self.scratch / "machine").write_text("[cuda]\ninit_ms=100\n" + gpu * 8)
        variables = {
            "SIM_MACHINE": str(self.scratch / "machine"),
            "LD_LIBRARY_PATH": str(self.build / "tests/sim"),
        }
        self.discovery("8 simulated GPUs", 8, variables, [1.02, 1.05, None])

    def simulated_h200(self) -> None:
        """The delays are those that docs/performance.md records: the bare loop's for cuInit, and
        the whole of `nvidia-smi -L` for NVML."""
        (self.scratch / "h200").write_text(
            "[cuda]\ninit_ms=196\nteardown_ms=55\n[nvml]\ninit_ms=28\n"
            "[cuda.device]\nname=NVIDIA H200\ncompute_capability=9.0\nsms=132\ncuda_cores=16896\n"
            "clock_mhz=1980\nmemory_clock_mhz=3201\nbus_bits=6016\ntotal_memory=150109880320\n"
        )
        env = os.environ | {
            "SIM_MACHINE": str(self.scratch / "h200"),
            "LD_LIBRARY_PATH": str(self.build / "tests/sim"),
        }

        def ours(mode: str) -> Timer:
            return self_timed(self.host, "accel", self.library, mode, "1", env=env)

        log = self.scratch / "h200-log"
        output(self.host, "bare", env=env | {"SIM_LOG": str(log)})
        work = "A simulated H200 with a teardown of 55 ms, isolated"
        if "no teardown" in log.read_text():
            row(work, "skipped: the simulated teardown needs ptrace")
        else:
            bare, isolated = medians(21, self_timed(self.host, "bare", env=env), ours("isolated"))
            race(work, isolated, "a bare C loop", bare, 1.05)
        bare, here, isolated = medians(
            51, self_timed(self.host, "nvml", env=env), ours("quick"), ours("quick-isolated")
        )
        race("A simulated H200, quick", here, "a bare C loop over NVML", bare, 1.1)
        race("The same, quick and isolated", isolated, "a bare C loop over NVML", bare)

    def amd(self, runtime: Path | None) -> None:
        def machine(cards: int, partitions: int) -> dict[str, str]:
            root = self.scratch / f"amd-{cards}-{partitions}"
            write_topology(root, cards, partitions)
            driver = self.build / "tests/amd/libkernel-driver.so"
            return os.environ | {"SIM_ROOT": str(root), "LD_PRELOAD": str(driver)}

        # In the C host, since AMD's runtime brings a C++ runtime of its own.
        def ours(gpus: int, env: dict[str, str]) -> Timer:
            return self_timed(self.c_host, "accel", self.library, "hip", str(gpus), env=env)

        if runtime:
            env = machine(8, 1)
            (hip,) = medians(21, self_timed(self.c_host, "hip", runtime, "8", env=env))
            # A short run that follows a long one starts with cold caches, so these go apart.
            (here,) = medians(200, ours(8, env))
            race("8 simulated AMD GPUs", here, "loading HIP and counting", hip, 1 / 20)
        else:
            row("8 simulated AMD GPUs", "skipped: AMD's runtime comes through micromamba")
        many, few = medians(100, ours(64, machine(8, 8)), ours(8, machine(1, 8)))
        race("64 simulated AMD partitions", many, "8 partitions", few, 12)

    def real_driver(self, gpus: int) -> None:
        self.discovery("Real driver", gpus, {}, [None, None, None])
        ours, smi = medians(
            11, whole_process(self.build / "accel", "select"), whole_process("nvidia-smi", "-L")
        )
        race("`accel select`, the whole process", ours, "`nvidia-smi -L`", smi)
        work = "`accel select --quick`, the whole process"
        cuda = accel(self.build, "list", "--backends", "cuda", "--quick")["backends"][0]
        if cuda["via"] == "nvml":
            quick = whole_process(self.build / "accel", "select", "--quick")
            ours, smi = medians(21, quick, whole_process("nvidia-smi", "-L"))
            race(work, ours, "`nvidia-smi -L`", smi, 1)
        else:
            row(work, f"skipped: {cuda['via_reason']}")
        if (
            subprocess.run(
                [sys.executable, "-c", "import torch"], check=False, capture_output=True
            ).returncode
            != 0
        ):
            row("`torch.cuda.is_available()`", "skipped: PyTorch is not installed")
            return
        script = "import time, torch; t = time.perf_counter(); assert torch.cuda.is_available(); print((time.perf_counter() - t) * 1e6)"
        ours, call, whole = medians(
            5,
            self_timed(self.host, "accel", self.library, "in-process", str(gpus)),
            self_timed(sys.executable, "-c", script),
            whole_process(sys.executable, "-c", script),
        )
        race("Real driver, in-process", ours, "`torch.cuda.is_available()`", call)
        race("The same", ours, "the same, with Python and `import torch`", whole)

    def queries(self) -> None:
        report = json.loads(
            output(
                self.build / "tests/queries",
                "--benchmark_format=json",
                "--benchmark_repetitions=5",
                "--benchmark_min_time=0.2",
                "--benchmark_enable_random_interleaving",
            )
        )
        result = {
            run["run_name"]: run
            for run in report["benchmarks"]
            if run.get("aggregate_name") == "median"
        }
        for name in ("properties", "property", "dtype_level", "count"):
            ns, allocations = result[name]["real_time"], result[name]["allocations"]
            row(
                f"Query: {name}",
                f"{ns:.0f} ns, {allocations:.0f} allocations",
                target="50 ns, none",
                holds=ns < 50 and allocations == 0,
            )
        us = result["select_among_8"]["real_time"] / 1000
        row(
            "Selection among 8, with an architecture list",
            duration(us),
            target="5 µs",
            holds=us < 5,
        )
        for name in sorted(name for name in result if name.startswith("choose_36_of_72/")):
            us = result[name]["real_time"] / 1000
            how = name.split("/")[1].replace("_", ", ")
            row(f"Choosing 36 of 72 GPUs: {how}", duration(us), target="10 ms", holds=us < 10_000)
        small, large = result["load_and_select/100"], result["load_and_select/1000"]
        race(
            "Load 1,000 devices and select",
            large["real_time"] / 1000,
            "100 devices",
            small["real_time"] / 1000,
            12,
        )
        growth = large["peak_bytes"] / small["peak_bytes"]
        row(
            "The same, peak heap",
            f"{large['peak_bytes'] / 2**20:.1f} MiB",
            f"100 devices: {small['peak_bytes'] / 2**20:.2f} MiB",
            f"{growth:.1f} ×",
            "12 ×",
            growth <= 12,
        )

    def checking(self, path: Path, *flags: str, on: str = "9.0") -> list[str | Path]:
        return [self.build / "accel", "check", path, "--on", on, *flags]

    def check(self, cuobjdump: str, library: Path, toolkit: Path) -> None:
        ours, whole, theirs = medians(
            3,
            whole_process(*self.checking(library)),
            whole_process(*self.checking(toolkit)),
            whole_process(cuobjdump, "--list-elf", "--list-ptx", library),
        )
        race(
            f"`accel check` on cuBLASLt ({library.stat().st_size / 1e6:.0f} MB)",
            ours,
            "cuobjdump",
            theirs,
            1 / 100,
        )
        self.peak_memory(library)
        size = int(output("du", "-sbD", toolkit).split()[0]) / 1e9
        work = f"`accel check` on the toolkit's libraries ({size:.1f} GB)"
        race(work, whole, "cuobjdump on cuBLASLt alone", theirs, 1 / 5)

    def wheel(self, folder: Path) -> None:
        wheel = make_wheel(folder, self.scratch)
        ours, theirs = medians(
            3, whole_process(*self.checking(wheel)), whole_process("unzip", "-tq", wheel)
        )
        size = wheel.stat().st_size / 1e6
        race(f"`accel check` on a wheel ({size:.0f} MB)", ours, "`unzip -t`", theirs, 1)
        self.peak_memory(wheel)

    def many_files(self) -> None:
        library = (SOURCE / "tests/data/binaries/link-stub.so").read_bytes()
        folders = [self.scratch / "1000", self.scratch / "10000"]
        for folder in folders:
            folder.mkdir()
            for i in range(int(folder.name)):
                (folder / f"lib{i}.so").write_bytes(library)
        ways: dict[str, list[str]] = {"": [], ", followed": ["--follow"]}
        for what, flags in ways.items():
            commands = [self.checking(folder, *flags, on="8.0") for folder in folders]
            few, many = medians(5, *(whole_process(*command) for command in commands))
            race(f"`accel check` on 10,000 libraries{what}", many, "1,000", few, 12)

    def peak_memory(self, path: Path) -> None:
        # A child starts with its parent's peak, so Python cannot measure it itself.
        output("time", "-f", "%M", "-o", self.scratch / "peak", *self.checking(path))
        mebibytes = int((self.scratch / "peak").read_text()) / 1024
        row(
            "The same, peak resident memory",
            f"{mebibytes:.1f} MiB",
            target="64 MiB",
            holds=mebibytes < 64,
        )

    def size(self) -> None:
        output("strip", "-o", self.scratch / "stripped", self.library)
        kibibytes = (self.scratch / "stripped").stat().st_size / 1024
        holds = kibibytes < 1280
        row("Stripped libaccel.so", f"{kibibytes:.0f} KiB", target="1,280 KiB", holds=holds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--cuobjdump")
    parser.add_argument("--cublaslt", type=Path)
    parser.add_argument("--toolkit", type=Path, help="its folder of libraries")
    parser.add_argument("--release", type=Path, help="a folder to zip as a wheel")
    parser.add_argument("--hip", type=Path)
    parser.add_argument("--only", help="run only this method of Bench, such as simulated_h200")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.build.resolve(), Path(scratch))
        here = accel(bench.build, "list", "--backends", "cuda")
        print("On", ", ".join(device["name"] for device in here["devices"]), end="\n\n")
        print("| Work | libaccel | Beside | Ratio | Target | Holds |\n|---|---|---|---|---|---|")
        if arguments.only:
            getattr(bench, arguments.only)()
            return
        if here["backends"][0]["status"] == "missing":
            bench.no_driver()
            bench.python_start_up()
        else:
            row("First discovery with no driver", "skipped: this machine has one")
            row("Python's start-up with no driver", "skipped: this machine has one")
        bench.simulated_driver()
        bench.simulated_h200()
        if here["backends"][0]["available"]:
            bench.real_driver(len(here["devices"]) - 1)
        else:
            row("`accel select --quick` beside `nvidia-smi -L`", "skipped: there is no NVIDIA GPU")
        bench.amd(arguments.hip)
        bench.queries()
        if arguments.cuobjdump:
            bench.check(arguments.cuobjdump, arguments.cublaslt, arguments.toolkit)
            bench.wheel(arguments.release)
        else:
            row(
                "`accel check` on real releases",
                "skipped: they and cuobjdump come through micromamba",
            )
        bench.many_files()
        bench.size()


if __name__ == "__main__":
    main()
