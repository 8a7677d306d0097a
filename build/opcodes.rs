//! Generates `ir3::Opcode` from the `op` rows of the tables in `isa/ir3`.

use std::error::Error;
use std::fmt::Write;
use std::fs;

use crate::variant_name;

const TABLES: [&str; 9] = [
    "cat0", "cat1", "cat2", "cat3", "cat4", "cat5", "cat6", "cat7", "common",
];

pub fn generate() -> Result<String, Box<dyn Error>> {
    let mut opcodes: Vec<(String, String)> = Vec::new();
    for table in TABLES {
        let path = format!("isa/ir3/{table}.isa");
        println!("cargo::rerun-if-changed={path}");
        let mut category = "";
        let text = fs::read_to_string(&path)?;
        for line in text.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["category", number] => category = number,
                // An opcode has one row for each of its encodings.
                ["op", mnemonic, ..] if !opcodes.iter().any(|(known, _)| known == mnemonic) => {
                    opcodes.push((mnemonic.to_owned(), category.to_owned()));
                }
                _ => {}
            }
        }
    }

    let mut variants = String::new();
    let mut rows = String::new();
    for (mnemonic, category) in opcodes {
        let name = variant_name(&mnemonic);
        writeln!(variants, "/// `{mnemonic}`\n{name},")?;
        writeln!(rows, "(Opcode::{name}, {mnemonic:?}, {category}),")?;
    }
    let code = format!(
        "/// An operation.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n\
         pub enum Opcode {{\n{variants}}}\nconst OPCODES: &[(Opcode, &str, u8)] = &[\n{rows}];\n"
    );
    Ok(code)
}
