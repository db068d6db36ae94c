//! Which rules a call matches. The hook, `skill-gates test` and `replay` all decide here.
//!
//! Each command of a line, the call as a whole and each file that it writes is judged alone. Every
//! configured rule that matches applies; a default applies where no configured rule does.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hayward_shell::{Command, Line};
use hayward_skills::Library;
use hayward_store::Project;
use hayward_store::ledger::Call;
use serde::Serialize;

use crate::defaults::{self, DefaultRule};
use crate::index::{Compiled, Index, Key, Test};
use crate::subject::{Subject, What, hits, readings, spread_exemptions, subjects};
use crate::{Matcher, Rules, delivery, line, literals};

pub struct Request<'a> {
    pub call: &'a Call,
    /// The call's shell line, parsed.
    pub line: Option<&'a Line>,
    pub project_root: &'a Path,
}

/// A rule that matched, and why.
#[derive(Debug, Clone, Serialize)]
pub struct Match {
    #[serde(rename = "ruleId")]
    pub rule: String,
    /// `None` for an exemption.
    pub skill: Option<String>,
    /// `default`, `override` or `custom`.
    pub source: &'static str,
    pub matcher: Matcher,
    pub value: String,
    /// The command, tool or path that it matched.
    pub matched: String,
    /// It applies only if its skill exists.
    #[serde(skip)]
    pub sleeps: bool,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// Custom rules, then overrides, each by id; then defaults.
    pub gates: Vec<Match>,
    pub exemptions: Vec<Match>,
    /// The commands that only inspect or load skills.
    pub inspecting: Vec<String>,
}

impl Request<'_> {
    /// The files that the call plainly writes, edits or removes.
    pub fn written(&self) -> Vec<PathBuf> {
        let start = Path::new(&self.call.cwd);
        let by_line = self.commands().iter().flat_map(|command| line::written(command, start));
        self.call.paths.iter().map(|path| start.join(path)).chain(by_line).collect()
    }

    pub(crate) fn commands(&self) -> &[Command] {
        self.line.map_or(&[], Line::commands)
    }
}

impl Rules {
    pub fn resolve(&self, request: &Request) -> Outcome {
        let index = self.index();
        let mut subjects = subjects(request, index.filed(Key::HasPath).next().is_some());
        let mut outcome = Outcome::default();
        outcome.inspecting.extend(subjects.iter().filter(|s| s.exempt).map(Subject::text));
        spread_exemptions(&mut subjects);

        let mut rules = candidates(&index, &subjects);
        rules.sort_by_cached_key(|rule| (!rule.exempt, defaults::find(&rule.id).is_some()));
        for rule in rules.iter().filter(|rule| !rule.disabled) {
            let mut first = None;
            for test in &rule.tests {
                for at in hits(test, &subjects, request.project_root) {
                    first.get_or_insert_with(|| configured(rule, test, &subjects[at]));
                    subjects[at].exempt = rule.exempt;
                    // An intent rule's skill comes as well as the group's.
                    subjects[at].taken |= test.matcher != Matcher::CommandRegex;
                }
            }
            if rule.exempt && subjects[0].exempt && first.is_some() {
                subjects.iter_mut().for_each(|subject| subject.exempt = true);
            } else if rule.exempt && first.is_some() {
                spread_exemptions(&mut subjects);
            }
            if rule.exempt { &mut outcome.exemptions } else { &mut outcome.gates }.extend(first);
        }

        for subject in subjects.iter().filter(|subject| !subject.exempt && !subject.taken) {
            for default in subject.defaults() {
                if !outcome.gates.iter().any(|found| found.rule == default.id) {
                    outcome.gates.extend(by_default(default, &index, subject));
                }
            }
        }
        outcome
    }

    /// The names of the skills that a recorded call needs.
    pub fn skills_for(&self, call: &Call, project: &Project, library: &Library) -> Vec<String> {
        let line = call.line.as_deref().map(Line::parse);
        let request = Request { call, line: line.as_ref(), project_root: &project.root };
        let needs = delivery::needs(&self.resolve(&request).gates, library);
        needs.into_iter().map(|need| need.name).collect()
    }
}

