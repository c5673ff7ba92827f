//! The safe API on a mock machine. Figures are the mock's own, or NVIDIA's datasheets'.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use accel::*;

const MACHINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/machine.json");

fn own() -> Options {
    Options::new().ignore_environment(true)
}

fn machine() -> System {
    System::load_snapshot(MACHINE, &own()).unwrap()
}

fn ids<'s>(devices: impl Iterator<Item = Device<'s>>) -> String {
    devices.map(Device::id).collect::<Vec<_>>().join(",")
}

fn codes(candidates: impl Iterator<Item = Candidate>) -> String {
    candidates.map(|c| c.code).collect::<Vec<_>>().join(",")
}

fn kind<T: std::fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

#[test]
fn lists_and_finds_devices() -> Result<()> {
    let system = machine();
    assert_eq!(ids(system.devices()), "cuda:0,cuda:1,cuda:2,cuda:3,cpu:0");
    assert_eq!(ids(system.devices_by_type(DeviceType::Cpu)), "cpu:0");
    assert_eq!(system.devices_by_backend(Backend::Cuda).len(), 4);
    assert_eq!(system.find("GPU-0123")?.id(), "cuda:1");
    assert_eq!(system.find("host")?, system.host());
    assert_eq!(system.default_device(None).id(), "cuda:1");
    assert_eq!(system.current_cuda_device()?.id(), "cuda:0");
    assert_eq!(system.origin(), Origin::Snapshot);
    assert_eq!(system.cuda_driver_version(), Some(CudaVersion::new(12, 8)));
    assert!(system.cuda_available());
    Ok(())
}

#[test]
fn properties_are_known_or_none() -> Result<()> {
    let system = machine();
    let device = system.find("cuda:1")?;
    let p = device.properties();
    assert_eq!(
        (p.backend, p.index, p.device_type),
        (Backend::Cuda, 1, DeviceType::Gpu)
    );
    assert_eq!(p.name, "NVIDIA GeForce RTX 4090");
    assert_eq!(p.pci.as_deref(), Some("0000:01:00.0"));
    assert_eq!(p.compute_capability, Some(ComputeCapability::new(8, 9)));
    assert_eq!((p.cores, p.tensor_cores), (Some(16384), Some(512)));
    assert_eq!(
        (p.total_memory, p.free_memory),
        (Some(24_000_000_000), Some(5_000_000_000))
    );
    assert_eq!((p.peak_bandwidth, p.driver, p.same_as), (None, None, None));
    assert_eq!(device.property(Property::MaxWorkGroupSize), Some(1024));
    assert_eq!(device.property(Property::L3CacheSize), None);
    assert!(device.supports_sub_group_size(32) && !device.supports_sub_group_size(64));
    assert!(device.features().any(|feature| feature == "async-copy"));
    assert!(!device.has_feature("avx2") && !device.has_feature("tensor-cores\0"));
    assert!(device.to_json()?.contains("RTX 4090"));
    Ok(())
}

#[test]
fn chooses_dtypes() -> Result<()> {
    let system = machine();
    let (t4, ada, gtx) = (
        system.find("cuda:0")?,
        system.find("cuda:1")?,
        system.find("cuda:2")?,
    );
    assert_eq!(t4.choose_dtype(Dtype::Bf16)?, Dtype::Fp16);
    assert_eq!(t4.choose_dtype_keeping_range(Dtype::Bf16)?, Dtype::Fp32);
    assert!(t4.supports_fp64() && t4.supports_fp16() && t4.supports_int8_tensor_cores());
    assert!(!t4.supports_bf16() && !t4.supports_fp8() && ada.supports_bf16() && ada.supports_fp8());
    assert!(t4.dtype_level(Dtype::Fp16) > Level::Native);
    assert_eq!(gtx.dtype_level(Dtype::Fp16), Level::Slow);
    assert!(gtx.dtype_caveat(Dtype::Fp16).is_some() && ada.dtype_caveat(Dtype::Fp16).is_none());
    Ok(())
}

#[test]
fn each_requirement_reaches_the_library() -> Result<()> {
    let system = machine();
    let any = Requirements::new;
    for (needs, expected) in [
        (any(), "cuda:1,cuda:0,cuda:2"),
        (any().count(2), "cuda:1,cuda:0"),
        (any().device_type(DeviceType::Cpu), "cpu:0"),
        (any().backend(Backend::Vulkan), ""),
        (any().among("cuda:2,cuda:0"), "cuda:2,cuda:0"),
        (any().prefer(Preference::Order), "cuda:0,cuda:1,cuda:2"),
        (
            any().min_compute_capability(ComputeCapability(80)),
            "cuda:1",
        ),
        (any().dtype(Dtype::Fp16), "cuda:1,cuda:0"),
        (any().features("async-copy"), "cuda:1"),
        (any().min_memory(8 << 30), "cuda:1,cuda:0"),
        (any().min_free_memory(1 << 30), "cuda:1"),
        (any().min_memory(1 << 40), "cpu:0"),
        (any().min_memory(1 << 40).no_fallback(true), ""),
        (any().architectures("7.5"), "cuda:0,cuda:2"),
        (
            any().architectures("7.5").toolkit(CudaVersion::new(13, 0)),
            "cpu:0",
        ),
    ] {
        assert_eq!(
            ids(system.selection(&needs)?.devices()),
            expected,
            "{needs:?}"
        );
    }
    assert_eq!(
        kind(system.select(&any().binary("/no/such/file"))),
        ErrorKind::Io
    );
    Ok(())
}

