//! Reads the tables in `isa/ir3`, whose format `common.isa` describes.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::bits::Bits;
use super::common_forms::CommonForm;
use super::field::{Codec, Field};
use crate::ir3::text::template::{self, Piece};
use crate::ir3::{Flags, Opcode};

/// `common.isa` comes first for its forms; its one row is moved to the end.
const TABLES: [&str; 9] = [
    include_str!("../../../isa/ir3/common.isa"),
    include_str!("../../../isa/ir3/cat0.isa"),
    include_str!("../../../isa/ir3/cat1.isa"),
    include_str!("../../../isa/ir3/cat2.isa"),
    include_str!("../../../isa/ir3/cat3.isa"),
    include_str!("../../../isa/ir3/cat4.isa"),
    include_str!("../../../isa/ir3/cat5.isa"),
    include_str!("../../../isa/ir3/cat6.isa"),
    include_str!("../../../isa/ir3/cat7.isa"),
];

/// One encoding of one opcode, with its syntax.
#[derive(Debug)]
pub struct Row {
    pub opcode: Opcode,
    pub generations: RangeInclusive<u8>,
    /// The bits that identify the row.
    pub mask: u64,
    /// Their values, and those that are written into ignored bits.
    pub pattern: u64,
    /// The bits that are flipped before flags are read.
    pub inverted: u64,
    pub flags: Vec<(u8, Flags)>,
    /// In the order of decoding: a field may use what earlier ones have decoded.
    pub fields: Vec<Field>,
    pub syntax: Vec<Piece>,
    pub common_form: Option<CommonForm>,
}

/// Every row, in the order in which the decoder tries them.
pub static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    read_tables().unwrap_or_else(|error| panic!("the tables in isa/ir3 are broken: {error}"))
});

/// The rows of one opcode.
pub fn rows_of(opcode: Opcode) -> &'static [&'static Row] {
    static BY_OPCODE: LazyLock<Vec<Vec<&Row>>> = LazyLock::new(|| {
        Opcode::all()
            .map(|opcode| ROWS.iter().filter(|row| row.opcode == opcode).collect())
            .collect()
    });
    &BY_OPCODE[opcode as usize]
}

/// The lines of each form, with those that it inherits.
type Forms = HashMap<&'static str, Vec<&'static str>>;

fn read_tables() -> Result<Vec<Row>, String> {
    let opcodes: HashMap<_, _> = Opcode::all()
        .map(|opcode| (opcode.mnemonic(), opcode))
        .collect();
    let mut forms = Forms::new();
    let mut rows = Vec::new();
    let mut current = "";
    for line in TABLES.iter().flat_map(|table| table.lines()) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["category", _] => {}
            [first, ..] if first.starts_with('#') => {}
            ["form", name, ref parents @ ..] => {
                let inherited = match parents.first() {
                    Some(parents) => lines_of(&forms, parents),
                    None => Ok(Vec::new()),
                }?;
                current = name;
                if forms.insert(name, inherited).is_some() {
                    return Err(format!("two forms are named {name}"));
                }
            }
            ["op", mnemonic, names, ref settings @ ..] => {
                let row = build_row(opcodes[mnemonic], &lines_of(&forms, names)?, settings);
                rows.push(Row {
                    common_form: CommonForm::from_name(names),
                    ..row.map_err(|error| format!("{mnemonic}: {error}"))?
                });
            }
            _ => forms.entry(current).or_default().push(line.trim()),
        }
    }
    rows.sort_by_key(|row| row.opcode == Opcode::Raw);
    Ok(rows)
}

fn lines_of(forms: &Forms, names: &str) -> Result<Vec<&'static str>, String> {
    let parts = names.split('+').map(|name| {
        forms
            .get(name)
            .cloned()
            .ok_or(format!("no form is named {name}"))
    });
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

fn build_row(opcode: Opcode, lines: &[&'static str], settings: &[&str]) -> Result<Row, String> {
    let setting = |name: &str| {
        settings
            .iter()
            .find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='))
    };
    let generations = setting("gen").unwrap_or("3-8");
    let (first, last) = generations
        .split_once('-')
        .unwrap_or((generations, generations));
    let generations =
        first.parse().map_err(|_| "bad gen=")?..=last.parse().map_err(|_| "bad gen=")?;
    let (flags, fields, syntax) = Default::default();
    let mut row = Row {
        opcode,
        generations,
        mask: 0,
        pattern: 0,
        inverted: 0,
        flags,
        fields,
        syntax,
        common_form: None,
    };

    let mut named = 0;
    for line in lines {
        let mask =
            add_line(&mut row, line, setting).ok_or_else(|| format!("cannot read `{line}`"))?;
        if named & mask != 0 {
            return Err(format!("`{line}` names a bit again"));
        }
        named |= mask;
    }
    row.fields.sort_by_key(|field| field.codec.phase());
    if named == u64::MAX {
        Ok(row)
    } else {
        Err(format!("nothing names the bits {:#018x}", !named))
    }
}

/// Returns the bits that the line names.
fn add_line<'a>(
    row: &mut Row,
    line: &'static str,
    setting: impl Fn(&str) -> Option<&'a str>,
) -> Option<u64> {
    if let Some(text) = line.strip_prefix("text") {
        row.syntax.extend(template::parse(
            text.trim().strip_prefix('"')?.strip_suffix('"')?,
        )?);
        return Some(0);
    }
    let mut words = line.split_whitespace();
    let keyword = words.next()?;
    let place = words.next()?;
    let (bits, value) = place.split_once('=').unwrap_or((place, "0"));
    let bits = Bits::parse(bits)?;
    let placed = |value: &str| {
        value
            .parse()
            .ok()
            .filter(|&value: &u64| value >> bits.width() == 0)
            .map(|v| bits.deposit(v))
    };
    match keyword {
        "ignore" => row.pattern |= placed(value)?,
        "fixed" | "select" => {
            row.mask |= bits.mask();
            row.pattern |= placed(if keyword == "fixed" {
                value
            } else {
                setting(words.next()?)?
            })?;
        }
        "flag" => {
            let name = words.next()?;
            row.inverted |= if name.starts_with('!') {
                bits.mask()
            } else {
                0
            };
            row.flags.push((
                bits.mask().trailing_zeros() as u8,
                Flags::from_name(name.trim_start_matches('!'))?,
            ));
        }
        "field" => row.fields.push(Field {
            bits,
            codec: Codec::from_names(words.next()?, words.next())?,
        }),
        _ => return None,
    }
    Some(bits.mask())
}
