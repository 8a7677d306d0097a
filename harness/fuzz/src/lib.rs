//! Differential testing: runs a program on seeded inputs, and holds what comes out against an oracle.

mod settings;
mod setup;
pub mod subject;

pub use settings::{Setting, Settings};
pub use setup::{CompilerName, Setup, Subjects};
