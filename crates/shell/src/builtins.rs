//! The shell's own commands that change what later commands mean.

use std::rc::Rc;

use crate::scope::Flow;
use crate::walk::{Status, Walk};
use crate::{Args, Command, HOLE, is_known, join_path};

impl Walk<'_> {
    /// `None` if the command is no such builtin.
    pub fn builtin(&mut self, command: &Command) -> Option<Status> {
        let args = command.args();
        Some(match command.words.first()?.as_str() {
            "cd" => self.change_folder(Args::parse(args, "").operands.first().copied()),
            "pushd" => {
                let (earlier, target) = (self.scope.cwd.clone(), args.last());
                let status = self.change_folder(Some(target.map_or("\u{FFFD}", String::as_str)));
                if status != Some(false) && self.scope.pushed_folders.len() < 100 {
                    self.scope.pushed_folders.push(earlier);
                }
                status
            }
            "popd" => {
                let folder = self.scope.pushed_folders.pop();
                self.enter(folder)
            }
            "alias" => {
                let defined = args.iter().filter_map(|word| word.split_once('='));
                let defined = defined.map(|(name, text)| (name.to_owned(), text.to_owned()));
                Rc::make_mut(&mut self.scope.aliases).extend(defined);
                self.spend(self.scope.aliases.len()).then_some(true)
            }
            "exit" => self.leave_by(Flow::Exited),
            "return" => self.leave_by(Flow::Returning),
            "break" | "continue" => self.leave_by(Flow::LeavingRound),
            "eval" => self.reading(command.stdin.clone(), |walk| walk.text(&args.join(" "))),
            "source" | "." => self.script_text(args.first()?).and_then(|text| self.text(&text)),
            "trap" => {
                let action = Args::parse(args, "").operands.first().copied()?;
                self.branch(|walk| walk.text(action));
                Some(true)
            }
            "read" => self.read(command),
            "mapfile" | "readarray" => {
                let name = Args::parse(args, "d n O s u C c").operands.first().copied();
                let lines = self.input_lines(command);
                self.scope.set(name.unwrap_or("MAPFILE"), lines);
                Some(true)
            }
            "unset" => {
                args.iter().for_each(|name| self.scope.set(name, vec![String::new()]));
                Some(true)
            }
            "set" => {
                let (flags, rest) = Args::leading(args, "o");
                let has_plus = rest.iter().any(|word| word.starts_with('+'));
                self.scope.stops_on_error =
                    !has_plus && (self.scope.stops_on_error || flags.has("e"));
                if !has_plus && (flags.before_dashes.is_some() || !rest.is_empty()) {
                    self.scope.arguments =
                        Some(command.words[..1].iter().chain(rest).cloned().collect());
                }
                Some(true)
            }
            "shopt" if args.iter().any(|word| word == "dotglob") => {
                self.scope.globs_hidden = args.iter().any(|word| word == "-s");
                Some(true)
            }
            "shift" => {
                let count = args.first().map_or(Some(1), |count| count.parse::<usize>().ok());
                let shifted = |all: Rc<[String]>| {
                    Some(
                        all.iter()
                            .take(1)
                            .chain(all.iter().skip(1).skip(count?))
                            .cloned()
                            .collect(),
                    )
                };
                self.scope.arguments = self.scope.arguments.take().and_then(shifted);
                None
            }
            _ => return None,
        })
    }

    fn leave_by(&mut self, flow: Flow) -> Status {
        self.scope.flow = flow;
        None
    }

    fn change_folder(&mut self, target: Option<&str>) -> Status {
        let folder = match target {
            Some("-") => self.scope.earlier_folder.clone(),
            Some(path) => Some(join_path(&self.scope.cwd, path)),
            None => self.variable("HOME").map(|home| home.concat()),
        };
        self.enter(folder)
    }

    fn enter(&mut self, folder: Option<String>) -> Status {
        let folder = folder.filter(|folder| folder.len() < 4_096).unwrap_or_else(|| HOLE.into());
        let exists =
            (self.is_here() && is_known(&folder)).then(|| self.world.is_folder(&folder)).flatten();
        // Under `set -e`, what follows runs only if the folder is there after all.
        if exists == Some(false) && !self.scope.stops_on_error {
            self.missing_folder = Some(folder);
            return exists;
        }
        self.scope.earlier_folder = Some(std::mem::replace(&mut self.scope.cwd, folder));
        exists.filter(|exists| *exists)
    }

    fn input_lines(&mut self, command: &Command) -> Vec<String> {
        let text =
            if command.stdin.is_empty() { HOLE.into() } else { self.world.text(&command.stdin) };
        text.split_terminator(['\n', '\0']).map(str::to_owned).collect()
    }

    fn read(&mut self, command: &Command) -> Status {
        let own_input = !Rc::ptr_eq(&command.stdin, &self.stdin);
        let line = if own_input {
            self.input_lines(command).into_iter().next()
        } else {
            let mut lines =
                self.unread_input.take().unwrap_or_else(|| self.input_lines(command).into_iter());
            let line = lines.next();
            self.unread_input = Some(lines);
            line
        };
        let args = Args::parse(command.args(), "a d i n N p t u");
        let Some(line) = line else { return Some(false).filter(|_| !command.stdin.is_empty()) };
        if let Some(name) = args.value("a") {
            self.scope.set(name, line.split_whitespace().map(str::to_owned).collect());
        }
        let separators =
            self.scope.variables.get("IFS").map_or_else(|| " \t".to_owned(), |set| set.concat());
        let names = if args.operands.is_empty() { &["REPLY"][..] } else { &args.operands };
        let mut fields =
            line.trim_start().splitn(names.len(), |letter| separators.contains(letter));
        for name in names {
            let missing = if is_known(&line) { String::new() } else { HOLE.into() };
            self.scope
                .set(name, vec![fields.next().map_or(missing, |field| field.trim().to_owned())]);
        }
        Some(true)
    }
}
