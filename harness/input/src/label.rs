//! What a case is called.

use shadersim::{Gpu, Stage};
use shadersim_backend::Ending;

/// Which shader or test a verdict is about, and what was assumed of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// Its file.
    pub path: String,
    /// Which of the file's shaders, if it has several.
    pub shader: Option<String>,
    /// Which of the file's Vulkan pipelines. The name of a shader begins with this.
    pub pipeline: Option<String>,
    /// The stage of a single shader.
    pub stage: Option<Stage>,
    /// Absent if reading did not get so far.
    pub gpu: Option<Gpu>,
    /// What the input did not say, in words.
    pub assumed: Vec<String>,
}

impl Label {
    /// The label of a whole file.
    pub fn new(path: &str, gpu: Option<Gpu>) -> Self {
        Self {
            path: path.to_owned(),
            gpu,
            ..Self::default()
        }
    }
}

/// An input that gives nothing to judge.
#[derive(Clone, Debug)]
pub struct Rejected {
    /// Which one.
    pub label: Label,
    /// Why.
    pub ending: Ending,
}

impl Rejected {
    /// A file that is rejected for any cause.
    pub fn new(path: &str, ending: impl Into<Ending>) -> Box<Self> {
        Box::new(Self {
            label: Label::new(path, None),
            ending: ending.into(),
        })
    }

    /// A file that cannot be read.
    pub fn unreadable(path: &str, why: impl ToString) -> Box<Self> {
        Self::new(path, Ending::Unreadable(why.to_string()))
    }
}
