//! Judges many files, on several threads, with results in the order of the files.
//!
//! Each thread has backends of its own. What is wrong with one input becomes its verdict, and so
//! does a panic of ours. Only what no other input would change, such as a Mesa that does not start,
//! ends the batch.

mod cases;
mod contests;
mod shaders;

use shadersim_input::{Files, Hints, Input, InputPath, Rejected, Source};

pub use self::cases::TestOptions;
pub use self::contests::CompareOptions;
pub use self::shaders::Program;
use crate::Request;
use crate::evidence::TEST_EXTENSION;

/// Some files, and how to work on them.
pub struct Batch<'a> {
    pub files: Files,
    pub request: &'a Request,
    pub threads: usize,
    /// Is called once for each file that is done.
    pub progress: Box<dyn Fn() + Send + Sync>,
}

/// The files that have no verdict.
#[derive(Default)]
pub struct Rest {
    /// Those that were found in a folder, and hold nothing for this command.
    pub passed_over: Vec<String>,
    /// Whether all fall to other shards, which then answer for them.
    pub is_empty_by_chance: bool,
}

/// `None` for a file that was found in a folder and is not GLSL.
fn read_source(path: InputPath, hints: &Hints) -> Result<Option<Source>, Box<Rejected>> {
    let input = Input::read(path)?;
    if input.is_source() {
        return input.source(hints).map(Some);
    }
    let extension = input.path.path.extension();
    if input.path.is_named || extension.is_some_and(|extension| extension == TEST_EXTENSION) {
        return Err(input.unreadable("expected a .shader_test or GLSL; try `check` or `run`"));
    }
    Ok(None)
}
