//! Joins every `skills/*/SKILL.md` into one text, so that adding a built-in skill is adding a folder.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../skills");
    let mut folders: Vec<PathBuf> =
        fs::read_dir("../../skills")?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    folders.sort();
    let mut joined = String::new();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        joined += &format!("{name}\n{}\0", fs::read_to_string(folder.join("SKILL.md"))?);
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("builtin.txt"), joined)
}
