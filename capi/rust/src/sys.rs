//! `accel.h` in Rust, name for name. The header documents it, and `tests/header.rs` holds the two
//! together.
#![allow(non_camel_case_types, missing_docs)]

use std::os::raw::c_char;

pub const ACCEL_VERSION: u32 = 1_000_000;
pub const ACCEL_ALL_BACKENDS: u32 = u32::MAX;
pub const ACCEL_CHOOSE_KEEP_RANGE: u32 = 1;
pub const ACCEL_COUNT_ALL: u32 = u32::MAX;
pub const ACCEL_CHECK_STRICT: u32 = 1;

pub type accel_status = i32;
pub const ACCEL_OK: accel_status = 0;
pub const ACCEL_ERROR_INVALID_ARGUMENT: accel_status = 1;
pub const ACCEL_ERROR_NOT_FOUND: accel_status = 2;
pub const ACCEL_ERROR_UNSUPPORTED: accel_status = 3;
pub const ACCEL_ERROR_MALFORMED: accel_status = 4;
pub const ACCEL_ERROR_IO: accel_status = 5;
pub const ACCEL_ERROR_HELPER: accel_status = 6;
pub const ACCEL_ERROR_OUT_OF_MEMORY: accel_status = 7;
pub const ACCEL_ERROR_INTERNAL: accel_status = 8;

pub type accel_backend = i32;
pub const ACCEL_BACKEND_CUDA: accel_backend = 1;
pub const ACCEL_BACKEND_CPU: accel_backend = 2;
pub const ACCEL_BACKEND_OPENCL: accel_backend = 3;
pub const ACCEL_BACKEND_VULKAN: accel_backend = 4;

pub type accel_device_type = i32;
pub const ACCEL_DEVICE_TYPE_GPU: accel_device_type = 1;
pub const ACCEL_DEVICE_TYPE_CPU: accel_device_type = 2;
pub const ACCEL_DEVICE_TYPE_ACCELERATOR: accel_device_type = 3;

pub type accel_dtype = i32;
pub const ACCEL_DTYPE_FP64: accel_dtype = 1;
pub const ACCEL_DTYPE_FP32: accel_dtype = 2;
pub const ACCEL_DTYPE_TF32: accel_dtype = 3;
pub const ACCEL_DTYPE_FP16: accel_dtype = 4;
pub const ACCEL_DTYPE_BF16: accel_dtype = 5;
pub const ACCEL_DTYPE_FP8: accel_dtype = 6;
pub const ACCEL_DTYPE_FP6: accel_dtype = 7;
pub const ACCEL_DTYPE_FP4: accel_dtype = 8;
pub const ACCEL_DTYPE_INT8: accel_dtype = 9;
pub const ACCEL_DTYPE_INT4: accel_dtype = 10;

pub type accel_level = i32;
pub const ACCEL_LEVEL_UNKNOWN: accel_level = 0;
pub const ACCEL_LEVEL_NONE: accel_level = 1;
pub const ACCEL_LEVEL_SLOW: accel_level = 2;
pub const ACCEL_LEVEL_NATIVE: accel_level = 3;
pub const ACCEL_LEVEL_MATRIX: accel_level = 4;

