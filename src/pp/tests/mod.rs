//! Properties of the PP's translators, checker and interpreter, on seeded random input.

mod checks;
mod generate;
mod observer;
mod plain;
mod translation;
mod vectors;

use shadersim_seeds::for_each_seed;
