//! The work that a driver hands to the kernel.

/// One submit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Job {
    /// Adreno command streams, to run in order.
    Adreno(Vec<crate::machine::Buffer>),
    /// The frame words of a Mali geometry job.
    MaliGp(Vec<u32>),
    /// The frame words of a Mali-400 fragment job.
    MaliPp(Vec<u32>),
}

impl Job {
    /// One with no work of its own, which only goes on with a job that waits for the host.
    pub const RESUME: Self = Self::Adreno(Vec::new());
}
