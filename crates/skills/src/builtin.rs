//! The skills inside the binary: the folders under `skills/` in the repository.

use std::path::Path;

use crate::{Scope, Skill, slug};

/// For each skill its folder's name, a line end, its text and a NUL.
const JOINED: &str = include_str!(concat!(env!("OUT_DIR"), "/builtin.txt"));

fn texts() -> impl Iterator<Item = (&'static str, &'static str)> {
    JOINED.split('\0').filter_map(|entry| entry.split_once('\n'))
}

fn parse((name, text): (&str, &str)) -> Option<Skill> {
    Skill::parse(text.to_owned(), name, Path::new(""), Scope::Builtin).ok()
}

pub fn all() -> impl Iterator<Item = Skill> {
    texts().filter_map(parse)
}

pub fn find(name: &str) -> Option<Skill> {
    let key = slug(name);
    texts().find(|(folder, _)| *folder == key).and_then(parse)
}

#[test]
fn every_built_in_skill_is_readable_and_named_as_its_folder() {
    for (folder, _) in texts() {
        assert_eq!(find(folder).map(|skill| skill.name).as_deref(), Some(folder));
    }
}
