package accel

// Figures are the mock machine's own, or NVIDIA's datasheets'.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func machine(t *testing.T) *System {
	system := must(LoadSnapshot("testdata/machine.json", &Options{IgnoreEnvironment: true}))
	t.Cleanup(func() { system.Close() })
	return system
}

// expect compares values as they print.
func expect(t *testing.T, want string, values ...any) {
	t.Helper()
	if got := strings.TrimSpace(fmt.Sprintln(values...)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func failure[T any](_ T, err error) error { return err }

func TestListsAndFindsDevices(t *testing.T) {
	s := machine(t)
	expect(t, "[cuda:0 cuda:1 cuda:2 cuda:3 cpu:0]", s.Devices)
	expect(t, "[cpu:0] 4 cpu:0", s.ByType[DeviceTypeCPU], len(s.ByBackend[BackendCUDA]), s.Host)
	expect(t, "snapshot true 12.8", s.Origin, s.CUDAAvailable, s.CUDADriverVersion)
	expect(t, "cuda:1 cuda:1 cuda:0", must(s.Find("GPU-0123")), must(s.DefaultDevice(0)), must(s.CurrentCUDADevice()))
}

func TestCopiesProperties(t *testing.T) {
	d := machine(t).Devices[1]
	expect(t, "cuda 1 gpu nvidia 0000:01:00.0 true", d.Backend, d.Index, d.Type, d.Vendor, d.PCI, d.Usable)
	expect(t, "8.9 128 16384 512 2520", d.ComputeCapability, d.ComputeUnits, d.Cores, d.TensorCores, d.ClockMHz)
	expect(t, "24000000000 5000000000 0", d.TotalMemory, d.FreeMemory, d.PeakBandwidth)
	_, known := d.Properties[PropertyL3CacheSize]
	expect(t, "1024 false", d.Properties[PropertyMaxWorkGroupSize], known)
	expect(t, "true false", must(d.SupportsSubGroupSize(32)), must(d.SupportsSubGroupSize(64)))
	features := strings.Join(d.Features, " ")
	expect(t, "true false", strings.Contains(features, "async-copy"), strings.Contains(features, "avx2"))
	expect(t, "true", bytes.Contains(must(d.JSON()), []byte("RTX 4090")))
}

func TestChoosesDtypes(t *testing.T) {
	s := machine(t)
	t4, gtx := s.Devices[0], s.Devices[2]
	expect(t, "fp16 fp32", must(t4.ChooseDtype(DtypeBF16)), must(t4.ChooseDtypeKeepingRange(DtypeBF16)))
	expect(t, "true true false false true", t4.SupportsFP64, t4.SupportsFP16, t4.SupportsBF16, t4.SupportsFP8, t4.SupportsInt8TensorCores)
	expect(t, "slow true", gtx.Dtypes[DtypeFP16], gtx.DtypeCaveats[DtypeFP16] != "")
}

func TestEachRequirementReachesTheLibrary(t *testing.T) {
	s := machine(t)
	for _, c := range []struct {
		needs Requirements
		want  string
	}{
		{Requirements{}, "[cuda:1 cuda:0 cuda:2]"},
		{Requirements{Count: 2}, "[cuda:1 cuda:0]"},
		{Requirements{Count: CountAll}, "[cuda:1 cuda:0 cuda:2]"},
		{Requirements{Type: DeviceTypeCPU}, "[cpu:0]"},
		{Requirements{Backend: BackendVulkan}, "[]"},
		{Requirements{Among: []string{"cuda:2", "cuda:0"}}, "[cuda:2 cuda:0]"},
		{Requirements{Prefer: PreferenceOrder}, "[cuda:0 cuda:1 cuda:2]"},
		{Requirements{MinComputeCapability: 80}, "[cuda:1]"},
		{Requirements{Dtype: DtypeFP16}, "[cuda:1 cuda:0]"},
		{Requirements{Features: []string{"tensor-cores", "async-copy"}}, "[cuda:1]"},
		{Requirements{MinFreeMemory: 1 << 30}, "[cuda:1]"},
		{Requirements{MinMemory: 1 << 40}, "[cpu:0]"},
		{Requirements{MinMemory: 1 << 40, NoFallback: true}, "[]"},
		{Requirements{Architectures: "7.5"}, "[cuda:0 cuda:2]"},
		{Requirements{Architectures: "7.5", Toolkit: 13000}, "[cpu:0]"},
	} {
		if got := fmt.Sprint(must(s.Selection(c.needs)).Devices); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.needs, got, c.want)
		}
	}
}

