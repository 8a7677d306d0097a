//! Opens a page in Chromium.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::finish;

/// The title that a page has once a script, added to its end, has run.
pub fn title_after(page: &Path, script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("page.html");
    fs::write(&copy, fs::read_to_string(page).unwrap() + script).unwrap();
    let mut browser = Command::new("timeout");
    browser.args([
        "120",
        "chromium",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--virtual-time-budget=2000",
    ]);
    // Chromium refuses to start as root with its sandbox on.
    if fs::metadata(&copy).unwrap().uid() == 0 {
        browser.arg("--no-sandbox");
    }
    browser.arg(format!(
        "--user-data-dir={}",
        folder.path().join("profile").display()
    ));
    let run = finish(browser.arg("--dump-dom").arg(copy).stdin(Stdio::null()));
    let rest = run.stdout.split_once("<title>").expect(&run.stderr).1;
    rest.split_once("</title>").unwrap().0.to_owned()
}
