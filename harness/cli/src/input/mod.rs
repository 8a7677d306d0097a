//! From the paths on the command line to shaders, tests and recordings.

mod content;
mod gpu;
mod kind;
mod listings;
mod paths;
mod shaders;
mod subject;

pub use self::content::Content;
pub use self::kind::{Input, Kind};
pub use self::listings::single_subject;
pub use self::paths::{InputPath, expand};
pub use self::shaders::{Item, Unread, items, logged_subjects};
pub use self::subject::Subject;
