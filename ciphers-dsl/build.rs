//! Generates the parser, and the list of built-in files.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new()
        .use_cargo_dir_conventions()
        .emit_rerun_directives(true)
        .process()?;

    println!("cargo::rerun-if-changed=library");
    let mut names = Vec::new();
    for entry in fs::read_dir("library")? {
        let name = entry?.file_name().into_string().ok();
        names.extend(name.filter(|name| name.ends_with(".tc")));
    }
    names.sort();
    let entries = names.iter().map(|name| {
        format!(r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/library/", {name:?}))),"#)
    });
    let list = format!("&[{}]", entries.collect::<String>());
    fs::write(Path::new(&env::var("OUT_DIR")?).join("library.rs"), list)?;
    Ok(())
}
