#![no_main]

use hayward_skills::{Scope, Skill};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(skill) = Skill::parse(text.to_owned(), "folder", "SKILL.md".as_ref(), Scope::Project) {
        assert!(!skill.description.is_empty() && text.ends_with(skill.body()));
        skill.metadata();
        skill.flag("destructive");
    }
});
