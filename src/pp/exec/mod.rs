//! The interpreter.
//!
//! It runs a batch of [`THREADS`] threads, sixteen quads, at once: the [meaning](super::semantics)
//! of each instruction is looked at once, and each lane of its work is a plain loop over the
//! threads that the compiler turns into SIMD. Threads branch on their own; those at the lowest
//! instruction run next, so they meet again where paths join.
//!
//! Results are rounded as `docs/mali.md` says. Whatever nothing wrote is poison, which is followed
//! to the outputs, addresses and branches. A derivative or a level of detail takes a neighbour's
//! value as it stands, even if that thread is elsewhere in the program: what the hardware does then
//! is unknown.

mod block;
mod cell;
mod fetch;
mod pipeline;
mod probe;
mod program;
mod quad;
mod record;
mod texture;
mod timing;

pub use cell::each as each_thread;
pub use pipeline::{Core, Location};
pub use probe::part_of;
pub use program::Program;
pub use quad::run_quad;
pub use record::{Record, Tally};

pub use super::semantics::arithmetic::{THREADS, Values};
use crate::Fault;
use crate::machine::Memory;
use crate::machine::texture::{Sampler, Texture};

/// A set of threads, one bit each.
pub type Threads = u64;

/// The bits of each thread's number.
#[inline(always)]
pub fn bits_of(values: &Values) -> [u32; THREADS] {
    std::array::from_fn(|thread| values[thread].to_bits())
}

/// Something that differs from fragment to fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// A component of the varyings, counted four to a vec4.
    Varying(usize),
    /// A lane of `gl_FragCoord`.
    FragCoord(u8),
    /// A lane of `gl_PointCoord`.
    PointCoord(u8),
    /// 1 if the primitive faces front, else 0.
    FrontFacing,
}

/// The fragments of one batch.
pub trait Fragments {
    /// The threads that run: whole quads.
    fn threads(&self) -> Threads;
    /// Those of them whose results count. The others only help with derivatives.
    fn covered(&self) -> Threads;
    /// Fills in an attribute at full precision, or returns false if there is no such attribute.
    fn interpolate(&self, attribute: Attribute, out: &mut Values) -> bool;
}

/// A texture with its sampler state.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The texels.
    pub texture: Texture,
    /// How they are filtered.
    pub sampler: Sampler,
    /// Whether it holds depth, which costs a second pass.
    pub is_depth: bool,
}

/// What all fragments of a draw share.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    /// Where the texels lie.
    pub memory: &'a Memory,
    /// By index, with `None` for one that is not supplied.
    pub uniforms: &'a [Option<[f32; 4]>],
    /// By index. A descriptor that cannot be read is a fault only when it is sampled.
    pub textures: &'a [Option<Result<Binding, Fault>>],
}
