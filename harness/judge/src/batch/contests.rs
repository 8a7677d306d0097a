//! The loop over every test and pipeline with two compilers.

use std::iter;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use shadersim_backend::Ending;
use shadersim_glsl::ShaderTest;
use shadersim_input::{
    Hints, Input, InputPath, Label, Pipelines, Rejected, Source, UnreadPipeline,
};

use super::pipelines::{Piece, Pieces, Splitter};
use super::{Account, Batch, Event, Rest, read_source, source_in};
use crate::compare::{Change, Contest, Contrast, Memory};
use crate::evidence::Evidence;
use crate::{Backends, Oracle, Plan, Request, Result, Setup, Spec, Verdict, guarded, parallel};

/// What only a comparison needs.
pub struct CompareOptions<'a> {
    pub hints: &'a Hints,
    /// BEFORE and AFTER, as the user named them.
    pub sides: [&'a Spec; 2],
    pub memory: &'a Memory,
    /// Chooses the inputs of shaders that have none.
    pub seed: u64,
    /// Where each broken case is saved, if anywhere.
    pub findings_folder: Option<&'a Path>,
    /// Whether every changed case is to have its listings.
    pub keeps_listings: bool,
    /// What was on standard input, which can be read only once for all GPUs.
    pub piped: &'a OnceLock<Piped>,
}

/// Either kind of input.
pub enum Piped {
    Test(ShaderTest),
    Pipelines(Arc<Pipelines>),
}

/// `None` for a file that was found in a folder and is not GLSL.
type Read = std::result::Result<Option<Source>, Box<Rejected>>;

/// What a thread takes on next.
enum Task<'a> {
    /// The file of this name, which holds no pipelines.
    Parse(String, Box<dyn FnOnce() -> Read + Send + 'a>),
    Piece(Piece),
    EndOfFile,
}

type Tasks<'a> = Box<dyn Iterator<Item = Task<'a>> + Send + 'a>;

impl Batch<'_> {
    /// Judges each test and each pipeline under BEFORE and under the request's compiler, and gives
    /// the verdicts to `consume` in order.
    pub fn for_each_contest(
        self,
        options: &CompareOptions<'_>,
        mut consume: impl FnMut(Verdict) -> Result<()>,
    ) -> Result<Rest> {
        let Self {
            files,
            request,
            threads,
            progress,
        } = self;
        let mut account = Account::new(&files);
        let before = request.before(options.sides[0].clone());
        let mut splitter = Splitter::new(request, options.hints, Some(before));
        let tasks = files.own.into_iter();
        let tasks = tasks.flat_map(|path| {
            options
                .tasks_in(path, &mut splitter)
                .chain([Task::EndOfFile])
        });
        let run =
            |backends: &mut Backends,
             task: Task<'_>,
             emit: &mut dyn FnMut(Result<Option<Event<Verdict>>>)| match task {
                Task::EndOfFile => progress(),
                Task::Piece(piece) => emit(options.judge_piece(piece, request, backends)),
                Task::Parse(name, read) => {
                    let verdict = guarded(|| options.judge_read(read(), request, backends))
                        .unwrap_or_else(|bug| Ok(Some(options.unread(*Rejected::new(&name, bug)))));
                    emit(verdict.map(|it| Some(it.map_or(Event::PassedOver(name), Event::Made))));
                }
            };
        let take = |event: Result<Option<Event<Verdict>>>| {
            let verdict = event?.and_then(|event| account.note(event));
            verdict.map_or(Ok(()), &mut consume)
        };
        parallel::for_each_in_order(threads, tasks, || request.backends(), run, take)?;
        Ok(account.close())
    }
}

