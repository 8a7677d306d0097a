//! The `shadersim` program.

fn main() {}
