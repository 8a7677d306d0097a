//! The vectors of `test-vectors/driven/`: shaders with a mistake that only some inputs and outputs can show.
//!
//! Each `# wrong: RIGHT => WRONG` line is one mistake. A compiler is given the wrong source, and judged by the right one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shadersim_fuzz::subject::{Abilities, Guide, Outcome, Subject};
use shadersim_fuzz::{Case, Judgement, Setup, Subjects, compile_whole};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::Emulation;

/// The verdicts on a vector.
pub struct Judged {
    pub right: Judgement,
    /// Each mistake with its verdict.
    pub wrong: Vec<(String, Judgement)>,
}

struct Miscompiler<'a> {
    sound: &'a mut dyn Subject,
    right: &'a str,
    wrong: &'a str,
}

impl Subject for Miscompiler<'_> {
    fn explore(&mut self, test: &ShaderTest, _: &Program, guide: &mut dyn Guide) -> Outcome {
        let source = test.to_string();
        assert!(source.contains(self.right), "no `{}` in\n{source}", self.right);
        let wrong = ShaderTest::parse("wrong", &source.replace(self.right, self.wrong)).unwrap();
        self.sound.explore(&wrong, &Program::compile(&wrong).unwrap(), guide)
    }

    fn abilities(&self) -> Abilities {
        self.sound.abilities()
    }
}

pub fn files() -> Vec<PathBuf> {
    super::files_below(&super::vectors("driven"), "shader_test")
}

/// The GPU is the last part of the vector's name.
pub fn judge(path: &Path, compiler: &str) -> Judged {
    let gpu = path.file_stem().unwrap().to_str().unwrap().rsplit('.').next().unwrap().parse().unwrap();
    let setup = Setup { gpu, compiler: compiler.parse().unwrap(), settings: Default::default() };
    let mut subjects = Subjects::new(Duration::from_secs(60), Emulation::default());
    let sound = subjects.get(&setup).unwrap();

    let text = std::fs::read_to_string(path).unwrap();
    let source = &text[text.find("[require]").unwrap()..];
    let (test, program) = compile_whole(&ShaderTest::parse("right", source).unwrap(), sound).unwrap();
    let judge_on = |subject: &mut dyn Subject| match Case::explore(test.clone(), program.clone(), gpu, 0, subject) {
        Ok((Some(case), outcome)) => case.judge_outcome(outcome),
        Ok((None, outcome)) => Judgement { outcome, ..Judgement::default() },
        Err(error) => panic!("{}: {error}", path.display()),
    };

    let mut judged = Judged { right: judge_on(sound), wrong: Vec::new() };
    for mistake in text.lines().filter_map(|line| line.strip_prefix("# wrong: ")) {
        let (right, wrong) = mistake.split_once(" => ").unwrap();
        judged.wrong.push((mistake.to_owned(), judge_on(&mut Miscompiler { sound, right, wrong })));
    }
    assert!(!judged.wrong.is_empty(), "{} names no mistake", path.display());
    judged
}
