//! Bugs that can be planted in the compiler, to measure how well the fuzzer finds such bugs.
//!
//! A bug is one row in its back end's table and one [`Bug::is_planted`] in a pass. Each needs a
//! particular situation to show. Without the feature `planted-bugs` that call is a constant
//! `false`, and none of this is in the program.

/// Declares one constant for each row, and `ALL`.
macro_rules! bugs {
    ($family:ident; $($name:ident: $area:ident, $what:literal;)*) => {
        $(
            #[doc = $what]
            pub const $name: super::Bug = super::Bug {
                constant: stringify!($name),
                family: super::Family::$family,
                area: super::Area::$area,
            };
        )*
        #[cfg(feature = "planted-bugs")]
        pub(super) const ALL: &[super::Bug] = &[$($name),*];
    };
}

pub mod ir3;
pub mod pp;

/// A back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Family {
    Ir3,
    Pp,
}

/// The kind of pass that a bug is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Area {
    Lowering,
    Scheduler,
    Spilling,
    Allocator,
    Legalizer,
}

/// One bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bug {
    constant: &'static str,
    /// The back end that has it.
    pub family: Family,
    /// Where it is.
    pub area: Area,
}

impl Bug {
    /// Its name, in kebab case.
    pub fn name(&self) -> String {
        self.constant.to_lowercase().replace('_', "-")
    }

    /// Whether the compilation on this thread has it.
    #[inline]
    pub fn is_planted(&self) -> bool {
        planted() == Some(self)
    }
}

pub(crate) fn is_any_planted() -> bool {
    planted().is_some()
}

#[cfg(not(feature = "planted-bugs"))]
#[inline]
const fn planted() -> Option<&'static Bug> {
    None
}

#[cfg(feature = "planted-bugs")]
thread_local! {
    static PLANTED: std::cell::Cell<Option<&'static Bug>> = const { std::cell::Cell::new(None) };
}

#[cfg(feature = "planted-bugs")]
fn planted() -> Option<&'static Bug> {
    PLANTED.get()
}

#[cfg(feature = "planted-bugs")]
pub(crate) fn set(bug: Option<&'static Bug>) {
    PLANTED.set(bug);
}

/// Every bug.
#[cfg(feature = "planted-bugs")]
pub fn all() -> impl Iterator<Item = &'static Bug> {
    ir3::ALL.iter().chain(pp::ALL)
}
