use std::path::Path;
use std::{fmt, ptr};

use crate::error::call;
use crate::ffi::{self, Arguments};
use crate::sys::latest as sys;
use crate::{
    Backend, CudaVersion, Device, DeviceType, Dtype, Options, Origin, Requirements, Result,
};

/// The devices of a machine, as they were at discovery.
///
/// A device cannot outlive its system:
///
/// ```compile_fail,E0505
/// let system = accel::System::discover().unwrap();
/// let host = system.host();
/// drop(system);
/// println!("{host}");
/// ```
pub struct System {
    pub(crate) raw: *const sys::accel_system,
    owned: bool,
}

// SAFETY: a system is immutable, and belongs to no thread.
unsafe impl Send for System {}
unsafe impl Sync for System {}

// SAFETY, throughout: `raw` is live, arguments outlive the calls, and devices borrow `self`.
impl System {
    /// Finds the CUDA devices and the CPU. Having no GPU, or a broken driver, is not an error.
    pub fn discover() -> Result<Self> {
        Self::discover_with(&Options::new())
    }

    pub fn discover_with(options: &Options) -> Result<Self> {
        Self::create(options, |options, out, error| unsafe {
            sys::accel_discover(options, out, error)
        })
    }

    /// As [`System::discover_with`], but it also asks for what a selection with these requirements
    /// needs: free memory, topology and, unless the options name them, backends.
    pub fn discover_for(needs: &Requirements, options: &Options) -> Result<Self> {
        let mut arguments = Arguments::default();
        let needs = needs.to_raw(&mut arguments)?;
        Self::create(options, |options, out, error| unsafe {
            sys::accel_discover_for(options, &needs, out, error)
        })
    }

    /// The process-wide system, discovered on first use and shared with the process's other users
    /// of libaccel. It fails only when memory runs out.
    ///
    /// It holds only CUDA's devices and the CPU, but a question that names another backend is
    /// answered by [`System::shared_with`] for that backend.
    pub fn shared() -> Result<Self> {
        Self::borrow(unsafe { sys::accel_default_system() })
    }

    /// The process-wide system that asks these backends beside CUDA.
    pub fn shared_with(backends: impl IntoIterator<Item = Backend>) -> Result<Self> {
        Self::borrow(unsafe { sys::accel_default_system_with(Backend::mask(backends)) })
    }

    /// # Safety
    /// `raw` outlives every use of the result.
    pub(crate) unsafe fn view(raw: *const sys::accel_system) -> Self {
        Self { raw, owned: false }
    }

    fn borrow(raw: *const sys::accel_system) -> Result<Self> {
        let status = if raw.is_null() {
            sys::ACCEL_ERROR_OUT_OF_MEMORY
        } else {
            sys::ACCEL_OK
        };
        call(unsafe { Self::view(raw) }, |_, _| status)
    }

    /// Reads a snapshot from a file. Of the options, only the backends (by default all) and
    /// `ignore_environment` count.
    pub fn load_snapshot(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = ffi::c_string(path.as_ref())?;
        Self::create(options, |options, out, error| unsafe {
            sys::accel_load_snapshot(path.as_ptr(), options, out, error)
        })
    }

    /// Reads a snapshot from memory: the way to mock a machine in a test.
    ///
    /// ```
    /// use accel::{Dtype, Options, System};
    ///
    /// let json = r#"{"format": 1, "devices": [
    ///     {"id": "cuda:0", "name": "Tesla T4", "compute_capability": "7.5"}]}"#;
    /// let system = System::parse_snapshot(json, &Options::new())?;
    /// assert_eq!(system.find("gpu")?.choose_dtype(Dtype::Bf16)?, Dtype::Fp16);
    /// # Ok::<(), accel::Error>(())
    /// ```
    pub fn parse_snapshot(json: impl AsRef<[u8]>, options: &Options) -> Result<Self> {
        let json = json.as_ref();
        Self::create(options, |options, out, error| unsafe {
            sys::accel_parse_snapshot(json.as_ptr().cast(), json.len(), options, out, error)
        })
    }

    /// Its snapshot.
    pub fn to_json(&self) -> Result<String> {
        ffi::json(|out, error| unsafe { sys::accel_system_to_json(self.raw, out, error) })
    }

