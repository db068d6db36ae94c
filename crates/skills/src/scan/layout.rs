//! Hazards in a skill's shape rather than its text: links, paths, its name, compiled programs.

use std::path::{Component, Path};

use super::{Finding, Level, Report};
use crate::paths::stays_inside;
use crate::tree::{Item, Kind, Tree};
use crate::{Skill, builtin};

pub fn check(tree: &Tree, skill: Option<&Skill>, report: &mut Report) {
    for item in tree.items() {
        let found = |rule, kind, level, message, excerpt: &Path| Finding {
            rule,
            kind,
            level,
            file: item.path.display().to_string(),
            line: 1,
            message,
            excerpt: excerpt.display().to_string(),
        };
        if !stays_inside(&item.path) {
            let message = "has a path that leaves the skill's folder";
            report.add(found(
                "path-escape",
                "leaves-folder",
                Level::Dangerous,
                message,
                &item.path,
            ));
        } else if item.kind == Kind::Link && item.linked_path().is_none() {
            let message = "links to something outside the skill's folder";
            report.add(found(
                "link-escape",
                "leaves-folder",
                Level::Dangerous,
                message,
                item.target(),
            ));
        } else if is_program(item) {
            let message = "is a compiled program, which cannot be scanned";
            report.add(found(
                "compiled-program",
                "hidden-code",
                Level::Caution,
                message,
                &item.path,
            ));
        }
    }
    skill.into_iter().for_each(|skill| check_name(skill, report));
}

fn check_name(skill: &Skill, report: &mut Report) {
    let name = skill.name.replace('\\', "/");
    let leaves = |part| matches!(part, Component::ParentDir | Component::RootDir);
    let (rule, kind, message) = if Path::new(&name).components().any(leaves) {
        ("name-escape", "leaves-folder", "has a name that is a path out of the skills folder")
    } else if builtin::find(&skill.key).is_some_and(|own| own.text != skill.text) {
        ("built-in-name", "impersonation", "takes the name of one of Hayward's own skills")
    } else {
        return;
    };
    report.add(Finding {
        rule,
        kind,
        level: Level::Dangerous,
        file: skill.file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        line: skill.text.lines().position(|line| line.starts_with("name")).unwrap_or(0) + 1,
        message,
        excerpt: skill.name.clone(),
    });
}

/// ELF, Mach-O, Windows or Python bytecode.
fn is_program(item: &Item) -> bool {
    matches!(
        item.bytes.as_slice(),
        [0x7f, b'E', b'L', b'F', ..]
            | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
            | [b'M', b'Z', 0x90, 0, ..]
    ) || item.path.extension().is_some_and(|ending| ending == "pyc")
}
