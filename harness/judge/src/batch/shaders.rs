//! The loop over every shader of every input, which compiles GLSL and pipelines on the way.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::{iter, slice};

use shadersim::Stage;
use shadersim_backend::{Observation, Workload};
use shadersim_glsl::ShaderTest;
use shadersim_input::{
    Hints, Input, InputPath, Item, Label, Listed, Pipelines, Rejected, Source, Unread,
    UnreadPipeline, items_of,
};

use super::pipelines::{Piece, Splitter};
use super::{Account, Batch, Event, Rest};
use crate::{Backends, Request, Result, Setup, Verdict, guarded, parallel};

/// The shaders that one source or pipeline compiles to, or one shader that came as machine code.
pub struct Program<'a> {
    pub shaders: &'a [Listed],
    /// The source, and the compiler that they came from.
    pub source: Option<(&'a ShaderTest, &'a Setup)>,
    /// Those of this thread.
    pub backends: &'a mut Backends,
}

/// What a thread takes on next.
enum Task<'a> {
    /// Something in the file of this name.
    Parse(Arc<str>, Unread<'a>),
    Piece(Piece),
    EndOfFile,
}

type Tasks<'a> = Box<dyn Iterator<Item = Task<'a>> + Send + 'a>;

fn tasks_in<'a>(path: InputPath, hints: &'a Hints, splitter: &mut Splitter<'_>) -> Tasks<'a> {
    match Input::read(path.clone()) {
        Ok(input) if input.holds_pipelines() => {
            let gpu = input.gpu_of_pipelines(hints);
            let pieces = splitter.split(&path, &gpu, || Arc::new(Pipelines::open(input)));
            Box::new(pieces.map(Task::Piece))
        }
        _ if !path.is_own() => Box::new(iter::empty()),
        Ok(input) => {
            let name: Arc<str> = path.name().into();
            Box::new(items_of(input, hints).map(move |unread| Task::Parse(name.clone(), unread)))
        }
        Err(rejected) => Box::new(iter::once(Task::Piece(Piece::Rejected(rejected)))),
    }
}

impl Batch<'_> {
    /// Applies `work` to each program, and gives what it makes to `consume` in order. An input that
    /// gives no shader, or not all that it should, becomes a verdict.
    pub fn for_each_program<T: From<Verdict> + Send>(
        self,
        hints: &Hints,
        work: impl Fn(Program<'_>) -> Result<Vec<T>> + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<Rest> {
        let Self {
            files,
            request,
            threads,
            progress,
        } = self;
        let mut account = Account::new(&files);
        let mut splitter = Splitter::new(request, hints, None);
        let tasks = files.own.into_iter();
        let tasks =
            tasks.flat_map(|path| tasks_in(path, hints, &mut splitter).chain([Task::EndOfFile]));
        let run =
            |backends: &mut Backends, task: Task<'_>, emit: &mut dyn FnMut(Result<Event<T>>)| {
                let mut emit_all = |events: Result<Vec<Event<T>>>| match events {
                    Ok(events) => {
                        for event in events {
                            emit(Ok(event));
                        }
                    }
                    Err(failure) => emit(Err(failure)),
                };
                match task {
                    Task::EndOfFile => progress(),
                    Task::Piece(piece) => emit_all(work_on_piece(piece, backends, &work)),
                    Task::Parse(name, parse) => {
                        let own_bug = |bug| Item::Rejected(Rejected::new(&name, bug));
                        for item in guarded(parse).unwrap_or_else(|bug| vec![own_bug(bug)]) {
                            let events = guarded(|| work_on(item, request, backends, &work));
                            emit_all(events.unwrap_or_else(|bug| {
                                work_on(own_bug(bug), request, backends, &work)
                            }));
                        }
                    }
                }
            };
        parallel::for_each_in_order(
            threads,
            tasks,
            || request.backends(),
            run,
            |event| account.note(event?).map_or(Ok(()), &mut consume),
        )?;
        Ok(account.close())
    }
}

