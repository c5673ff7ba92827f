/* SPDX-License-Identifier: Apache-2.0
 *
 * libaccel: which compute devices are here, what each can do, and which to use.
 *
 * Rules that hold for every call:
 *
 * - Errors. A call that returns accel_status and takes `accel_error **error` sets *error to NULL
 *   on success, and on failure to an error that you free. Pass NULL if the status is enough.
 *   On failure, a handle or string that the call would have returned is set to NULL.
 * - NULL never crashes. Where it has no stated meaning, a call with a status returns
 *   ACCEL_ERROR_INVALID_ARGUMENT, any other returns 0, false or NULL, and a free does nothing.
 * - Structs start with `struct_size`: zero the struct and set that to its sizeof. Zero means the
 *   default going in, and unknown coming out. Structs only grow at their end.
 * - Ownership. You free what comes through a pointer to a non-const handle or string. All else
 *   is borrowed from the object that you asked, and lives as long as it does. The library keeps
 *   no pointer that you pass in, except that a result borrows the system that it is about.
 * - Threads. Every object is immutable, so any thread may read it without a lock.
 * - Enumerations gain values and codes gain members: expect ones that you do not know.
 * - A compute capability is one number, 10 * major + minor: 89 is 8.9, and 120 is 12.0.
 *   A CUDA version is CUDA's own number, 1000 * major + 10 * minor: 12080 is 12.8.
 *   AMD's architectures have no order, so they are always strings, such as "gfx90a".
 * - On Windows, paths and all other strings are UTF-8, whatever the code page. Call nothing from
 *   DllMain, or from a static constructor in a DLL.
 * - Names from drivers are passed on as they came. Escape them before they reach a terminal.
 */
#ifndef ACCEL_ACCEL_H
#define ACCEL_ACCEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* On Windows, define ACCEL_STATIC to link the static library. */
#if !defined(_WIN32)
#define ACCEL_API __attribute__((visibility("default")))
#elif defined(ACCEL_STATIC)
#define ACCEL_API
#elif defined(ACCEL_BUILDING_DLL)
#define ACCEL_API __declspec(dllexport)
#else
#define ACCEL_API __declspec(dllimport)
#endif

/* ---- Version, and loading at run time ---------------------------------------------------- */

#define ACCEL_MAKE_VERSION(major, minor, patch) ((major)*1000000U + (minor)*1000U + (patch))

/* The version of this header. */
#define ACCEL_VERSION ACCEL_MAKE_VERSION(1, 1, 0)

/* The name to give dlopen or LoadLibraryEx. L"" ACCEL_SONAME is its wide form. */
#ifdef _WIN32
#define ACCEL_SONAME "accel.dll"
#else
#define ACCEL_SONAME "libaccel.so.1"
#endif

/* Typed function pointers, taken from the prototypes below. Neither macro makes the linker look
 * for the function. ACCEL_DLSYM needs <dlfcn.h>, or <windows.h> and an HMODULE, and gives NULL for
 * a function that is absent. To use them from C, MSVC must be 19.39 or later.
 *
 *     ACCEL_FUNCTION(accel_discover) discover = ACCEL_DLSYM(library, accel_discover);
 */