func TestChecksAndPicksBuilds(t *testing.T) {
	s := machine(t)
	build := Build{Name: "old", Architectures: "8.6", Toolkit: 12040}
	check := must(s.Check(build, AllowPartial))
	expect(t, "true 12.4 1 [{sm_86 8.6 0 0 1 cuda}]", check.Passed, check.Toolkit, check.ModuleCount, check.Targets)
	expect(t, "no-kernel-image cuda:1 sm_86", check.Results[0].Code, check.Results[1].Device, check.Results[1].Via)
	expect(t, "false", must(CheckCapabilities([]ComputeCapability{86}, 11080, build, Strict)).Passed)
	expect(t, "false", must(CheckCapabilities(nil, 0, build, Strict)).Passed)

	builds := []Build{{Name: "new", Architectures: "12.0"}, build, {Name: "cpu"}}
	pick := must(s.Pick(builds, Requirements{}))
	expect(t, "old [cuda:1] no-kernel-image true", pick.Build, pick.Devices, pick.Candidates[0].Code, pick.Candidates[1].Chosen)
	expect(t, "true true", bytes.Contains(check.JSON, []byte("sm_86")), bytes.Contains(pick.JSON, []byte(`"old"`)))
	expect(t, "", must(s.Pick(builds[:1], Requirements{})).Build)
}

func TestAFindingNamesItsDevice(t *testing.T) {
	for _, finding := range machine(t).Findings {
		if finding.Code == "device-prohibited" {
			expect(t, "warning cuda:3", finding.Severity, finding.Device)
			return
		}
	}
	t.Error("no finding about cuda:3")
}

func TestAnswersQuestionsThatNeedNoSystem(t *testing.T) {
	volta := must(ParseComputeCapability("sm_70"))
	expect(t, "true false", volta.AtLeast(6, 1), volta.AtLeast(7, 5))
	expect(t, "true false", volta.SupportsToolkit(must(ParseCUDAVersion("cu128"))), volta.SupportsToolkit(13000))
	expect(t, "true", ComputeCapability(89).IsModel("NVIDIA RTX 2000 Ada Generation", "RTX 2000 Ada"))
	expect(t, "false", ComputeCapability(86).IsModel("NVIDIA RTX A2000", "RTX 2000 Ada"))
	expect(t, "bf16 999", must(ParseDtype("torch.bfloat16")), Dtype(999))
	expect(t, "[cuda cpu opencl vulkan]", Backends()[:4])
	expect(t, "true true false", strings.HasPrefix(Version(), "1."), VersionAtLeast(1, 0, 0), VersionAtLeast(2, 0, 0))
}

func TestErrorsMatchTheirStatusAndNoOther(t *testing.T) {
	s := machine(t)
	for i, c := range []struct {
		err  error
		want Status
	}{
		{failure(s.Find("cuda:9")), ErrNotFound},
		{failure(s.Find("cuda:x")), ErrInvalidArgument},
		{failure(s.Find("cuda:0\x00")), ErrInvalidArgument},
		{failure(s.Select(Requirements{Binary: "/no/such/file"})), ErrIO},
		{failure(s.Check(Build{Binary: "/no/such/file"}, Strict)), ErrIO},
		{failure(s.Host.ChooseDtype(999)), ErrInvalidArgument},
		{failure(ParseDtype("bf17")), ErrInvalidArgument},
		{failure(ParseSnapshot(nil, nil)), ErrMalformed},
		{failure(Discover(&Options{Timeout: time.Nanosecond})), ErrInvalidArgument},
		{failure(Discover(&Options{MaxAge: -time.Second})), ErrInvalidArgument},
		{failure(Discover(&Options{Backends: []Backend{-1}})), ErrInvalidArgument},
		{failure(Discover(&Options{Isolation: IsolationProcess, HelperPath: "/no/such/helper", IgnoreEnvironment: true})), ErrHelper},
	} {
		var detail *Error
		if !errors.Is(c.err, c.want) || errors.Is(c.err, ErrInternal) || !errors.As(c.err, &detail) {
			t.Errorf("case %d: got %v, want %v", i, c.err, c.want)
		}
	}
}

func TestDiscoversThroughTheHelper(t *testing.T) {
	s := must(Discover(&Options{Isolation: IsolationProcess, IgnoreEnvironment: true}))
	defer s.Close()
	expect(t, "live cpu:0", s.Origin, s.Host)
}

func TestBackendsFilterASnapshot(t *testing.T) {
	s := must(ParseSnapshot(must(machine(t).JSON()), &Options{Backends: []Backend{BackendCPU}}))
	defer s.Close()
	expect(t, "[cpu:0] Mock CPU", s.Devices, s.Host.Name)
}

func TestAbsentSoftwareIsAnAnswer(t *testing.T) {
	triton := must(machine(t).QueryTriton("/no/such/python", time.Second))
	expect(t, "false true", triton.Available, triton.Code != "")
	if found := must(QueryCUDARuntime()); found.Path == "" && found.Version != 0 {
		t.Errorf("a version with no file: %+v", found)
	}
}

