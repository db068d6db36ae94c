//! The everyday programs that remove, write, copy and move files.

use std::path::Path;
use std::rc::Rc;

use hayward_shell::{Args, Command, World, is_known, pattern};

use crate::code::Language;
use crate::disk::{Change, Kind, resolve};
use crate::effects::Spot;
use crate::judge::{Handler, Judge};

pub fn handler(program: &str) -> Option<Handler> {
    Some(match program {
        "rm" | "grm" | "srm" | "unlink" => rm,
        "rimraf" | "del-cli" | "del" | "premove" => rimraf,
        "shred" | "gshred" | "wipe" => shred,
        "truncate" | "gtruncate" | "fallocate" => truncate,
        "dd" => dd,
        "tee" | "sponge" => tee,
        "touch" => touch,
        "mkdir" => |judge, command| {
            Args::parse(command.args(), "m mode")
                .operands
                .iter()
                .for_each(|word| judge.make_folder(command, word))
        },
        "mv" | "gmv" | "cp" | "gcp" | "install" => copy_or_move,
        "ln" => link,
        "venv" | "virtualenv" => environment,
        "sed" | "gsed" => sed,
        "awk" | "gawk" => awk,
        "chmod" | "chown" | "chattr" => permissions,
        "shx" => |judge, command| judge.dispatch(&command.with_words(command.args().to_vec())),
        _ if program.starts_with("mkfs")
            || program.starts_with("newfs")
            || matches!(program, "mke2fs" | "mkswap") =>
        {
            format
        }
        _ => return None,
    })
}

fn rm(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "");
    // A word that is not known may be the flag.
    let recursive = args.has("r R recursive") || args.operands.iter().any(|word| !is_known(word));
    for word in &args.operands {
        judge.remove(command, word, recursive);
    }
}

/// These expand their own globs.
fn rimraf(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "");
    for word in args.operands.iter().filter(|_| !args.has("dry-run")) {
        let found =
            pattern::literal(word).is_none().then(|| judge.glob(&command.cwd, word)).flatten();
        for path in found.unwrap_or_else(|| vec![(*word).to_owned()]) {
            judge.remove(command, &path, true);
        }
    }
}

fn environment(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "p python prompt");
    for word in &args.operands {
        let was_one =
            judge.local(command, word, true).is_some_and(|at| at.join("pyvenv.cfg").exists());
        if args.has("clear") && !was_one {
            judge.remove(command, word, true);
        }
        judge.make_folder(command, word);
    }
}

fn shred(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "n s iterations size random-source");
    for word in &args.operands {
        judge.wipe(command, word);
        if args.has("u remove r") {
            judge.remove(command, word, args.has("r"));
        }
    }
}

fn truncate(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "s r l size reference length");
    let grows = command.program() == "fallocate"
        || args.value("s size").is_some_and(|size| size.starts_with(['+', '>', '%']));
    for word in &args.operands {
        if grows { judge.edit(command, word) } else { judge.wipe(command, word) }
    }
}

fn dd(judge: &mut Judge, command: &Command) {
    let appends =
        command.args().iter().any(|word| word.starts_with("oflag=") && word.contains("append"));
    for word in command.args().iter().filter_map(|word| word.strip_prefix("of=")) {
        let home = judge.variable("HOME").filter(|_| word.starts_with("~/"));
        let word = home.map_or_else(|| word.to_owned(), |home| home + &word[1..]);
        if appends { judge.edit(command, &word) } else { judge.wipe(command, &word) }
    }
}

fn format(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "t L b m O E U i I N T type label");
    for word in args.operands.iter().filter(|_| {
        !args.has("V version")
            && !command.args().iter().any(|word| word == "-n" && command.program().contains("ext"))
    }) {
        let is_device = word.starts_with("/dev/") && !word.starts_with("/dev/shm");
        if is_device {
            judge.destroy_unseen(command, Spot::Disk)
        } else {
            judge.wipe(command, word)
        }
    }
}

fn tee(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "");
    let text = judge.stdin(command);
    for word in &args.operands {
        // `sponge` exists to write a file back after a filter has read it.
        let is_edit = command.program() == "sponge";
        judge.write(command, word, is_edit || args.has("a append"), Some(text.clone()));
    }
}

fn touch(judge: &mut Judge, command: &Command) {
    for word in Args::parse(command.args(), "d r t date reference").operands {
        if let Some(path) =
            judge.local(command, word, true).filter(|path| judge.disk.kind(path).is_none())
        {
            judge.make(command, &path, Change::File(Some(Rc::default())));
        }
    }
}

fn sed(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "e f l expression file");
    if args.has("i in-place") {
        let files = args
            .operands
            .iter()
            .filter(|word| !word.is_empty())
            .skip(usize::from(!args.has("e f expression file")));
        let scripts: Vec<_> =
            args.values("e expression").chain(args.operands.iter().copied().take(2)).collect();
        let empties = scripts
            .iter()
            .any(|script| matches!(*script, "d" | "1,$d" | "2,$d" | "1!d" | "/./d" | "s/.*//"));
        files.for_each(|word| {
            if empties { judge.wipe(command, word) } else { judge.edit_existing(command, word) }
        });
    }
}

