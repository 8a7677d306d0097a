//! Whether the changed shaders of one GPU have become faster.

use shadersim_judge::compare::Cost;
use shadersim_judge::{Exit, Listing, Record};
use shadersim_report::{Direction, Trend};

/// The counters in the order of the table, each with its name there.
const COUNTERS: [(&str, &str); 7] = [
    ("inst", "instructions"),
    ("full", "registers"),
    ("waves", "resident waves"),
    ("spills", "spills"),
    ("fills", "fills"),
    ("cycles", "cycles"),
    ("throughput-cycles", "throughput-cycles"),
];
/// The first of these that has changed decides.
const DECIDING: [&str; 3] = ["throughput-cycles", "cycles", "inst"];
/// How many regressions are named.
const WORST: usize = 3;
/// How many listings are kept for them, while it is not known which counter will decide.
const KEPT_LISTINGS: usize = 64;

/// A counter's name in the table.
fn name_of(counter: &'static str) -> &'static str {
    let entry = COUNTERS.iter().find(|entry| entry.0 == counter);
    entry.map_or(counter, |entry| entry.1)
}

struct Measured {
    /// Its case and its stage.
    name: String,
    cost: Cost,
    listing: Option<Listing>,
}

impl Measured {
    fn values(&self, counter: &str) -> Option<[u64; 2]> {
        Some([
            *self.cost.before.get(counter)?,
            *self.cost.after.get(counter)?,
        ])
    }

    /// Its largest growth in any deciding counter, as a ratio.
    fn growth(&self) -> f64 {
        let ratios = DECIDING.iter().filter_map(|counter| self.values(counter));
        ratios
            .map(|[before, after]| after as f64 / before.max(1) as f64)
            .fold(0.0, f64::max)
    }
}

/// One row of the table.
pub struct Row {
    pub name: &'static str,
    pub trend: Trend,
}

impl Row {
    pub const HEADINGS: [&str; 5] = ["before", "after", "change", "helped", "hurt"];

    pub fn cells(&self) -> [String; 5] {
        let Trend {
            totals,
            helped,
            hurt,
            ..
        } = &self.trend;
        [
            totals[0].to_string(),
            totals[1].to_string(),
            self.trend.percent(),
            helped.to_string(),
            hurt.len().to_string(),
        ]
    }
}

/// A shader that has become slower.
pub struct Regression<'a> {
    /// Its name and its figures.
    pub text: String,
    pub listing: Option<&'a Listing>,
}

#[derive(Default)]
pub struct Speed {
    shaders: Vec<Measured>,
}

impl Speed {
    /// Broken code is not measured, since doing less is no gain.
    pub fn add(&mut self, record: &Record) {
        if record.status.exit() == Some(Exit::Found) {
            return;
        }
        let listings: Vec<Listing> = record.detail("listings").unwrap_or_default();
        for cost in record.detail::<Vec<Cost>>("counters").unwrap_or_default() {
            let listing = listings
                .iter()
                .find(|listing| listing.stage == cost.stage)
                .cloned();
            let name = format!("{} {}", record.title(), cost.stage.shader_db_name());
            self.shaders.push(Measured {
                name,
                cost,
                listing,
            });
        }
        if !listings.is_empty() {
            let mut listed = Vec::from_iter(
                self.shaders
                    .iter_mut()
                    .filter(|shader| shader.listing.is_some()),
            );
            listed.sort_by(|one, other| other.growth().total_cmp(&one.growth()));
            for shader in listed.into_iter().skip(KEPT_LISTINGS) {
                shader.listing = None;
            }
        }
    }

    /// The heading of the table's first column.
    pub fn caption(&self) -> String {
        format!("sums over {} changed", self.shaders.len())
    }

    fn having(&self, counter: &str) -> Vec<(&Measured, [u64; 2])> {
        self.shaders
            .iter()
            .filter_map(|shader| Some((shader, shader.values(counter)?)))
            .collect()
    }

    fn trend(&self, counter: &str) -> Option<Trend> {
        let values = Vec::from_iter(self.having(counter).into_iter().map(|(_, values)| values));
        values
            .iter()
            .any(|&values| values != [0, 0])
            .then(|| Trend::of(counter, &values))
    }

    /// Empty if no shader has changed.
    pub fn rows(&self) -> Vec<Row> {
        COUNTERS
            .into_iter()
            .filter_map(|(counter, name)| {
                Some(Row {
                    name,
                    trend: self.trend(counter)?,
                })
            })
            .collect()
    }

    fn deciding(&self) -> Option<(&'static str, Trend)> {
        let trends = DECIDING
            .into_iter()
            .filter_map(|counter| Some((counter, self.trend(counter)?)));
        // Instructions decide only where nothing ran.
        let mut usable =
            trends.filter(|&(counter, _)| counter != "inst" || self.trend("cycles").is_none());
        usable.find(|(_, trend)| trend.direction != Direction::Unchanged)
    }

    pub fn worst(&self) -> Vec<Regression<'_>> {
        let Some((counter, trend)) = self.deciding() else {
            return Vec::new();
        };
        let shaders = self.having(counter);
        let regression = |&place: &usize| {
            let (shader, values) = shaders[place];
            let percent = Trend::of(counter, &[values]).percent();
            Regression {
                text: format!(
                    "{}: {} -> {} {} ({percent})",
                    shader.name,
                    values[0],
                    values[1],
                    name_of(counter)
                ),
                listing: shader.listing.as_ref(),
            }
        };
        trend.hurt.iter().take(WORST).map(regression).collect()
    }

    /// Which way it goes.
    pub fn sentence(&self) -> String {
        let Some((counter, trend)) = self.deciding() else {
            return "It is neither faster nor slower in any shader.".to_owned();
        };
        let counter = name_of(counter);
        let mean = |[low, high]: [f64; 2]| {
            format!(
                "where {counter} change, the mean change lies between {:+.2}% and {:+.2}%",
                100.0 * low,
                100.0 * high
            )
        };
        let hurt = trend.hurt.len();
        match trend.direction {
            Direction::Better(bounds) => format!("It is faster: {}.", mean(bounds)),
            Direction::Worse(bounds) => format!("It is slower: {}.", mean(bounds)),
            Direction::TooFew if hurt == 0 => format!(
                "It is faster where {counter} change, but that is too few shaders to go by."
            ),
            Direction::TooFew if trend.helped == 0 => format!(
                "It is slower where {counter} change, but that is too few shaders to go by."
            ),
            _ => format!(
                "The change is within noise: {counter} fall in {} and rise in {hurt} of the shaders.",
                trend.helped
            ),
        }
    }
}
