//! What a device saw while it ran jobs.

use crate::influence::Reach;
use crate::timing::Timing;
use crate::{Finding, Listing, Stage};

/// One distinct shader that a job bound.
#[derive(Clone, Debug)]
pub struct ShaderReport {
    /// The stage that it was bound to.
    pub stage: Stage,
    /// Its machine code.
    pub code: Vec<u8>,
    /// Its disassembly.
    pub listing: Listing,
    /// The findings of the static check, then those seen while it ran.
    pub findings: Vec<Finding>,
    /// How many of them are those of the static check.
    pub static_findings: usize,
    /// How often each instruction was issued with at least one live lane.
    pub issued: Vec<u64>,
    /// How much of it has run, and has been seen to change a result.
    pub reach: Reach,
    /// The colour channels that have received poison. Channel `c` of target `t` is bit `4 * t + c`.
    pub poisoned_channels: u32,
    /// How many vertices, fragments or compute invocations it ran for.
    pub invocations: u64,
    /// Modelled cycles, summed over all waves or threads.
    pub cycles: u64,
    /// Where they went, if the options ask.
    pub timing: Option<Timing>,
}

/// A picture in 8-bit RGBA, with rows in memory order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Four bytes for each pixel.
    pub rgba: Vec<u8>,
}

impl Image {
    /// Of an earlier and a later render target, the one that people want to see. Mesa reads single pixels
    /// back by drawing them into a tiny target, so the later one counts only if it is no smaller.
    pub fn latest_of_largest(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        earlier.into_iter().chain(later).max_by_key(|image| image.rgba.len())
    }
}

/// Everything that a device saw since its last report.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The shaders, in the order in which they were first bound.
    pub shaders: Vec<ShaderReport>,
}

impl Report {
    /// How many vertices, fragments and compute invocations were shaded.
    pub fn invocations(&self) -> u64 {
        self.shaders.iter().map(|shader| shader.invocations).sum()
    }
}
