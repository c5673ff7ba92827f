use std::marker::PhantomData;
use std::ptr;

use crate::error::call;
use crate::ffi::{self, text, Strings, Versioned};
use crate::{sys, Device, Requirements, Result, System};

/// The devices that meet some requirements, and a reason for every device.
#[derive(Debug)]
pub struct Selection<'s> {
    raw: *mut sys::accel_selection,
    system: PhantomData<&'s System>,
}

// SAFETY: a selection is immutable, and belongs to no thread.
unsafe impl Send for Selection<'_> {}
unsafe impl Sync for Selection<'_> {}

/// What became of one device in a [`Selection`], or of one build in a [`Pick`](crate::Pick).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// The device's id, a name that matched no device, or the build's name.
    pub name: String,
    /// Whether the code is `selected` or `fallback`.
    pub chosen: bool,
    /// Stable, such as `not-enough-memory`.
    pub code: String,
    /// The same as a sentence, with the figures.
    pub message: String,
}

impl Candidate {
    /// # Safety
    /// The strings of `raw` are live.
    pub(crate) unsafe fn new(raw: sys::accel_candidate) -> Self {
        unsafe {
            Self {
                name: text(raw.name).unwrap_or_default(),
                chosen: raw.chosen != 0,
                code: text(raw.code).unwrap_or_default(),
                message: text(raw.message).unwrap_or_default(),
            }
        }
    }
}

// SAFETY, throughout: the system is live, and `strings` outlives the call.
impl System {
    /// The best device, or [`NotFound`](crate::ErrorKind::NotFound) with the reasons.
    pub fn select(&self, needs: &Requirements) -> Result<Device<'_>> {
        let mut strings = Strings::default();
        let needs = needs.to_raw(&mut strings)?;
        call(ptr::null(), |out, error| unsafe {
            sys::accel_select(self.raw, &needs, out, error)
        })
        .map(|device| unsafe { Device::new(device) })
    }

    /// The full answer. It succeeds even if nothing fits: then it holds no device.
    ///
    /// ```
    /// let system = accel::System::discover()?;
    /// let selection = system.selection(&accel::Requirements::new().min_memory(12 << 30))?;
    /// for candidate in selection.candidates() {
    ///     println!("{}: {}", candidate.name, candidate.message);
    /// }
    /// # Ok::<(), accel::Error>(())
    /// ```
    pub fn selection(&self, needs: &Requirements) -> Result<Selection<'_>> {
        let mut strings = Strings::default();
        let needs = needs.to_raw(&mut strings)?;
        let raw = call(ptr::null_mut(), |out, error| unsafe {
            sys::accel_selection_create(self.raw, &needs, out, error)
        })?;
        Ok(Selection {
            raw,
            system: PhantomData,
        })
    }
}

// SAFETY, throughout: `raw` is live, and its devices belong to the system.
impl<'s> Selection<'s> {
    pub fn best(&self) -> Option<Device<'s>> {
        self.devices().next()
    }

    /// Best first.
    pub fn devices(&self) -> impl ExactSizeIterator<Item = Device<'s>> + '_ {
        (0..unsafe { sys::accel_selection_device_count(self.raw) })
            .map(|i| unsafe { Device::new(sys::accel_selection_device_at(self.raw, i)) })
    }

    pub fn candidates(&self) -> impl Iterator<Item = Candidate> + '_ {
        (0..unsafe { sys::accel_selection_candidate_count(self.raw) }).map_while(|i| unsafe {
            Versioned::get(|out| sys::accel_selection_get_candidate(self.raw, i, out))
                .map(|raw| Candidate::new(raw))
        })
    }

    pub fn to_json(&self) -> Result<String> {
        ffi::json(|out, error| unsafe { sys::accel_selection_to_json(self.raw, out, error) })
    }
}

impl Drop for Selection<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and nothing borrows it.
        unsafe { sys::accel_selection_free(self.raw) }
    }
}