func TestAfterCloseValuesStayAndMethodsRefuse(t *testing.T) {
	s := machine(t)
	systemCopy, deviceCopy := *s, *s.Devices[1]
	s.Close()
	s.Close()
	expect(t, "NVIDIA GeForce RTX 4090", s.Devices[1].Name)
	for i, err := range []error{
		failure(s.JSON()),
		failure(s.Find("cpu")),
		failure(s.DefaultDevice(0)),
		failure(s.CurrentCUDADevice()),
		failure(s.Select(Requirements{})),
		failure(s.Check(Build{Architectures: "8.6"}, Strict)),
		failure(s.Pick([]Build{{Name: "cpu"}}, Requirements{})),
		failure(s.QueryTriton("", 0)),
		failure(s.Host.JSON()),
		failure(s.Host.SupportsSubGroupSize(1)),
		failure(systemCopy.Selection(Requirements{})),
		failure(deviceCopy.ChooseDtype(DtypeFP16)),
		failure(new(System).JSON()),
		failure(new(Device).JSON()),
	} {
		if !errors.Is(err, ErrClosed) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

func TestClosingOneViewOfTheDefaultSystemLeavesTheOthers(t *testing.T) {
	first, second := must(Default()), must(Default())
	first.Close()
	expect(t, "cpu:0", must(second.Find("cpu")))
}

func TestTheDefaultSystemLooksAtABackendThatIsNamed(t *testing.T) {
	mock := filepath.Join(t.TempDir(), "radeon.json")
	json := `{"format": 1, "devices": [{"id": "hip:0", "gfx_target": "gfx90a:xnack-"}]}`
	if err := os.WriteFile(mock, []byte(json), 0o600); err != nil {
		t.Fatal(err)
	}
	s := must(Default())
	t.Setenv("ACCEL_SNAPSHOT", mock)
	build := Build{Name: "rocm", Architectures: "gfx90a"}
	d := must(s.Select(Requirements{Backend: BackendHIP}))
	expect(t, "hip:0 gfx90a gfx90a gfx90a:xnack-", d, d.Arch, d.EffectiveArch, d.GfxTarget)
	expect(t, "hip:0 [hip:0] hip:0", must(s.Find("hip:0")), must(s.Pick([]Build{build}, Requirements{})).Devices, must(s.Check(build, Strict)).Results[0].Device)
	expect(t, "1", len(must(s.Pick([]Build{build}, Requirements{})).System.ByBackend[BackendHIP]))
	expect(t, "0 1", len(s.ByBackend[BackendHIP]), len(must(DefaultWith(BackendHIP)).ByBackend[BackendHIP]))
}

func TestKnowsAMDArchitecturesByName(t *testing.T) {
	arch := must(DescribeArch("gfx1201"))
	expect(t, "RDNA 4 hip gfx12-generic matrix", arch.Generation, arch.Backend, arch.GenericTarget, arch.Dtypes[DtypeFP8])
	results := must(CheckArchitectures([]string{"gfx1030", "gfx1032"}, 0, Build{Architectures: "gfx1030"}, Strict)).Results
	expect(t, "native no gfx1032", results[0].Verdict, results[1].Verdict, results[1].Arch)
}

func TestADeviceKeepsAForgottenSystemAlive(t *testing.T) {
	device := must(LoadSnapshot("testdata/machine.json", nil)).Devices[0]
	runtime.GC()
	time.Sleep(10 * time.Millisecond) // finalizers run on a goroutine of their own
	expect(t, "fp16", must(device.ChooseDtype(DtypeBF16)))
}

func TestCloseMayRaceWithUse(t *testing.T) {
	s := machine(t)
	var started, finished sync.WaitGroup
	for i := 0; i < 8; i++ {
		started.Add(1)
		finished.Add(1)
		go func() {
			defer finished.Done()
			started.Done()
			for {
				selection, err := s.Selection(Requirements{})
				if err != nil {
					expect(t, "true", errors.Is(err, ErrClosed))
					return
				}
				expect(t, "cuda:1", selection.Devices[0])
			}
		}()
	}
	started.Wait()
	s.Close()
	finished.Wait()
}

func TestRequireGivesTheCauseAndItsCode(t *testing.T) {
	s := machine(t)
	expect(t, "cuda:1", must(s.Require(Requirements{MinMemory: must(ParseSize("20 GB"))})))
	_, err := s.Require(Requirements{Architectures: "12.0"})
	var unmet *Unmet
	expect(t, "true true", errors.As(err, &unmet), errors.Is(err, ErrNotFound))
	expect(t, "no-kernel-image", unmet.Code)
	expect(t, "6442450944 true", must(ParseSize("6GiB")), errors.Is(failure(ParseSize("6G")), ErrInvalidArgument))
}

func TestDiscoverForAsksTheBackendThatIsNamed(t *testing.T) {
	asked := func(needs Requirements) bool {
		s := must(DiscoverFor(needs, &Options{IgnoreEnvironment: true}))
		defer s.Close()
		return bytes.Contains(must(s.JSON()), []byte(`"hip"`))
	}
	expect(t, "false true", asked(Requirements{}), asked(Requirements{Architectures: "gfx1100"}))
}
