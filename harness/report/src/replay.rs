//! The CSV that `fossilize-replay --enable-pipeline-stats` writes, and that shader-db's
//! `report-fossil.py` takes.
//!
//! It has a row for each shader of each pipeline. The CSVs of several runs may follow one another,
//! each with its own header.

use std::io::{self, Read, Write};

use csv::{ByteRecord, ReaderBuilder};

use crate::results::{Key, Results, long_name};

const DATABASE: &str = "Database";
const HASH: &str = "Pipeline hash";
const EXECUTABLE: &str = "Executable name";
/// The columns that precede the driver's statistics.
const LEADING: [&str; 8] = [
    DATABASE,
    "Pipeline type",
    HASH,
    "PSO wall duration (ns)",
    "PSO duration (ns)",
    "Stage duration (ns)",
    EXECUTABLE,
    "Subgroup size",
];

const EARLY_PREAMBLE: &str = "Early preamble";
/// Turnip's statistics in its order, each with the name that shader-db's lines give it.
const STATISTICS: [(&str, &str); 28] = [
    ("Max Waves Per Core", "waves"),
    ("Instruction Count", "inst"),
    ("Code size", "dwords"),
    ("NOPs Count", "nops"),
    ("MOV Count", "mov"),
    ("COV Count", "cov"),
    ("Registers used", "full"),
    ("Half-registers used", "half"),
    ("Last interpolation instruction", "last-baryf"),
    ("Last helper instruction", "last-helper"),
    ("Instructions with SS sync bit", "(ss)"),
    ("Instructions with SY sync bit", "(sy)"),
    ("Estimated cycles stalled on SS", "sstall"),
    ("Estimated cycles stalled on SY", "systall"),
    ("cat0 instructions", "cat0"),
    ("cat1 instructions", "cat1"),
    ("cat2 instructions", "cat2"),
    ("cat3 instructions", "cat3"),
    ("cat4 instructions", "cat4"),
    ("cat5 instructions", "cat5"),
    ("cat6 instructions", "cat6"),
    ("cat7 instructions", "cat7"),
    ("Loops", "loops"),
    ("STP Count", "stp"),
    ("LDP Count", "ldp"),
    ("Preamble Instruction Count", "preamble-inst"),
    (EARLY_PREAMBLE, "early-preamble"),
    ("Const file size", "constlen"),
];

/// Turnip's names for the stages, each with that of shader-db's lines.
const STAGES: [(&str, &str); 7] = [
    ("VS", "VERT"),
    ("Binning VS", "BVERT"),
    ("TCS", "TCS"),
    ("TES", "TES"),
    ("GS", "GEOM"),
    ("FS", "FRAG"),
    (COMPUTE, "CL"),
];
const COMPUTE: &str = "CS";

/// One shader.
pub struct Row<'a> {
    /// Its file.
    pub database: &'a str,
    /// Its pipeline in that file.
    pub pipeline: &'a str,
    /// Its stage, as shader-db's lines spell it.
    pub stage: &'a str,
    /// The lanes of a wave, if they are known.
    pub subgroup_size: Option<u32>,
    /// What turnip has said of it, under turnip's names.
    pub statistics: &'a [(String, u64)],
    /// The counters of shader-db's line, which serve where turnip has said nothing.
    pub counters: &'a [(&'a str, u64)],
}

/// Writes the line that names the columns.
pub fn write_header(out: impl Write) -> io::Result<()> {
    let statistics = STATISTICS.map(|(column, _)| column);
    write_line(out, LEADING.iter().chain(&statistics))
}

fn write_line(
    out: impl Write,
    fields: impl IntoIterator<Item = impl AsRef<[u8]>>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(fields)?;
    writer.flush()
}

impl Row<'_> {
    /// The durations are 0, so that two runs give the same bytes.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let names = STAGES.into_iter().find(|&(_, own)| own == self.stage);
        let executable = names.map_or(self.stage, |(name, _)| name);
        let kind = if executable == COMPUTE {
            "COMPUTE"
        } else {
            "GRAPHICS"
        };
        let lanes = self.subgroup_size.map(|size| size.to_string());
        let lanes = lanes.unwrap_or_default();
        let leading = [
            self.database,
            kind,
            self.pipeline,
            "0",
            "0",
            "0",
            executable,
            &lanes,
        ];
        let statistics = STATISTICS.map(|(column, counter)| match self.value(column, counter) {
            Some(value) if column == EARLY_PREAMBLE => (value != 0).to_string(),
            Some(value) => value.to_string(),
            None => String::new(),
        });
        write_line(out, leading.map(str::to_owned).iter().chain(&statistics))
    }

    fn value(&self, column: &str, counter: &str) -> Option<u64> {
        let said = self.statistics.iter().find(|(name, _)| name == column);
        let counted = || self.counters.iter().find(|(name, _)| *name == counter);
        said.map(|it| it.1).or_else(|| Some(counted()?.1))
    }
}

