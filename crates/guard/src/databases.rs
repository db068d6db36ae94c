//! Database clients that take a language of their own. Those that take SQL in a flag are data.

use hayward_shell::{Args, Command};

use crate::code::Language;
use crate::judge::{Handler, Judge};
use crate::sql;

pub fn handler(program: &str) -> Option<Handler> {
    Some(match program {
        "sqlite3" | "sqlite" | "duckdb" | "litecli" => sqlite,
        "mongosh" | "mongo" => mongo,
        "redis-cli" | "valkey-cli" | "keydb-cli" => redis,
        _ => return None,
    })
}

fn sqlite(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "c e s cmd init separator newline nullvalue");
    // These programs spell long flags with one dash.
    let is_flag = |word: &&String| word.starts_with('-') && !word.contains([' ', '\n']);
    let mut operands = Vec::new();
    let mut words = command.args().iter();
    while let Some(word) = words.next() {
        match word.trim_start_matches('-') {
            _ if !is_flag(&word) => operands.push(word.clone()),
            "readonly" => return,
            "c" | "e" | "s" | "cmd" | "init" | "separator" | "newline" | "nullvalue" => {
                words.next();
            }
            _ => {}
        }
    }
    let Some((file, statements)) = operands.split_first() else { return };
    let mut texts: Vec<_> = statements
        .iter()
        .map(String::as_str)
        .chain(args.values("c e cmd"))
        .map(str::to_owned)
        .collect();
    texts.push(judge.stdin(command));
    let included = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.trim().strip_prefix(".read "));
    let included: Vec<_> = included
        .chain(args.values("init"))
        .filter_map(|word| judge.text_of(command, word.trim()))
        .collect();
    for text in texts.iter().chain(&included) {
        judge.run_sql_on_file(command, file, text);
        for (name, path) in text.lines().filter_map(|line| line.trim().split_once(' ')) {
            match name {
                ".restore" => judge.wipe(command, file),
                ".backup" | ".save" | ".output" | ".once" if path != "stdout" => {
                    judge.write(command, path.trim_matches(['\'', '"']), false, None)
                }
                _ => {}
            }
        }
    }
}

fn mongo(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "f u p eval file");
    let files = args
        .operands
        .iter()
        .copied()
        .filter(|word| word.ends_with(".js"))
        .chain(args.values("f file"));
    let mut texts: Vec<_> = files.filter_map(|word| judge.text_of(command, word)).collect();
    texts.extend(args.values("eval").map(str::to_owned).chain([judge.stdin(command)]));
    texts.iter().for_each(|text| judge.read_code(command, Language::Mongo, text, &[]));
}

fn redis(judge: &mut Judge, command: &Command) {
    let (_, words) = Args::leading(
        command.args(),
        "h p a u n s r i d user pass pattern cacert cert key cluster",
    );
    let text =
        if words.is_empty() { judge.stdin(command) } else { words.join(" ") }.to_ascii_lowercase();
    let deletes = |word: &str| {
        matches!(word, "flushall" | "flushdb" | "del" | "unlink" | "xtrim" | "ft.dropindex")
    };
    let destroys = |line: &str| match line.split_whitespace().next() {
        Some("eval") => line.split(['\'', '"']).any(deletes),
        first => first.is_some_and(deletes),
    };
    if text.lines().any(destroys) {
        judge.lose_outside(command, "keys in Redis", "`redis-cli --rdb backup.rdb`");
    }
}

impl Judge<'_> {
    /// SQL for a database that is one file, which a snapshot can hold.
    pub fn run_sql_on_file(&mut self, command: &Command, file: &str, text: &str) {
        let file = file.strip_prefix("file:").and_then(|uri| uri.split('?').next()).unwrap_or(file);
        match file {
            ":memory:" => {}
            _ if sql::destroys(text).is_some() => self.wipe(command, file),
            _ if sql::writes(text) => self.edit(command, file),
            _ => {}
        }
    }

    pub fn run_sql_on_server(&mut self, command: &Command, text: &str, backup: &str) {
        if let Some(what) = sql::destroys(text) {
            self.lose_outside(command, what, backup);
        } else if sql::writes(text) {
            self.write_outside(command);
        }
    }
}
