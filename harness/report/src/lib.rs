//! Compares two files of shader-db's lines, and prints the outcome in three forms.
//!
//! [`Classic`] is the output of shader-db's `report.py`, line for line, so the rules of a [`Comparison`] are that
//! script's. [`Fossil`] and [`Page`] show the same comparison.

mod classic;
mod comparison;
mod fossil;
mod html;
mod number;
mod results;
mod statistics;

pub use classic::Classic;
pub use comparison::{Comparison, Options};
pub use fossil::Fossil;
pub use html::Page;
pub use results::{Key, Results};
