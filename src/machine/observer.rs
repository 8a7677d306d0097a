//! Watching a core at work.
//!
//! A core always counts issues, stalls and cycles, which costs it little. Whoever needs more gives
//! it an [`Observer`], which hears of every instruction and of every value that is read or written.
//! A core that is observed takes none of its fast paths, and computes the same.
//!
//! One instruction may hold several *operations*, each with at most one result: the repeats of an
//! ir3 instruction, the components of a load, or the lanes of the PP's units. A core numbers them,
//! and says to which ones an access belongs.
//!
//! `Place` is the core's own name for a register or a word of memory.

use std::fmt;
use std::ops::Range;

/// Whether a value goes into an instruction or comes out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It goes in.
    Read,
    /// It comes out.
    Write,
}

/// What one lane works on. It is the same however a compiler packs lanes into waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Invocation {
    /// The part of a shader that runs once for a whole draw.
    Preamble,
    /// A lane of a shader that runs on its own.
    Lane(usize),
    Vertex {
        instance: u32,
        index: u32,
    },
    Control {
        patch: u32,
        index: u32,
    },
    /// A point of a patch, in 65536ths.
    Evaluation {
        patch: u32,
        point: [u32; 2],
    },
    /// A geometry shader runs once for each vertex that it may emit.
    Geometry {
        primitive: u32,
        invocation: u32,
        vertex: u32,
    },
    Fragment {
        pixel: [u32; 2],
        is_helper: bool,
    },
    Compute {
        group: [u32; 3],
        index: usize,
    },
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Preamble => f.write_str("the preamble"),
            Self::Lane(lane) => write!(f, "lane {lane}"),
            Self::Vertex { instance: 0, index } => write!(f, "vertex {index}"),
            Self::Vertex { instance, index } => write!(f, "vertex {index} of instance {instance}"),
            Self::Control { patch, index } => write!(f, "invocation {index} of patch {patch}"),
            Self::Evaluation { patch, point } => {
                let [u, v] = point.map(|fixed| f64::from(fixed) / 65536.0);
                write!(f, "point ({u:.4}, {v:.4}) of patch {patch}")
            }
            Self::Geometry {
                primitive,
                invocation,
                vertex,
            } => write!(
                f,
                "output vertex {vertex} of invocation {invocation} of primitive {primitive}"
            ),
            Self::Fragment {
                pixel: [x, y],
                is_helper,
            } => {
                let role = if is_helper {
                    "the helper at pixel"
                } else {
                    "pixel"
                };
                write!(f, "{role} ({x}, {y})")
            }
            Self::Compute {
                group: [x, y, z],
                index,
            } => {
                write!(f, "invocation {index} of group ({x}, {y}, {z})")
            }
        }
    }
}

/// One instruction that issues.
#[derive(Clone, Copy, Debug)]
pub struct Issue {
    /// Which of the waves of a workgroup runs it. Anywhere else there is only wave 0.
    pub wave: usize,
    /// Its index in the program.
    pub instruction: usize,
    /// The lanes that are live, one bit each.
    pub lanes: u128,
    /// Whether it runs as part of the preamble.
    pub is_preamble: bool,
}

/// One read or write, by some lanes of a wave or threads of a batch.
pub struct Access<'a, Place> {
    /// Whether it is a read or a write.
    pub direction: Direction,
    /// Where the value lies.
    pub place: Place,
    /// The lanes that take part, one bit each.
    pub lanes: u128,
    /// Gives the bits of one of those lanes, or `None` if they are poison.
    pub value: &'a dyn Fn(usize) -> Option<u32>,
}

/// Hears of what a core does, in order.
pub trait Observer<Place> {
    /// A wave starts. `invocation` says what each of its lanes works on.
    fn launch(&mut self, wave: usize, invocation: &dyn Fn(usize) -> Option<Invocation>);

    /// An instruction issues. The accesses that follow belong to all its operations.
    fn issue(&mut self, issue: Issue);

    /// The accesses that follow belong to these operations of the current instruction.
    fn attribute_to(&mut self, operations: Range<usize>);

    /// The current instruction reads or writes a place.
    fn access(&mut self, access: Access<'_, Place>);
}
