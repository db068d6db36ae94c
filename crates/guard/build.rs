//! Turns `programs/*.rules` into one `match`, so that a call reads only its own program's entry.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    std::io::Write::write_all(&mut std::io::stdout(), b"cargo::rerun-if-changed=programs\n")?;
    let mut files: Vec<_> =
        fs::read_dir("programs")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.sort();
    let mut arms = String::new();
    for file in files {
        for entry in fs::read_to_string(file)?.split("\nprogram ").skip(1) {
            let (names, body) = entry.split_once('\n').ok_or("a program has no rules")?;
            let is_rule = |line: &&str| {
                !line.is_empty()
                    && !["#", "stop ", "pass ", "hold "].iter().any(|start| line.starts_with(start))
            };
            let rules: Vec<_> = body.lines().filter(is_rule).collect();
            let names: Vec<_> = names.split(' ').map(|name| format!("{name:?}")).collect();
            writeln!(arms, "{} => Some({:?}),", names.join(" | "), rules.join("\n"))?;
        }
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("programs.rs"),
        format!("match name {{\n{arms}_ => None,\n}}"),
    )?)
}
