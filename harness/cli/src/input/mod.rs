//! From the paths on the command line to shaders, tests and recordings.

mod content;
mod kind;
mod paths;
mod shaders;

pub use self::content::Content;
pub use self::kind::{Input, Kind};
pub use self::paths::{InputPath, expand};
pub use self::shaders::{Item, Subject, items, logged_subjects, single_subject};