fn work_on<T: From<Verdict>>(
    item: Item,
    request: &Request,
    backends: &mut Backends,
    work: impl Fn(Program<'_>) -> Result<Vec<T>>,
) -> Result<Vec<Event<T>>> {
    let made = match item {
        Item::PassedOver(path) => return Ok(vec![Event::PassedOver(path)]),
        Item::Rejected(rejected) => vec![Verdict::from(rejected).into()],
        Item::Shader(listed) => work(Program {
            shaders: slice::from_ref(&listed),
            source: None,
            backends,
        })?,
        Item::Source(Source { test, gpu }) => match gpu.named() {
            Err(what) => vec![Verdict::from(Rejected::new(&test.name, what)).into()],
            Ok(_) => {
                let plan = request.plan_for(&gpu)?;
                let observation = backends
                    .get(&plan.setup)?
                    .observe(Workload::Compile(&test))?;
                let (shaders, trouble) = compiled(&plan.label(&test.name), observation);
                let mut made = work(Program {
                    shaders: &shaders,
                    source: Some((&test, &plan.setup)),
                    backends,
                })?;
                made.extend(trouble.map(T::from));
                made
            }
        },
    };
    Ok(made.into_iter().map(Event::Made).collect())
}

fn work_on_piece<T: From<Verdict>>(
    piece: Piece,
    backends: &mut Backends,
    work: impl Fn(Program<'_>) -> Result<Vec<T>>,
) -> Result<Vec<Event<T>>> {
    let made = match piece {
        Piece::PassedOver(path) => return Ok(vec![Event::PassedOver(path)]),
        Piece::Shared => return Ok(vec![Event::Shared]),
        Piece::Failed(error) => return Err(error.into()),
        Piece::Rejected(rejected) => vec![Verdict::from(rejected).into()],
        Piece::Pipeline(unread, plan) => {
            let own_bug = |bug| {
                Ok(vec![
                    Verdict::new(unread.label.clone()).with_ending(bug).into(),
                ])
            };
            guarded(|| work_on_pipeline(&unread, &plan.setup, backends, work))
                .unwrap_or_else(own_bug)?
        }
    };
    Ok(made.into_iter().map(Event::Made).collect())
}

fn work_on_pipeline<T: From<Verdict>>(
    unread: &UnreadPipeline,
    setup: &Setup,
    backends: &mut Backends,
    work: impl Fn(Program<'_>) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let observation = match unread.read() {
        Ok(Some(pipeline)) => backends
            .get(setup)?
            .observe(Workload::Pipeline(&pipeline))?,
        Ok(None) => return Ok(Vec::new()),
        Err(ending) => ending.into(),
    };
    let (shaders, trouble) = compiled(&unread.label, observation);
    let mut made = work(Program {
        shaders: &shaders,
        source: None,
        backends,
    })?;
    made.extend(trouble.map(T::from));
    Ok(made)
}

/// The shaders that a compiler made of a source or a pipeline, and the verdict on that if they are
/// not all.
fn compiled(whole: &Label, observation: Observation) -> (Vec<Listed>, Option<Verdict>) {
    let verdict = Verdict::new(whole.clone());
    let trouble = if !observation.ending.is_finished() {
        Some(verdict.with_ending(observation.ending))
    } else if observation.compiled.is_empty() {
        Some(verdict.with_doubt("Mesa printed no machine code for it"))
    } else {
        None
    };
    let mut shaders = Vec::new();
    let mut stages = BTreeSet::new();
    for shader in observation.compiled {
        let stage = shader.stage();
        let is_first = stages.insert(stage);
        let label = Label {
            shader: stage.map(|stage| name_of(whole, stage, is_first)),
            stage,
            ..whole.clone()
        };
        let mut executables = observation.executables.iter().filter(|_| is_first);
        shaders.push(Listed {
            label,
            executable: executables.find(|it| Some(it.stage) == stage).cloned(),
            ..Listed::new(&whole.path, None, shader)
        });
    }
    (shaders, trouble)
}

/// Mesa's own names count the programs that a process has seen, so they vary with --jobs.
fn name_of(whole: &Label, stage: Stage, is_first: bool) -> String {
    let stage = stage.shader_db_name();
    match &whole.pipeline {
        Some(pipeline) if is_first => format!("{pipeline} {stage}"),
        Some(pipeline) => format!("{pipeline} {stage} with safe constlen"),
        None => stage.to_owned(),
    }
}
