//! The enumerations. Their names and parsing are the library's.

use crate::names::enumeration;

enumeration! {
    /// What kind of thing went wrong.
    ErrorKind: ACCEL_ENUM_STATUS {
        /// The call cannot be right on any machine.
        InvalidArgument = ACCEL_ERROR_INVALID_ARGUMENT,
        /// A good question, but this system has no such device.
        NotFound = ACCEL_ERROR_NOT_FOUND,
        /// The device has nothing to stand in for the dtype.
        Unsupported = ACCEL_ERROR_UNSUPPORTED,
        /// A snapshot or binary is corrupt, or past a limit.
        Malformed = ACCEL_ERROR_MALFORMED,
        /// A file cannot be read.
        Io = ACCEL_ERROR_IO,
        /// The helper for isolated discovery cannot be started.
        Helper = ACCEL_ERROR_HELPER,
        OutOfMemory = ACCEL_ERROR_OUT_OF_MEMORY,
        Internal = ACCEL_ERROR_INTERNAL,
    }
}

enumeration! {
    /// The API through which a device is seen.
    Backend: ACCEL_ENUM_BACKEND {
        Cuda = ACCEL_BACKEND_CUDA,
        Cpu = ACCEL_BACKEND_CPU,
        OpenCl = ACCEL_BACKEND_OPENCL,
        Vulkan = ACCEL_BACKEND_VULKAN,
    }
}

enumeration! {
    /// What kind of hardware a device is.
    DeviceType: ACCEL_ENUM_DEVICE_TYPE {
        Gpu = ACCEL_DEVICE_TYPE_GPU,
        /// The host, and software renderers.
        Cpu = ACCEL_DEVICE_TYPE_CPU,
        Accelerator = ACCEL_DEVICE_TYPE_ACCELERATOR,
    }
}

enumeration! {
    /// A number format.
    Dtype: ACCEL_ENUM_DTYPE {
        Fp64 = ACCEL_DTYPE_FP64,
        Fp32 = ACCEL_DTYPE_FP32,
        Tf32 = ACCEL_DTYPE_TF32,
        Fp16 = ACCEL_DTYPE_FP16,
        Bf16 = ACCEL_DTYPE_BF16,
        Fp8 = ACCEL_DTYPE_FP8,
        Fp6 = ACCEL_DTYPE_FP6,
        Fp4 = ACCEL_DTYPE_FP4,
        Int8 = ACCEL_DTYPE_INT8,
        Int4 = ACCEL_DTYPE_INT4,
    }
}

enumeration! {
    /// How well a device does a dtype. Better levels compare greater.
    Level: ACCEL_ENUM_LEVEL {
        Unknown = ACCEL_LEVEL_UNKNOWN,
        /// No arithmetic in this type.
        None = ACCEL_LEVEL_NONE,
        /// Far below the fp32 rate, or on a model that misbehaves with it.
        Slow = ACCEL_LEVEL_SLOW,
        /// Full-rate arithmetic.
        Native = ACCEL_LEVEL_NATIVE,
        /// Tensor cores or matrix units too.
        Matrix = ACCEL_LEVEL_MATRIX,
    }
}