pub type accel_property = i32;
pub const ACCEL_PROPERTY_COMPUTE_UNITS: accel_property = 1;
pub const ACCEL_PROPERTY_CLOCK_MHZ: accel_property = 2;
pub const ACCEL_PROPERTY_MEMORY_CLOCK_MHZ: accel_property = 3;
pub const ACCEL_PROPERTY_BUS_BITS: accel_property = 4;
pub const ACCEL_PROPERTY_FP64_RATIO: accel_property = 5;
pub const ACCEL_PROPERTY_MACHINE_COMPUTE_UNITS: accel_property = 6;
pub const ACCEL_PROPERTY_MACHINE_MEMORY: accel_property = 7;
pub const ACCEL_PROPERTY_PLATFORM_INDEX: accel_property = 8;
pub const ACCEL_PROPERTY_INDEX_IN_PLATFORM: accel_property = 9;
pub const ACCEL_PROPERTY_GLOBAL_MEMORY: accel_property = 10;
pub const ACCEL_PROPERTY_LOCAL_MEMORY: accel_property = 11;
pub const ACCEL_PROPERTY_CONSTANT_MEMORY: accel_property = 12;
pub const ACCEL_PROPERTY_MAX_ALLOCATION: accel_property = 13;
pub const ACCEL_PROPERTY_BASE_ADDRESS_ALIGNMENT: accel_property = 14;
pub const ACCEL_PROPERTY_CACHE_LINE_SIZE: accel_property = 15;
pub const ACCEL_PROPERTY_CACHE_SIZE: accel_property = 16;
pub const ACCEL_PROPERTY_L1_CACHE_SIZE: accel_property = 17;
pub const ACCEL_PROPERTY_L2_CACHE_SIZE: accel_property = 18;
pub const ACCEL_PROPERTY_L3_CACHE_SIZE: accel_property = 19;
pub const ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE: accel_property = 20;
pub const ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_X: accel_property = 21;
pub const ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Y: accel_property = 22;
pub const ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Z: accel_property = 23;
pub const ACCEL_PROPERTY_MAX_GRID_SIZE_X: accel_property = 24;
pub const ACCEL_PROPERTY_MAX_GRID_SIZE_Y: accel_property = 25;
pub const ACCEL_PROPERTY_MAX_GRID_SIZE_Z: accel_property = 26;
pub const ACCEL_PROPERTY_MAX_SUB_GROUPS: accel_property = 27;
pub const ACCEL_PROPERTY_MAX_SUB_GROUP_SIZE: accel_property = 28;
pub const ACCEL_PROPERTY_MAX_THREADS_PER_SM: accel_property = 29;
pub const ACCEL_PROPERTY_MAX_BLOCKS_PER_SM: accel_property = 30;
pub const ACCEL_PROPERTY_MAX_REGISTERS_PER_BLOCK: accel_property = 31;
pub const ACCEL_PROPERTY_MAX_REGISTERS_PER_SM: accel_property = 32;
pub const ACCEL_PROPERTY_MAX_SHARED_MEMORY_PER_SM: accel_property = 33;
pub const ACCEL_PROPERTY_MAX_SHARED_MEMORY_OPT_IN: accel_property = 34;

pub type accel_isolation = i32;
pub const ACCEL_ISOLATION_NONE: accel_isolation = 0;
pub const ACCEL_ISOLATION_PROCESS: accel_isolation = 1;

pub type accel_origin = i32;
pub const ACCEL_ORIGIN_LIVE: accel_origin = 1;
pub const ACCEL_ORIGIN_SNAPSHOT: accel_origin = 2;
pub const ACCEL_ORIGIN_CACHE: accel_origin = 3;

pub type accel_severity = i32;
pub const ACCEL_SEVERITY_INFO: accel_severity = 1;
pub const ACCEL_SEVERITY_WARNING: accel_severity = 2;
pub const ACCEL_SEVERITY_ERROR: accel_severity = 3;

pub type accel_preference = i32;
pub const ACCEL_PREFERENCE_SPEED: accel_preference = 1;
pub const ACCEL_PREFERENCE_COMPUTE: accel_preference = 2;
pub const ACCEL_PREFERENCE_BANDWIDTH: accel_preference = 3;
pub const ACCEL_PREFERENCE_CAPACITY: accel_preference = 4;
pub const ACCEL_PREFERENCE_ORDER: accel_preference = 5;

pub type accel_verdict = i32;
pub const ACCEL_VERDICT_NO: accel_verdict = 1;
pub const ACCEL_VERDICT_PARTIAL: accel_verdict = 2;
pub const ACCEL_VERDICT_JIT: accel_verdict = 3;
pub const ACCEL_VERDICT_NATIVE: accel_verdict = 4;

