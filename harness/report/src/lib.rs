//! Compares two files of shader-db's lines, and prints the outcome in three forms.
//!
//! # The model
//!
//! Each file is a table, with a row for each shader and a column for each counter. A [`Comparison`]
//! pairs the rows by name and stage, and says for each counter which shaders were helped and which
//! were hurt. It knows nothing of GPUs, so it also reads the output of shader-db's own `run`, and
//! the CSV of `fossilize-replay`, which [`replay`] can write too.
//!
//! [`Classic`] is the output of shader-db's `report.py`, line for line, so the rules of a
//! comparison are that script's. [`Fossil`] and [`Page`] show the same comparison, and compute
//! nothing of their own about a shader. A [`Trend`] is the same judgement of one counter, for a
//! caller that has its figures at hand.

mod classic;
mod comparison;
mod fossil;
mod html;
mod number;
pub mod replay;
mod results;
mod statistics;
mod trend;

pub use classic::Classic;
pub use comparison::{Comparison, Options};
pub use fossil::Fossil;
pub use html::{Page, text, write_head};
pub use results::{Key, Results};
pub use trend::{Direction, Trend};
