//! Follows a page from top to bottom in an empty folder.
//!
//! A `tc` block that starts with `// NAME.tc` is added to that file, and any other must pass `check`
//! by itself. In a `console` block, each line after a command must be part of its output.

use std::fs;
use std::path::Path;

use crate::{in_project, transom};

fn save(folder: &Path, block: &str) {
    let title = block
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("// "));
    match title
        .and_then(|title| title.split([',', ' ']).next())
        .filter(|name| name.ends_with(".tc"))
    {
        Some(name) => {
            let earlier = fs::read_to_string(folder.join(name)).unwrap_or_default();
            fs::write(folder.join(name), earlier + block).unwrap();
            if !block.contains("\ntest ") {
                return;
            }
            assert_is_sound(folder, name);
        }
        None => {
            fs::write(folder.join("example.tc"), block).unwrap();
            assert_is_sound(folder, "example.tc");
        }
    }
}

fn assert_is_sound(folder: &Path, name: &str) {
    let output = transom(folder, &format!("check {name}"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaints.is_empty(),
        "{complaints}"
    );
}

fn perform(folder: &Path, block: &str) {
    for exchange in block.split("$ transom ").skip(1) {
        let (arguments, expected) = exchange.split_once('\n').unwrap();
        let output = transom(folder, arguments);
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let code = if expected.starts_with("error") { 2 } else { 0 };
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{shown}");
        assert!(
            expected.lines().all(|line| shown.contains(line)),
            "{arguments}\n{shown}"
        );
    }
}

fn follow(page: &str) {
    let (folder, text) = (
        tempfile::tempdir().unwrap(),
        fs::read_to_string(in_project(page)).unwrap(),
    );
    assert!(text.contains("```console"));
    for block in text.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("tc", block) => save(folder.path(), block),
            ("console", block) => perform(folder.path(), block),
            _ => {}
        }
    }
}

#[test]
fn language() {
    follow("docs/language.md");
}

#[test]
fn new_cipher() {
    follow("docs/new-cipher.md");
}

#[test]
fn netlists() {
    follow("docs/netlists.md");
}
