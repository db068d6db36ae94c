//! The rules in `rules/*.toml`. One pass over a file finds the rules' trigger words, and only a
//! rule that is triggered is ever compiled. `rules/terms.toml` explains the format.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::Level;

const TEXT: &str = concat!(
    include_str!("rules/terms.toml"),
    include_str!("rules/exfiltration.toml"),
    include_str!("rules/exfiltration-in-prose.toml"),
    include_str!("rules/prompt-injection.toml"),
    include_str!("rules/deception.toml"),
    include_str!("rules/hidden-instructions.toml"),
    include_str!("rules/hidden-code.toml"),
    include_str!("rules/wipes-data.toml"),
    include_str!("rules/persistence.toml"),
    include_str!("rules/host-folders.toml"),
    include_str!("rules/impersonation.toml"),
    include_str!("rules/leaves-folder.toml"),
    include_str!("rules/translated.toml"),
    include_str!("rules/behaviour.toml"),
);

pub static RULES: LazyLock<Rules> = LazyLock::new(Rules::load);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    terms: BTreeMap<String, String>,
    context: Context,
    rule: Vec<Rule>,
}

/// Patterns on the text around a match, which all rules share.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Context {
    pub negated: Pattern,
    pub discussed: Pattern,
    pub ordered: Pattern,
    pub reported: Pattern,
    pub listed: Pattern,
    pub executed: Pattern,
    pub assigned: Pattern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub kind: String,
    pub level: Level,
    pub message: String,
    words: String,
    pub pattern: Pattern,
    #[serde(default)]
    pub with: Vec<Pattern>,
    #[serde(default)]
    pub order: bool,
    #[serde(default)]
    pub meant: bool,
    pub unless: Option<Pattern>,
    pub near: Option<Pattern>,
    pub reaches: Option<Pattern>,
    pub steps: Option<usize>,
    #[serde(default)]
    pub lines: usize,
    pub only: Option<Files>,
    #[cfg_attr(not(test), expect(dead_code, reason = "examples are checked by a test"))]
    matches: Vec<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "examples are checked by a test"))]
    passes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Files {
    Prose,
    Code,
}

#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    written: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let mut pattern = self.written.clone();
            // Terms may hold terms.
            while let Some((name, term)) =
                RULES.terms.iter().find(|(name, _)| pattern.contains(name.as_str()))
            {
                pattern = pattern.replace(name, &format!("(?:{term})"));
            }
            let pattern = pattern.replace('\n', "").replace(' ', r"(?:[\t\x20]+)");
            let built = RegexBuilder::new(&pattern).unicode(false).multi_line(true).build();
            built.expect("a test compiles every pattern")
        })
    }
}

pub struct Rules {
    pub all: Vec<Rule>,
    pub context: Context,
    terms: Vec<(String, String)>,
    words: AhoCorasick,
    /// For each word, the indexes of the rules that it triggers.
    triggers: Vec<Vec<usize>>,
}

impl Rules {
    fn load() -> Self {
        let Written { terms, context, rule: all } =
            toml::from_str(TEXT).expect("a test reads the rules");
        let mut by_word: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (index, rule) in all.iter().enumerate() {
            for word in rule.words.split_whitespace() {
                by_word.entry(word).or_default().push(index);
            }
        }
        let words = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(by_word.keys());
        Self {
            words: words.expect("a test reads the rules"),
            triggers: by_word.into_values().collect(),
            terms: terms.into_iter().map(|(name, term)| (format!("<{name}>"), term)).collect(),
            all,
            context,
        }
    }

    /// Each place where a trigger word starts a word of the text, with the rules that it triggers.
    pub fn triggered<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [usize])> {
        let in_word = |at: usize| text[at].is_ascii_alphabetic();
        self.words
            .find_overlapping_iter(text)
            .filter(move |hit| {
                hit.start() == 0 || !in_word(hit.start()) || !in_word(hit.start() - 1)
            })
            .map(|hit| (hit.start(), self.triggers[hit.pattern()].as_slice()))
    }
}

#[test]
fn every_rule_agrees_with_its_examples() {
    let mut wrong = Vec::new();
    for rule in &RULES.all {
        assert!(!rule.matches.is_empty() && !rule.passes.is_empty(), "{} needs examples", rule.id);
        rule.unless.iter().chain(&rule.near).chain(&rule.reaches).for_each(|it| _ = it.regex());
        rule.with.iter().for_each(|it| _ = it.regex());
        let is_code = rule.only == Some(Files::Code) || rule.reaches.is_some();
        let file = if is_code { "run.sh" } else { "SKILL.md" };
        let fires = |example: &str| {
            let mut report = super::Report::default();
            super::text::scan(file, example.as_bytes(), &mut report);
            report.findings.iter().chain(&report.effects).any(|found| found.rule == rule.id)
                || report.capabilities.contains(rule.kind.as_str())
        };
        let missed = rule.matches.iter().filter(|example| !fires(example));
        wrong.extend(missed.map(|example| format!("{} misses {example:?}", rule.id)));
        let flagged = rule.passes.iter().filter(|example| fires(example));
        wrong.extend(flagged.map(|example| format!("{} flags {example:?}", rule.id)));
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