    pub fn origin(&self) -> Origin {
        Origin::from_raw(unsafe { sys::accel_system_origin(self.raw) })
    }

    /// Whether at least one CUDA device is usable.
    pub fn cuda_available(&self) -> bool {
        unsafe { sys::accel_cuda_available(self.raw) }
    }

    /// The newest CUDA version that the driver supports.
    pub fn cuda_driver_version(&self) -> Option<CudaVersion> {
        CudaVersion::known(unsafe { sys::accel_cuda_driver_version(self.raw) })
    }

    /// Whether CUDA's devices were read from NVML, as [`Options::quick`] asks.
    pub fn cuda_via_nvml(&self) -> bool {
        unsafe { sys::accel_cuda_via_nvml(self.raw) }
    }

    /// Why they were or were not, as a sentence. `None` without [`Options::quick`].
    pub fn cuda_via_reason(&self) -> Option<String> {
        unsafe { ffi::text(sys::accel_cuda_via_reason(self.raw)) }
    }

    /// Every handle, usable or not, CUDA's first. A GPU has one for each API that sees it.
    pub fn devices(&self) -> impl ExactSizeIterator<Item = Device<'_>> {
        (0..unsafe { sys::accel_device_count(self.raw) })
            .map(|i| unsafe { Device::new(sys::accel_device_at(self.raw, i)) })
    }

    /// Each physical device of a type once.
    pub fn devices_by_type(
        &self,
        device_type: DeviceType,
    ) -> impl ExactSizeIterator<Item = Device<'_>> {
        let wanted = device_type.to_raw();
        (0..unsafe { sys::accel_device_count_by_type(self.raw, wanted) })
            .map(move |i| unsafe { Device::new(sys::accel_device_at_by_type(self.raw, wanted, i)) })
    }

    /// Every handle of one API.
    pub fn devices_by_backend(
        &self,
        backend: Backend,
    ) -> impl ExactSizeIterator<Item = Device<'_>> {
        let wanted = backend.to_raw();
        (0..unsafe { sys::accel_device_count_by_backend(self.raw, wanted) }).map(move |i| unsafe {
            Device::new(sys::accel_device_at_by_backend(self.raw, wanted, i))
        })
    }

    /// Resolves `cuda:1`, `CPU`, `gpu:1`, `auto` or the start of a UUID.
    pub fn find(&self, name: &str) -> Result<Device<'_>> {
        let name = ffi::c_string(name)?;
        call(ptr::null(), |out, error| unsafe {
            sys::accel_find_device(self.raw, name.as_ptr(), out, error)
        })
        .map(|device| unsafe { Device::new(device) })
    }

    /// `cpu:0`, which every system has.
    pub fn host(&self) -> Device<'_> {
        unsafe { Device::new(sys::accel_host_device(self.raw)) }
    }

    /// The best GPU, for a dtype if one is given, else the CPU.
    pub fn default_device(&self, dtype: Option<Dtype>) -> Device<'_> {
        let raw = unsafe { sys::accel_default_device(self.raw, dtype.map_or(0, Dtype::to_raw)) };
        unsafe { Device::optional(raw) }.unwrap_or_else(|| self.host())
    }

    /// The device of this thread's current CUDA context, else `cuda:0`.
    pub fn current_cuda_device(&self) -> Result<Device<'_>> {
        call(ptr::null(), |out, error| unsafe {
            sys::accel_current_cuda_device(self.raw, out, error)
        })
        .map(|device| unsafe { Device::new(device) })
    }

    fn create(
        options: &Options,
        function: impl FnOnce(
            &sys::accel_options,
            *mut *mut sys::accel_system,
            *mut *mut sys::accel_error,
        ) -> sys::accel_status,
    ) -> Result<Self> {
        let mut arguments = Arguments::default();
        let options = options.to_raw(&mut arguments)?;
        let raw = call(ptr::null_mut(), |out, error| function(&options, out, error))?;
        Ok(Self { raw, owned: true })
    }
}

impl Drop for System {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: nothing borrows it any more.
            unsafe { sys::accel_system_free(self.raw as *mut _) }
        }
    }
}

impl fmt::Debug for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("System")
            .field("origin", &self.origin())
            .field("devices", &self.devices().collect::<Vec<_>>())
            .finish()
    }
}
