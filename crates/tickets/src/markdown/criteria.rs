//! Gathers list items into criteria, with the proofs that are written under them.

use super::fields::{Key, field};
use super::values::{code_span, commands, without_prompt};
use crate::{Criterion, Proof};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Acceptance,
    DefinitionOfDone,
    Loose,
}

#[derive(Default)]
pub struct Criteria {
    pub items: Vec<(Place, Criterion)>,
    /// The indentation of the item that later lines may continue.
    pub open: Option<usize>,
    /// A proof that later lines may continue, with its text so far.
    proof: Option<(Key, String)>,
    code: Vec<String>,
}

impl Criteria {
    pub fn start(&mut self, place: Place, indent: usize, text: &str) {
        self.close();
        let numbered = text.strip_prefix('#').and_then(|rest| rest.split_once(' '));
        let numbered = numbered.filter(|(number, _)| number.parse::<u32>().is_ok());
        let text = numbered.map_or(text, |(_, text)| text);
        self.items.push((place, Criterion { text: String::new(), proofs: Vec::new() }));
        self.open = Some(indent);
        self.add_text(text);
    }

    /// A wrapped line continues an open proof, or else the criterion.
    pub fn add_text(&mut self, text: &str) {
        match &mut self.proof {
            Some((key, value)) if *key == Key::Observe || is_unfinished(value) => {
                if *key != Key::Observe && value.ends_with('\\') {
                    value.pop();
                }
                return join(value, text);
            }
            _ => self.end_proof(),
        }
        let inline = inline_proof(text);
        let before = inline.map_or(text, |(before, ..)| before);
        if let Some((_, criterion)) = self.items.last_mut() {
            let whole = before.is_empty() && criterion.text.is_empty();
            join(&mut criterion.text, if whole { text } else { before });
        }
        if let Some((_, key, value)) = inline {
            self.add_proof(key, value);
        }
    }

    pub fn add_proof(&mut self, key: Key, value: &str) {
        self.end_proof();
        self.proof = Some((key, value.to_owned()));
    }

    /// A nested bullet: one more command of a `Check:` list, or more of the criterion.
    pub fn add_bullet(&mut self, text: &str) {
        match &self.proof {
            Some((key, value)) if value.is_empty() || text.starts_with('`') => {
                self.add_proof(*key, text);
            }
            _ => {
                self.end_proof();
                self.add_text(text);
            }
        }
    }

    pub fn add_code(&mut self, line: &str) {
        if self.proof.as_ref().is_some_and(|(_, value)| value.is_empty()) {
            self.code.push(line.to_owned());
        }
    }

    pub fn end_code(&mut self) {
        if !self.code.is_empty() {
            self.end_proof();
        }
    }

    /// Whether the last line was `Check:` with its command still to come.
    pub fn awaits_command(&self) -> bool {
        self.proof.as_ref().is_some_and(|(_, value)| value.is_empty())
    }

    pub fn close(&mut self) {
        self.end_proof();
        self.open = None;
    }

    fn end_proof(&mut self) {
        let code = std::mem::take(&mut self.code);
        let (Some((key, value)), Some((_, criterion))) = (self.proof.take(), self.items.last_mut())
        else {
            return;
        };
        let values = match key {
            _ if !code.is_empty() => vec![script(&code)],
            Key::Observe => vec![value],
            _ => commands(&value),
        };
        let proof = match key {
            Key::Check => Proof::Check,
            Key::Holds => Proof::Holds,
            _ => Proof::Observe,
        };
        criterion.proofs.extend(values.into_iter().filter(|value| !value.is_empty()).map(proof));
    }
}

/// A code span may wrap, but only over so much text: each line looks at all of it again.
fn is_unfinished(command: &str) -> bool {
    command.is_empty()
        || command.ends_with(['\\', '|'])
        || command.ends_with("&&")
        || (command.len() < 2000 && command.starts_with('`') && code_span(command).is_none())
}

fn join(text: &mut String, more: &str) {
    let wraps_unspaced = |letter: char| letter >= '\u{2e80}';
    let spaced =
        text.ends_with(' ') || (text.ends_with(wraps_unspaced) && more.starts_with(wraps_unspaced));
    if !text.is_empty() && !more.is_empty() && !spaced {
        text.push(' ');
    }
    text.push_str(more);
}

/// A fenced block without its margin. If it shows prompts, the other lines are output.
fn script(lines: &[String]) -> String {
    let filled = || lines.iter().filter(|line| !line.trim().is_empty());
    let margin = filled().map(|line| line.len() - line.trim_ascii_start().len()).min();
    let prompts = filled().next().is_some_and(|line| line.trim_start().starts_with("$ "));
    let lines = lines.iter().map(|line| line.get(margin.unwrap_or(0)..).unwrap_or_default());
    let mut continues = false;
    let typed = lines.filter(|line| {
        let keep = !prompts || continues || line.starts_with("$ ");
        continues = keep && line.ends_with('\\');
        keep
    });
    typed.map(without_prompt).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// ``It works. Check: `make test` ``. Only a code span makes it a proof: `check:` is common prose.
fn inline_proof(text: &str) -> Option<(&str, Key, &str)> {
    text.match_indices([':', '：']).take(8).find_map(|(colon, _)| {
        let name = text[..colon].trim_end_matches(['*', '_', ' ']);
        let before = name.trim_end_matches(char::is_alphabetic).trim_end_matches(['*', '_']);
        let found = field(&text[before.len()..])?;
        let before = before.trim_end();
        let set_apart = !before.ends_with(char::is_alphanumeric)
            || found.whole.trim_start_matches(['*', '_']).starts_with(char::is_uppercase);
        (found.key.is_proof() && set_apart && found.value.starts_with('`')).then(|| {
            (before.trim_end_matches([' ', '(', '（', '—', '-', ',', ';']), found.key, found.value)
        })
    })
}