fn awk(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "F v i f");
    let Some((program, files)) = args.operands.split_first() else { return };
    // Its strings and `system` are written as in Perl.
    judge.read_code(command, Language::Perl, program, &[]);
    if args.value("i") == Some("inplace") {
        files.iter().for_each(|word| judge.edit_existing(command, word));
    }
}

/// A mode loses nothing, but one on Hayward's home could shut the hook out.
fn permissions(judge: &mut Judge, command: &Command) {
    for word in Args::parse(command.args(), "").operands {
        let path = judge.local(command, word, true).filter(|path| path.exists());
        if let Some(path) = path.filter(|path| path.starts_with(&judge.places().hayward_home)) {
            judge.note_change(command, &path);
        }
    }
}

fn copy_or_move(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "t S m o g target-directory suffix mode owner group");
    if command.program() == "install" && args.has("d directory") {
        return args.operands.iter().for_each(|word| judge.make_folder(command, word));
    }
    let Some((target, sources)) = target_and_sources(&args) else { return };
    let clobber = !args.has("n no-clobber b backup") && args.value("update") != Some("none");
    for source in sources {
        let into = !args.has("T no-target-directory") && !source.ends_with("/.") && *source != ".";
        judge.transfer(
            command,
            source,
            target,
            Transfer { moves: command.program().ends_with("mv"), clobber, into },
        );
    }
}

fn link(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "t S target-directory suffix");
    let Some((target, sources)) = target_and_sources(&args) else { return };
    let Some(target) = judge.local(command, target, false) else { return };
    let kind = judge.disk.kind(&target);
    let into = !args.has("T")
        && judge.disk.is_folder(&target)
        && !(args.has("n h") && kind == Some(Kind::Link));
    for (source, name) in
        sources.iter().filter_map(|source| Some((source, Path::new(source).file_name()?)))
    {
        let path = if into { target.join(name) } else { target.clone() };
        match judge.disk.kind(&path) {
            None => judge.make(command, &path, Change::File(None)),
            // Pointing a link somewhere else loses no data.
            Some(Kind::File) if args.has("f force") && !args.has("b backup") => {
                judge.destroy(command, &path, true, Change::File(None))
            }
            Some(_) => judge.note_change(command, &path),
        }
        if args.has("s symbolic") && is_known(source) {
            judge.disk.links.insert(path.clone(), resolve(&path.with_file_name(source), true));
        }
    }
}

fn target_and_sources<'a>(args: &'a Args) -> Option<(&'a str, &'a [&'a str])> {
    match args.value("t target-directory") {
        Some(target) => Some((target, &args.operands)),
        None => args.operands.split_last().map(|(target, sources)| (*target, sources)),
    }
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub moves: bool,
    pub clobber: bool,
    /// A target that is a folder receives the source under its own name.
    pub into: bool,
}

impl Transfer {
    pub const COPY: Self = Self { moves: false, clobber: true, into: true };
    pub const MOVE: Self = Self { moves: true, ..Self::COPY };
}

impl Judge<'_> {
    pub fn edit_existing(&mut self, command: &Command, word: &str) {
        if let Some(path) =
            self.local(command, word, true).filter(|path| self.disk.kind(path) == Some(Kind::File))
        {
            self.note_edit(command, &path);
        }
    }

    /// One source of a copy or a move.
    pub fn transfer(&mut self, command: &Command, source: &str, target: &str, how: Transfer) {
        let name = Path::new(source).file_name().unwrap_or_default().to_string_lossy();
        let is_folder = target.ends_with('/')
            || self.local(command, target, true).is_some_and(|path| self.disk.is_folder(&path));
        let target = if how.into && is_folder {
            format!("{}/{name}", target.trim_end_matches('/'))
        } else {
            target.to_owned()
        };
        let from =
            self.local(command, source, !how.moves).filter(|path| self.disk.kind(path).is_some());
        match (from, self.locate(command, &target, !how.moves)) {
            (Some(from), Spot::Local(to)) => {
                self.place(command, &from, &to, how.moves, how.clobber)
            }
            (_, Spot::Nowhere) if how.moves => self.remove(command, source, true),
            // The source may be made by an earlier program, or be on another machine.
            (_, Spot::Local(to)) if how.clobber || self.disk.kind(&to).is_none() => {
                self.write(command, &target, false, None)
            }
            // A name that is only known once the line runs is a new one far more often than not.
            (_, Spot::Vague(path))
                if path.rsplit('/').next().is_some_and(|name| !is_known(name)) => {}
            _ => self.write(command, &target, !how.clobber, None),
        }
    }
}
