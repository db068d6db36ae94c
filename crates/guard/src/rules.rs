//! Programs that are described as data, in `programs/*.rules`. `docs/guard.md` has the format.

use hayward_shell::{Command, pattern};

use crate::judge::Judge;

/// Later words are targets, not subcommands, and matching them all would be slow.
const WORD_LIMIT: usize = 200;

pub struct Program(&'static str);

/// A command's arguments, sorted without knowing every flag of its program.
struct Words<'a> {
    /// Each flag as written, without any `=value`, and the word that may be its value.
    flags: Vec<(&'a str, Option<&'a str>, bool)>,
    /// Each other word, and whether it may be the value of the flag before it.
    operands: Vec<(&'a str, bool)>,
}

impl Program {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_suffix(".sh").unwrap_or(name);
        include!(concat!(env!("OUT_DIR"), "/programs.rs")).map(Self)
    }

    fn lines(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.lines().map(|line| line.split_once(' ').unwrap_or((line, "")))
    }

    fn sort<'a>(&self, args: &'a [String]) -> Words<'a> {
        let valued = |flag: &str| {
            self.lines()
                .any(|(key, flags)| key == "values" && flags.split(' ').any(|known| known == flag))
        };
        let mut words = Words { flags: Vec::new(), operands: Vec::new() };
        let (mut after_flag, mut args) = (false, args.iter().map(String::as_str).peekable());
        while let Some(word) = args.next() {
            if !word.starts_with('-') || word.len() == 1 {
                words.operands.push((word, std::mem::take(&mut after_flag)));
                continue;
            }
            let (flag, attached) =
                word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let takes_next = attached.is_none() && valued(flag);
            after_flag = attached.is_none() && !takes_next && word != "--";
            words.flags.push((flag, attached.or(args.peek().copied()), attached.is_some()));
            args.next_if(|_| takes_next);
        }
        words.operands.truncate(WORD_LIMIT);
        words
    }
}

impl<'a> Words<'a> {
    /// The value of each use of a flag, which is `None` where it has none.
    fn uses(&self, wanted: &str) -> impl Iterator<Item = (Option<&'a str>, bool)> {
        let letter = wanted.strip_prefix('-').filter(|letter| letter.len() == 1);
        self.flags.iter().filter_map(move |&(flag, value, attached)| match letter {
            _ if pattern::matches(wanted, flag) => Some((value, attached)),
            // One of a bundle such as `-fv`, or with its value attached as in `-XDELETE`.
            Some(letter) if !flag.starts_with("--") => match flag.split_once(letter)? {
                ("-", rest) => Some((Some(rest), false)),
                (before, rest)
                    if before.len() <= 5
                        && rest.len() > 2
                        && rest.bytes().all(|byte| byte.is_ascii_uppercase()) =>
                {
                    Some((Some(rest), false))
                }
                (before, rest) if before.len() + rest.len() <= 5 => {
                    Some((value.filter(|_| rest.is_empty()), false))
                }
                _ => None,
            },
            _ => None,
        })
    }

    fn values(&self, flags: &str) -> Vec<&'a str> {
        flags.split(' ').flat_map(|flag| self.uses(flag)).filter_map(|(value, _)| value).collect()
    }

    fn has(&self, term: &str) -> bool {
        term.split('|').any(|choice| match choice.split_once('=') {
            _ if !choice.starts_with('-') => {
                self.operands.iter().any(|(word, _)| pattern::matches(choice, word))
            }
            Some((flag, wanted)) => self
                .values(flag)
                .iter()
                .any(|value| pattern::matches(wanted, &value.to_lowercase())),
            None => self
                .uses(choice)
                .any(|(value, attached)| !(attached && matches!(value, Some("false" | "none")))),
        })
    }

    fn matches(&self, rule: &str) -> bool {
        let mut sequence = Vec::new();
        for term in rule.split(' ').filter(|term| !term.is_empty()) {
            match term.as_bytes()[0] {
                b'!' if self.has(&term[1..]) => return false,
                b'+' if !self.has(&term[1..]) => return false,
                b'-' if !self.has(term) => return false,
                b'!' | b'+' | b'-' => {}
                _ => sequence.push(term),
            }
        }
        begins(&self.operands, &sequence)
    }

    fn is_only_a_question(&self) -> bool {
        let is_help = |operand: Option<&(&str, bool)>| {
            operand.is_some_and(|(word, may_be_value)| *word == "help" && !may_be_value)
        };
        let ends_in_h =
            self.flags.last().is_some_and(|(flag, value, _)| *flag == "-h" && value.is_none());
        ends_in_h
            || is_help(self.operands.first())
            || is_help(self.operands.last())
            || self.has("-help|--dry-run|--dryrun|--dry_run|-dry-run|--what-if")
    }
}

fn begins(operands: &[(&str, bool)], sequence: &[&str]) -> bool {
    let Some((term, later)) = sequence.split_first() else { return true };
    let Some(((word, may_be_value), rest)) = operands.split_first() else { return false };
    if *term == ".." {
        return begins(operands, later) || begins(rest, sequence);
    }
    (term.split('|').any(|choice| pattern::matches(choice, word)) && begins(rest, later))
        || (*may_be_value && begins(rest, sequence))
}

impl Judge<'_> {
    pub(crate) fn apply_rules(&mut self, program: &Program, command: &Command) {
        let words = program.sort(command.args());
        if words.is_only_a_question() {
            return;
        }
        let (mut what, mut backup) = ("", "");
        for (key, rule) in program.lines() {
            let (guard, flags) = rule.split_once(" : ").unwrap_or(("", rule));
            match key {
                "loses" => what = rule,
                "backup" => backup = rule,
                "harmless" if words.matches(rule) => return,
                "destroys" if words.matches(rule) => {
                    return self.lose_outside(command, what, backup);
                }
                "writes" if words.matches(rule) => self.write_outside(command),
                "overwrites" | "makes" | "sql" | "sql-file" | "python" | "ruby" | "php"
                    if words.matches(guard) =>
                {
                    let mut values = words.values(flags);
                    if flags.split(' ').any(|flag| flag == "LAST") {
                        values.extend(words.operands.last().map(|(word, _)| word));
                    }
                    let stdin =
                        flags.split(' ').any(|flag| flag == "STDIN").then(|| self.stdin(command));
                    values
                        .into_iter()
                        .chain(stdin.as_deref())
                        .for_each(|value| self.take_value(command, key, value, backup));
                }
                _ => {}
            }
        }
    }

    fn take_value(&mut self, command: &Command, key: &str, value: &str, backup: &str) {
        use crate::code::Language;
        match key {
            "overwrites" if value == "-" || value.contains("://") => {}
            // A file that is also the input, as in `sort -o list list`, is edited.
            "overwrites" if command.args().iter().filter(|word| *word == value).count() > 1 => {
                self.edit(command, value)
            }
            "overwrites" => self.write(command, value, false, None),
            "makes" => self.make_folder(command, value),
            "sql" => self.run_sql_on_server(command, value, backup),
            "sql-file" => {
                let text = self.text_of(command, value).unwrap_or_default();
                self.run_sql_on_server(command, &text, backup);
            }
            "python" => self.read_code(command, Language::Python, value, &[]),
            "ruby" => self.read_code(command, Language::Ruby, value, &[]),
            _ => self.read_code(command, Language::Php, value, &[]),
        }
    }
}
