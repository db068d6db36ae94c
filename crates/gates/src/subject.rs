//! The parts of a call that rules are matched against, and what each matcher makes of them.

use std::path::{Path, PathBuf};

use hayward_shell::Command;
use hayward_store::ledger::Call;

use crate::defaults::{self, DefaultRule};
use crate::index::Test;
use crate::{Matcher, Request, line, paths, words};

/// One part of a call that a rule may match.
pub struct Subject<'a> {
    pub what: What<'a>,
    /// Its normalised names, for `--pattern` and the defaults.
    pub groups: Vec<String>,
    pub exempt: bool,
    /// A configured rule matched it, so no default does.
    pub taken: bool,
}

pub enum What<'a> {
    Call(&'a Call),
    Command(&'a Command),
    /// Each spelling of one file.
    File(Vec<PathBuf>),
}

impl Subject<'_> {
    pub fn command(&self) -> Option<&Command> {
        if let What::Command(command) = self.what { Some(command) } else { None }
    }

    pub fn defaults(&self) -> impl Iterator<Item = DefaultRule> {
        let is_own = self.command().is_some_and(|command| command.program() == "hayward");
        self.groups.iter().flat_map(move |group| defaults::covering(group, is_own))
    }

    pub fn text(&self) -> String {
        match &self.what {
            What::Call(call) => call.line.as_ref().unwrap_or(&call.tool).clone(),
            What::Command(command) => command.words.join(" "),
            What::File(paths) => paths[0].display().to_string(),
        }
    }
}

/// The call comes first.
pub fn subjects<'a>(request: &'a Request, with_files: bool) -> Vec<Subject<'a>> {
    let subject = |what, groups, exempt| Subject { what, groups, exempt, taken: false };
    let call = request.call;
    let name = call.name.as_ref().unwrap_or(&call.tool).trim().to_lowercase();
    // Hosts differ on whether a `-` in a server's name becomes `_`.
    let mut names = vec![name.replace('-', "_"), name];
    names.dedup();
    // A shell line is known by its programs: `^bash` is not meant for every line.
    names.retain(|_| call.line.is_none());
    let mut subjects = vec![subject(What::Call(call), names, false)];
    for command in request.commands() {
        let mut groups = line::own_groups(command);
        let inspects = command.asks_for_help()
            || groups.first().is_some_and(|group| {
                defaults::is_exempt(group) || command.args().iter().any(|word| word == "-h")
            });
        groups.push(command.program().to_lowercase());
        subjects.push(subject(What::Command(command), groups, inspects));
    }
    let files = with_files.then(|| request.written()).into_iter().flatten();
    subjects.extend(files.map(|file| subject(What::File(paths::spellings(&file)), vec![], false)));
    subjects
}

/// A wrapper goes with its command, and a line of nothing but exempt commands is itself exempt.
pub fn spread_exemptions(subjects: &mut [Subject]) {
    for at in (1..subjects.len()).chain((1..subjects.len()).rev()) {
        if let [outer, inner] = &mut subjects[at - 1..=at]
            && outer.exempt != inner.exempt
            && outer.command().zip(inner.command()).is_some_and(|(a, b)| line::wraps(a, b))
        {
            (outer.exempt, inner.exempt) = (true, true);
        }
    }
    let mut commands = subjects.iter().filter(|subject| subject.command().is_some()).peekable();
    subjects[0].exempt |= commands.peek().is_some() && commands.all(|subject| subject.exempt);
}

/// The raw line, and the line with its continued lines joined.
pub fn readings(line: &str) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    let joined = line.contains("\\\n").then(|| line.replace("\\\n", "").into());
    std::iter::once(line.into()).chain(joined)
}

/// The subjects that one matcher matches, of those that are not exempt.
pub fn hits(test: &Test, subjects: &[Subject], project_root: &Path) -> Vec<usize> {
    let Test { matcher, value, words, .. } = test;
    let select = |matches: &dyn Fn(&Subject) -> bool| {
        (0..subjects.len()).filter(|at| !subjects[*at].exempt && matches(&subjects[*at])).collect()
    };
    let tool = |matches: &dyn Fn(&str) -> bool| {
        select(&|subject| matches!(subject.what, What::Call(call) if matches(&call.tool)))
    };
    match matcher {
        Matcher::Tool => tool(&|name| name.trim().eq_ignore_ascii_case(value)),
        Matcher::ToolPrefix => tool(&|name| has_prefix(name, value)),
        Matcher::Command => select(&|s| s.command().is_some_and(|c| words::is_exactly(c, words))),
        Matcher::CommandPrefix => {
            select(&|s| s.command().is_some_and(|c| words::starts_with(c, words)))
        }
        Matcher::Path => paths::Glob::new(value).map_or(Vec::new(), |glob| {
            let matches = |path: &PathBuf| glob.matches(path, project_root);
            select(&|s| matches!(&s.what, What::File(paths) if paths.iter().any(matches)))
        }),
        _ => matcher.regex(value).map_or(Vec::new(), |regex| match matcher {
            Matcher::ToolRegex => tool(&|name| regex.is_match(name)),
            Matcher::CommandRegex => select(&|subject| {
                let What::Call(Call { line: Some(line), .. }) = subject.what else { return false };
                // A match that lies in an exempt command must be found in the others as well.
                let is_in = |exempt: bool| {
                    let commands = subjects.iter().filter(|s| s.command().is_some());
                    commands.filter(|s| s.exempt == exempt).any(|s| regex.is_match(&s.text()))
                };
                readings(line).any(|line| regex.is_match(&line)) && (!is_in(true) || is_in(false))
            }),
            _ => select(&|subject| subject.groups.iter().any(|group| regex.is_match(group))),
        }),
    }
}

/// The prefix must end where a word of the name does, so that `git` does not catch `gitlab`.
fn has_prefix(name: &str, prefix: &str) -> bool {
    name.split_at_checked(prefix.len()).is_some_and(|(start, rest)| {
        let is_inside_word = start.ends_with(char::is_alphanumeric)
            && rest.starts_with(|c: char| c.is_lowercase() || c.is_numeric());
        start.eq_ignore_ascii_case(prefix) && !is_inside_word
    })
}
