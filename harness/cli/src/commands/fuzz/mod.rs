//! `shadersim fuzz`.
//!
//! Workers take programs in turn, this thread enters their results in order, and one more thread reduces findings.

mod ledger;
mod progress;
pub mod state;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::ProgressBar;
use shadersim_fuzz::campaign::{Campaign, STRANDS, Strand};
use shadersim_fuzz::generate::Profile;
use shadersim_fuzz::{Header, Subjects};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::Emulation;

use self::ledger::{Judged, Ledger};
use self::progress::Progress;
use self::state::State;
use super::reduce::{OtherSymptom, REDUCED, read_test, reduce_into};
use crate::arguments::{
    CompilerOptions, ExecutionOptions, GpuOption, OutputOptions, Shard, WorkOptions, parse_seconds,
};
use crate::evidence::DEFAULT_FOLDER;
use crate::failure::{Failure, Result};
use crate::guard::guarded;
use crate::input::{self, Input};
use crate::output::tell;
use crate::parallel;
use crate::plan::Plan;
use crate::verdict::{Exit, Status, Verdict};

/// What a finding gets for its reduction once `--time` is up.
const LAST_REDUCTION: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct Fuzz {
    /// Decides every program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop when the campaign has this many programs, over all its runs and shards
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Keep the findings here, and the state from which the same command resumes [default: findings alone, in shadersim-findings]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    gpu: GpuOption,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// Aim every program at one thing: pressure, scheduling, control-flow or mixed [default: each draws its own]
    #[arg(long)]
    profile: Option<Profile>,
    /// Also mutate the shaders in this file or folder
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// The time for reducing each finding; 0 leaves them as they are
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    reduce_time: u32,
    /// The number of threads [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<std::num::NonZero<u16>>,
    /// Take only the Kth of N parts of the programs, counting from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    execution: ExecutionOptions,
    #[command(flatten)]
    output: OutputOptions,
}

/// What became of a program's number.
enum Turn {
    Taken(Box<Judged>),
    /// A shard had run it before the merge, so its strand goes on as it is.
    Passed(Box<Strand>),
}

