//! `shadersim prove`.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::slice;

use clap::Args;
use indicatif::ProgressBar;
use shadersim_backend::Ending;
use shadersim_input::{Hints, Item, Label, Listed, Rejected, Shard, Unread, expand, items};
use shadersim_judge::compare::prove_listed;
use shadersim_judge::{Exit, Failure, Result, Verdict, guarded, parallel};

use crate::arguments::{ListingOptions, OutputOptions};
use crate::output::Reporter;

#[derive(Args)]
pub struct Prove {
    /// The code that is taken for right: a listing, a log, a recording, a folder of those, or -
    a: PathBuf,
    /// The code to prove against it. Its shaders are paired with A's in order
    b: PathBuf,
    #[command(flatten)]
    listing: ListingOptions,
    /// The number of threads [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<u16>>,
    /// Take only every Nth pair, from the Kth on
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    output: OutputOptions,
}

/// A shader, or the verdict on what stands in its place.
type Read = std::result::Result<Box<Listed>, Box<Verdict>>;

impl Prove {
    pub fn run(self) -> Result<Exit> {
        if self.a == Path::new("-") && self.b == Path::new("-") {
            return Err(Failure::Usage(
                "only one of A and B can be standard input".to_owned(),
            ));
        }
        let hints = self.listing.hints();
        let mut sides = [&self.a, &self.b].map(|path| shaders_in(path, &hints).fuse());
        let pairs = std::iter::from_fn(|| match sides.each_mut().map(Iterator::next) {
            [None, None] => None,
            pair => Some(pair),
        });
        let is_ours = |number| {
            self.shard
                .is_none_or(|shard| number % shard.count == shard.index)
        };
        let pairs = pairs.enumerate().filter(|(number, _)| is_ours(*number));

        let mut reporter = Reporter::new(self.output, ProgressBar::hidden()).for_shard(self.shard);
        parallel::for_each_in_order(
            parallel::threads(self.jobs),
            pairs,
            || (),
            |(), (number, pair), emit| {
                for verdict in judge(pair) {
                    emit(verdict.with_detail("pair", number + 1).into_record());
                }
            },
            |record| reporter.report(&record),
        )?;
        Ok(reporter.finish()?)
    }
}

fn shaders_in<'a>(path: &PathBuf, hints: &'a Hints) -> impl Iterator<Item = Read> + Send + use<'a> {
    let read = |item| match item {
        Item::Shader(listed) => Some(Ok(listed)),
        Item::Rejected(rejected) => Some(Err(Box::new(rejected.into()))),
        Item::Source(source) => {
            let advice =
                "this is GLSL, and `prove` takes machine code; `compare` compiles and proves";
            let verdict = Verdict::new(Label::new(&source.test.name, None));
            Some(Err(Box::new(
                verdict.with_ending(Ending::Unreadable(advice.to_owned())),
            )))
        }
        Item::PassedOver(_) => None,
    };
    let files = expand(slice::from_ref(path), None).own.into_iter();
    let found = files.flat_map(move |file| {
        let name = file.name();
        let parse = move |unread: Unread<'_>| {
            guarded(unread).unwrap_or_else(|bug| vec![Item::Rejected(Rejected::new(&name, bug))])
        };
        items(file, hints).flat_map(parse)
    });
    found.filter_map(read)
}

fn judge(pair: [Option<Read>; 2]) -> Vec<Verdict> {
    let alone = |listed: &Listed, other: &str| {
        let doubt = format!("not proved: {other} has no shader to pair it with");
        vec![Verdict::new(listed.label.clone()).with_doubt(&doubt)]
    };
    match pair {
        [Some(Ok(a)), Some(Ok(b))] => {
            let own_bug = |bug| Verdict::new(b.label.clone()).with_ending(bug);
            vec![guarded(|| prove_listed(&a, &b)).unwrap_or_else(own_bug)]
        }
        [Some(Ok(a)), None] => alone(&a, "B"),
        [None, Some(Ok(b))] => alone(&b, "A"),
        unread => {
            let rejected = unread.into_iter().flatten().filter_map(Read::err);
            rejected.map(|verdict| *verdict).collect()
        }
    }
}
