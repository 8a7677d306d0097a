//! The interpreter for a6xx to a8xx.
//!
//! A [`Core`] runs one shader, a whole wave at a time. It asks [`semantics`](super::semantics) once
//! what each instruction means, matches that once per issue, and computes it by a plain loop over
//! all lanes. It can report each read and write to an [observer](crate::machine::observer). Beside
//! the values, a wave carries
//!
//! - the work in flight (`flight`), so that an access that comes too early is a finding. These are
//!   the static checker's rules, stated a second time for one concrete run: they share no logic;
//! - one mask of poison lanes for each register (`registers`), for state that nothing wrote;
//! - a clock (`clock`), which charges each stall to the waiter and to its producer.
//!
//! All three cost the same for 128 lanes as for one. Results take effect at issue: time decides
//! what is reported, and changes a value only under [`RunOptions::stale_reads`](crate::RunOptions).
//!
//! Straight runs of arithmetic have a fast path (`block`), which changes nothing that can be
//! observed.
//!
//! It does not model caches, so it sees no missing `fence`, and its cycles are not calibrated on
//! hardware. `docs/adreno.md` lists every assumption.

mod address;
mod alias;
mod alu;

mod atomic;
mod bench;
mod block;
mod chain;
mod clock;
mod const_file;
mod control;
mod core;
mod cost;
mod cross_lane;
mod dispatch;
mod flight;

mod flow;
mod hazards;
mod host;

mod launch;
mod machine;
mod memory;
mod operands;
mod padding;
mod pairs;
mod profiler;
mod program;
mod record;
mod registers;
mod residency;
mod scratch;

mod speculation;
mod standalone;
mod texture;
mod varying;
mod wave;

pub use self::core::{Core, is_probed};
pub use chain::Handover;
pub use host::{Descriptor, Host, TextureOp, TextureQuery, TextureRequest};

pub use launch::{Component, Constants, Dispatch, Launch, Prefetch, WaveSize};
pub use operands::Location;
pub use record::Record;
pub use wave::Wave;
