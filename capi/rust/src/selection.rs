use std::marker::PhantomData;
use std::process::Command;
use std::ptr;

use crate::error::call;
use crate::ffi::{self, text, Arguments, Versioned};
use crate::sys::latest as sys;
use crate::{Device, Requirements, Result, System};

/// The devices that meet some requirements, and a reason for every device.
#[derive(Debug)]
pub struct Selection<'s> {
    raw: *const sys::accel_selection,
    owned: bool,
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

/// A variable for a child's environment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    /// `None` if it is to be unset.
    pub value: Option<String>,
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

// SAFETY, throughout: the system is live, and `arguments` outlives the call.
impl System {
    /// The best device, or [`NotFound`](crate::ErrorKind::NotFound) with the reasons.
    pub fn select(&self, needs: &Requirements) -> Result<Device<'_>> {
        self.choose(needs, sys::accel_select)
    }

    /// As [`System::select`], for a program that cannot do without its GPU. There is no fallback,
    /// and the error has the cause and the remedy, written for the program's user.
    pub fn require(&self, needs: &Requirements) -> Result<Device<'_>> {
        self.choose(needs, sys::accel_require)
    }

    fn choose(
        &self,
        needs: &Requirements,
        function: unsafe extern "C" fn(
            *const sys::accel_system,
            *const sys::accel_requirements,
            *mut *const sys::accel_device,
            *mut *mut sys::accel_error,
        ) -> sys::accel_status,
    ) -> Result<Device<'_>> {
        let mut arguments = Arguments::default();
        let needs = needs.to_raw(&mut arguments)?;
        call(ptr::null(), |out, error| unsafe {
            function(self.raw, &needs, out, error)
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
        let mut arguments = Arguments::default();
        let needs = needs.to_raw(&mut arguments)?;
        let raw = call(ptr::null_mut(), |out, error| unsafe {
            sys::accel_selection_create(self.raw, &needs, out, error)
        })?;
        Ok(Selection {
            raw,
            owned: true,
            system: PhantomData,
        })
    }
}

// SAFETY, throughout: `raw` is live, and its devices belong to the system.
impl<'s> Selection<'s> {
    /// # Safety
    /// `raw` and its system live for `'s`.
    pub(crate) unsafe fn view(raw: *const sys::accel_selection) -> Self {
        Self {
            raw,
            owned: false,
            system: PhantomData,
        }
    }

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

    /// With [`Requirements::fit`], the bytes to put on each of the devices. Otherwise there are none.
    pub fn shares(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        let share = |i| unsafe { sys::accel_selection_share_at(self.raw, i) };
        let count = self.devices().len();
        let fitted = (0..count).any(|i| share(i) != 0);
        (0..if fitted { count } else { 0 }).map(share)
    }

    /// The variables that make a child see exactly the chosen GPUs, in order. Without a count or a
    /// fit that is the best one alone, and for the CPU they hide every GPU.
    pub fn environment(&self) -> impl Iterator<Item = Variable> + '_ {
        (0..).map_while(|i| unsafe {
            let raw = Versioned::get(|out| sys::accel_selection_get_variable(self.raw, i, out))?;
            Some(Variable {
                name: text(raw.name).unwrap_or_default(),
                value: text(raw.value),
            })
        })
    }

    /// Sets and unsets the variables of [`environment`](Self::environment) for a command.
    pub fn apply<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        for Variable { name, value } in self.environment() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Sentences on what the answer leaves out, such as an API that has no variable to set.
    pub fn notes(&self) -> impl Iterator<Item = String> + '_ {
        (0..).map_while(|i| unsafe { text(sys::accel_selection_note_at(self.raw, i)) })
    }

    pub fn to_json(&self) -> Result<String> {
        ffi::json(|out, error| unsafe { sys::accel_selection_to_json(self.raw, out, error) })
    }
}

impl Drop for Selection<'_> {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: it is ours, and nothing borrows it.
            unsafe { sys::accel_selection_free(self.raw as *mut _) }
        }
    }
}
