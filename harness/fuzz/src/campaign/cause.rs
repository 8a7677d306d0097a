//! Tells one bug from another.
//!
//! A hazard or a crash names its own cause. A wrong value does not, so the program is compiled again with one
//! setting changed at a time, and the cause says which change cures it. A cause depends on its program alone, never
//! on what was found before, so shards agree on it.

use shadersim_mesa::Error;

use crate::case::Case;
use crate::judgement::{Judgement, Symptom};
use crate::oracle::Oracle;
use crate::settings::{Setting, Settings};
use crate::setup::{Setup, Subjects};

/// Flags of ir3 that each take a whole family of transformations away.
const CURES: [&str; 2] = ["nofp16", "nopreamble"];

/// Why a program fails.
pub struct Cause {
    /// The same for every program that fails for this reason.
    pub name: String,
    /// How it shows.
    pub symptom: Symptom,
    /// The plainest under which it does.
    pub setup: Setup,
    /// What shows it.
    pub oracle: Oracle,
}

/// The causes of all that is wrong with a case under `stressed`, which is `plain` with further settings.
pub(super) fn diagnose(
    (case, judgement): (&Case, &Judgement),
    subjects: &mut Subjects,
    [plain, stressed]: [&Setup; 2],
    oracle: &Oracle,
) -> Result<Vec<Cause>, Error> {
    let mut causes = Vec::new();
    for symptom in judgement.symptoms() {
        let mut shows =
            |setup: &Setup| Ok::<_, Error>(case.judge(subjects, setup, oracle)?.symptoms().contains(&symptom));
        let setup = if plain == stressed || shows(plain)? { plain } else { stressed };
        let mut name = symptom.to_string();
        if matches!(symptom, Symptom::Mismatch(_)) && *oracle == Oracle::Reference {
            // Other switches move registers about, and so hide or show any bug by chance.
            if setup.settings.without(&plain.settings).iter().any(Setting::forces_spills) {
                name += " when spilling";
            }
            for flag in CURES {
                let cured = setup.with(&Settings::from_iter([Setting::ir3(flag)]));
                if cured != *setup && !shows(&cured)? {
                    name += &format!(", cured by {flag}");
                    break;
                }
            }
        }
        causes.push(Cause { name, symptom, setup: setup.clone(), oracle: oracle.clone() });
    }
    Ok(causes)
}
