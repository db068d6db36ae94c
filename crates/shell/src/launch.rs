//! Starts one simple command: a function, a builtin, or a program and whatever it would start.

use std::rc::Rc;

use crate::expand::PIPE;
use crate::scope::{Flow, Scope};
use crate::walk::{Status, Walk};
use crate::wrappers::{self, Inner};
use crate::{
    Args, Command, HOLE, SIZE_LIMIT, Source, Stream, is_known, join_path, quote, unescape,
};

/// Past this many commands of one stream, their output is worked out at once, which takes less room.
const SOURCE_LIMIT: usize = 2_000;

impl Walk<'_> {
    pub fn launch(&mut self, command: Command) -> Status {
        // Whether a shell expands aliases depends on how it was started, so both readings count.
        if let Some((name, args)) = command.words.split_first()
            && let Some(text) = self.scope.aliases.get(name)
        {
            let line = args.iter().fold(text.clone(), |line, word| line + " " + &quote(word));
            self.branch(|walk| {
                Rc::make_mut(&mut walk.scope.aliases).remove(name);
                walk.reading(command.stdin.clone(), |walk| walk.text(&line))
            });
        }
        let Some(body) =
            command.words.first().and_then(|name| self.scope.functions.get(name)).cloned()
        else {
            return self.start(command);
        };
        if !command.writes.is_empty() {
            self.world.run(&Command { words: Vec::new(), ..command.clone() });
        }
        let outer = self.scope.arguments.replace(command.words.into());
        let status = self.reading(command.stdin, |walk| walk.node(&body));
        self.scope.arguments = outer;
        if self.scope.flow == Flow::Returning {
            self.scope.flow = Flow::Running;
        }
        status
    }

    fn start(&mut self, command: Command) -> Status {
        let status = self.world.run(&command);
        if let Some(status) = self.builtin(&command).or_else(|| self.open(&command)) {
            return status;
        }
        self.collect_output(command);
        status
    }

    fn collect_output(&mut self, command: Command) {
        let Some(captured) = &mut self.captured else { return };
        if captured.len() < SOURCE_LIMIT {
            return captured.push(Source::Output(command));
        }
        let printed = self.world.printed(&command).unwrap_or_else(|| HOLE.into());
        match captured.last_mut() {
            Some(Source::Text(text)) if text.len() <= SIZE_LIMIT => *text += &printed,
            Some(Source::Text(text)) => text.push(HOLE),
            _ => captured.push(Source::Text(printed)),
        }
    }

    /// Follows what a program would run. `None` if it is not known to run anything.
    fn open(&mut self, command: &Command) -> Option<Status> {
        match command.program() {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" => return self.shell(command),
            "xargs" | "gxargs" => return Some(self.xargs(command)),
            "parallel" => return Some(self.parallel(command)),
            "find" | "gfind" => return self.find(command),
            "fd" | "fdfind" => return self.fd(command),
            _ => {}
        }
        let Some(Inner { words, is_script, cwd, place, settings }) = wrappers::open(command) else {
            return self.written_script(command);
        };
        let mut inner = command.with_words(words);
        if let Some(place) = place {
            (inner.place, inner.cwd) = (place, "~".to_owned());
        }
        if let Some(cwd) = cwd {
            inner.cwd = join_path(&inner.cwd, &cwd);
        }
        if matches!(command.program(), "command" | "builtin") {
            return Some(self.deeper(|walk| walk.start(inner)));
        }
        Some(self.child(inner, |walk, inner| {
            for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
                walk.scope.set(name, vec![value.to_owned()]);
            }
            match is_script {
                true if inner.words.is_empty() => walk.piped_script(&inner),
                true => walk.text(&inner.words.join(" ")),
                false => walk.start(inner),
            }
        }))
    }

    /// Follows something in a new process, in the surroundings of `command`.
    fn child(
        &mut self,
        command: Command,
        follow: impl FnOnce(&mut Self, Command) -> Status,
    ) -> Status {
        self.subshell(|walk| {
            if command.place != walk.scope.place {
                walk.scope = Scope { place: command.place.clone(), ..Scope::default() };
            }
            walk.scope.cwd.clone_from(&command.cwd);
            walk.scope.stops_on_error = false;
            walk.reading(command.stdin.clone(), |walk| walk.deeper(|walk| follow(walk, command)))
        })
    }

    fn shell(&mut self, command: &Command) -> Option<Status> {
        let (flags, rest) = Args::leading(command.args(), "o O rcfile init-file");
        if flags.has("n version help") {
            return None;
        }
        if flags.has("c") {
            let (text, arguments) = rest.split_first()?;
            return Some(self.run_script(command, text, arguments, flags.has("e")));
        }
        match rest
            .first()
            .filter(|path| !flags.has("s") && !matches!(path.as_str(), "-" | "/dev/stdin"))
        {
            Some(path) => self
                .script_text(path)
                .map(|text| self.run_script(command, &text, rest, flags.has("e"))),
            None => Some(self.child(command.clone(), |walk, command| {
                walk.scope.arguments =
                    Some(command.words[..1].iter().chain(rest).cloned().collect());
                walk.piped_script(&command)
            })),
        }
    }

    fn piped_script(&mut self, command: &Command) -> Status {
        let text = self.world.text(&command.stdin);
        self.reading(Stream::default(), |walk| walk.text(&text))
    }

    fn run_script(
        &mut self,
        command: &Command,
        text: &str,
        arguments: &[String],
        stops_on_error: bool,
    ) -> Status {
        self.child(command.clone(), |walk, _| {
            walk.scope.arguments = Some(arguments.into());
            walk.scope.stops_on_error = stops_on_error;
            walk.text(text)
        })
    }

    pub fn script_text(&mut self, path: &str) -> Option<String> {
        if path == PIPE {
            return Some(self.world.text(&self.pipe));
        }
        self.is_here().then(|| self.world.read(&join_path(&self.scope.cwd, path), true))?
    }

    /// `./script`, run by the program on its first line.
    fn written_script(&mut self, command: &Command) -> Option<Status> {
        let text = self.script_text(command.words.first().filter(|path| path.contains('/'))?)?;
        let interpreter = text.lines().next()?.strip_prefix("#!").unwrap_or("sh");
        let words =
            interpreter.split_whitespace().map(str::to_owned).chain(command.words.iter().cloned());
        Some(self.deeper(|walk| walk.start(command.with_words(words.collect()))))
    }

    /// Runs `template` for the items: once for each if it holds the `mark`, else once for all.
    fn for_items(
        &mut self,
        command: &Command,
        template: &[String],
        mark: Option<&str>,
        items: &[String],
        one_by_one: bool,
    ) -> Status {
        for items in items.chunks(if one_by_one { 1 } else { items.len().max(1) }) {
            let mut words = Vec::new();
            for word in template {
                match mark {
                    Some(mark) if word == mark => words.extend_from_slice(items),
                    Some(mark) => words.push(word.replace(mark, &items[0])),
                    None => words.push(word.clone()),
                }
            }
            words.extend_from_slice(if mark.is_none() { items } else { &[] });
            let inner = Command {
                stdin: Stream::default(),
                found: items.to_vec(),
                ..command.with_words(words)
            };
            self.child(inner, |walk, inner| walk.start(inner));
        }
        None
    }

    fn xargs(&mut self, command: &Command) -> Status {
        let valued = "a d E I J L n P R s arg-file delimiter max-args max-procs max-chars";
        let (flags, template) = Args::leading(command.args(), valued);
        let file = flags
            .value("a arg-file")
            .map(|path| Rc::new(vec![Source::File(join_path(&command.cwd, path))]));
        let text = self.world.text(file.as_ref().unwrap_or(&command.stdin));
        let mark = flags.value("I J replace").or(flags.has("i replace").then_some("{}"));
        let separators = match flags.value("d delimiter") {
            Some(delimiter) => unescape(delimiter) + "\n",
            None if flags.has("0 null") || mark.is_some() => "\0\n".to_owned(),
            None => " \t\n".to_owned(),
        };
        // Without a separator of its own, it takes quotation marks as a shell does.
        let is_quoted =
            separators.starts_with(' ') && text.contains(['"', '\'', '\\']) && !text.contains('#');
        let unquoted = is_quoted.then(|| shlex::split(&text)).flatten();
        let mut items = unquoted.unwrap_or_else(|| items(&text, &separators));
        if command.stdin.is_empty() && file.is_none() {
            items.push(HOLE.into());
        }
        let echo = ["echo".to_owned()];
        let one_by_one = mark.is_some() || flags.value("n L max-args") == Some("1");
        self.for_items(
            command,
            if template.is_empty() { &echo } else { template },
            mark,
            &items,
            one_by_one,
        )
    }

    fn parallel(&mut self, command: &Command) -> Status {
        let (_, rest) = Args::leading(command.args(), "j P n N S jobs joblog");
        let (template, items) = match rest.iter().position(|word| word == ":::") {
            Some(at) => (&rest[..at], rest[at + 1..].to_vec()),
            None => (rest, items(&self.world.text(&command.stdin), "\0\n")),
        };
        let script = template.join(" ");
        let script =
            if script.contains("{}") { script.replace("{}", "\"$1\"") } else { script + " \"$1\"" };
        let template = ["sh", "-c", &script, "sh"].map(str::to_owned);
        self.for_items(command, &template, None, &items, true)
    }

    /// Each `-exec` runs for what `find` would print in its place, with the other actions off.
    fn find(&mut self, command: &Command) -> Option<Status> {
        let (mut expression, mut actions) = (Vec::new(), Vec::new());
        let mut words = command.words.as_slice();
        while let Some(word) = words.split_off_first() {
            let is_action = matches!(word.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
            if is_action {
                let end =
                    words.iter().position(|word| word == ";" || word == "+").unwrap_or(words.len());
                actions.push((
                    expression.len(),
                    &words[..end],
                    words.get(end).is_some_and(|end| end == ";"),
                ));
                words = words.get(end + 1..).unwrap_or_default();
            }
            let is_off = is_action || matches!(word.as_str(), "-print" | "-print0" | "-delete");
            expression.push(if is_off { "-true".to_owned() } else { word.clone() });
        }
        for (at, template, one_by_one) in &actions {
            let mut search = command.with_words(expression.clone());
            search.words[*at] = "-print".to_owned();
            let found = self.world.output(&search).unwrap_or_else(|| HOLE.into());
            self.for_items(command, template, Some("{}"), &items(&found, "\n"), *one_by_one);
        }
        (!actions.is_empty()).then_some(None)
    }

    fn fd(&mut self, command: &Command) -> Option<Status> {
        let at = command
            .words
            .iter()
            .position(|word| matches!(word.as_str(), "-x" | "--exec" | "-X" | "--exec-batch"))?;
        let template: Vec<_> =
            command.words[at + 1..].iter().take_while(|word| *word != ";").cloned().collect();
        let found = self.world.output(&command.with_words(command.words[..at].to_vec()));
        let mark = template.iter().any(|word| word.contains("{}")).then_some("{}");
        Some(self.for_items(
            command,
            &template,
            mark,
            &items(&found.unwrap_or_else(|| HOLE.into()), "\n"),
            true,
        ))
    }
}

fn items(text: &str, separators: &str) -> Vec<String> {
    let items = text.split(|letter| separators.contains(letter)).filter(|item| !item.is_empty());
    let mut items: Vec<_> = items.map(str::to_owned).collect();
    items.dedup_by(|next, earlier| next == earlier && !is_known(next));
    items
}
