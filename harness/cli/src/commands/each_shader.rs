//! The loop that `check` and `stats` share: over every shader of every input, compiling GLSL on the way.

use indicatif::ProgressBar;

use crate::arguments::{CompilerOptions, ListingOptions, WorkOptions};
use crate::compiler::{Compiler, CompilerProcess};
use crate::failure::Result;
use crate::input::{self, Item, Subject, Unread};
use crate::parallel;
use crate::verdict::Verdict;

/// What was made of a shader, or the verdict on an input that gave none.
pub type Outcome<T> = std::result::Result<T, Box<Verdict>>;

/// Applies `work` to each shader on several threads, and gives the outcomes to `consume` in order.
pub fn for_each_shader<T: Send>(
    (work_options, listing, compiler): (&WorkOptions, &ListingOptions, &CompilerOptions),
    progress: &ProgressBar,
    work: impl Fn(&Subject) -> T + Sync,
    mut consume: impl FnMut(Outcome<T>) -> Result<()>,
) -> Result<()> {
    let files = input::expand(work_options);
    progress.set_length(files.len() as u64);
    // An unknown GPU is the verdict of each input, so then no source gets as far as the compiler.
    let compiler = Compiler::new(&listing.gpu, compiler);
    let items = files.into_iter().flat_map(|path| input::items(path, listing).map(Some).chain([None]));

    let work = |process: &mut CompilerProcess, item: Option<Unread>, emit: &mut dyn FnMut(Result<Outcome<T>>)| {
        // Each file's items end with `None`.
        let Some(parse) = item else { return progress.inc(1) };
        match parse() {
            None => {}
            Some(Item::Settled(verdict)) => emit(Ok(Err(verdict))),
            Some(Item::Shader(subject)) => emit(Ok(Ok(work(&subject)))),
            Some(Item::Source(test)) => {
                let compiler = compiler.as_ref().map_err(|what| what.clone().into());
                match compiler.and_then(|compiler| compiler.compile(process, &test)) {
                    Ok((subjects, trouble)) => {
                        subjects.iter().for_each(|subject| emit(Ok(Ok(work(subject)))));
                        trouble.into_iter().for_each(|verdict| emit(Ok(Err(Box::new(verdict)))));
                    }
                    Err(failure) => emit(Err(failure)),
                }
            }
        }
    };
    parallel::for_each_in_order(work_options.jobs(), items, work, |outcome| consume(outcome?))
}
