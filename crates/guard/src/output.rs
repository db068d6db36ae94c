//! What the programs that list and filter names would print, for `$(...)`, `xargs` and `read`.
//! Where a filter is not understood, all of its input may come through.

use std::path::Path;
use std::rc::Rc;

use hayward_shell::{Args, Command, HOLE, World, is_known};

use crate::disk::{Change, Kind};
use crate::judge::Judge;

impl Judge<'_> {
    pub fn output_of(&mut self, command: &Command) -> Option<String> {
        let args = Args::parse(command.args(), "");
        let names: Vec<String> = match command.program() {
            "git" => return self.git_output(command),
            "cat" => return args.operands.iter().map(|word| self.text_of(command, word)).collect(),
            "sort" | "uniq" | "tac" | "shuf" if args.operands.is_empty() => {
                return Some(self.stdin(command));
            }
            "head" | "tail"
                if Args::parse(command.args(), "n").operands.is_empty() && !args.has("c") =>
            {
                return Some(self.stdin(command));
            }
            "tr" => match args.operands[..] {
                ["\\n" | "\n", "\\0"] => return Some(self.stdin(command)),
                ["\\n" | "\n", " "] => return Some(self.stdin(command).replace('\n', " ")),
                _ => return None,
            },
            "base64" if args.has("d D decode") && args.operands.is_empty() => {
                return decode_base64(&self.stdin(command));
            }
            "find" | "gfind" if !command.args().iter().any(|word| word == "-printf") => {
                self.find(command, "-print")
            }
            "fd" | "fdfind" => self.fd(command)?,
            "ls" if !args.has("l R s i") => self.ls(command, &args)?,
            "grep" | "egrep" | "fgrep" | "rg" => self.grep(command)?,
            "awk" | "cut" => self.column(command)?,
            "sed" if args.operands.len() == 1 && !args.has("n f E r") => {
                substitute(args.operands[0], &self.stdin(command))?
            }
            "which" | "command" => {
                let found =
                    self.setting.env.which(args.operands.last()?, Path::new(&command.cwd))?;
                vec![found.to_str()?.to_owned()]
            }
            _ if prints_its_cache(command) => vec![self.temporary(true)],
            "mktemp" => vec![self.mktemp(command)?],
            "realpath" | "readlink" => vec![
                self.local(command, args.operands.first()?, true)?.to_string_lossy().into_owned(),
            ],
            "dirname" => vec![
                args.operands
                    .first()
                    .filter(|word| is_known(word))?
                    .rsplit_once('/')
                    .map_or(".", |(folder, _)| folder)
                    .to_owned(),
            ],
            "basename" => {
                let name = Path::new(args.operands.first()?).file_name()?.to_str()?;
                vec![
                    args.operands
                        .get(1)
                        .and_then(|end| name.strip_suffix(end))
                        .unwrap_or(name)
                        .to_owned(),
                ]
            }
            "whoami" => vec![self.variable("USER")?],
            "seq" => {
                let bounds: Vec<i64> =
                    args.operands.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
                let (from, to) = if let [from, to] = bounds[..] {
                    (from, to)
                } else {
                    (1, *bounds.first().filter(|_| bounds.len() == 1)?)
                };
                (to.checked_sub(from)? < 1_000)
                    .then(|| (from..=to).map(|number| number.to_string()).collect())?
            }
            // What a query builds, as in `SELECT 'DROP TABLE ' || name`, may be piped back to be run.
            "psql" | "mysql" | "mariadb" | "sqlite3" => {
                let query = command.args().join("\n") + "\n" + &self.stdin(command);
                vec![crate::sql::built(&query)?]
            }
            _ => return None,
        };
        Some(names.iter().flat_map(|name| [name, "\n"]).collect())
    }

    fn ls(&self, command: &Command, args: &Args) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for word in if args.operands.is_empty() { &["."][..] } else { &args.operands } {
            let path = self.local(command, word, true)?;
            match self.disk.kind(&path) {
                Some(Kind::Folder) if !args.has("d") => {
                    let listed = self
                        .disk
                        .list(&path)
                        .into_keys()
                        .map(|name| name.to_string_lossy().into_owned());
                    names.extend(listed.filter(|name| args.has("a A") || !name.starts_with('.')));
                }
                Some(_) => names.push((*word).to_owned()),
                None => {}
            }
        }
        Some(names)
    }

    fn fd(&self, command: &Command) -> Option<Vec<String>> {
        let args = Args::parse(command.args(), "e t d E extension type max-depth exclude");
        let (wanted, starts) =
            args.operands.split_first().map_or(("", &[][..]), |(wanted, starts)| (wanted, starts));
        let mut found = self.find(
            &command.with_words(
                ["find"]
                    .iter()
                    .chain(starts)
                    .chain(&["-mindepth", "1"])
                    .map(|word| (*word).to_owned())
                    .collect(),
            ),
            "-print",
        );
        found.retain(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let matches = if args.has("g glob") {
                Some(hayward_shell::pattern::matches(wanted, name))
            } else {
                searches(wanted, &name.to_lowercase(), false)
                    .map(|found| found || name.contains(wanted))
            };
            let has_extension = !args.has("e extension")
                || args.values("e extension").any(|end| name.ends_with(&format!(".{end}")));
            matches != Some(false)
                && has_extension
                && (args.has("H hidden u") || !path.contains("/."))
        });
        Some(found)
    }

    fn grep(&mut self, command: &Command) -> Option<Vec<String>> {
        let args =
            Args::parse(command.args(), "e m g t regexp include exclude exclude-dir glob type");
        let mut operands = args.operands.as_slice();
        let wanted = if args.has("e regexp") {
            args.values("e regexp").collect::<Vec<_>>().join("|")
        } else {
            (*operands.split_off_first()?).to_owned()
        };
        let fold = |text: &str| {
            if args.has("i ignore-case") { text.to_lowercase() } else { text.to_owned() }
        };
        let matches = |text: &str| {
            searches(&fold(&wanted), &fold(text), args.has("x")).filter(|found| {
                is_known(text) && !(*found && args.has("w") && text.trim() != wanted)
            })
        };
        if args.has("l files-with-matches") {
            let names = args.value("include g glob").unwrap_or("*");
            let search = ["find"]
                .iter()
                .chain(operands)
                .chain(&["-type", "f", "-not", "-path", "*/.git/*", "-name"])
                .chain([&names]);
            let mut found = self.find(
                &command.with_words(search.map(|word| (*word).to_owned()).collect()),
                "-print",
            );
            // Reading them all would take longer than the answer is worth.
            if found.len() <= 2_000 {
                found.retain(|path| {
                    self.text_of(command, path)
                        .is_none_or(|text| text.lines().any(|line| matches(line) != Some(false)))
                });
            }
            return Some(found);
        }
        let text = if let [file] = operands {
            self.text_of(command, file)?
        } else {
            operands.is_empty().then(|| self.stdin(command))?
        };
        let kept = text
            .split_terminator(['\n', '\0'])
            .filter(|line| matches(line) != Some(args.has("v invert-match")));
        (!args.has("o c L")).then(|| kept.map(str::to_owned).collect())
    }

    /// `awk '{print $2}'` and `cut -c4-`.
    fn column(&mut self, command: &Command) -> Option<Vec<String>> {
        let program = command.args().concat().replace(' ', "");
        let text = self.stdin(command);
        let lines = is_known(&text).then(|| text.lines())?;
        if let Some(from) = program.strip_prefix("-c") {
            let from: usize = from.strip_suffix('-')?.parse().ok()?;
            return Some(
                lines.map(|line| line.chars().skip(from.saturating_sub(1)).collect()).collect(),
            );
        }
        let column: usize = program.strip_prefix("{print$")?.strip_suffix('}')?.parse().ok()?;
        let column = column.checked_sub(1)?;
        Some(
            lines
                .filter_map(|line| line.split_whitespace().nth(column))
                .map(str::to_owned)
                .collect(),
        )
    }

    fn mktemp(&mut self, command: &Command) -> Option<String> {
        let args = Args::parse(command.args(), "p suffix");
        Some(self.temporary(args.has("d directory")))
    }

    /// A path that nothing else has, and that is nobody's loss.
    pub fn temporary(&mut self, is_folder: bool) -> String {
        self.temporary_names += 1;
        let path = format!("/tmp/made-by-this-line-{}", self.temporary_names);
        self.disk.set(
            &crate::disk::resolve(Path::new(&path), true),
            if is_folder { Change::Folder } else { Change::File(Some(Rc::default())) },
        );
        path
    }
}