/// Whether a file that begins with this line is such a CSV.
pub(crate) fn is_header(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line).replace('"', "");
    line.starts_with(&format!("{DATABASE},")) && line.contains(EXECUTABLE)
}

/// The shaders and the counters get the names that `stats` gives them in shader-db's lines.
pub(crate) fn read(file: impl Read, only_stage: Option<&str>) -> io::Result<Results> {
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(file);
    let mut results = Results::default();
    let mut columns = Vec::new();
    let mut record = ByteRecord::new();
    while reader.read_byte_record(&mut record)? {
        let mut fields = Vec::from_iter(record.iter().map(String::from_utf8_lossy));
        if fields[0] == DATABASE {
            columns = fields.into_iter().map(String::from).collect();
            continue;
        }
        let cut_short = || {
            let line = record.position().map_or(0, csv::Position::line);
            io::Error::other(format!(
                "line {line} lacks some of the columns of its header"
            ))
        };
        // `fossilize-replay` quotes nothing, so a path with commas takes several fields.
        let surplus = fields
            .len()
            .checked_sub(columns.len())
            .ok_or_else(cut_short)?;
        let database = Vec::from_iter(fields.drain(..=surplus)).join(",");
        let named = || columns.iter().skip(1).map(String::as_str).zip(&fields);
        let field = |wanted| {
            let found = named().find(|&(column, _)| column == wanted);
            found.map(|(_, field)| &**field).ok_or_else(cut_short)
        };

        let executable = field(EXECUTABLE)?;
        let stage = translated(&STAGES, executable);
        if only_stage.is_some_and(|only| only != stage && only != executable) {
            continue;
        }
        let row = results.start_row(Key {
            name: format!("{database}:{}", field(HASH)?).into(),
            stage: stage.into(),
        });
        for (column, field) in named().filter(|(column, _)| !LEADING.contains(column)) {
            let truth = field.to_ascii_lowercase().parse::<bool>();
            if let Ok(value) = field.parse().or(truth.map(u64::from)) {
                results.set(row, long_name(translated(&STATISTICS, column)), value);
            }
        }
    }
    Ok(results)
}

/// Another driver's names stay as they are.
fn translated<'a>(names: &[(&str, &'a str)], name: &'a str) -> &'a str {
    let pair = names.iter().find(|(turnips, _)| *turnips == name);
    pair.map_or(name, |&(_, own)| own)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(results: &Results, shader: &str, counter: &str) -> Option<u64> {
        let row = results
            .shaders
            .iter()
            .position(|it| it.to_string() == shader);
        results.columns[counter].get(row.unwrap())
    }

    #[test]
    fn what_is_written_is_read_under_the_names_of_shader_db() {
        let mut text = Vec::new();
        write_header(&mut text).unwrap();
        let row = Row {
            database: "a,\"b\".foz",
            pipeline: "00ff",
            stage: "BVERT",
            subgroup_size: Some(64),
            statistics: &[("Registers used".to_owned(), 5)],
            counters: &[("full", 4), ("inst", 12), ("early-preamble", 1)],
        };
        row.write(&mut text).unwrap();
        let second = str::from_utf8(&text).unwrap().lines().nth(1).unwrap();
        assert!(second.starts_with(r#""a,""b"".foz",GRAPHICS,00ff,0,0,0,Binning VS,64,,12,"#));
        assert!(second.ends_with(",true,"));

        let results = Results::read(&text[..], None).unwrap();
        let counters = ["full", "instructions", "early-preamble"];
        assert_eq!(
            counters.map(|counter| value(&results, "a,\"b\".foz:00ff BVERT", counter)),
            [Some(5), Some(12), Some(1)]
        );
    }

    #[test]
    fn joined_files_may_differ_in_their_columns_and_quote_nothing() {
        let text = "Database,Pipeline hash,Executable name,Instruction Count,Loops\r\n\
            a,b.foz,01,FS,7,1\r\n\
            Database,Pipeline hash,Executable name,VGPRs,Instruction Count\n\
            c.foz,02,CS,3,9\n";
        let results = Results::read(text.as_bytes(), None).unwrap();
        assert_eq!(value(&results, "a,b.foz:01 FRAG", "instructions"), Some(7));
        assert_eq!(value(&results, "c.foz:02 CL", "instructions"), Some(9));
        assert_eq!(value(&results, "c.foz:02 CL", "VGPRs"), Some(3));
        for stage in ["CS", "CL"] {
            let only = Results::read(text.as_bytes(), Some(stage)).unwrap();
            assert_eq!(only.shaders.len(), 1);
        }

        let cut = Results::read(&text.as_bytes()[..text.len() - 3], None);
        assert!(
            cut.unwrap_err()
                .to_string()
                .contains("lacks some of the columns")
        );
    }
}