enumeration! {
    /// A numeric property. Sizes are bytes. In CUDA's words a work group is a block, a sub-group a
    /// warp, a compute unit an SM, and local memory shared memory.
    Property: ACCEL_ENUM_PROPERTY {
        /// For the host: the threads that this process may use.
        ComputeUnits = ACCEL_PROPERTY_COMPUTE_UNITS,
        ClockMhz = ACCEL_PROPERTY_CLOCK_MHZ,
        MemoryClockMhz = ACCEL_PROPERTY_MEMORY_CLOCK_MHZ,
        BusBits = ACCEL_PROPERTY_BUS_BITS,
        /// How many times faster fp32 is than fp64.
        Fp64Ratio = ACCEL_PROPERTY_FP64_RATIO,
        /// The host's, before affinity and cgroups.
        MachineComputeUnits = ACCEL_PROPERTY_MACHINE_COMPUTE_UNITS,
        /// The host's, before cgroups.
        MachineMemory = ACCEL_PROPERTY_MACHINE_MEMORY,
        /// The place in clGetPlatformIDs.
        PlatformIndex = ACCEL_PROPERTY_PLATFORM_INDEX,
        /// The place in clGetDeviceIDs, for all types.
        IndexInPlatform = ACCEL_PROPERTY_INDEX_IN_PLATFORM,
        GlobalMemory = ACCEL_PROPERTY_GLOBAL_MEMORY,
        /// For one work group.
        LocalMemory = ACCEL_PROPERTY_LOCAL_MEMORY,
        ConstantMemory = ACCEL_PROPERTY_CONSTANT_MEMORY,
        MaxAllocation = ACCEL_PROPERTY_MAX_ALLOCATION,
        BaseAddressAlignment = ACCEL_PROPERTY_BASE_ADDRESS_ALIGNMENT,
        CacheLineSize = ACCEL_PROPERTY_CACHE_LINE_SIZE,
        /// The last level.
        CacheSize = ACCEL_PROPERTY_CACHE_SIZE,
        L1CacheSize = ACCEL_PROPERTY_L1_CACHE_SIZE,
        L2CacheSize = ACCEL_PROPERTY_L2_CACHE_SIZE,
        L3CacheSize = ACCEL_PROPERTY_L3_CACHE_SIZE,
        MaxWorkGroupSize = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE,
        MaxWorkGroupSizeX = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_X,
        MaxWorkGroupSizeY = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Y,
        MaxWorkGroupSizeZ = ACCEL_PROPERTY_MAX_WORK_GROUP_SIZE_Z,
        /// In work groups.
        MaxGridSizeX = ACCEL_PROPERTY_MAX_GRID_SIZE_X,
        MaxGridSizeY = ACCEL_PROPERTY_MAX_GRID_SIZE_Y,
        MaxGridSizeZ = ACCEL_PROPERTY_MAX_GRID_SIZE_Z,
        /// In one work group.
        MaxSubGroups = ACCEL_PROPERTY_MAX_SUB_GROUPS,
        MaxSubGroupSize = ACCEL_PROPERTY_MAX_SUB_GROUP_SIZE,
        MaxThreadsPerSm = ACCEL_PROPERTY_MAX_THREADS_PER_SM,
        MaxBlocksPerSm = ACCEL_PROPERTY_MAX_BLOCKS_PER_SM,
        MaxRegistersPerBlock = ACCEL_PROPERTY_MAX_REGISTERS_PER_BLOCK,
        MaxRegistersPerSm = ACCEL_PROPERTY_MAX_REGISTERS_PER_SM,
        MaxSharedMemoryPerSm = ACCEL_PROPERTY_MAX_SHARED_MEMORY_PER_SM,
        /// For one block whose kernel asks for it.
        MaxSharedMemoryOptIn = ACCEL_PROPERTY_MAX_SHARED_MEMORY_OPT_IN,
    }
}

enumeration! {
    /// Where the drivers are asked.
    Isolation: ACCEL_ENUM_ISOLATION {
        /// Load the drivers in this process.
        None = ACCEL_ISOLATION_NONE,
        /// Ask each driver in a helper process, under a deadline.
        Process = ACCEL_ISOLATION_PROCESS,
    }
}

enumeration! {
    /// Where a system's facts came from.
    Origin: ACCEL_ENUM_ORIGIN {
        Live = ACCEL_ORIGIN_LIVE,
        Snapshot = ACCEL_ORIGIN_SNAPSHOT,
        Cache = ACCEL_ORIGIN_CACHE,
    }
}

enumeration! {
    /// How much a finding matters.
    Severity: ACCEL_ENUM_SEVERITY {
        Info = ACCEL_SEVERITY_INFO,
        Warning = ACCEL_SEVERITY_WARNING,
        Error = ACCEL_SEVERITY_ERROR,
    }
}

enumeration! {
    /// What ranks the devices that meet the requirements.
    Preference: ACCEL_ENUM_PREFERENCE {
        /// The geometric mean of the next two.
        Speed = ACCEL_PREFERENCE_SPEED,
        /// Peak throughput in the required dtype, else in fp32.
        Compute = ACCEL_PREFERENCE_COMPUTE,
        /// Peak memory bandwidth.
        Bandwidth = ACCEL_PREFERENCE_BANDWIDTH,
        /// Free memory if every candidate's is known, else total.
        Capacity = ACCEL_PREFERENCE_CAPACITY,
        /// The order of `among`, else of discovery.
        Order = ACCEL_PREFERENCE_ORDER,
    }
}

enumeration! {
    /// Whether and how a build runs on a GPU.
    Verdict: ACCEL_ENUM_VERDICT {
        No = ACCEL_VERDICT_NO,
        /// Only some modules can load: normal for tuned libraries.
        Partial = ACCEL_VERDICT_PARTIAL,
        /// The driver compiles PTX at first use.
        Jit = ACCEL_VERDICT_JIT,
        Native = ACCEL_VERDICT_NATIVE,
    }
}