#[test]
fn a_selection_gives_reasons_and_its_devices_outlive_it() -> Result<()> {
    let system = machine();
    let needs = Requirements::new().min_memory(8 << 30);
    let selection = system.selection(&needs)?;
    assert_eq!(
        codes(selection.candidates()),
        "outranked,selected,not-enough-memory,not-usable,wrong-type"
    );
    assert!(selection.to_json()?.contains("not-enough-memory"));
    let best = selection.best().unwrap();
    drop(selection);
    assert_eq!(best, system.select(&needs)?);
    let all = system.selection(&needs.count_all())?;
    assert_eq!(all.candidates().filter(|c| c.chosen).count(), 2);
    Ok(())
}

#[test]
fn checks_and_picks_builds() -> Result<()> {
    let system = machine();
    let build = Build::architectures("8.6").toolkit(CudaVersion::new(12, 4));
    let check = system.check(&build, Strictness::AllowPartial)?;
    let results: Vec<_> = check.results().collect();
    assert!(check.passed() && check.to_json()?.contains("sm_86"));
    assert_eq!(
        (check.toolkit(), check.module_count()),
        (Some(CudaVersion(12040)), 1)
    );
    assert_eq!(
        check.targets().map(|t| t.name).collect::<Vec<_>>(),
        ["sm_86"]
    );
    assert_eq!(results[0].code.as_deref(), Some("no-kernel-image"));
    assert_eq!(results[1].via.as_deref(), Some("sm_86"));
    assert_eq!(results[1].device, system.find("cuda:1").ok());

    let old = Some(CudaVersion::new(11, 8));
    assert!(
        !Check::on_capabilities(&[ComputeCapability(86)], old, &build, Strictness::Strict)?
            .passed()
    );
    assert!(!Check::on_capabilities(&[], None, &build, Strictness::Strict)?.passed());
    assert_eq!(
        kind(system.check(&Build::binary("/no/such/file"), Strictness::Strict)),
        ErrorKind::Io
    );

    let builds = [
        Build::architectures("12.0").name("new"),
        build.name("old"),
        Build::cpu().name("cpu"),
    ];
    let pick = system.pick(&builds, &Requirements::new())?;
    assert_eq!(
        (pick.build(), ids(pick.devices()).as_str()),
        (Some("old"), "cuda:1")
    );
    assert_eq!(
        codes(pick.candidates()),
        "no-kernel-image,selected,outranked"
    );
    assert!(pick.to_json()?.contains("\"old\""));
    assert_eq!(
        system.pick(&builds[..1], &Requirements::new())?.build(),
        None
    );
    Ok(())
}

#[test]
fn a_finding_names_its_device() {
    let system = machine();
    let finding = system
        .findings()
        .find(|f| f.code == "device-prohibited")
        .unwrap();
    assert_eq!(finding.severity, Severity::Warning);
    assert_eq!(finding.device.map(Device::id), Some("cuda:3"));
}

#[test]
fn answers_architecture_questions() -> Result<()> {
    let volta: ComputeCapability = "7.0".parse()?;
    let arch = volta.arch()?;
    assert_eq!(
        (arch.name.as_str(), arch.generation),
        ("sm_70", Some("Volta"))
    );
    assert_eq!(
        (arch.cores_per_sm, arch.tensor_cores_per_sm),
        (Some(64), Some(8))
    );
    assert_eq!(arch.first_toolkit, Some(CudaVersion::new(9, 0)));
    assert_eq!(volta.dtype_level(Dtype::Fp16), Level::Matrix);
    assert!(volta.at_least(6, 1) && !volta.at_least(7, 5));
    assert!(volta.supports_toolkit("12.8".parse()?) && !volta.supports_toolkit("13.0".parse()?));
    assert!(ComputeCapability(89).is_model("NVIDIA RTX 2000 Ada Generation", "RTX 2000 Ada"));
    assert!(!ComputeCapability(86).is_model("NVIDIA RTX A2000", "RTX 2000 Ada"));
    Ok(())
}

#[test]
fn errors_have_a_kind_and_a_sentence() {
    let system = machine();
    assert_eq!(kind(system.find("cuda:9")), ErrorKind::NotFound);
    assert_eq!(kind(system.find("cuda:x")), ErrorKind::InvalidArgument);
    assert_eq!(kind(system.find("cuda:0\0")), ErrorKind::InvalidArgument);
    assert_eq!(
        kind(System::parse_snapshot("{", &own())),
        ErrorKind::Malformed
    );
    assert_eq!(
        kind(System::parse_snapshot("", &own())),
        ErrorKind::Malformed
    );
    let error: Box<dyn std::error::Error> = "bf17".parse::<Dtype>().unwrap_err().into();
    assert!(error.to_string().contains("bf17"));
}

