//! Follows control flow. Where a condition is not known, every branch is followed.

use std::mem::replace;
use std::rc::Rc;

use crate::scope::{Flow, Scope};
use crate::syntax::{Assignment, Link, Node, Redirect, Script, Value, Word};
use crate::{
    Command, HOLE, Place, Source, Stream, Unread, World, Write, is_known, join_path, parse, pattern,
};

/// Whether a command succeeds, if that is known.
pub type Status = Option<bool>;

const DEPTH_LIMIT: usize = 120;
/// Counted in bytes of expanded text, with [`STEP`] for each command.
const WORK_LIMIT: usize = 192 << 20;
const STEP: usize = 256;
/// A loop is followed once, with an unknown item, when it and those around it have more rounds.
const ROUND_LIMIT: usize = 100_000;
const PIPELINE_LIMIT: usize = 100;

pub struct Walk<'w> {
    pub world: &'w mut dyn World,
    pub scope: Scope,
    pub stdin: Stream,
    /// Collects standard output while it is piped, captured or redirected.
    pub captured: Option<Vec<Source>>,
    pub certain: bool,
    /// What `read` has not yet taken from standard input.
    pub unread_input: Option<std::vec::IntoIter<String>>,
    /// The words of the command being expanded that nobody typed.
    pub found: Vec<String>,
    /// Where the latest `cd` that failed was going.
    pub missing_folder: Option<String>,
    /// The output of the latest `<(...)`.
    pub pipe: Stream,
    depth: usize,
    work: usize,
    rounds: usize,
}

impl<'w> Walk<'w> {
    pub fn new(world: &'w mut dyn World, cwd: &str) -> Self {
        Self {
            world,
            scope: Scope { cwd: cwd.to_owned(), ..Scope::default() },
            stdin: Stream::default(),
            captured: None,
            certain: true,
            unread_input: None,
            found: Vec::new(),
            missing_folder: None,
            pipe: Stream::default(),
            depth: 0,
            work: 0,
            rounds: 1,
        }
    }

    pub fn below(world: &'w mut dyn World, parent: &Command) -> Self {
        let mut walk = Self::new(world, &parent.cwd);
        walk.scope.place = parent.place.clone();
        walk.certain = parent.certain;
        walk.depth = DEPTH_LIMIT / 2;
        walk
    }

    pub fn is_here(&self) -> bool {
        self.scope.place == Place::Here
    }

    /// Counts work done, and says whether more may be done.
    pub fn spend(&mut self, work: usize) -> bool {
        if self.work <= WORK_LIMIT && self.work + work > WORK_LIMIT {
            self.world.unread(Unread::TooLong);
        }
        self.work += work;
        self.work <= WORK_LIMIT
    }

    pub fn deeper(&mut self, follow: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.depth == DEPTH_LIMIT {
            self.world.unread(Unread::TooDeep);
            return None;
        }
        if !self.spend(STEP) {
            return None;
        }
        self.depth += 1;
        let status = follow(self);
        self.depth -= 1;
        status
    }

    pub fn text(&mut self, text: &str) -> Status {
        self.spend(text.len() * 4).then(|| self.pieces(text))?
    }

    pub fn pieces(&mut self, mut text: &str) -> Status {
        let mut status = Some(true);
        while let Some(script) = parse::piece(&mut text) {
            status = self.script(&script);
        }
        status
    }

    pub fn script(&mut self, script: &Script) -> Status {
        let mut status = Some(true);
        for node in script {
            if self.scope.flow != Flow::Running {
                break;
            }
            status = self.node(node);
            if status == Some(false)
                && self.scope.stops_on_error
                && matches!(node, Node::Simple { .. })
            {
                self.scope.flow = Flow::Exited;
            }
        }
        status
    }

    pub fn node(&mut self, node: &Node) -> Status {
        self.deeper(|walk| match node {
            Node::Simple { assignments, words, redirects } => {
                walk.simple(assignments, words, redirects)
            }
            Node::Redirected(body, redirects) => walk.redirected(body, redirects),
            Node::Chain(first, rest) => walk.chain(first, rest),
            Node::Pipeline(stages) => walk.pipeline(stages),
            Node::Not(inner) => walk.tested(|walk| walk.node(inner)).map(|succeeds| !succeeds),
            Node::Group(script) => walk.script(script),
            Node::Statements(text) => walk.text(text),
            Node::Subshell(script) => walk.subshell(|walk| walk.script(script)),
            Node::If(branches, otherwise) => walk.branches(branches, otherwise),
            Node::Case(subject, arms) => walk.case(subject, arms),
            Node::For { name, items, body } => walk.each(name, items, body),
            Node::While { condition, body } => walk.repeat(condition, body),
            Node::Function(name, body) => {
                Rc::make_mut(&mut walk.scope.functions).insert(name.clone(), body.clone());
                walk.spend(walk.scope.functions.len()).then_some(true)
            }
            Node::Opaque(words) => {
                words.iter().for_each(|word| drop(walk.string(word)));
                None
            }
            Node::Unread(why) => {
                walk.certain = false;
                walk.world.unread(*why);
                None
            }
        })
    }

