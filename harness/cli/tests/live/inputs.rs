//! Seeded inputs drive every input of a shader, and read every output.

use std::path::Path;

use libtest_mimic::Trial;

use crate::common::driven;

pub fn trials() -> Vec<Trial> {
    let name = |path: &Path| format!("driven/{}", path.file_name().unwrap().display());
    driven::files()
        .into_iter()
        .map(|path| crate::trial(name(&path), move || only_the_mistakes_fail(&path)))
        .collect()
}

fn only_the_mistakes_fail(path: &Path) {
    let driven::Judged { right, wrong } = driven::judge(path, "mesa:26.1");
    assert!(
        right.is_pass(),
        "{:?} {:?} {:?}",
        right.observation.ending,
        right.mismatch,
        right.doubt
    );
    for (mistake, judgement) in wrong {
        assert!(
            judgement.mismatch.is_some(),
            "{mistake}: {:?} {:?}",
            judgement.observation.ending,
            judgement.doubt
        );
    }
}
