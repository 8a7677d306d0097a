//! The vectors of `test-vectors/driven/`: shaders with a mistake that only some inputs and outputs
//! can show.
//!
//! Each `# wrong: RIGHT => WRONG` line is one mistake. A compiler is given the wrong source, and
//! judged by the right one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shadersim_backend::{Backend, Emulation};
use shadersim_glsl::ShaderTest;
use shadersim_judge::{Backends, Case, Judgement, Setup, compile_whole};

use self::miscompiler::Miscompiler;

#[path = "../../../judge/tests/common/miscompiler.rs"]
mod miscompiler;

/// The verdicts on a vector.
pub struct Judged {
    pub right: Judgement,
    /// Each mistake with its verdict.
    pub wrong: Vec<(String, Judgement)>,
}

pub fn files() -> Vec<PathBuf> {
    super::files_below(&super::vectors("driven"), "shader_test")
}

/// The GPU is the last part of the vector's name.
pub fn judge(path: &Path, compiler: &str) -> Judged {
    let gpu = path
        .file_stem()
        .unwrap()
        .to_str()
        .unwrap()
        .rsplit('.')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let setup = Setup {
        gpu,
        compiler: compiler.parse().unwrap(),
        settings: Default::default(),
    };
    let mut backends = Backends::new(Duration::from_secs(60), Emulation::default());
    let sound = backends.get(&setup).unwrap();

    let text = std::fs::read_to_string(path).unwrap();
    let source = &text[text.find("[require]").unwrap()..];
    let (test, program) =
        compile_whole(&ShaderTest::parse("right", source).unwrap(), sound).unwrap();
    let judge_on = |backend: &mut dyn Backend| match Case::explore(
        test.clone(),
        program.clone(),
        gpu,
        0,
        backend,
    ) {
        Ok((Some(case), observation)) => case.judge_observation(observation),
        Ok((None, observation)) => Judgement {
            observation,
            ..Judgement::default()
        },
        Err(error) => panic!("{}: {error}", path.display()),
    };

    let mut judged = Judged {
        right: judge_on(sound),
        wrong: Vec::new(),
    };
    for mistake in text
        .lines()
        .filter_map(|line| line.strip_prefix("# wrong: "))
    {
        let (right, wrong) = mistake.split_once(" => ").unwrap();
        judged.wrong.push((
            mistake.to_owned(),
            judge_on(&mut Miscompiler {
                sound,
                right,
                wrong,
            }),
        ));
    }
    assert!(
        !judged.wrong.is_empty(),
        "{} names no mistake",
        path.display()
    );
    judged
}