#if defined(__cplusplus) && defined(_MSC_VER)
#define ACCEL_FUNCTION(name) decltype(&(name))
#else
#define ACCEL_FUNCTION(name) __typeof__(&(name))
#endif
#ifdef _WIN32
#define ACCEL_DLSYM(library, name) \
    ((ACCEL_FUNCTION(name))(void (*)(void))GetProcAddress(library, #name))
#else
#define ACCEL_DLSYM(library, name) (__extension__(ACCEL_FUNCTION(name)) dlsym(library, #name))
#endif

/* The version of the loaded library, such as "1.1.0". */
ACCEL_API const char *accel_version(void);

/* Whether the loaded library has all that `version` has. Pass ACCEL_VERSION. */
ACCEL_API bool accel_version_at_least(uint32_t version);

/* ---- Errors ------------------------------------------------------------------------------ */

/* What kind of thing went wrong in a call. */
typedef int32_t accel_status;
enum {
    ACCEL_OK = 0,
    ACCEL_ERROR_INVALID_ARGUMENT = 1, /* the call cannot be right on any machine */
    ACCEL_ERROR_NOT_FOUND = 2,        /* a good question, but this system has no such device */
    ACCEL_ERROR_UNSUPPORTED = 3,      /* the device has nothing to stand in for the dtype */
    ACCEL_ERROR_MALFORMED = 4,        /* a snapshot or binary is corrupt, or past a limit */
    ACCEL_ERROR_IO = 5,               /* a file cannot be read */
    ACCEL_ERROR_HELPER = 6,           /* the helper for isolated discovery cannot be started */
    ACCEL_ERROR_OUT_OF_MEMORY = 7,
    ACCEL_ERROR_INTERNAL = 8
};

typedef struct accel_error accel_error;

/* A sentence that names the cause. Never NULL: it is "" for a NULL error. */
ACCEL_API const char *accel_error_message(const accel_error *error);
ACCEL_API void accel_error_free(accel_error *error);

/* A stable name for the cause: the status's name, such as "not-found", or from accel_require a
 * finding's or a candidate's code. The string is static, and "" for a NULL error. Since 1.1. */
ACCEL_API const char *accel_error_code(const accel_error *error);

/* Frees a string from one of the _to_json functions. */
ACCEL_API void accel_string_free(char *string);

/* ---- Enumerations and their names -------------------------------------------------------- */

/* The API through which a device is seen. */
typedef int32_t accel_backend;
enum {
    ACCEL_BACKEND_CUDA = 1,
    ACCEL_BACKEND_CPU = 2,
    ACCEL_BACKEND_OPENCL = 3,
    ACCEL_BACKEND_VULKAN = 4,
    ACCEL_BACKEND_HIP = 5
};

/* What kind of hardware a device is. */
typedef int32_t accel_device_type;
enum {
    ACCEL_DEVICE_TYPE_GPU = 1,
    ACCEL_DEVICE_TYPE_CPU = 2, /* the host, and software renderers */
    ACCEL_DEVICE_TYPE_ACCELERATOR = 3
};

/* A number format. */
typedef int32_t accel_dtype;
enum {
    ACCEL_DTYPE_FP64 = 1,
    ACCEL_DTYPE_FP32 = 2,
    ACCEL_DTYPE_TF32 = 3,
    ACCEL_DTYPE_FP16 = 4,
    ACCEL_DTYPE_BF16 = 5,
    ACCEL_DTYPE_FP8 = 6,
    ACCEL_DTYPE_FP6 = 7,
    ACCEL_DTYPE_FP4 = 8,
    ACCEL_DTYPE_INT8 = 9,
    ACCEL_DTYPE_INT4 = 10
};

/* How well a device does a dtype. Better levels compare greater. */
typedef int32_t accel_level;
enum {
    ACCEL_LEVEL_UNKNOWN = 0,
    ACCEL_LEVEL_NONE = 1,   /* no arithmetic in this type */
    ACCEL_LEVEL_SLOW = 2,   /* far below the fp32 rate, or on a model that misbehaves with it */
    ACCEL_LEVEL_NATIVE = 3, /* full-rate arithmetic */
    ACCEL_LEVEL_MATRIX = 4  /* tensor cores or matrix units too */
};

/* A numeric property of a device. Sizes are bytes. In CUDA's words a work group is a block, a
 * sub-group a warp, a compute unit an SM, and local memory shared memory. */
typedef int32_t accel_property;
enum {
    ACCEL_PROPERTY_COMPUTE_UNITS = 1, /* for the host: the threads that this process may use */
    ACCEL_PROPERTY_CLOCK_MHZ = 2,
    ACCEL_PROPERTY_MEMORY_CLOCK_MHZ = 3,
    ACCEL_PROPERTY_BUS_BITS = 4,
    ACCEL_PROPERTY_FP64_RATIO = 5,            /* how many times faster fp32 is than fp64 */
    ACCEL_PROPERTY_MACHINE_COMPUTE_UNITS = 6, /* the host's, before affinity and cgroups */
    ACCEL_PROPERTY_MACHINE_MEMORY = 7,        /* the host's, before cgroups */
    ACCEL_PROPERTY_PLATFORM_INDEX = 8,        /* the place in clGetPlatformIDs */
    ACCEL_PROPERTY_INDEX_IN_PLATFORM = 9,     /* the place in clGetDeviceIDs, for all types */
    ACCEL_PROPERTY_GLOBAL_MEMORY = 10,
    ACCEL_PROPERTY_LOCAL_MEMORY = 11, /* for one work group */
    ACCEL_PROPERTY_CONSTANT_MEMORY = 12,
    ACCEL_PROPERTY_MAX_ALLOCATION = 13,
    ACCEL_PROPERTY_BASE_ADDRESS_ALIGNMENT = 14,
    ACCEL_PROPERTY_CACHE_LINE_SIZE = 15,
    ACCEL_PROPERTY_CACHE_SIZE = 16, /* the last level */
    ACCEL_PROPERTY_L1_CACHE_SIZE = 17,
    ACCEL_PROPERTY_L2_CACHE_SIZE = 18,
    ACCEL_PROPERTY_L3_CACHE_SIZE = 19,
    ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE = 20,
    ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_X = 21,
    ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Y = 22,
    ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Z = 23,
    ACCEL_PROPERTY_MAX_GRID_SIZE_X = 24, /* in work groups */
    ACCEL_PROPERTY_MAX_GRID_SIZE_Y = 25,
    ACCEL_PROPERTY_MAX_GRID_SIZE_Z = 26,
    ACCEL_PROPERTY_MAX_SUB_GROUPS = 27, /* in one work group */
    ACCEL_PROPERTY_MAX_SUB_GROUP_SIZE = 28,
    ACCEL_PROPERTY_MAX_THREADS_PER_SM = 29,
    ACCEL_PROPERTY_MAX_BLOCKS_PER_SM = 30,
    ACCEL_PROPERTY_MAX_REGISTERS_PER_BLOCK = 31,
    ACCEL_PROPERTY_MAX_REGISTERS_PER_SM = 32,
    ACCEL_PROPERTY_MAX_SHARED_MEMORY_PER_SM = 33,
    ACCEL_PROPERTY_MAX_SHARED_MEMORY_OPT_IN = 34, /* for one block whose kernel asks for it */
    ACCEL_PROPERTY_PCI_DEVICE_ID = 35,
    ACCEL_PROPERTY_PARTITION_INDEX = 36, /* for a part of an AMD GPU that is divided */
    ACCEL_PROPERTY_PARTITION_COUNT = 37, /* how many parts that GPU has */
    ACCEL_PROPERTY_NUMA_NODE = 38, /* the one that a GPU is attached to; discover with `topology` */
    ACCEL_PROPERTY_LUID = 39       /* Windows' number for the adapter: HighPart << 32 | LowPart */
};

/* Where the drivers are asked. */
typedef int32_t accel_isolation;
enum {
    ACCEL_ISOLATION_NONE = 0,   /* load the drivers in this process */
    ACCEL_ISOLATION_PROCESS = 1 /* ask each driver in a helper process, under a deadline */
};

/* Where a system's facts came from. */
typedef int32_t accel_origin;
enum { ACCEL_ORIGIN_LIVE = 1, ACCEL_ORIGIN_SNAPSHOT = 2, ACCEL_ORIGIN_CACHE = 3 };

/* How much a finding matters. */
typedef int32_t accel_severity;
enum { ACCEL_SEVERITY_INFO = 1, ACCEL_SEVERITY_WARNING = 2, ACCEL_SEVERITY_ERROR = 3 };

/* What ranks the devices that meet the requirements. The default is order when the requirements
 * have `among`, and speed otherwise. */
typedef int32_t accel_preference;
enum {
    ACCEL_PREFERENCE_SPEED = 1,     /* the geometric mean of the next two */
    ACCEL_PREFERENCE_COMPUTE = 2,   /* peak throughput in the required dtype, else in fp32 */
    ACCEL_PREFERENCE_BANDWIDTH = 3, /* peak memory bandwidth */
    ACCEL_PREFERENCE_CAPACITY = 4,  /* free memory among those that know it, else total */
    ACCEL_PREFERENCE_ORDER = 5,     /* the order of `among`, else of discovery */
    ACCEL_PREFERENCE_CONNECTED = 6  /* the set whose worst link is best; discover with `topology` */
};

/* Whether and how a build runs on a GPU. */
typedef int32_t accel_verdict;
enum {
    ACCEL_VERDICT_NO = 1,
    ACCEL_VERDICT_PARTIAL = 2, /* only some modules can load: normal for tuned libraries */
    ACCEL_VERDICT_JIT = 3,     /* the driver compiles PTX or SPIR-V at first use */
    ACCEL_VERDICT_NATIVE = 4
};

/* What joins two GPUs, from worst to best. The last two are equally good. */
typedef int32_t accel_link_kind;
enum {
    ACCEL_LINK_KIND_CROSS_NODE = 1,  /* PCIe, and the link between two NUMA nodes */
    ACCEL_LINK_KIND_NUMA_NODE = 2,   /* PCIe, through two host bridges of one NUMA node */
    ACCEL_LINK_KIND_HOST_BRIDGE = 3, /* PCIe, through one host bridge */
    ACCEL_LINK_KIND_PCIE_SWITCH = 4, /* PCIe, through switches only */
    ACCEL_LINK_KIND_NVLINK = 5,
    ACCEL_LINK_KIND_XGMI = 6
};

/* Says which of the enumerations above a value belongs to. */
typedef int32_t accel_enum;
enum {
    ACCEL_ENUM_STATUS = 1,
    ACCEL_ENUM_BACKEND = 2,
    ACCEL_ENUM_DEVICE_TYPE = 3,
    ACCEL_ENUM_DTYPE = 4,
    ACCEL_ENUM_LEVEL = 5,
    ACCEL_ENUM_PROPERTY = 6,
    ACCEL_ENUM_ISOLATION = 7,
    ACCEL_ENUM_ORIGIN = 8,
    ACCEL_ENUM_SEVERITY = 9,
    ACCEL_ENUM_PREFERENCE = 10,
    ACCEL_ENUM_VERDICT = 11,
    ACCEL_ENUM_LINK_KIND = 12
};

/* A value's name, as JSON and the command line spell it, or NULL if there is no such value.
 * Values start at 0 or 1 and have no gaps, so they can be listed. The string is static. */
ACCEL_API const char *accel_enum_name(accel_enum enumeration, int32_t value);

/* Reads a name in any letter case. Dtypes have their usual other spellings too ("half",
 * "torch.bfloat16"). The error suggests the nearest name. */
ACCEL_API accel_status accel_enum_parse(accel_enum enumeration, const char *name, int32_t *value,
                                        accel_error **error);

/* Reads "8.9", "89" or "sm_89" as 89. */
ACCEL_API accel_status accel_parse_compute_capability(const char *text, uint32_t *capability,
                                                      accel_error **error);

/* Reads "12.8", "12.8.1" or "cu128" as 12080. */
ACCEL_API accel_status accel_parse_cuda_version(const char *text, uint32_t *version,
                                                accel_error **error);

/* Reads "12GB" (powers of 1000) or "6 GiB" (powers of 1024) as bytes. It refuses "12G", and a bare
 * number below a million, which has probably lost its unit. Since 1.1. */
ACCEL_API accel_status accel_parse_size(const char *text, uint64_t *bytes, accel_error **error);

/* The name of every feature that the library knows, the GPUs' ("tensor-cores") and the CPU's
 * ("avx2"), or NULL past the last. The string is static. Keep names, not indexes. */
ACCEL_API const char *accel_feature_name(size_t index);

/* ---- Discovery --------------------------------------------------------------------------- */

typedef struct accel_system accel_system;
typedef struct accel_device accel_device;

#define ACCEL_BACKEND_BIT(backend) (UINT32_C(1) << (backend))
#define ACCEL_ALL_BACKENDS UINT32_MAX

typedef struct accel_options {
    uint32_t struct_size;
    /* ACCEL_BACKEND_BIT values or-ed together, or ACCEL_ALL_BACKENDS. Default: CUDA. The CPU is
     * always there. */
    uint32_t backends;
    accel_isolation isolation;
    /* One deadline for all the helpers. Default: 30,000. Invalid without isolation. */
    uint32_t timeout_ms;
    /* Answer from the cache, with no driver loaded, if its entry is younger than this.
     * Default: the cache is neither read nor written. */
    uint32_t max_age_seconds;
    /* 1: ask for the GPUs' free memory too. It can wake a sleeping GPU, and always probes. */
    uint32_t query_free_memory;
    /* 1: look at the PCI bus, kernel module, device nodes and CUDA runtime too, and ask NVML if
     * the driver fails, so that findings name the real cause. */
    uint32_t diagnose;
    /* 1: refuse ACCEL_SNAPSHOT, ACCEL_DEVICE, ACCEL_CUDA_LIBRARY and ACCEL_HIP_LIBRARY. */
    uint32_t ignore_environment;
    /* The accel-probe executable. Default: this program if it has called accel_helper_main, else
     * the one installed with the library. */
    const char *helper_path;
    /* 1: read CUDA's devices from NVML, with no cuInit, where the answer must be the driver's own.
     * Clocks and compute peaks are then unknown, and nothing proves that cuInit will succeed.
     * A selection then refuses the features that only the driver reports, such as "memory-pools".
     */
    uint32_t quick;
    /* 1: find each GPU's NUMA node and local CPUs, and the links between the GPUs. */
    uint32_t topology;
} accel_options;

/* Finds the devices. `options` may be NULL. Having no GPU, or a broken driver, is not an error:
 * the system then holds the CPU and a finding that says why. */
ACCEL_API accel_status accel_discover(const accel_options *options, accel_system **system,
                                      accel_error **error);

/* Lets this program be its own helper, so that isolation needs no accel-probe. Call it first in
 * main, with main's arguments, which Windows does not need. In an ordinary run it returns at once.
 * In a run that discovery started it does the helper's job, and never returns. Since 1.1. */
ACCEL_API void accel_helper_main(int32_t argc, char **argv);

/* The process-wide system, discovered with the default options on first use. Do not free it.
 * If discovery fails it holds the CPU and an error finding; it is NULL only when there is no
 * memory even for those. It calls cuInit in this process, so a program that forks CUDA workers
 * uses accel_discover with isolation instead.
 *
 * It holds only CUDA's devices and the CPU. If you find, select, check or pick on it and name
 * another backend, in a device's name, a requirement or a build's targets, the answer comes from
 * accel_default_system_with for that backend. */
ACCEL_API const accel_system *accel_default_system(void);

/* Another process-wide system, which asks `backends` (as in accel_options) beside CUDA. It is NULL
 * too for a bit that is no backend's. Since 1.1. */
ACCEL_API const accel_system *accel_default_system_with(uint32_t backends);

/* Read a snapshot, from a file or from `size` bytes of memory. `options` may be NULL. Only its
 * `ignore_environment` and `backends` count, and here the default is every backend. */
ACCEL_API accel_status accel_load_snapshot(const char *path, const accel_options *options,
                                           accel_system **system, accel_error **error);
ACCEL_API accel_status accel_parse_snapshot(const char *json, size_t size,
                                            const accel_options *options, accel_system **system,
                                            accel_error **error);

/* The system's snapshot. Free it with accel_string_free. */
ACCEL_API accel_status accel_system_to_json(const accel_system *system, char **json,
                                            accel_error **error);

ACCEL_API accel_origin accel_system_origin(const accel_system *system);

/* Frees the system, its devices and their strings. */
ACCEL_API void accel_system_free(accel_system *system);

/* Whether at least one CUDA device is usable. */
ACCEL_API bool accel_cuda_available(const accel_system *system);

/* The newest CUDA version that the driver supports, or 0 if there is none or it did not say. */
ACCEL_API uint32_t accel_cuda_driver_version(const accel_system *system);

/* Whether CUDA's devices were read from NVML, as `quick` asks. Since 1.1. */
ACCEL_API bool accel_cuda_via_nvml(const accel_system *system);

/* Why they were or were not, as a sentence. NULL unless `quick` was set. Since 1.1. */
ACCEL_API const char *accel_cuda_via_reason(const accel_system *system);

/* Something that discovery noticed, such as why a GPU is unusable. */
typedef struct accel_finding {
    uint32_t struct_size;
    accel_severity severity;
    const char *code;           /* stable, such as "cuda-driver-missing" */
    const char *message;        /* what was seen, with the evidence */
    const char *remedy;         /* what the user can do */
    const accel_device *device; /* NULL if it is not about one device */
} accel_finding;

/* Findings are ordered by severity, errors first. An index past the last is NOT_FOUND, here and
 * in every other _get_ function. */
ACCEL_API size_t accel_finding_count(const accel_system *system);
ACCEL_API accel_status accel_system_get_finding(const accel_system *system, size_t index,
                                                accel_finding *finding);

/* The best path between two GPUs, each given by its first handle. */
typedef struct accel_link {
    uint32_t struct_size;
    accel_link_kind kind;
    uint64_t bandwidth; /* bytes per second in one direction */
    const accel_device *a;
    const accel_device *b;
} accel_link;

/* There is one link for each pair whose link is known. Discover with `topology`. Since 1.1. */
ACCEL_API size_t accel_link_count(const accel_system *system);
ACCEL_API accel_status accel_system_get_link(const accel_system *system, size_t index,
                                             accel_link *link);

/* ---- Finding a device -------------------------------------------------------------------- */

/* Every handle, usable or not, CUDA's first and then HIP's. A GPU has one for each API that sees
 * it. An index past the last gives NULL, here and in every other _at function. */
ACCEL_API size_t accel_device_count(const accel_system *system);
ACCEL_API const accel_device *accel_device_at(const accel_system *system, size_t index);

/* Each physical device of a type once. */
ACCEL_API size_t accel_device_count_by_type(const accel_system *system, accel_device_type type);
ACCEL_API const accel_device *accel_device_at_by_type(const accel_system *system,
                                                      accel_device_type type, size_t index);

/* Every handle of one API. */
ACCEL_API size_t accel_device_count_by_backend(const accel_system *system, accel_backend backend);
ACCEL_API const accel_device *accel_device_at_by_backend(const accel_system *system,
                                                         accel_backend backend, size_t index);

/* Resolves "cuda:1", "CPU", "host", "gpu:1", "accelerator" or the start of a UUID. NULL, "" and
 * "auto" give what accel_select picks. A name that cannot be a device is INVALID_ARGUMENT, and a
 * good name with no such device NOT_FOUND. */
ACCEL_API accel_status accel_find_device(const accel_system *system, const char *name,
                                         const accel_device **device, accel_error **error);

/* cpu:0, which every system has. */
ACCEL_API const accel_device *accel_host_device(const accel_system *system);

/* The best GPU for `dtype` (0 for any), else the CPU. It cannot fail, so it gives the CPU too
 * where ACCEL_DEVICE cannot be honoured; accel_select reports that. */
ACCEL_API const accel_device *accel_default_device(const accel_system *system, accel_dtype dtype);

/* The device of the calling thread's current CUDA context, else cuda:0, else NOT_FOUND.
 * It never loads the driver. */
ACCEL_API accel_status accel_current_cuda_device(const accel_system *system,
                                                 const accel_device **device, accel_error **error);

/* ---- What a device is and can do --------------------------------------------------------- */

typedef struct accel_device_properties {
    uint32_t struct_size;
    accel_backend backend;
    uint32_t index; /* the API's own ordinal, for cudaSetDevice or hipSetDevice */
    accel_device_type type;
    uint32_t type_index; /* the N of "gpu:N" */
    uint32_t usable;
    uint32_t integrated;         /* a GPU that is part of the processor */
    uint32_t unified_memory;     /* its memory is the host's */
    uint32_t compute_capability; /* 0 for a device that is not CUDA's */
    uint32_t compute_capability_major;
    uint32_t compute_capability_minor;
    uint32_t clock_mhz;
    uint64_t compute_units;
    uint64_t cores;        /* CUDA cores, stream processors, or the machine's physical cores */
    uint64_t tensor_cores; /* 0 for none too: the feature "tensor-cores" tells */
    uint64_t total_memory; /* bytes */
    uint64_t free_memory;  /* at discovery; for a GPU, only with query_free_memory */
    uint64_t peak_fp32_flops;
    uint64_t peak_bandwidth;     /* bytes per second */
    const char *id;              /* "cuda:0" */
    const char *name;            /* never NULL: "" if unknown */
    const char *vendor;          /* "nvidia", "amd", "intel", "arm"...; the rest may be NULL too */
    const char *generation;      /* "Ada Lovelace" */
    const char *uuid;            /* "GPU-..." or "MIG-..." for CUDA, and "GPU-..." for HIP */
    const char *pci;             /* "0000:01:00.0" */
    const char *driver;          /* an OpenCL or Vulkan driver's name and version */
    const accel_device *same_as; /* the first handle of this physical device, if not this one */
    const char *arch;            /* "sm_89" or "gfx90a"; NULL unless it is CUDA's or HIP's */
    const char *effective_arch;  /* what code is matched against: `arch`, but for an override */
    const char *gfx_target;      /* HIP's, with its known settings: "gfx90a:sramecc+:xnack-" */
    const char *local_cpus;      /* those nearest to a GPU, with `topology`: "0-23,48-71" */
    const char *driver_model;    /* "wddm" or "tcc", for CUDA on Windows */
} accel_device_properties;

ACCEL_API accel_status accel_device_get_properties(const accel_device *device,
                                                   accel_device_properties *properties);

/* Whether the property is known. If it is, and `value` is not NULL, it is written there. */
ACCEL_API bool accel_device_get_property(const accel_device *device, accel_property property,
                                         uint64_t *value);

/* These two are true only for what the device is known to have. */
ACCEL_API bool accel_device_supports_sub_group_size(const accel_device *device, uint32_t size);
ACCEL_API bool accel_device_has_feature(const accel_device *device, const char *feature);

/* One device as it stands in a snapshot. Free it with accel_string_free. */
ACCEL_API accel_status accel_device_to_json(const accel_device *device, char **json,
                                            accel_error **error);

/* ---- Dtypes ------------------------------------------------------------------------------ */

ACCEL_API accel_level accel_device_dtype_level(const accel_device *device, accel_dtype dtype);

/* Why the level or the speed is lower than the device's architecture promises, or NULL. */
ACCEL_API const char *accel_device_dtype_caveat(const accel_device *device, accel_dtype dtype);

ACCEL_API bool accel_device_supports_fp64(const accel_device *device); /* above NONE */
ACCEL_API bool accel_device_supports_fp16(const accel_device *device); /* NATIVE or better */
ACCEL_API bool accel_device_supports_bf16(const accel_device *device); /* NATIVE or better */
ACCEL_API bool accel_device_supports_fp8(const accel_device *device);  /* NATIVE or better */
ACCEL_API bool accel_device_supports_int8_tensor_cores(const accel_device *device); /* MATRIX */

/* Never step from bf16 to fp16, which overflows at 65,504. */
#define ACCEL_CHOOSE_KEEP_RANGE UINT32_C(1)

/* Gives `preferred` if it is NATIVE or better, else the first such dtype along its chain:
 *     fp4, fp6, fp8, bf16, fp16, fp32;   tf32, fp32;   int4, int8, fp16, fp32.
 * fp64 is never narrowed: it is given at any level above NONE, and is UNSUPPORTED otherwise. */
ACCEL_API accel_status accel_device_choose_dtype(const accel_device *device, accel_dtype preferred,
                                                 uint32_t flags, accel_dtype *chosen,
                                                 accel_error **error);

/* ---- Architectures: these need no GPU ---------------------------------------------------- */

typedef struct accel_arch_properties {
    uint32_t struct_size;
    uint32_t cores_per_sm;
    uint32_t tensor_cores_per_sm;
    uint32_t first_toolkit; /* the oldest CUDA version that can target it */
    uint32_t last_toolkit;  /* the newest; 0 until one has dropped it */
    uint32_t tegra;
    const char *generation;      /* static; NULL for a capability that this library does not know */
    char name[16];               /* "sm_89" or "gfx90a" */
    accel_backend backend;       /* the API that builds for it */
    uint32_t compute_capability; /* 0 for one that is not CUDA's */
    const char *generic_target; /* static; AMD's, whose code it runs too: "gfx11-generic" or NULL */
} accel_arch_properties;

/* These take the name of any vendor's architecture: "8.9", "sm_89" or "gfx90a". For AMD an SM is
 * a compute unit. One that is newer than this library is no error. Since 1.1. */
ACCEL_API accel_status accel_arch_describe(const char *name, accel_arch_properties *properties,
                                           accel_error **error);
ACCEL_API accel_level accel_arch_named_dtype_level(const char *name, accel_dtype dtype);
ACCEL_API bool accel_arch_named_has_feature(const char *name, const char *feature);

/* The rest take a compute capability. */
ACCEL_API accel_status accel_arch_get_properties(uint32_t capability,
                                                 accel_arch_properties *properties);
ACCEL_API accel_level accel_arch_dtype_level(uint32_t capability, accel_dtype dtype);
ACCEL_API bool accel_arch_has_feature(uint32_t capability, const char *feature);
ACCEL_API bool accel_arch_at_least(uint32_t capability, uint32_t major, uint32_t minor);

/* Whether that CUDA version is known to compile for the capability. */
ACCEL_API bool accel_arch_supports_toolkit(uint32_t capability, uint32_t toolkit);

/* Whether a GPU with this capability and name is `model`, such as "RTX 2000 Ada". The model's
 * words must stand in the name, whole and together, with no "Ti" or "Super" after them, and a
 * generation that the model names must be the capability's. */
ACCEL_API bool accel_arch_is_model(uint32_t capability, const char *name, const char *model);

/* ---- Selection --------------------------------------------------------------------------- */

/* The count, in a set of requirements, that selects every device that passes. */
#define ACCEL_COUNT_ALL UINT32_MAX

/* Unknown never meets a requirement. The candidates are the GPUs, unless `type`, `backend` or
 * `among` names others. If none passes, the answer is the CPU, whatever the requirements, unless
 * `no_fallback` is set or the candidates were named. ACCEL_DEVICE, as it was at discovery, makes
 * its device the only candidate. */
typedef struct accel_requirements {
    uint32_t struct_size;
    accel_device_type type;
    accel_backend backend;
    uint32_t min_compute_capability;
    accel_dtype dtype; /* met where accel_device_choose_dtype would keep it */
    uint32_t toolkit;  /* the CUDA version that built `architectures` or `binary` */
    accel_preference prefer;
    uint32_t no_fallback;
    /* How many devices you will use, or ACCEL_COUNT_ALL. A selection then holds that many, or
     * none if fewer pass. Default: it holds all that pass, and the best counts as selected. */
    uint32_t count;
    uint32_t reserved; /* must be 0 */
    uint64_t min_memory;
    uint64_t min_free_memory;   /* discover with query_free_memory */
    const char *among;          /* device names in order: "cuda:2,cuda:0" */
    const char *features;       /* "tensor-cores,async-copy" */
    const char *architectures;  /* "7.5;9.0+PTX;gfx1100", as PyTorch, CMake or a compiler has it */
    const char *binary;         /* or a path to read them from, as in accel_build */
    const char *const *exclude; /* as in accel_build */
    uint32_t follow;            /* as in accel_build */
    uint32_t reserved_2;        /* must be 0 */
    /* Bytes. Choose the fewest GPUs of one API whose free memory, less `reserve` on each, adds up
     * to this. Discover with query_free_memory and topology. It excludes `count`. */
    uint64_t fit;
    uint64_t reserve;
} accel_requirements;

/* The best device, or NOT_FOUND with the reasons. `requirements` may be NULL. */
ACCEL_API accel_status accel_select(const accel_system *system,
                                    const accel_requirements *requirements,
                                    const accel_device **device, accel_error **error);

/* As accel_select, for a program that cannot do without its GPU. There is no fallback, and the
 * NOT_FOUND error is written for the program's user: it has the cause and the remedy, and
 * accel_error_code names the cause. Discover with `diagnose` for the real one. Since 1.1. */
ACCEL_API accel_status accel_require(const accel_system *system,
                                     const accel_requirements *requirements,
                                     const accel_device **device, accel_error **error);

/* As accel_discover, but it also asks for what a selection with these requirements needs: free
 * memory, topology and, unless `options` names the backends, those that they name. Either struct
 * may be NULL. Since 1.1. */
ACCEL_API accel_status accel_discover_for(const accel_options *options,
                                          const accel_requirements *requirements,
                                          accel_system **system, accel_error **error);

typedef struct accel_selection accel_selection;

/* What became of one device in a selection, or of one build in a pick. */
typedef struct accel_candidate {
    uint32_t struct_size;
    uint32_t chosen;     /* 1 if the code is "selected" or "fallback" */
    const char *name;    /* the device's id, a name that matched no device, or the build's name */
    const char *code;    /* stable, such as "not-enough-memory" */
    const char *message; /* the same as a sentence, with the figures */
} accel_candidate;

/* The full answer, with a reason for every device. It succeeds even if nothing fits: then it
 * holds no device. `requirements` may be NULL. */
ACCEL_API accel_status accel_selection_create(const accel_system *system,
                                              const accel_requirements *requirements,
                                              accel_selection **selection, accel_error **error);

/* The devices, best first. */
ACCEL_API size_t accel_selection_device_count(const accel_selection *selection);
ACCEL_API const accel_device *accel_selection_device_at(const accel_selection *selection,
                                                        size_t index);
ACCEL_API size_t accel_selection_candidate_count(const accel_selection *selection);
ACCEL_API accel_status accel_selection_get_candidate(const accel_selection *selection, size_t index,
                                                     accel_candidate *candidate);
ACCEL_API accel_status accel_selection_to_json(const accel_selection *selection, char **json,
                                               accel_error **error);
ACCEL_API void accel_selection_free(accel_selection *selection);

/* With `fit`, the bytes to put on the device at that index. Otherwise 0. Since 1.1. */
ACCEL_API uint64_t accel_selection_share_at(const accel_selection *selection, size_t index);

/* A variable for a child's environment. */
typedef struct accel_variable {
    uint32_t struct_size;
    uint32_t reserved;
    const char *name;
    const char *value; /* NULL: unset it */
} accel_variable;

/* The variables that make a child see exactly the chosen GPUs, in order. Without a count or a fit
 * that is the best one alone, and for the CPU they hide every GPU. Since 1.1. */
ACCEL_API accel_status accel_selection_get_variable(const accel_selection *selection, size_t index,
                                                    accel_variable *variable);

/* Sentences on what the answer leaves out, such as an API that has no such variable. Since 1.1. */
ACCEL_API const char *accel_selection_note_at(const accel_selection *selection, size_t index);

/* ---- Will a build run? ------------------------------------------------------------------- */

/* Told, on the calling thread, which file is being read, as the work goes on. */
typedef void (*accel_progress)(void *context, const char *path, uint64_t files_read);

/* Give `architectures` or `binary`. A pick also takes `kind`, and there a build with none of the
 * three is a CPU build. The two lists of strings end with NULL. */
typedef struct accel_build {
    uint32_t struct_size;
    uint32_t toolkit; /* default: read from the binary where it can be */
    const char *name; /* needed only in a pick */
    const char *architectures;
    /* An executable, library, object or file of GPU code, or a folder, wheel, zip or tar file of
     * them. Each file is judged alone, and the worst verdict decides. */
    const char *binary;
    const char *const *more_binaries; /* further paths of the same product */
    /* Patterns, as in a shell, for the files to leave out and the libraries not to look for. */
    const char *const *exclude;
    /* 1: find the libraries that the files need, as the loader would, and judge those too. */
    uint32_t follow;
    uint32_t reserved; /* must be 0 */
    /* What follows the = in `accel pick --build NAME=KIND`: "@lib/cuda13", "cuda:12.8:7.5;8.0",
     * "hip:gfx1100", "vulkan:1.2", "opencl", "cpu:x86-64-v3" or "cpu". A path is read as `binary`
     * is with `follow`. If that finds no GPU code, the libraries that it links tell its kind. */
    const char *kind;
    accel_progress progress;
    void *progress_context;
} accel_build;

/* The backends that the requirements (which may be NULL) and `count` builds name, as
 * ACCEL_BACKEND_BIT values: those that accel_discover must ask, to answer for them. Since 1.1. */
ACCEL_API accel_status accel_backends_named(const accel_requirements *requirements,
                                            const accel_build *builds, size_t count,
                                            uint32_t *backends, accel_error **error);

typedef struct accel_check accel_check;

/* A PARTIAL verdict does not pass. Nor does a binary whose toolkit cannot be told, if
 * accel_check_capabilities is given a driver: its code is then "toolkit-unknown". */
#define ACCEL_CHECK_STRICT UINT32_C(1)

/* Judges the build on each of the system's CUDA and HIP devices. It passes if it runs on any. */
ACCEL_API accel_status accel_check_system(const accel_system *system, const accel_build *build,
                                          uint32_t flags, accel_check **check, accel_error **error);

/* Judges the build on `count` GPUs that need not be here, under a driver of that CUDA version
 * (0: not checked). It passes if there is at least one, and it runs on all. */
ACCEL_API accel_status accel_check_capabilities(const uint32_t *capabilities, size_t count,
                                                uint32_t driver, const accel_build *build,
                                                uint32_t flags, accel_check **check,
                                                accel_error **error);

/* The same for a list of any vendors' architectures, such as "8.9,gfx90a:xnack-". `driver` counts
 * only for CUDA's. Since 1.1. */
ACCEL_API accel_status accel_check_architectures(const char *architectures, uint32_t driver,
                                                 const accel_build *build, uint32_t flags,
                                                 accel_check **check, accel_error **error);

typedef struct accel_check_summary {
    uint32_t struct_size;
    uint32_t passed;
    uint32_t toolkit; /* as given, or the oldest that can have built the binary */
    uint32_t target_count;
    uint64_t module_count; /* modules that hold code; a list of architectures counts as one */
    uint64_t result_count;
    const char *path; /* of a check from accel_check_file_at; otherwise NULL */
} accel_check_summary;

typedef struct accel_target {
    uint32_t struct_size;
    uint32_t compute_capability;
    uint32_t ptx_version_major; /* the newest PTX ISA among the modules; 0 for a cubin */
    uint32_t ptx_version_minor;
    uint64_t module_count; /* how many modules have it */
    const char *name;      /* "sm_90a", "compute_90", "lto_90", "gfx90a:xnack-" or "amdgcnspirv" */
    accel_backend backend;
    uint32_t reserved;
} accel_target;

typedef struct accel_check_result {
    uint32_t struct_size;
    accel_verdict verdict;
    uint32_t compute_capability;
    uint32_t passed;
    uint64_t loadable_modules;
    const accel_device *device; /* NULL from accel_check_capabilities */
    const char *via;            /* the target that gets loaded; NULL for a NO */
    const char *code;           /* why a module cannot load, or the check fails; else NULL */
    const char *message;        /* the verdict as a sentence, with the remedy */
    const char *arch;           /* what the code was matched against; NULL if that is unknown */
} accel_check_result;

ACCEL_API accel_status accel_check_get_summary(const accel_check *check,
                                               accel_check_summary *summary);
ACCEL_API accel_status accel_check_get_target(const accel_check *check, size_t index,
                                              accel_target *target);
ACCEL_API accel_status accel_check_get_result(const accel_check *check, size_t index,
                                              accel_check_result *result);
ACCEL_API accel_status accel_check_to_json(const accel_check *check, char **json,
                                           accel_error **error);
ACCEL_API void accel_check_free(accel_check *check);

/* For each file that holds GPU code, the check of that file alone. Since 1.1. */
ACCEL_API const accel_check *accel_check_file_at(const accel_check *check, size_t index);

/* Sentences on what was not checked, and on each pattern that matched nothing. Since 1.1. */
ACCEL_API const char *accel_check_note_at(const accel_check *check, size_t index);

typedef struct accel_pick accel_pick;

/* Picks among an array of `count` builds, in order of preference: the best GPU that any of them
 * runs on, then the first build that runs on that card, and last the first CPU build that the CPU
 * can run. With a count or a fit in `requirements`, the build that gets the best set of GPUs wins.
 * `requirements` may be NULL, and must hold no build. It succeeds even if no build runs. All the
 * builds have the same struct_size, which is the array's stride.
 *
 * `system` may be NULL from release 1.1 on. The pick then discovers what the builds and
 * requirements need, with isolation, and owns that system. */
ACCEL_API accel_status accel_pick_create(const accel_system *system, const accel_build *builds,
                                         size_t count, const accel_requirements *requirements,
                                         accel_pick **pick, accel_error **error);

/* The name of the build to run, or NULL if none runs. */
ACCEL_API const char *accel_pick_build(const accel_pick *pick);

/* The devices that this build runs on, best first. With a count or a fit, only the chosen ones. */
ACCEL_API size_t accel_pick_device_count(const accel_pick *pick);
ACCEL_API const accel_device *accel_pick_device_at(const accel_pick *pick, size_t index);

/* The same devices, with the reason for each device, the shares and the child's environment. It is
 * borrowed from the pick. Since 1.1. */
ACCEL_API const accel_selection *accel_pick_selection(const accel_pick *pick);

/* The system that the pick is about: the one given, or the one that it owns. Since 1.1. */
ACCEL_API const accel_system *accel_pick_system(const accel_pick *pick);

/* What became of builds[index]. */
ACCEL_API accel_status accel_pick_get_candidate(const accel_pick *pick, size_t index,
                                                accel_candidate *candidate);
ACCEL_API accel_status accel_pick_to_json(const accel_pick *pick, char **json, accel_error **error);
ACCEL_API void accel_pick_free(accel_pick *pick);

/* ---- Software beside the driver: these are slow, so nothing calls them for you ----------- */

typedef struct accel_cuda_runtime {
    uint32_t struct_size;
    uint32_t version; /* 0 if there is none, or it did not say */
    char path[4096];  /* "" if there is none */
} accel_cuda_runtime;

/* The CUDA runtime (cudart) that this process has loaded, else one that it can load, which then
 * stays loaded. Having none is not an error. A runtime that is linked statically cannot be seen. */
ACCEL_API accel_status accel_query_cuda_runtime(accel_cuda_runtime *runtime, accel_error **error);

typedef struct accel_triton {
    uint32_t struct_size;
    uint32_t available;
    const char *code; /* static and stable: "available", or why not, such as "not-installed" */
    char version[64];
    char message[1024];
} accel_triton;

/* Asks a Python interpreter (NULL: the one on PATH) whether it can import Triton, and waits at
 * most `timeout_ms` (0: 30,000). Nothing in the working directory is imported or run. Not having
 * Triton is not an error. */
ACCEL_API accel_status accel_query_triton(const accel_system *system, const char *python,
                                          uint32_t timeout_ms, accel_triton *triton,
                                          accel_error **error);

#ifdef __cplusplus
}
#endif

#endif
