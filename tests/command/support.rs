//! Runs the command in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A small cipher with a warm-up, cheap enough to run encrypted.
pub const TOY: &str = "\
const WARM_UP = 8;
fn clock(mut s: [bit; 8]) -> bit {
    let z = s[0] ^ s[3];
    s = s[1..8] ++ [z ^ s[2] & s[5]];
    return z;
}
cipher toy(secret key: [u8; 1], public nonce: [u8; 1]) -> bit {
    var s = split_le(key ^ nonce, bit);
    for t in 0..WARM_UP { clock(mut s); }
    stream t { emit clock(mut s); }
}
";

/// Adds two words of two bits, in Bristol Fashion.
pub const ADDER: &str =
    "4 8\n2 2 2\n1 2\n\n2 1 0 2 4 AND\n2 1 1 3 5 XOR\n2 1 0 2 6 XOR\n2 1 4 5 7 XOR\n";

pub struct Folder(TempDir);

pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// Holds `toy.tc` and `adder.txt`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("toy.tc", TOY);
        folder.write("adder.txt", ADDER);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The folder is also the home and the cache, so no calibration of this machine is seen.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_transom"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command
            .env("HOME", self.0.path())
            .env("XDG_CACHE_HOME", self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> Ended {
        let output = self.command(arguments).output().unwrap();
        Ended {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Ended {
        let ended = self.run(arguments);
        assert_eq!(
            ended.code,
            Some(code),
            "{arguments}\n{}{}",
            ended.stdout,
            ended.stderr
        );
        assert!(
            !ended.stderr.contains("panicked"),
            "{arguments}\n{}",
            ended.stderr
        );
        ended
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let ended = self.exits(0, &format!("{arguments} --json"));
        let object: Value = serde_json::from_str(&ended.stdout).unwrap();
        assert_eq!(object["schema"], 1);
        object
    }

    /// The first error of a command that must exit with 2 and mention `words`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &str) -> Value {
        let ended = self.exits(2, &format!("{arguments} --json"));
        assert!(
            ended.stderr.contains(words),
            "{arguments}\n{}",
            ended.stderr
        );
        let object: Value = serde_json::from_str(&ended.stdout).unwrap();
        assert_eq!(object["schema"], 1);
        assert!(object["errors"][0]["message"].is_string());
        object["errors"][0].clone()
    }
}

pub fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}
