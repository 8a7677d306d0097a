//! Turns the tables in `isa/` into the enums that the code names.

mod opcodes;
mod rules;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("ir3_opcodes.rs"), opcodes::generate()?)?;
    fs::write(folder.join("rule_ids.rs"), rules::generate()?)?;
    Ok(())
}

/// `MadF32` for `mad.f32`, and `RawSy` for `raw-sy`.
fn variant_name(name: &str) -> String {
    let capitalised = |part: &str| part[..1].to_uppercase() + &part[1..];
    name.split(['.', '_', '-']).map(capitalised).collect()
}
