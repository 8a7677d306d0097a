//! Differential testing: runs a program on seeded inputs, and holds what comes out against an oracle.

pub mod subject;