/// The rules that could match, by id.
fn candidates(index: &Index, subjects: &[Subject]) -> Vec<Compiled> {
    let mut offsets: BTreeSet<u32> = index.filed(Key::Always).collect();
    let mut text = String::new();
    let mut add = |part: &str| text.extend([part, "\n"]);
    for subject in subjects {
        subject.groups.iter().for_each(|group| add(group));
        match &subject.what {
            What::Call(call) => {
                add(&call.tool);
                call.line.iter().flat_map(|line| readings(line)).for_each(|line| add(&line));
            }
            What::Command(command) => {
                for word in command.args().iter().map(String::as_str).chain([""]) {
                    offsets.extend(index.filed(Key::Command(command.program(), word)));
                }
            }
            What::File(paths) => paths.iter().for_each(|path| add(&path.to_string_lossy())),
        }
    }
    text.make_ascii_lowercase();
    for literal in index.literals_in(&text) {
        offsets.extend(index.filed(Key::Literal(literal)));
    }
    let mut rules: Vec<_> = offsets.into_iter().filter_map(|at| index.rule(at)).collect();
    for rule in &mut rules {
        rule.tests.retain(|test| literals::are_in(&test.literals, &text));
    }
    rules
}

fn configured(rule: &Compiled, test: &Test, subject: &Subject) -> Match {
    let default = defaults::find(&rule.id);
    let skill = rule.skill.clone().or(default.map(|default| default.skill.to_owned()));
    Match {
        rule: rule.id.clone(),
        skill: skill.filter(|_| !rule.exempt),
        source: if default.is_some() { "override" } else { "custom" },
        matcher: test.matcher,
        value: test.value.clone(),
        matched: subject.text(),
        sleeps: rule.skill.is_none() && default.is_some_and(|default| default.sleeps),
    }
}

/// `None` where a row disables the default or replaces its pattern.
fn by_default(default: DefaultRule, index: &Index, subject: &Subject) -> Option<Match> {
    let mut rows = index.filed(Key::Id(default.id)).filter_map(|offset| index.rule(offset));
    let row = rows.find(|row| row.id == default.id).map(Compiled::rule);
    if row
        .as_ref()
        .is_some_and(|row| row.disabled || row.exempt || row.matchers.has_group_pattern())
    {
        return None;
    }
    let source = if row.is_some() { "override" } else { "default" };
    let chosen = row.and_then(|row| row.skill);
    Some(Match {
        rule: default.id.to_owned(),
        sleeps: default.sleeps && chosen.is_none(),
        skill: chosen.or_else(|| Some(default.skill.to_owned())),
        source,
        matcher: Matcher::Pattern,
        value: default.pattern(),
        matched: subject.text(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rule;

    fn sample(rng: &mut fastrand::Rng, pieces: &str, count: usize) -> String {
        let pieces: Vec<_> = pieces.split(',').collect();
        (0..rng.usize(1..count)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
    }

    #[test]
    fn the_index_never_hides_a_regex_that_matches() {
        let mut rng = fastrand::Rng::with_seed(4);
        let syntax = r"git,push,Deploy,ab,é,-f, ,\s+,.*,\b,?,+,|,(?i),(up|down),(x|),[a-c],[Gg],{2},^,$,\w,[^a],a-very-long-literal-word";
        let words = "git,push,deploy,Deploy,GIT,ab,é,-f, , ,up,down,x,c,a-very-long-literal-word";
        let mut rules = Vec::new();
        while rules.len() < 300 {
            let mut rule = Rule::new(&format!("r{:03}", rules.len()));
            rule.skill = Some("skill".into());
            rule.matchers.set(Matcher::CommandRegex, Some(&sample(&mut rng, syntax, 6)));
            rules.extend(rule.validate().is_ok().then_some(rule));
        }
        let regex =
            |rule: &Rule| regex_lite::Regex::new(rule.matchers.get(Matcher::CommandRegex).unwrap());
        let regexes: Vec<_> = rules.iter().map(|rule| (&rule.id, regex(rule).unwrap())).collect();
        let compiled = Rules::of(&rules);
        for _ in 0..60 {
            let line = sample(&mut rng, words, 8);
            let call = Call { line: Some(line.clone()), ..Call::default() };
            let request = Request { call: &call, line: None, project_root: Path::new("/") };
            let gates = compiled.resolve(&request).gates;
            let found: Vec<_> = gates.iter().map(|found| &found.rule).collect();
            let expected = regexes.iter().filter(|(_, regex)| regex.is_match(&line));
            assert_eq!(found, expected.map(|(id, _)| *id).collect::<Vec<_>>(), "{line}");
        }
    }
}
