//! The manual says what is so: its links lead somewhere, and its commands run.

mod common;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::common::{files_below, finish, vectors};

fn root() -> PathBuf {
    vectors("..")
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = files_below(&root().join("docs"), "md")
        .into_iter()
        .chain([root().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// Blocks marked `sh` need no Mesa and no outside files. Those of a page run in order, in one
/// folder.
#[test]
fn the_marked_commands_succeed() {
    let programs = Path::new(env!("CARGO_BIN_EXE_shadersim")).parent().unwrap();
    let search_path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut blocks = 0;
    for (path, text) in pages() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["shaders", "test-vectors"] {
            symlink(root().join(name), folder.path().join(name)).unwrap();
        }
        for script in text
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
        {
            let mut shell = Command::new("sh");
            let run = finish(
                shell
                    .args(["-ec", script])
                    .env("PATH", &search_path)
                    .current_dir(&folder)
                    .stdin(Stdio::null()),
            );
            assert_eq!(
                run.code,
                Some(0),
                "{}:\n{script}{}{}",
                path.display(),
                run.stdout,
                run.stderr
            );
            blocks += 1;
        }
    }
    assert!(blocks > 0);
}

#[test]
fn every_other_command_has_only_options_that_exist() {
    for (path, text) in pages() {
        for line in text
            .lines()
            .filter_map(|line| line.strip_prefix("    shadersim "))
        {
            let mut words = line.split(" -- ").next().unwrap().split_whitespace();
            let command = words.next().unwrap();
            // Such a line belongs to a diagram.
            if line.starts_with(' ') {
                continue;
            }
            let inner = if command == "mesa" {
                words.next().unwrap()
            } else {
                ""
            };
            let help = finish(&mut common::shadersim(&format!("{command} {inner} --help")));
            for option in words
                .filter(|word| word.starts_with("--"))
                .map(|word| word.split('=').next().unwrap())
            {
                assert!(
                    help.stdout.contains(option),
                    "{}: `{command}` has no {option}",
                    path.display()
                );
            }
            assert_eq!(help.code, Some(0), "{}: {line}", path.display());
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let has_section = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| {
                    line.starts_with('#') && anchor(line.trim_start_matches(['#', ' '])) == section
                })
            };
            if !target.exists() || !section.is_empty() && !has_section() {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