    pub fn subshell(&mut self, follow: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = self.scope.clone();
        let status = follow(self);
        self.leave(outer);
        status
    }

    /// Returns to an earlier scope, and pays for the copy that a change since then has cost.
    fn leave(&mut self, outer: Scope) -> Scope {
        if !Rc::ptr_eq(&outer.variables, &self.scope.variables) {
            self.spend(outer.variables.len() * 32);
        }
        replace(&mut self.scope, outer)
    }

    /// A failure here does not end the script, even under `set -e`.
    fn tested(&mut self, follow: impl FnOnce(&mut Self) -> Status) -> Status {
        let stops = replace(&mut self.scope.stops_on_error, false);
        let status = follow(self);
        self.scope.stops_on_error |= stops;
        status
    }

    /// Follows what may or may not run. The scope stays as it was; the branch's own is returned.
    pub fn branch(&mut self, follow: impl FnOnce(&mut Self) -> Status) -> Scope {
        let (outer, certain) = (self.scope.clone(), replace(&mut self.certain, false));
        follow(self);
        self.certain = certain;
        self.leave(outer)
    }

    fn merge(&mut self, branches: impl IntoIterator<Item = Scope>) {
        self.scope = branches.into_iter().fold(std::mem::take(&mut self.scope), Scope::merge);
    }

    pub fn capture(&mut self, follow: impl FnOnce(&mut Self) -> Status) -> (Status, Stream) {
        let outer = self.captured.replace(Vec::new());
        let status = follow(self);
        (status, Rc::new(replace(&mut self.captured, outer).unwrap_or_default()))
    }

    pub fn reading(&mut self, stdin: Stream, follow: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = (replace(&mut self.stdin, stdin), self.unread_input.take());
        let status = follow(self);
        (self.stdin, self.unread_input) = outer;
        status
    }

    fn chain(&mut self, first: &Node, rest: &[(Link, Node)]) -> Status {
        self.missing_folder = None;
        let status = self.tested(|walk| walk.node(first));
        self.links(status, rest)
    }

    /// After `&&` the work so far is taken to have succeeded; after `||` it may have gone either way.
    fn links(&mut self, mut status: Status, mut rest: &[(Link, Node)]) -> Status {
        let mut had_folder = None;
        while let Some((link, node)) = rest.first().filter(|_| self.scope.flow == Flow::Running) {
            // An earlier program may have made the folder, so what depends on the `cd` counts too.
            if let Some(folder) = self.missing_folder.take() {
                had_folder = Some(self.branch(|walk| {
                    walk.scope.cwd = folder;
                    walk.deeper(|walk| walk.links(Some(true), rest))
                }));
                status = Some(false);
            }
            match (link, status) {
                (Link::And, Some(false)) | (Link::Or, Some(true)) => {}
                (_, Some(_)) => status = self.node(node),
                (Link::And, None) => {
                    let before = (self.scope.flow, self.scope.stops_on_error);
                    self.tested(|walk| walk.node(node));
                    // What follows `test && exit` still runs when the test fails.
                    (self.scope.flow, self.scope.stops_on_error) = before;
                }
                (Link::Or, None) => {
                    let failed = self.branch(|walk| walk.node(node));
                    self.merge([failed]);
                }
            }
            rest = &rest[1..];
        }
        if let Some(scope) = had_folder.filter(|_| self.scope.flow != Flow::Running) {
            self.scope = scope;
        }
        status
    }

    fn pipeline(&mut self, stages: &[Node]) -> Status {
        let (last, earlier) = stages.split_last()?;
        let mut stream = self.stdin.clone();
        for (position, stage) in earlier.iter().enumerate() {
            stream = self
                .capture(|walk| walk.reading(stream, |walk| walk.subshell(|walk| walk.node(stage))))
                .1;
            // Each stage holds the one before it, so reading a long pipeline would recurse as deep.
            if position % PIPELINE_LIMIT == PIPELINE_LIMIT - 1 {
                stream = Rc::new(vec![Source::Text(self.world.text(&stream))]);
            }
        }
        self.reading(stream, |walk| walk.subshell(|walk| walk.node(last)))
    }

