//! What each mistake in the `mistakes` folder is answered with. A line of `===` starts a case.

use crate::{check_text, complaints, files_in};

#[test]
fn mistakes() {
    for path in files_in("tests/language/mistakes", "txt") {
        let cases = std::fs::read_to_string(&path).unwrap();
        let answers = cases.split("=== ").skip(1).map(|case| {
            let (title, text) = case.split_once('\n').unwrap();
            let answer = complaints(check_text(text));
            assert_ne!(answer, "", "{title}");
            format!("=== {title}\n{answer}\n\n")
        });
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::assert_snapshot!(name, answers.collect::<String>());
    }
}
