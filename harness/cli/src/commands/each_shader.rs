//! The loop that `check` and `stats` share: over every shader of every input, compiling GLSL on the way.

use std::slice;
use std::sync::Arc;

use indicatif::ProgressBar;
use shadersim_glsl::ShaderTest;

use crate::arguments::{CompilerOptions, ListingOptions, WorkOptions};
use crate::compiler::{Compiler, CompilerProcess, Compilers};
use crate::failure::Result;
use crate::guard::guarded;
use crate::input::{self, Item, Subject, Unread};
use crate::output::Rest;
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
) -> Result<Rest> {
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
) -> Result<Rest> {
    let files = input::expand(work_options);
    progress.set_length(files.own.len() as u64);
    let compilers = Compilers::new(compiler);
    let items = files.own.into_iter().flat_map(|path| {
        let name: Arc<str> = path.name().into();
        input::items(path, listing).map(move |item| Some((name.clone(), item))).chain([None])
    });

    let judge = |(process, state): &mut (CompilerProcess, State), item: Item| -> Result<Vec<Event<T>>> {
        let (made, trouble) = match item {
            Item::PassedOver(path) => return Ok(vec![Event::PassedOver(path)]),
            Item::Settled(verdict) => (Vec::new(), Some(*verdict)),
            Item::Shader(subject) => (work(state, Program { shaders: slice::from_ref(&subject), source: None })?, None),
            Item::Source(test, gpu) => match gpu.named() {
                Err(what) => (Vec::new(), Some(Verdict::new(&test.name, None).concluding(Status::Unsupported, what))),
                Ok(_) => {
                    let compiler = compilers.get(&gpu)?;
                    let (shaders, trouble) = compiler.compile(process, &test)?;
                    (work(state, Program { shaders: &shaders, source: Some((&compiler, &test)) })?, trouble)
                }
            },
        };
        Ok(made.into_iter().map(Ok).chain(trouble.map(Box::new).map(Err)).map(Event::Outcome).collect())
    };
    let work = |state: &mut _, unread: Option<(Arc<str>, Unread)>, emit: &mut dyn FnMut(Result<Event<T>>)| {
        // Each file's items end with `None`.
        let Some((path, parse)) = unread else { return progress.inc(1) };
        let of_bug = |bug| Item::Settled(Verdict::unreadable(&path, bug));
        for item in guarded(parse).unwrap_or_else(|bug| vec![of_bug(bug)]) {
            match guarded(|| judge(state, item)).unwrap_or_else(|bug| judge(state, of_bug(bug))) {
                Ok(events) => events.into_iter().for_each(|event| emit(Ok(event))),
                Err(failure) => emit(Err(failure)),
            }
        }
    };
    let mut rest = Rest { passed_over: Vec::new(), is_empty_by_chance: files.are_none_by_chance };
    parallel::for_each_in_order(work_options.jobs(), items, work, |event| match event? {
        Event::Outcome(outcome) => consume(outcome),
        Event::PassedOver(path) => {
            rest.passed_over.push(path);
            Ok(())
        }
    })?;
    Ok(rest)
}

enum Event<T> {
    Outcome(Outcome<T>),
    PassedOver(String),
}