    fn branches(&mut self, branches: &[(Script, Script)], otherwise: &Script) -> Status {
        let (mut open, mut last) = (Vec::new(), otherwise);
        for (condition, body) in branches {
            match self.tested(|walk| walk.script(condition)) {
                Some(false) => {}
                Some(true) => {
                    last = body;
                    break;
                }
                None => open.push(self.branch(|walk| walk.script(body))),
            }
        }
        if open.is_empty() {
            return self.script(last);
        }
        self.scope = self.branch(|walk| walk.script(last));
        self.merge(open);
        None
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, Script)]) -> Status {
        let (subject, mut open) = (self.string(subject), Vec::new());
        for (patterns, body) in arms {
            let patterns: Vec<_> = patterns.iter().map(|word| self.pattern(word)).collect();
            let decided = is_known(&subject) && patterns.iter().all(|one| is_known(one));
            if decided && !patterns.iter().any(|one| pattern::matches(one, &subject)) {
                continue;
            }
            if decided && open.is_empty() {
                return self.script(body);
            }
            open.push(self.branch(|walk| walk.script(body)));
        }
        self.merge(open);
        None
    }

    fn each(&mut self, name: &str, items: &[Word], body: &Script) -> Status {
        let mut items = self.words(items);
        if items.len() * self.rounds > ROUND_LIMIT {
            items = vec![HOLE.into()];
        }
        let outer = self.rounds;
        self.rounds *= items.len().max(1);
        for item in items {
            self.scope.set(name, vec![item]);
            self.round(body);
        }
        self.rounds = outer;
        None
    }

    /// A loop on `read` is followed for each line of its input, and any other loop once.
    fn repeat(&mut self, condition: &Script, body: &Script) -> Status {
        let left = |walk: &Self| walk.unread_input.as_ref().map(ExactSizeIterator::len);
        loop {
            let before = left(self);
            let status = self.tested(|walk| walk.script(condition));
            if left(self) != before && status == Some(true) {
                self.round(body);
                continue;
            }
            if status != Some(false) {
                let looped = self.branch(|walk| walk.round(body));
                self.merge([looped]);
            }
            return None;
        }
    }

    fn round(&mut self, body: &Script) -> Status {
        let status = self.script(body);
        if self.scope.flow == Flow::LeavingRound {
            self.scope.flow = Flow::Running;
        }
        status
    }

    fn redirected(&mut self, body: &Node, redirects: &[Redirect]) -> Status {
        let mut command = self.command(Vec::new(), redirects);
        let stdin = command.stdin.clone();
        if !command.writes.iter().any(|write| write.is_stdout) {
            self.world.run(&command);
            return self.reading(stdin, |walk| walk.node(body));
        }
        // The group's output is shown to the world as one `cat` into the files.
        let (status, output) = self.capture(|walk| walk.reading(stdin, |walk| walk.node(body)));
        (command.words, command.stdin) = (vec!["cat".to_owned()], output);
        self.world.run(&command);
        status
    }

    fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
    ) -> Status {
        let outer_found = std::mem::take(&mut self.found);
        let words = self.words(words);
        let mut command = self.command(words, redirects);
        command.found = replace(&mut self.found, outer_found);
        let outer = (!command.words.is_empty() && !assignments.is_empty())
            .then(|| self.scope.variables.clone());
        assignments.iter().for_each(|assignment| self.assign(assignment));
        if command.words.is_empty() && command.writes.is_empty() {
            return None;
        }
        let status = if command.writes.iter().any(|write| write.is_stdout) {
            self.capture(|walk| walk.launch(command)).0
        } else {
            self.launch(command)
        };
        // `NAME=value command` sets the name for that command alone.
        for Assignment { name, .. } in assignments.iter().filter(|_| outer.is_some()) {
            let variables = Rc::make_mut(&mut self.scope.variables);
            match outer.as_ref().and_then(|outer| outer.get(name)) {
                Some(values) => variables.insert(name.clone(), values.clone()),
                None => variables.remove(name),
            };
        }
        status
    }

    fn assign(&mut self, Assignment { name, append, value }: &Assignment) {
        let mut values = if *append {
            self.variable(name).map_or_else(Vec::new, |old| old.to_vec())
        } else {
            Vec::new()
        };
        match value {
            Value::Array(words) => values.extend(self.words(words)),
            Value::Scalar(word) => values = vec![values.concat() + &self.string(word)],
        }
        self.spend(values.iter().map(String::len).sum());
        self.scope.set(name, values);
    }

    fn command(&mut self, words: Vec<String>, redirects: &[Redirect]) -> Command {
        let (mut stdin, mut writes) = (self.stdin.clone(), Vec::new());
        for redirect in redirects {
            match redirect {
                Redirect::Text(word) => stdin = Rc::new(vec![Source::Text(self.string(word))]),
                Redirect::Read(word) => {
                    stdin = self.piped(word).unwrap_or_else(|| {
                        let path = self.string(word);
                        Rc::new(vec![if self.is_here() {
                            Source::File(join_path(&self.scope.cwd, &path))
                        } else {
                            Source::Text(HOLE.into())
                        }])
                    })
                }
                Redirect::Write { path, append, is_stdout } => {
                    let paths = self.words(std::slice::from_ref(path));
                    writes.extend(paths.into_iter().map(|path| Write {
                        path,
                        append: *append,
                        is_stdout: *is_stdout,
                    }));
                }
            }
        }
        Command {
            words,
            cwd: self.scope.cwd.clone(),
            place: self.scope.place.clone(),
            stdin,
            output_shown: self.captured.is_none() && !writes.iter().any(|write| write.is_stdout),
            writes,
            certain: self.certain,
            found: Vec::new(),
        }
    }
}
