//! Lines up the code of two compilers by value, and finds the instruction that goes wrong.
//!
//! # The model
//!
//! A [`Graph`] is a shader as *operations*, each with at most one result, and for each operand the
//! operations and inputs whose values can reach it. Copies and spills are looked through, so the
//! graph stays the same when registers are renamed or instructions reordered.
//!
//! An [`Alignment`] gives each operation of AFTER a *partner* in BEFORE, and sorts it into one of
//! three kinds:
//!
//! | Kind | Meaning | What a test must do with it |
//! |---|---|---|
//! | The same | The same function of the same values, in the same registers | Nothing |
//! | Respelled | The same function of the same values, in other registers | Run it |
//! | Changed | Another function, or other values | Make it change a result |
//!
//! With a trace of both sides on the same inputs, [`culprit`] walks back from a wrong result, on
//! both sides in step, to where they part. With a trace of one side, [`feed`] shows how the result
//! came about.
//!
//! # What it does not promise
//!
//! An alignment is no proof. It knows which values can reach an operand but not on which path, and
//! nothing of other lanes. It says where to look, and only runs and the checker give verdicts.

mod alignment;
mod culprit;
mod feed;
mod graph;
mod history;
mod misread;
mod rows;
#[cfg(test)]
mod tests;

pub use self::alignment::Alignment;
pub use self::culprit::{Culprit, Overwriter, culprit};
pub use self::feed::{Fed, Feeder, Focus, feed};
pub use self::graph::Graph;
pub use self::rows::{Likeness, Line, Row};