fn prints_its_cache(command: &Command) -> bool {
    const QUERIES: &str = "go env GOCACHE,go env GOMODCACHE,npm config get cache,yarn cache dir,\
        pnpm store path,pip cache dir,pip3 cache dir,uv cache dir,brew --cache";
    QUERIES.split(',').any(|query| query.split(' ').eq(&command.words))
}

/// `sed s/old/new/` with plain text on both sides, where `old` may begin with `^`.
fn substitute(script: &str, text: &str) -> Option<Vec<String>> {
    let mut letters = script.strip_prefix('s')?.chars();
    let separator = letters.next()?;
    let [old, new, ""] = letters.as_str().split(separator).collect::<Vec<_>>()[..] else {
        return None;
    };
    let start = old.strip_prefix('^');
    let is_plain =
        !start.unwrap_or(old).contains(['.', '*', '[', '$', '\\']) && !new.contains(['&', '\\']);
    let changed = |line: &str| match start {
        Some(start) => line.strip_prefix(start).map_or(line.into(), |rest| [new, rest].concat()),
        None => line.replacen(old, new, 1),
    };
    (is_plain && is_known(script) && is_known(text)).then(|| text.lines().map(changed).collect())
}

/// Whether a regular expression of plain text, anchors, `.`, `.*` and `|` matches; else `None`.
fn searches(expression: &str, line: &str, whole: bool) -> Option<bool> {
    let choices = expression.replace("\\|", "|");
    let mut found = false;
    for choice in choices.split('|') {
        let body = choice.strip_prefix('^').unwrap_or(choice);
        let mut glob = if whole || body.len() < choice.len() { "" } else { "*" }.to_owned();
        let mut letters = body.strip_suffix('$').unwrap_or(body).chars().peekable();
        while let Some(letter) = letters.next() {
            match letter {
                '.' => glob.push(letters.next_if_eq(&'*').unwrap_or('?')),
                '\\' => {
                    glob.extend(['\\', letters.next().filter(|next| "./*-[]$^".contains(*next))?])
                }
                '*' if glob.len() <= 1 => glob += "\\*",
                '*' | '+' | '?' | '(' | ')' | '[' | '{' | HOLE => return None,
                _ => glob.push(letter),
            }
        }
        found |= hayward_shell::pattern::matches(
            &(glob + if whole || body.ends_with('$') { "" } else { "*" }),
            line,
        );
    }
    Some(found)
}

fn decode_base64(text: &str) -> Option<String> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut bytes, mut bits, mut count) = (Vec::new(), 0_u32, 0);
    for letter in text.bytes().filter(|letter| !letter.is_ascii_whitespace() && *letter != b'=') {
        (bits, count) =
            (bits << 6 | DIGITS.iter().position(|digit| *digit == letter)? as u32, count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
    String::from_utf8(bytes).ok()
}
