//! Judges many files, on several threads, with results in the order of the files.
//!
//! Each thread has backends of its own. What is wrong with one input becomes its verdict, and so
//! does a panic of ours. Only what no other input would change, such as a Mesa that does not start,
//! ends the batch.

mod cases;
mod contests;
mod pipelines;
mod shaders;

use shadersim_input::{Files, Hints, Input, InputPath, Rejected, Source};

pub use self::cases::TestOptions;
pub use self::contests::{CompareOptions, Piped};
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

/// What a thread has made of a task.
enum Event<T> {
    Made(T),
    PassedOver(String),
    /// A file has been read whose pipelines may all fall to other shards.
    Shared,
}

/// Keeps track of the files that have no verdict.
struct Account {
    rest: Rest,
    has_made_any: bool,
}

impl Account {
    fn new(files: &Files) -> Self {
        Self {
            rest: Rest {
                passed_over: Vec::new(),
                is_empty_by_chance: files.are_none_by_chance,
            },
            has_made_any: false,
        }
    }

    /// What has been made, if that is the event.
    fn note<T>(&mut self, event: Event<T>) -> Option<T> {
        match event {
            Event::Made(made) => {
                self.has_made_any = true;
                return Some(made);
            }
            Event::PassedOver(path) => self.rest.passed_over.push(path),
            Event::Shared => self.rest.is_empty_by_chance = true,
        }
        None
    }

    fn close(mut self) -> Rest {
        self.rest.is_empty_by_chance &= !self.has_made_any;
        self.rest
    }
}

/// `None` for a file that was found in a folder and is not GLSL.
fn read_source(path: InputPath, hints: &Hints) -> Result<Option<Source>, Box<Rejected>> {
    source_in(&Input::read(path)?, hints)
}

/// The same for a file that has been read.
fn source_in(input: &Input, hints: &Hints) -> Result<Option<Source>, Box<Rejected>> {
    if input.is_source() {
        return input.source(hints).map(Some);
    }
    let extension = input.path.path.extension();
    if input.path.is_named || extension.is_some_and(|extension| extension == TEST_EXTENSION) {
        return Err(input.unexpected("a .shader_test or GLSL; try `check` or `run`"));
    }
    Ok(None)
}
