//! The Adreno shader core, a3xx to a7xx.
