//! No damaged listing, log or dump causes a panic.

use std::fs;
use std::path::Path;

use rand::seq::IndexedRandom;
use shadersim_input::{Hints, InputPath, Item, items};
use shadersim_seeds::{damaged, for_each_seed};
use walkdir::WalkDir;

fn vectors(folder: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-vectors");
    let mut samples = Vec::new();
    for entry in WalkDir::new(root.join(folder)).sort_by_file_name() {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            samples.push(fs::read(entry.path()).unwrap());
        }
    }
    samples
}

/// Reads damaged copies of some vectors as a command would, and returns how many shaders could
/// still be checked.
fn checked_after_damage(folder: &str) -> usize {
    let samples = vectors(folder);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut checked = 0;
    for_each_seed(1000, |rng| {
        fs::write(file.path(), damaged(rng, &samples)).unwrap();
        let gpu = ["a307", "a630", "a750"]
            .choose(rng)
            .unwrap()
            .parse()
            .unwrap();
        let hints = Hints {
            gpu,
            ..Hints::default()
        };
        for item in items(InputPath::named(file.path()), &hints).flat_map(|parse| parse()) {
            if let Item::Shader(listed) = item {
                let shader = listed.shader;
                assert_eq!(
                    shader.listing().instructions().len(),
                    shader.instruction_count()
                );
                checked += usize::from(shader.check().is_ok());
            }
        }
    });
    checked
}

#[test]
fn damaged_pasted_listings() {
    assert!(checked_after_damage("ir3") > 50);
}

#[test]
fn damaged_logs_and_dumps() {
    assert!(checked_after_damage("ir3/logs") > 100);
}
