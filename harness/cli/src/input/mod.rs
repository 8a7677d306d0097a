//! From the paths on the command line to shaders, tests and recordings.

mod content;
mod gpu;
mod kind;
mod paths;
mod shaders;
mod subject;

pub use self::content::Content;
pub use self::kind::{Input, Kind};
pub use self::paths::{InputPath, expand};
pub use self::shaders::{Item, Unread, items, logged_subjects, single_subject};
pub use self::subject::Subject;