#[test]
fn options_reach_the_library() -> Result<()> {
    let cpu_only = System::load_snapshot(MACHINE, &own().backends([]))?;
    assert_eq!(ids(cpu_only.devices()), "cpu:0");
    assert_eq!(
        kind(System::discover_with(&own().timeout(Duration::ZERO))),
        ErrorKind::InvalidArgument
    );
    let isolated = own().isolation(Isolation::Process);
    assert_eq!(System::discover_with(&isolated)?.origin(), Origin::Live);
    assert_eq!(
        kind(System::discover_with(
            &isolated.helper_path("/no/such/helper")
        )),
        ErrorKind::Helper
    );
    Ok(())
}

#[test]
fn a_snapshot_survives_a_round_trip() -> Result<()> {
    let system = machine();
    let copy = System::parse_snapshot(system.to_json()?, &own())?;
    assert_eq!(
        copy.find("cuda:1")?.properties(),
        system.find("cuda:1")?.properties()
    );
    Ok(())
}

#[test]
fn dropping_the_shared_system_frees_nothing() -> Result<()> {
    let first = System::shared()?;
    let second = System::shared()?;
    assert_eq!(first.host(), second.host());
    drop(first);
    assert_eq!(second.host().id(), "cpu:0");
    Ok(())
}

#[test]
fn absent_software_is_an_answer() -> Result<()> {
    let triton = machine().query_triton(Some(Path::new("/no/such/python")), None)?;
    assert!(!triton.available && triton.version.is_none() && !triton.code.is_empty());
    if let Some(runtime) = CudaRuntime::query()? {
        assert!(runtime.path.exists());
    }
    Ok(())
}

#[test]
fn variants_are_named_as_the_library_names_them() {
    fn letters(text: String) -> String {
        text.to_lowercase().replace(['-', '_'], "")
    }
    macro_rules! compare {
        ($($name:ident),*) => {$(
            assert!($name::all().count() > 1);
            for value in $name::all() {
                assert_eq!(letters(format!("{value:?}")), letters(value.to_string()));
                assert_eq!(value.to_string().parse(), Ok(value));
            }
        )*};
    }
    compare!(
        ErrorKind, Backend, DeviceType, Dtype, Level, Property, Isolation, Origin, Severity,
        Preference, Verdict, LinkKind
    );
    assert_eq!("torch.bfloat16".parse(), Ok(Dtype::Bf16));
}

#[test]
fn a_value_from_the_future_is_safe() {
    let system = machine();
    let future = Dtype::from_raw(999);
    assert_eq!((future.to_raw(), future.to_string().as_str()), (999, "999"));
    assert_eq!(system.host().dtype_level(future), Level::Unknown);
    assert_eq!(
        kind(system.host().choose_dtype(future)),
        ErrorKind::InvalidArgument
    );
    assert_eq!(system.devices_by_backend(Backend::from_raw(-1)).len(), 0);
}

#[test]
fn the_library_is_as_new_as_the_crate() {
    assert!(version().starts_with("1."));
    assert!(version_at_least(1, 0, 0) && !version_at_least(2, 0, 0));
}

#[test]
fn a_raw_struct_of_the_first_release_still_compiles_and_works() {
    let build = sys::accel_build {
        struct_size: std::mem::size_of::<sys::accel_build>() as u32,
        toolkit: 0,
        name: null(),
        architectures: b"8.6\0".as_ptr().cast(),
        binary: null(),
    };
    let mut check = null_mut();
    unsafe {
        let status = sys::accel_check_capabilities(&86, 1, 0, &build, 0, &mut check, null_mut());
        assert_eq!(status, sys::ACCEL_OK);
        sys::accel_check_free(check);
    }
}

#[test]
fn everything_crosses_threads() {
    fn shareable<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    shareable::<(
        System,
        Device,
        Selection,
        Check,
        Pick,
        Finding,
        Options,
        Requirements,
        Error,
    )>();
    shareable::<(Build, OwnedPick, Link, Variable)>();
    let system = machine();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(system.select(&Requirements::new()).unwrap().id(), "cuda:1"));
        }
    });
}

#[test]
fn require_gives_the_cause_and_its_code() {
    let system = machine();
    let roomy = Requirements::new().min_memory(parse_size("20 GB").unwrap());
    assert_eq!(system.require(&roomy).unwrap().id(), "cuda:1");
    let error = system
        .require(&Requirements::new().architectures("12.0"))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.code()),
        (ErrorKind::NotFound, "no-kernel-image")
    );
    assert_eq!(parse_size("6GiB"), Ok(6 << 30));
    assert_eq!(parse_size("6G").unwrap_err().code(), "invalid-argument");
    assert_eq!(parse_size("6\0").unwrap_err().code(), "invalid-argument");
}

#[test]
fn discover_for_asks_the_backend_that_is_named() {
    let asked = |needs| {
        let system = System::discover_for(&needs, &own()).unwrap();
        system.to_json().unwrap().contains("\"hip\"")
    };
    assert!(!asked(Requirements::new()));
    assert!(asked(Requirements::new().architectures("gfx1100")));
}
