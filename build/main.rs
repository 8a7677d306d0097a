//! Turns the encoding tables in `isa/ir3` into Rust.

use std::fmt::Write;
use std::{env, fs, path::Path};

fn main() {
    let (mut variants, mut rows) = (String::new(), String::new());
    for category in 0..8 {
        let path = format!("isa/ir3/cat{category}.isa");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(&path).expect("the table exists");
        for mnemonic in text.lines().filter_map(|line| line.strip_prefix("op ")?.split_whitespace().next()) {
            let name: String = mnemonic.split(['.', '_']).map(|part| part[..1].to_uppercase() + &part[1..]).collect();
            writeln!(variants, "/// `{mnemonic}`\n{name},").unwrap();
            writeln!(rows, "(Opcode::{name}, {mnemonic:?}, {category}),").unwrap();
        }
    }
    let code = format!(
        "/// An operation.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n\
         pub enum Opcode {{ {variants} }}\nconst OPCODES: &[(Opcode, &str, u8)] = &[{rows}];"
    );
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("ir3_opcodes.rs"), code).unwrap();
}
