//! Differential testing and fuzzing: runs a program on seeded inputs, and holds what comes out against an oracle.
//!
//! A [`Case`] is a program with its trials. A [`subject::Subject`] compiles and runs it, and an [`Oracle`] turns the
//! outcome into a [`Judgement`]. `docs/differential.md` and `docs/fuzzing.md` give the rules.

pub mod campaign;
mod case;
mod compare;
mod expectation;
pub mod generate;
mod header;
mod inputs;
mod judgement;
mod listing;
pub mod mutate;
mod oracle;
mod own_probes;
mod preamble;
pub mod reduce;
mod reproducer;
mod settings;
mod setup;
mod shrink;
pub mod subject;
mod suspicion;

pub use case::{Case, Error, compile_for, compile_whole, judge, judge_by_probes, run_seeded};
pub use compare::Mismatch;
pub use expectation::{Samples, model_of};
pub use header::Header;
pub use judgement::{Judgement, Symptom};
pub use listing::annotated_listing;
pub use oracle::Oracle;
pub use settings::{Setting, Settings};
pub use setup::{CompilerName, Setup, Subjects};
pub use shrink::Failing;
pub use suspicion::confirm_suspicions;
