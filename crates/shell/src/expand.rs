//! Expands words as the shell does: braces, `~`, variables, substitutions, splitting and globs.

use std::rc::Rc;

use crate::parse::documents;
use crate::syntax::{Index, Operation, Parameter, Part, Word};
use crate::walk::Walk;
use crate::{FOUND_LIMIT, HOLE, Stream, braces, is_known, pattern};

/// The name that `<(...)` expands to.
pub const PIPE: &str = "/dev/fd/63";

/// Trimming tries every cut, so it is left to values of a path's length.
const TRIM_LIMIT: usize = 4_096;

/// One word on its way out: its text, and the stretches of it in which wildcards are live.
#[derive(Default)]
struct Field {
    text: String,
    wild: Vec<std::ops::Range<usize>>,
    /// Quotes keep even an empty word.
    kept: bool,
}

impl Field {
    fn push(&mut self, text: &str, quoted: bool) {
        if !quoted && text.contains(['*', '?', '[', '(']) {
            self.wild.push(self.text.len()..self.text.len() + text.len());
        }
        self.text += text;
        self.kept |= quoted || !text.is_empty();
    }

    fn pattern(&self) -> String {
        let (mut pattern, mut done) = (String::new(), 0);
        for range in &self.wild {
            pattern += &pattern::escape(&self.text[done..range.start]);
            pattern += &self.text[range.clone()];
            done = range.end;
        }
        pattern + &pattern::escape(&self.text[done..])
    }
}

struct Fields {
    done: Vec<Field>,
    open: Field,
    splits: bool,
    /// `IFS`, if the line has set it.
    separators: Option<String>,
}

impl Fields {
    fn new(splits: bool) -> Self {
        Self { done: Vec::new(), open: Field::default(), splits, separators: None }
    }

    fn cut(&mut self) {
        if !self.splits {
            self.open.push(" ", true);
        } else if self.open.kept {
            self.done.push(std::mem::take(&mut self.open));
        }
    }

    fn value(&mut self, value: &str, quoted: bool) {
        if quoted || !self.splits {
            return self.open.push(value, quoted);
        }
        let separators = self.separators.clone();
        let separators = separators.as_deref().unwrap_or(" \t\n");
        for (position, piece) in value.split(|letter| separators.contains(letter)).enumerate() {
            if position > 0 {
                self.cut();
            }
            self.open.push(piece, false);
        }
    }
}

