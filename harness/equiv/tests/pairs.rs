//! Runs `test-vectors/proofs/NAME.GPU.pairs`. `test-vectors/README.md` describes their form.

use std::fs;
use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use pretty_assertions::assert_eq;
use shadersim::{BoundShader, Gpu};
use shadersim_equiv::prove;

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-vectors/proofs");
    let mut trials = Vec::new();
    for entry in fs::read_dir(root).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let gpu: Gpu = name.rsplit('.').next().unwrap().parse().unwrap();
        let text = fs::read_to_string(&path).unwrap();
        let mut sections = text.split("\n=== ");
        let original = sections.next().unwrap();
        for section in ["proved: against itself\n"].into_iter().chain(sections) {
            let (title, edits) = section.split_once('\n').unwrap();
            let (verdict, _) = title.split_once(':').unwrap();
            let [verdict, original, edits] = [verdict, original, edits].map(str::to_owned);
            let run = move || judge(gpu, &original, &edited(&original, &edits)?, &verdict);
            trials.push(Trial::test(format!("{name}: {title}"), run));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// Puts each run of `+` lines in the place of the `-` lines before it.
fn edited(original: &str, edits: &str) -> Result<String, Failed> {
    let mut text = format!("\n{original}\n");
    let lines = Vec::from_iter(edits.lines().filter(|line| !line.is_empty()));
    for hunk in lines.chunk_by(|one, next| !(one.starts_with('+') && next.starts_with('-'))) {
        let [mut old, mut new] = [(); 2].map(|()| "\n".to_owned());
        for line in hunk {
            match line.split_at(1) {
                ("-", rest) => old += &format!("{}\n", rest.trim()),
                ("+", rest) => new += &format!("{}\n", rest.trim()),
                _ => return Err(format!("`{line}` is no edit").into()),
            }
        }
        if text.matches(&old).count() != 1 {
            return Err(format!("these lines are not there exactly once:{old}").into());
        }
        text = text.replace(&old, &new);
    }
    Ok(text)
}

fn judge(gpu: Gpu, a: &str, b: &str, verdict: &str) -> Result<(), Failed> {
    let shaders = [
        BoundShader::assemble(gpu, a)?,
        BoundShader::assemble(gpu, b)?,
    ];
    let Err(unproved) = prove((&shaders[0]).into(), (&shaders[1]).into()) else {
        assert_eq!("proved", verdict);
        return Ok(());
    };
    assert_eq!(
        serde_json::to_value(unproved.obstacle)?,
        verdict,
        "{unproved}"
    );
    if let Some(marked) = b.lines().position(|line| line.ends_with("; culprit")) {
        let line = unproved
            .culprit()
            .and_then(|index| shaders[1].source_line(index));
        assert_eq!(line, Some(marked + 1), "{unproved}\n{b}");
    }
    Ok(())
}