impl CompareOptions<'_> {
    fn tasks_in(&self, path: InputPath, splitter: &mut Splitter<'_>) -> Tasks<'_> {
        let name = path.name();
        let is_piped = path.path == Path::new("-");
        let read: Box<dyn FnOnce() -> Read + Send> = match self.piped.get().filter(|_| is_piped) {
            Some(Piped::Pipelines(file)) => {
                let pieces = splitter.split(&path, &self.hints.gpu, || file.clone());
                return Box::new(pieces.map(Task::Piece));
            }
            Some(Piped::Test(test)) => Box::new(|| {
                Ok(Some(Source {
                    test: test.clone(),
                    gpu: self.hints.gpu.clone(),
                }))
            }),
            None => match Input::read(path.clone()) {
                Ok(input) if input.holds_pipelines() => {
                    return Box::new(self.pieces_in(input, splitter).map(Task::Piece));
                }
                _ if !path.is_own() => return Box::new(iter::empty()),
                input => Box::new(move || {
                    let source = source_in(&input?, self.hints)?;
                    if let Some(source) = source.as_ref().filter(|_| is_piped) {
                        self.piped.get_or_init(|| Piped::Test(source.test.clone()));
                    }
                    Ok(source)
                }),
            },
        };
        Box::new(iter::once(Task::Parse(name, read)))
    }

    fn pieces_in(&self, input: Input, splitter: &mut Splitter<'_>) -> Pieces {
        let path = input.path.clone();
        let gpu = input.gpu_of_pipelines(self.hints);
        if path.path != Path::new("-") {
            return splitter.split(&path, &gpu, || Arc::new(Pipelines::open(input)));
        }
        let file = Arc::new(Pipelines::open(input));
        self.piped.get_or_init(|| Piped::Pipelines(file.clone()));
        splitter.split(&path, &gpu, || file)
    }

    /// `None` for a file that was found in a folder and is not GLSL.
    pub fn judge_file(
        &self,
        path: InputPath,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Option<Verdict>> {
        self.judge_read(read_source(path, self.hints), request, backends)
    }

    fn judge_read(
        &self,
        read: Read,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Option<Verdict>> {
        let planned = read.and_then(|source| {
            let Some(source) = source else {
                return Ok(None);
            };
            Ok(Some((request.plan(&source)?, source.test)))
        });
        match planned {
            Ok(Some((plan, test))) => self.judge(&test, &plan, request, backends).map(Some),
            Ok(None) => Ok(None),
            Err(rejected) => Ok(Some(self.unread(*rejected))),
        }
    }

    fn judge_piece(
        &self,
        piece: Piece,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Option<Event<Verdict>>> {
        Ok(match piece {
            Piece::PassedOver(path) => Some(Event::PassedOver(path)),
            Piece::Shared => Some(Event::Shared),
            Piece::Failed(error) => return Err(error.into()),
            Piece::Rejected(rejected) => Some(Event::Made(self.unread(*rejected))),
            Piece::Pipeline(unread, plan) => {
                let contrast =
                    guarded(|| self.judge_pipeline(&unread, &plan.setup, request, backends))
                        .unwrap_or_else(|_| Ok(Some(Contrast::ending_with(Ending::OwnBug))))?;
                contrast.map(|contrast| {
                    let mut label = unread.label;
                    let unjudged = contrast.assumptions_about_pipeline();
                    label.assumed.extend(unjudged.map(str::to_owned));
                    Event::Made(contrast.verdict(label, self.sides))
                })
            }
        })
    }

    /// `None` for a pipeline that has no shader of its own.
    fn judge_pipeline(
        &self,
        unread: &UnreadPipeline,
        after: &Setup,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Option<Contrast>> {
        let pipeline = match unread.read() {
            Ok(Some(pipeline)) => pipeline,
            Ok(None) => return Ok(None),
            Err(ending) => return Ok(Some(Contrast::ending_with(ending))),
        };
        let before = request.before(self.sides[0].clone()).beside(after);
        let before = before.with_turnip();
        let contest = self.contest(&before, after, request);
        Ok(Some(contest.judge_pipeline(&pipeline, backends)?))
    }

    fn contest<'a>(
        &'a self,
        before: &'a Setup,
        after: &'a Setup,
        request: &Request,
    ) -> Contest<'a> {
        Contest {
            before,
            after,
            memory: self.memory,
            seed: self.seed,
            measures: request.emulation.options.timing,
            keeps_listings: self.keeps_listings,
        }
    }

    fn unread(&self, rejected: Rejected) -> Verdict {
        let Rejected { label, ending } = rejected;
        let gpu = label.gpu.or(self.hints.gpu.named().ok().flatten());
        Contrast::ending_with(ending).verdict(Label { gpu, ..label }, self.sides)
    }

    fn judge(
        &self,
        test: &ShaderTest,
        plan: &Plan,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Verdict> {
        let before = request.before(self.sides[0].clone());
        let earlier = before.beside(&plan.setup);
        let contest = self.contest(&earlier, &plan.setup, request);
        let contrast = contest.judge(test, None, backends)?;
        let verdict = contrast.verdict(plan.label(&test.name), self.sides);
        let is_broken = contrast.change() == Change::Broken;
        let Some((case, folder)) = contrast
            .case
            .as_ref()
            .zip(self.findings_folder)
            .filter(|_| is_broken)
        else {
            return Ok(verdict);
        };
        let symptoms = Vec::from_iter(
            contrast
                .judgement
                .symptoms()
                .iter()
                .map(ToString::to_string),
        );
        let evidence = Evidence {
            case,
            judgement: &contrast.judgement,
            setup: &plan.setup,
            oracle: &Oracle::Before(before),
            notes: vec![
                ("cause", symptoms.join(", and ")),
                ("origin", format!("{}, seed {}", test.name, self.seed)),
            ],
        };
        Ok(evidence.save_for(verdict, folder))
    }
}