pub type accel_enum = i32;
pub const ACCEL_ENUM_STATUS: accel_enum = 1;
pub const ACCEL_ENUM_BACKEND: accel_enum = 2;
pub const ACCEL_ENUM_DEVICE_TYPE: accel_enum = 3;
pub const ACCEL_ENUM_DTYPE: accel_enum = 4;
pub const ACCEL_ENUM_LEVEL: accel_enum = 5;
pub const ACCEL_ENUM_PROPERTY: accel_enum = 6;
pub const ACCEL_ENUM_ISOLATION: accel_enum = 7;
pub const ACCEL_ENUM_ORIGIN: accel_enum = 8;
pub const ACCEL_ENUM_SEVERITY: accel_enum = 9;
pub const ACCEL_ENUM_PREFERENCE: accel_enum = 10;
pub const ACCEL_ENUM_VERDICT: accel_enum = 11;

#[repr(C)]
pub struct accel_error {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct accel_system {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct accel_device {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct accel_selection {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct accel_check {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct accel_pick {
    _opaque: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_options {
    pub struct_size: u32,
    pub backends: u32,
    pub isolation: accel_isolation,
    pub timeout_ms: u32,
    pub max_age_seconds: u32,
    pub query_free_memory: u32,
    pub diagnose: u32,
    pub ignore_environment: u32,
    pub helper_path: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_finding {
    pub struct_size: u32,
    pub severity: accel_severity,
    pub code: *const c_char,
    pub message: *const c_char,
    pub remedy: *const c_char,
    pub device: *const accel_device,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_device_properties {
    pub struct_size: u32,
    pub backend: accel_backend,
    pub index: u32,
    pub r#type: accel_device_type,
    pub type_index: u32,
    pub usable: u32,
    pub integrated: u32,
    pub unified_memory: u32,
    pub compute_capability: u32,
    pub compute_capability_major: u32,
    pub compute_capability_minor: u32,
    pub clock_mhz: u32,
    pub compute_units: u64,
    pub cores: u64,
    pub tensor_cores: u64,
    pub total_memory: u64,
    pub free_memory: u64,
    pub peak_fp32_flops: u64,
    pub peak_bandwidth: u64,
    pub id: *const c_char,
    pub name: *const c_char,
    pub vendor: *const c_char,
    pub generation: *const c_char,
    pub uuid: *const c_char,
    pub pci: *const c_char,
    pub driver: *const c_char,
    pub same_as: *const accel_device,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_arch_properties {
    pub struct_size: u32,
    pub cores_per_sm: u32,
    pub tensor_cores_per_sm: u32,
    pub first_toolkit: u32,
    pub last_toolkit: u32,
    pub tegra: u32,
    pub generation: *const c_char,
    pub name: [c_char; 16],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_requirements {
    pub struct_size: u32,
    pub r#type: accel_device_type,
    pub backend: accel_backend,
    pub min_compute_capability: u32,
    pub dtype: accel_dtype,
    pub toolkit: u32,
    pub prefer: accel_preference,
    pub no_fallback: u32,
    pub count: u32,
    pub reserved: u32,
    pub min_memory: u64,
    pub min_free_memory: u64,
    pub among: *const c_char,
    pub features: *const c_char,
    pub architectures: *const c_char,
    pub binary: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_candidate {
    pub struct_size: u32,
    pub chosen: u32,
    pub name: *const c_char,
    pub code: *const c_char,
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_build {
    pub struct_size: u32,
    pub toolkit: u32,
    pub name: *const c_char,
    pub architectures: *const c_char,
    pub binary: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_check_summary {
    pub struct_size: u32,
    pub passed: u32,
    pub toolkit: u32,
    pub target_count: u32,
    pub module_count: u64,
    pub result_count: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_target {
    pub struct_size: u32,
    pub compute_capability: u32,
    pub ptx_version_major: u32,
    pub ptx_version_minor: u32,
    pub module_count: u64,
    pub name: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_check_result {
    pub struct_size: u32,
    pub verdict: accel_verdict,
    pub compute_capability: u32,
    pub passed: u32,
    pub loadable_modules: u64,
    pub device: *const accel_device,
    pub via: *const c_char,
    pub code: *const c_char,
    pub message: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_cuda_runtime {
    pub struct_size: u32,
    pub version: u32,
    pub path: [c_char; 4096],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct accel_triton {
    pub struct_size: u32,
    pub available: u32,
    pub code: *const c_char,
    pub version: [c_char; 64],
    pub message: [c_char; 1024],
}

extern "C" {
    pub fn accel_version() -> *const c_char;
    pub fn accel_version_at_least(version: u32) -> bool;
    pub fn accel_error_message(error: *const accel_error) -> *const c_char;
    pub fn accel_error_free(error: *mut accel_error);
    pub fn accel_string_free(string: *mut c_char);
    pub fn accel_enum_name(enumeration: accel_enum, value: i32) -> *const c_char;
    pub fn accel_enum_parse(
        enumeration: accel_enum,
        name: *const c_char,
        value: *mut i32,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_parse_compute_capability(
        text: *const c_char,
        capability: *mut u32,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_parse_cuda_version(
        text: *const c_char,
        version: *mut u32,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_feature_name(index: usize) -> *const c_char;
    pub fn accel_discover(
        options: *const accel_options,
        system: *mut *mut accel_system,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_default_system() -> *const accel_system;
    pub fn accel_load_snapshot(
        path: *const c_char,
        options: *const accel_options,
        system: *mut *mut accel_system,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_parse_snapshot(
        json: *const c_char,
        size: usize,
        options: *const accel_options,
        system: *mut *mut accel_system,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_system_to_json(
        system: *const accel_system,
        json: *mut *mut c_char,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_system_origin(system: *const accel_system) -> accel_origin;
    pub fn accel_system_free(system: *mut accel_system);
    pub fn accel_cuda_available(system: *const accel_system) -> bool;
    pub fn accel_cuda_driver_version(system: *const accel_system) -> u32;
    pub fn accel_finding_count(system: *const accel_system) -> usize;
    pub fn accel_system_get_finding(
        system: *const accel_system,
        index: usize,
        finding: *mut accel_finding,
    ) -> accel_status;
    pub fn accel_device_count(system: *const accel_system) -> usize;
    pub fn accel_device_at(system: *const accel_system, index: usize) -> *const accel_device;
    pub fn accel_device_count_by_type(
        system: *const accel_system,
        r#type: accel_device_type,
    ) -> usize;
    pub fn accel_device_at_by_type(
        system: *const accel_system,
        r#type: accel_device_type,
        index: usize,
    ) -> *const accel_device;
    pub fn accel_device_count_by_backend(
        system: *const accel_system,
        backend: accel_backend,
    ) -> usize;
    pub fn accel_device_at_by_backend(
        system: *const accel_system,
        backend: accel_backend,
        index: usize,
    ) -> *const accel_device;
    pub fn accel_find_device(
        system: *const accel_system,
        name: *const c_char,
        device: *mut *const accel_device,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_host_device(system: *const accel_system) -> *const accel_device;
    pub fn accel_default_device(
        system: *const accel_system,
        dtype: accel_dtype,
    ) -> *const accel_device;
    pub fn accel_current_cuda_device(
        system: *const accel_system,
        device: *mut *const accel_device,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_device_get_properties(
        device: *const accel_device,
        properties: *mut accel_device_properties,
    ) -> accel_status;
    pub fn accel_device_get_property(
        device: *const accel_device,
        property: accel_property,
        value: *mut u64,
    ) -> bool;
    pub fn accel_device_supports_sub_group_size(device: *const accel_device, size: u32) -> bool;
    pub fn accel_device_has_feature(device: *const accel_device, feature: *const c_char) -> bool;
    pub fn accel_device_to_json(
        device: *const accel_device,
        json: *mut *mut c_char,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_device_dtype_level(device: *const accel_device, dtype: accel_dtype)
        -> accel_level;
    pub fn accel_device_dtype_caveat(
        device: *const accel_device,
        dtype: accel_dtype,
    ) -> *const c_char;
    pub fn accel_device_supports_fp64(device: *const accel_device) -> bool;
    pub fn accel_device_supports_fp16(device: *const accel_device) -> bool;
    pub fn accel_device_supports_bf16(device: *const accel_device) -> bool;
    pub fn accel_device_supports_fp8(device: *const accel_device) -> bool;
    pub fn accel_device_supports_int8_tensor_cores(device: *const accel_device) -> bool;
    pub fn accel_device_choose_dtype(
        device: *const accel_device,
        preferred: accel_dtype,
        flags: u32,
        chosen: *mut accel_dtype,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_arch_get_properties(
        capability: u32,
        properties: *mut accel_arch_properties,
    ) -> accel_status;
    pub fn accel_arch_dtype_level(capability: u32, dtype: accel_dtype) -> accel_level;
    pub fn accel_arch_has_feature(capability: u32, feature: *const c_char) -> bool;
    pub fn accel_arch_at_least(capability: u32, major: u32, minor: u32) -> bool;
    pub fn accel_arch_supports_toolkit(capability: u32, toolkit: u32) -> bool;
    pub fn accel_arch_is_model(capability: u32, name: *const c_char, model: *const c_char) -> bool;
    pub fn accel_select(
        system: *const accel_system,
        requirements: *const accel_requirements,
        device: *mut *const accel_device,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_selection_create(
        system: *const accel_system,
        requirements: *const accel_requirements,
        selection: *mut *mut accel_selection,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_selection_device_count(selection: *const accel_selection) -> usize;
    pub fn accel_selection_device_at(
        selection: *const accel_selection,
        index: usize,
    ) -> *const accel_device;
    pub fn accel_selection_candidate_count(selection: *const accel_selection) -> usize;
    pub fn accel_selection_get_candidate(
        selection: *const accel_selection,
        index: usize,
        candidate: *mut accel_candidate,
    ) -> accel_status;
    pub fn accel_selection_to_json(
        selection: *const accel_selection,
        json: *mut *mut c_char,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_selection_free(selection: *mut accel_selection);
    pub fn accel_check_system(
        system: *const accel_system,
        build: *const accel_build,
        flags: u32,
        check: *mut *mut accel_check,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_check_capabilities(
        capabilities: *const u32,
        count: usize,
        driver: u32,
        build: *const accel_build,
        flags: u32,
        check: *mut *mut accel_check,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_check_get_summary(
        check: *const accel_check,
        summary: *mut accel_check_summary,
    ) -> accel_status;
    pub fn accel_check_get_target(
        check: *const accel_check,
        index: usize,
        target: *mut accel_target,
    ) -> accel_status;
    pub fn accel_check_get_result(
        check: *const accel_check,
        index: usize,
        result: *mut accel_check_result,
    ) -> accel_status;
    pub fn accel_check_to_json(
        check: *const accel_check,
        json: *mut *mut c_char,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_check_free(check: *mut accel_check);
    pub fn accel_pick_create(
        system: *const accel_system,
        builds: *const accel_build,
        count: usize,
        requirements: *const accel_requirements,
        pick: *mut *mut accel_pick,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_pick_build(pick: *const accel_pick) -> *const c_char;
    pub fn accel_pick_device_count(pick: *const accel_pick) -> usize;
    pub fn accel_pick_device_at(pick: *const accel_pick, index: usize) -> *const accel_device;
    pub fn accel_pick_get_candidate(
        pick: *const accel_pick,
        index: usize,
        candidate: *mut accel_candidate,
    ) -> accel_status;
    pub fn accel_pick_to_json(
        pick: *const accel_pick,
        json: *mut *mut c_char,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_pick_free(pick: *mut accel_pick);
    pub fn accel_query_cuda_runtime(
        runtime: *mut accel_cuda_runtime,
        error: *mut *mut accel_error,
    ) -> accel_status;
    pub fn accel_query_triton(
        system: *const accel_system,
        python: *const c_char,
        timeout_ms: u32,
        triton: *mut accel_triton,
        error: *mut *mut accel_error,
    ) -> accel_status;
}
