//! The loop that `check` and `stats` share: over every shader of every input, compiling GLSL on the way.

use std::slice;
use std::sync::Arc;

use indicatif::ProgressBar;
use shadersim_glsl::ShaderTest;

use crate::arguments::{CompilerOptions, ListingOptions, WorkOptions};
use crate::compiler::{Compiler, CompilerProcess};
use crate::failure::Result;
use crate::guard::guarded;
use crate::input::{self, Item, Subject, Unread};
use crate::parallel;
use crate::verdict::{Status, Verdict};

/// What was made of a shader, or the verdict on an input that gave none.
pub type Outcome<T> = std::result::Result<T, Box<Verdict>>;

/// Applies `work` to each shader on several threads, and gives the outcomes to `consume` in order.
pub fn for_each_shader<T: Send>(
    options: (&WorkOptions, &ListingOptions, &CompilerOptions),
    progress: &ProgressBar,
    work: impl Fn(&Subject) -> T + Sync,
    consume: impl FnMut(Outcome<T>) -> Result<()>,
) -> Result<()> {
    let each = |(): &mut (), program: Program| Ok(program.shaders.iter().map(&work).collect());
    for_each_program(options, progress, each, consume)
}

/// The shaders that one source compiles to, or one shader that came as machine code.
pub struct Program<'a> {
    pub shaders: &'a [Subject],
    pub source: Option<(&'a Compiler, &'a ShaderTest)>,
}

/// The same for work on a whole program, with state of each thread's own.
pub fn for_each_program<State: Default, T: Send>(
    (work_options, listing, compiler): (&WorkOptions, &ListingOptions, &CompilerOptions),
    progress: &ProgressBar,
    work: impl Fn(&mut State, Program) -> Result<Vec<T>> + Sync,
    mut consume: impl FnMut(Outcome<T>) -> Result<()>,
) -> Result<()> {
    let files = input::expand(work_options);
    progress.set_length(files.len() as u64);
    // An unknown GPU is the verdict of each input, so then no source gets as far as the compiler.
    let compiler = Compiler::new(&listing.gpu, compiler);
    let items = files.into_iter().flat_map(|path| {
        let name: Arc<str> = path.name().into();
        input::items(path, listing).map(move |item| Some((name.clone(), item))).chain([None])
    });

    let judge = |(process, state): &mut (CompilerProcess, State), item: Item| -> Result<(Vec<T>, Option<Verdict>)> {
        Ok(match item {
            Item::Settled(verdict) => (Vec::new(), Some(*verdict)),
            Item::Shader(subject) => (work(state, Program { shaders: slice::from_ref(&subject), source: None })?, None),
            Item::Source(test) => {
                let compiler = compiler.as_ref().map_err(Clone::clone)?;
                let (shaders, trouble) = compiler.compile(process, &test)?;
                (work(state, Program { shaders: &shaders, source: Some((compiler, &test)) })?, trouble)
            }
        })
    };
    let work = |state: &mut _, item: Option<(Arc<str>, Unread)>, emit: &mut dyn FnMut(Result<Outcome<T>>)| {
        // Each file's items end with `None`.
        let Some((path, parse)) = item else { return progress.inc(1) };
        let failed =
            |what| Some(Ok((Vec::new(), Some(Verdict::new(&path, None).concluding(Status::Unsupported, what)))));
        match guarded(|| parse().map(|item| judge(state, item))).unwrap_or_else(failed) {
            None => {}
            Some(Ok((made, trouble))) => {
                made.into_iter().map(Ok).chain(trouble.map(Box::new).map(Err)).for_each(|outcome| emit(Ok(outcome)));
            }
            Some(Err(failure)) => emit(Err(failure)),
        }
    };
    parallel::for_each_in_order(work_options.jobs(), items, work, |outcome| consume(outcome?))
}
