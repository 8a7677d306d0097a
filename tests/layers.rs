//! The library's rooms depend on each other in one direction only.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// Whether some path in the code begins with this room, or passes through it.
fn mentions(code: &str, room: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    lines.any(|line| {
        let pattern = format!("{room}::");
        line.match_indices(&pattern)
            .any(|(start, _)| !line[..start].ends_with(is_in_word))
    })
}

#[test]
fn no_room_imports_one_above_it() {
    let forbidden: [(&str, &[&str]); 7] = [
        ("machine", &["gpu", "ir3", "pp"]),
        ("ir3", &["gpu", "pp"]),
        ("pp", &["gpu", "ir3"]),
        ("ir3/semantics", &["check", "exec"]),
        ("pp/semantics", &["check", "exec"]),
        ("ir3/check", &["exec"]),
        ("pp/check", &["exec"]),
    ];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert!(mentions(
        &fs::read_to_string(source.join("ir3/exec/operands.rs")).unwrap(),
        "semantics"
    ));

    let mut breaches = Vec::new();
    for (room, others) in forbidden {
        for entry in WalkDir::new(source.join(room)) {
            let path = entry.unwrap().into_path();
            if path.is_dir() {
                continue;
            }
            let code = fs::read_to_string(&path).unwrap();
            for other in others.iter().filter(|other| mentions(&code, other)) {
                breaches.push(format!("{} uses {other}", path.display()));
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}
