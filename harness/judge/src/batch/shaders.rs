//! The loop over every shader of every input, which compiles GLSL on the way.

use std::slice;
use std::sync::Arc;

use shadersim_backend::{Observation, Workload};
use shadersim_glsl::ShaderTest;
use shadersim_input::{Hints, Item, Label, Listed, Rejected, Source, Unread, items};

use super::{Batch, Rest};
use crate::{Backends, Plan, Request, Result, Setup, Verdict, guarded, parallel};

/// The shaders that one source compiles to, or one shader that came as machine code.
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
    EndOfFile,
}

enum Event<T> {
    Made(T),
    PassedOver(String),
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
        let tasks = files.own.into_iter().flat_map(|path| {
            let name: Arc<str> = path.name().into();
            items(path, hints)
                .map(move |unread| Task::Parse(name.clone(), unread))
                .chain([Task::EndOfFile])
        });
        let run = |backends: &mut Backends,
                   task: Task<'_>,
                   emit: &mut dyn FnMut(Result<Event<T>>)| {
            let Task::Parse(name, parse) = task else {
                return progress();
            };
            let own_bug = |bug| Item::Rejected(Rejected::new(&name, bug));
            for item in guarded(parse).unwrap_or_else(|bug| vec![own_bug(bug)]) {
                let events = guarded(|| work_on(item, request, backends, &work));
                match events.unwrap_or_else(|bug| work_on(own_bug(bug), request, backends, &work)) {
                    Ok(events) => {
                        for event in events {
                            emit(Ok(event));
                        }
                    }
                    Err(failure) => emit(Err(failure)),
                }
            }
        };
        let mut rest = Rest {
            passed_over: Vec::new(),
            is_empty_by_chance: files.are_none_by_chance,
        };
        parallel::for_each_in_order(
            threads,
            tasks,
            || request.backends(),
            run,
            |event| {
                match event? {
                    Event::Made(made) => consume(made)?,
                    Event::PassedOver(path) => rest.passed_over.push(path),
                }
                Result::Ok(())
            },
        )?;
        Ok(rest)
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
                let (shaders, trouble) = compiled(&plan, &test.name, observation);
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

/// The shaders that a compiler made of a source, and the verdict on the source if that is not all
/// of them.
fn compiled(plan: &Plan, path: &str, observation: Observation) -> (Vec<Listed>, Option<Verdict>) {
    let verdict = Verdict::new(plan.label(path));
    let trouble = if !observation.ending.is_finished() {
        Some(verdict.with_ending(observation.ending))
    } else if observation.compiled.is_empty() {
        Some(verdict.with_doubt("Mesa printed no machine code for it"))
    } else {
        None
    };
    let mut shaders = Vec::new();
    for shader in observation.compiled {
        // Mesa's own names count the programs that a process has seen, so they vary with --jobs.
        let stage = shader.stage();
        let name = stage.map(|stage| stage.shader_db_name().to_owned());
        let label = Label {
            shader: name,
            stage,
            ..plan.label(path)
        };
        shaders.push(Listed {
            label,
            ..Listed::new(path, None, shader)
        });
    }
    (shaders, trouble)
}