impl Fuzz {
    pub fn run(self) -> Result<Exit> {
        let deadline = self.time.and_then(|time| Instant::now().checked_add(time));
        let campaign = self.campaign()?;
        let folder = self.out.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER));
        let mut ledger = Ledger::new(self.resume(&campaign)?, (folder, self.out.is_some()), self.output, self.shard);
        ledger.state.unfinished = self.count.is_some() || self.time.is_some();
        // A folder that cannot be written must not show only with the first finding.
        ledger.save()?;

        let (to_reduce, findings) = mpsc::channel();
        ledger.state.groups.values().for_each(|group| drop(to_reduce.send(folder.join(&group.file))));
        let bar = ledger.progress.bar.clone();
        thread::scope(|scope| {
            let reducer = thread::Builder::new().stack_size(parallel::STACK_SIZE);
            // Without that thread the findings stay as they are, and `reduce` can shrink them later.
            drop(reducer.spawn_scoped(scope, || self.reduce_all(findings, deadline, &bar)));
            let outcome = self.judge_all(&campaign, &mut ledger, to_reduce, deadline);
            ledger.state.unfinished &= outcome.is_err();
            ledger.save().and(outcome)
        })?;
        ledger.reporter.finish_quietly()?;
        tell(format_args!("{}", ledger.state.summary(folder)));
        Ok(ledger.state.exit())
    }

    fn campaign(&self) -> Result<Campaign> {
        if self.shard.is_some_and(|shard| shard.count as u64 > STRANDS) {
            return Err(Failure::Usage(format!("a campaign has at most {STRANDS} shards; give others another --seed")));
        }
        let (gpu, assumed) = self.gpu.or_assumed()?;
        assumed.iter().for_each(|assumption| tell(format_args!("assumed: {assumption}")));
        let setup = self.compiler.setup(gpu).with(&self.execution.settings());
        self.compiler.objection(&setup).map_or(Ok(()), |why| Err(Failure::Usage(why)))?;
        Ok(Campaign { setup, seed: self.seed, profile: self.profile, corpus: self.read_corpus()? })
    }

    /// The shaders that the front end can take.
    fn read_corpus(&self) -> Result<Vec<ShaderTest>> {
        let mut corpus = Vec::new();
        for path in self.corpus.iter().flat_map(|path| input::expand(&WorkOptions::for_one(path.clone())).own) {
            let input = Input::read(path)?;
            let test = input.is_source().then(|| input.test(None).ok()).flatten();
            corpus.extend(test.filter(|test| Program::compile(test).is_ok()));
        }
        if corpus.is_empty() && !self.corpus.is_empty() {
            return Err(Failure::Usage("--corpus holds no shader that shadersim can read".to_owned()));
        }
        Ok(corpus)
    }

    fn resume(&self, campaign: &Campaign) -> Result<State> {
        let fresh = State::new(format!("{}-{:08x}", campaign.setup.gpu, campaign.fingerprint()? as u32), self.shard);
        let saved = self.out.as_ref().map(|folder| State::load(&folder.join(fresh.file_name()))).transpose()?.flatten();
        if let Some(saved) = saved.as_ref().filter(|saved| saved.next > 0) {
            tell(format_args!("resuming after {} programs", saved.programs()));
        }
        Ok(saved.unwrap_or(fresh))
    }

    fn subjects(&self) -> Subjects {
        Subjects::new(
            self.compiler.timeout,
            Emulation { options: self.execution.run_options(), ..Emulation::default() },
        )
    }

    fn judge_all(
        &self,
        campaign: &Campaign,
        ledger: &mut Ledger,
        to_reduce: Sender<PathBuf>,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let is_ours =
            |index: &u64| self.shard.is_none_or(|shard| (index % STRANDS) as usize % shard.count == shard.index);
        let indices = (ledger.state.next..self.count.unwrap_or(u64::MAX)).filter(is_ours);
        // Each strand goes round: to a worker, back with its result, and on to its next program.
        let (returned, strands) = mpsc::channel::<Strand>();
        for index in (ledger.state.next..).take(STRANDS as usize).filter(is_ours) {
            drop(returned.send(ledger.state.strands.get(&(index % STRANDS)).cloned().unwrap_or_default()));
        }
        let at_start = ledger.state.clone();
        let programs = indices.zip(strands).take_while(|_| deadline.is_none_or(|deadline| Instant::now() < deadline));

        let work = |subjects: &mut Option<Subjects>, (index, mut strand), emit: &mut dyn FnMut(Result<Turn>)| {
            if at_start.has_run(index) {
                return emit(Ok(Turn::Passed(Box::new(strand))));
            }
            let step = guarded(|| campaign.step(index, &mut strand, subjects.get_or_insert_with(|| self.subjects())));
            let verdict = Verdict::new(&format!("seed {} program {index}", self.seed), Some(campaign.setup.gpu));
            let judged = match step {
                Ok(step) => step.map(|step| Judged::new(index, strand, verdict, step)).map_err(Failure::from),
                Err(bug) => Ok(Judged::of_own_bug(index, strand, verdict.concluding(Status::Error, bug))),
            };
            emit(judged.map(|judged| Turn::Taken(Box::new(judged))));
        };
        parallel::for_each_in_order(parallel::threads(self.jobs), programs, work, move |turn| match turn? {
            Turn::Passed(strand) => {
                drop(returned.send(*strand));
                Ok(())
            }
            Turn::Taken(judged) => {
                drop(returned.send(judged.strand.clone()));
                ledger.enter(*judged, &to_reduce)
            }
        })
    }

    /// Replaces each finding by a smaller one. One that cannot be reduced stays as it is.
    fn reduce_all(&self, findings: Receiver<PathBuf>, deadline: Option<Instant>, bar: &ProgressBar) {
        for path in findings.into_iter().filter(|_| self.reduce_time > 0) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).max(LAST_REDUCTION));
            let limit = Duration::from_secs(self.reduce_time.into()).min(left.unwrap_or(Duration::MAX));
            let reduce = || {
                let (test, _) = read_test(&path)?;
                if Header::field(&test, REDUCED).is_some() {
                    return Ok(None);
                }
                let plan = Plan::new(&test, (&self.gpu, &self.compiler, &self.execution), None)?;
                reduce_into(&path, (&test, &plan), &mut self.subjects(), self.seed, limit, OtherSymptom::Refuse)
                    .map(Some)
            };
            match guarded(reduce).unwrap_or_else(|what| Err(what.into())) {
                Ok(summary) => summary.into_iter().for_each(|summary| Progress::tell(bar, summary)),
                Err(failure) => Progress::tell(bar, format_args!("not reduced: {failure}")),
            }
        }
    }
}
