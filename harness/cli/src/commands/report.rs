//! `shadersim report`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread;

use clap::{Args, ValueEnum};
use shadersim_input::Content;
use shadersim_judge::files::{self, Kind};
use shadersim_judge::{Exit, Failure, Result, case_paths};
use shadersim_report::{Classic, Comparison, Fossil, Key, Options, Page, Results};

use crate::output::{some_of, tell};

#[derive(Args)]
pub struct Report {
    /// The output of `stats`, of shader-db's `run` or of `fossilize-replay`, before the change
    before: PathBuf,
    /// The same after it
    after: PathBuf,
    /// The counters to compare, with commas between them [default: all]
    #[arg(long, short, value_name = "NAMES", value_delimiter = ',')]
    measurements: Vec<String>,
    /// Leave out the lines for single shaders
    #[arg(long, short)]
    summary_only: bool,
    /// Leave out the counters that did not change
    #[arg(long, short)]
    changes_only: bool,
    /// Compare only this stage, spelled as in the files
    #[arg(long, short = 'S')]
    stage: Option<String>,
    /// Also compare shaders whose number of loops changed
    #[arg(long)]
    ignore_loops: bool,
    /// The form of the printed report
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// Also write the report as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show the listings that `stats --listings` saved in these two folders on that page
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], requires = "html", action = clap::ArgAction::Set)]
    listings: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    /// As shader-db's report.py prints it
    #[default]
    ShaderDb,
    /// "Totals ... split:", as for fossil-db
    Fossil,
}

impl Report {
    pub fn run(self) -> Result<Exit> {
        if let Some(missing) = self.listings.iter().find(|folder| !folder.is_dir()) {
            return Err(Failure::Usage(format!(
                "{} is not a folder of listings",
                missing.display()
            )));
        }
        let (before, after) = thread::scope(|scope| {
            let after = scope.spawn(|| self.read(&self.after));
            (
                self.read(&self.before),
                after
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let mut before = before?;
        let mut after = after?;
        Results::drop_differing_prefixes([&mut before, &mut after]);
        let Self {
            summary_only,
            changes_only,
            ignore_loops,
            ..
        } = self;
        let options = Options {
            measurements: self.measurements.clone(),
            summary_only,
            changes_only,
            ignore_loops,
        };
        let comparison = Comparison::new(&before, &after, &options).map_err(Failure::Usage)?;

        if let Some(path) = &self.html {
            let names = [&self.before, &self.after].map(|path| path.to_string_lossy());
            let page = Page {
                comparison: &comparison,
                names: [&names[0], &names[1]],
                listings: &|key| self.listed(key),
            };
            files::write(path, Kind::Page, |file| write!(file, "{page}"))?;
        }
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match self.style {
            Style::ShaderDb => write!(output, "{}", Classic(&comparison)),
            Style::Fossil => write!(output, "{}", Fossil(&comparison)),
        }?;
        output.flush()?;
        let one_sided: Vec<_> = comparison.ran_on_one_side().map(Key::to_string).collect();
        if !one_sided.is_empty() {
            let count = one_sided.len();
            let names = some_of(&one_sided);
            tell(format_args!(
                "note: {count} of the shaders ran to their end on one side only, so their cycles \
                 are left out: {names}"
            ));
        }
        if let (against @ 1.., all) = comparison.estimate_disagreements() {
            tell(format_args!(
                "note: inst + sstall + systall and the simulated cycles disagree on {against} of \
                 {all} shaders"
            ));
        }
        Ok(Exit::Passed)
    }

    fn read(&self, path: &Path) -> Result<Results> {
        let failure =
            |why: &dyn std::fmt::Display| Failure::Usage(format!("{}: {why}", path.display()));
        let results =
            Content::read_lines(path).and_then(|lines| Results::read(lines, self.stage.as_deref()));
        let results = results.map_err(|error| failure(&error))?;
        if results.is_empty() {
            let stage = self.stage.as_deref().unwrap_or("STAGE");
            return Err(failure(&format_args!(
                "expected lines such as `NAME - {stage} shader: 12 inst`, or the CSV of \
                 fossilize-replay, and found no shader"
            )));
        }
        Ok(results)
    }

    fn listed(&self, key: &Key) -> Option<[String; 2]> {
        let read = |folder| {
            Some(
                Content::read(&case_paths::path_for_listing(folder, &key.name, &key.stage))
                    .ok()?
                    .text()
                    .into_owned(),
            )
        };
        Some([read(self.listings.first()?)?, read(self.listings.last()?)?])
    }
}