impl Walk<'_> {
    pub fn words(&mut self, words: &[Word]) -> Vec<String> {
        let separators = self.scope.variables.get("IFS").map(|set| set.concat());
        let separators = separators.filter(|set| !set.is_empty() && is_known(set));
        let mut fields = Fields { separators, ..Fields::new(true) };
        for word in words {
            let forms = braces::expand(word);
            for form in forms.as_deref().unwrap_or(std::slice::from_ref(word)) {
                self.parts(form, &mut fields);
                fields.cut();
            }
        }
        let mut expanded = Vec::with_capacity(fields.done.len());
        for field in fields.done {
            let is_glob = !field.wild.is_empty()
                && field.text != "["
                && is_known(&field.text)
                && self.is_here();
            match is_glob.then(|| self.glob(&field.pattern())).flatten() {
                Some(paths) if !paths.is_empty() => {
                    self.found.extend(paths.iter().cloned());
                    expanded.extend(paths);
                }
                _ => expanded.push(field.text),
            }
        }
        self.spend(expanded.len() * 32);
        expanded
    }

    fn glob(&mut self, glob: &str) -> Option<Vec<String>> {
        let mut paths = self.world.glob(&self.scope.cwd, glob)?;
        let (folder, name) = glob.split_at(glob.rfind('/').map_or(0, |slash| slash + 1));
        if self.scope.globs_hidden && name.starts_with('*') {
            paths.extend(self.world.glob(&self.scope.cwd, &format!("{folder}.{name}"))?);
        }
        Some(paths)
    }

    /// Expands without splitting or globbing, as in an assignment.
    pub fn string(&mut self, word: &Word) -> String {
        self.unsplit(word).text
    }

    pub fn pattern(&mut self, word: &Word) -> String {
        self.unsplit(word).pattern()
    }

    fn unsplit(&mut self, word: &Word) -> Field {
        let mut fields = Fields::new(false);
        self.parts(word, &mut fields);
        fields.open
    }

    /// The stream behind `<(...)`.
    pub fn piped(&mut self, word: &Word) -> Option<Stream> {
        let [Part::Pipe(script)] = word.as_slice() else { return None };
        Some(self.capture(|walk| walk.subshell(|walk| walk.script(script))).1)
    }

    fn parts(&mut self, word: &Word, fields: &mut Fields) {
        for (position, part) in word.iter().enumerate() {
            match part {
                Part::Bare(text) if position == 0 && text.starts_with('~') => {
                    self.tilde(text, fields)
                }
                Part::Bare(text) => fields.open.push(text, false),
                Part::Quoted(text) if self.spend(text.len()) => fields.open.push(text, true),
                Part::Quoted(_) => {}
                Part::Parameter { parameter, quoted } => self.parameter(parameter, *quoted, fields),
                Part::Output { script, quoted } => {
                    let (_, output) =
                        self.capture(|walk| walk.subshell(|walk| walk.script(script)));
                    let text = self.world.text(&output);
                    if self.spend(text.len()) {
                        let room = FOUND_LIMIT.saturating_sub(self.found.len());
                        self.found.extend(text.lines().take(room).map(str::to_owned));
                        fields.value(text.trim_end_matches('\n'), *quoted);
                    }
                }
                Part::Pipe(script) => {
                    self.pipe = self.capture(|walk| walk.subshell(|walk| walk.script(script))).1;
                    fields.open.push(PIPE, true);
                }
                Part::Document { body, strips_tabs } => {
                    let mut rest = &**body;
                    while let Some(lines) = documents::lines(&mut rest, *strips_tabs)
                        && self.spend(lines.len() * 16)
                    {
                        self.parts(&lines, fields);
                    }
                }
                Part::Unknown(inner) => {
                    self.string(inner);
                    fields.open.push(&HOLE.to_string(), true);
                }
            }
        }
    }

    fn tilde(&mut self, text: &str, fields: &mut Fields) {
        let (user, rest) = text[1..].split_at(text[1..].find('/').unwrap_or(text.len() - 1));
        let home = match user {
            "" => self.variable("HOME").map(|home| home.concat()),
            "+" => Some(self.scope.cwd.clone()),
            _ => None,
        };
        // Where the home is not known, `~` says more to a reader than a hole would.
        fields
            .open
            .push(&home.unwrap_or_else(|| if user.is_empty() { '~' } else { HOLE }.into()), true);
        fields.open.push(rest, false);
    }

    /// The variable's elements; none if it is known to be unset.
    pub fn variable(&mut self, name: &str) -> Option<Rc<[String]>> {
        let one = |value: String| Some([value].into());
        if let Some(values) = self.scope.variables.get(name) {
            return Some(values.clone());
        }
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => Some(self.scope.arguments.as_ref()?.get(1..)?.into()),
            (_, Ok(position)) => {
                one(self.scope.arguments.as_ref()?.get(position).cloned().unwrap_or_default())
            }
            ("PWD", _) => one(self.scope.cwd.clone()),
            ("OLDPWD", _) => one(self.scope.earlier_folder.clone()?),
            _ if self.is_here() => one(self.world.variable(name)?),
            _ => None,
        }
    }

    fn parameter(
        &mut self,
        Parameter { name, index, operation }: &Parameter,
        quoted: bool,
        fields: &mut Fields,
    ) {
        let all = self.variable(name);
        let unknown = [HOLE.to_string()];
        let values = match (&all, index) {
            (None, _) => &unknown[..],
            (Some(all), Index::At(position)) if name != "@" && name != "*" => {
                all.get(*position..=*position).unwrap_or_default()
            }
            (Some(all), _) => all,
        };
        let is_empty = values.iter().all(String::is_empty);
        let trim = match operation {
            // A variable that is not in the environment is most likely unset, so its default is meant.
            Operation::Default(word) if is_empty || all.is_none() => {
                return fields.value(&self.string(word), quoted);
            }
            Operation::Alternative(word) if !is_empty => {
                return fields.value(&self.string(word), quoted);
            }
            Operation::Alternative(_) => return fields.value("", quoted),
            Operation::Trim { pattern, from_end, longest } => {
                Some((self.pattern(pattern), *from_end, *longest))
            }
            Operation::Replace { pattern, with, times } => {
                let (old, new) = (pattern::literal(&self.pattern(pattern)), self.string(with));
                let replaced = match (values, old) {
                    ([value], Some(old))
                        if [value, &old, &new].iter().all(|text| text.len() <= TRIM_LIMIT)
                            && !old.is_empty()
                            && !old.starts_with(['#', '%'])
                            && is_known(&old) =>
                    {
                        value.replacen(&old, &new, *times)
                    }
                    _ => HOLE.into(),
                };
                if self.spend(replaced.len()) {
                    fields.value(&replaced, quoted);
                }
                return;
            }
            Operation::Default(_) | Operation::None => None,
        };
        for (position, value) in values.iter().enumerate() {
            if !self.spend(value.len()) {
                return;
            }
            if position > 0 {
                fields.cut();
            }
            match &trim {
                Some((pattern, from_end, longest)) => fields.value(
                    trimmed(value, pattern, *from_end, *longest).unwrap_or(&unknown[0]),
                    quoted,
                ),
                None => fields.value(value, quoted),
            }
        }
    }
}

fn trimmed<'a>(value: &'a str, pattern: &str, from_end: bool, longest: bool) -> Option<&'a str> {
    if value.len() > TRIM_LIMIT || !is_known(value) || !is_known(pattern) {
        return None;
    }
    let cuts = (0..=value.len()).filter_map(|cut| value.split_at_checked(cut));
    let sides = cuts.map(|(start, end)| if from_end { (end, start) } else { (start, end) });
    let mut kept = sides.filter(|(cut, _)| pattern::matches(pattern, cut)).map(|(_, kept)| kept);
    Some(if from_end == longest { kept.next() } else { kept.next_back() }.unwrap_or(value))
}
