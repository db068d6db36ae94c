//! Programs that mirror, pack, unpack or download files.

use std::path::Path;

use hayward_shell::{Args, Command, pattern};

use crate::disk::{Change, Kind};
use crate::effects::Spot;
use crate::files::Transfer;
use crate::judge::{Handler, Judge};

pub fn handler(program: &str) -> Option<Handler> {
    Some(match program {
        "rsync" | "scp" => rsync,
        "tar" | "gtar" | "bsdtar" => tar,
        "unzip" => |judge, command| {
            Args::parse(command.args(), "d x")
                .values("d")
                .for_each(|word| judge.make_folder(command, word))
        },
        "zip" => zip,
        "gzip" | "gunzip" | "pigz" | "bzip2" | "bunzip2" | "xz" | "unxz" => compress,
        "curl" => curl,
        _ => return None,
    })
}

fn rsync(judge: &mut Judge, command: &Command) {
    let is_scp = command.program() == "scp";
    let valued = if is_scp {
        "P i o F J l c"
    } else {
        "e f B T rsh exclude include filter exclude-from include-from files-from chmod chown port"
    };
    let args = Args::parse(command.args(), valued);
    let Some((target, sources)) =
        args.operands.split_last().filter(|(_, sources)| !sources.is_empty())
    else {
        return;
    };
    if args.has("n dry-run list-only") {
        return;
    }
    let keeps = args.has("b backup");
    let deletes = !keeps
        && args.has(
            "del delete delete-before delete-during delete-delay delete-after delete-excluded",
        );
    if let Some((host, path)) = remote(target) {
        judge.write_outside(command);
        if deletes {
            judge.destroy_unseen(
                command,
                Spot::Elsewhere { host: host.to_owned(), path: path.to_owned() },
            );
        }
        return;
    }
    let excluded: Vec<_> = args
        .values("exclude")
        .filter(|_| !args.has("delete-excluded"))
        .map(|glob| glob.trim_matches('/'))
        .collect();
    for source in sources {
        let into = is_scp || !(source.ends_with('/') || source.ends_with("/.") || *source == ".");
        let name = Path::new(remote(source).map_or(*source, |(_, path)| path))
            .file_name()
            .unwrap_or_default();
        let from = judge.local(command, source, true).filter(|_| remote(source).is_none());
        let is_tree = from.as_ref().is_some_and(|from| judge.disk.is_folder(from));
        match judge.locate(command, target, true) {
            Spot::Local(to) if deletes => delete_extras(
                judge,
                command,
                from.as_deref(),
                &if into { to.join(name) } else { to },
                &excluded,
            ),
            other if deletes => judge.destroy_unseen(command, other),
            _ => {}
        }
        if is_tree && into && !is_scp {
            judge.make_folder(command, target);
        }
        // What filters leave out is not followed, so such a copy neither replaces nor saves anything.
        if !(is_tree && args.has("f exclude include filter exclude-from files-from")) {
            let clobber = !keeps && !args.has("ignore-existing");
            let source = if from.is_some() {
                source.to_string()
            } else {
                format!("/dev/remote/{}", name.display())
            };
            judge.transfer(
                command,
                &source,
                target,
                Transfer { moves: args.has("remove-source-files"), clobber, into },
            );
        }
    }
}

/// `host:path`.
fn remote(word: &str) -> Option<(&str, &str)> {
    word.split_once(':').filter(|(host, _)| !host.contains('/'))
}

/// Removes what the source lacks; all of it, if the source cannot be seen.
fn delete_extras(
    judge: &mut Judge,
    command: &Command,
    from: Option<&Path>,
    to: &Path,
    excluded: &[&str],
) {
    for (name, kind) in judge.disk.list(to) {
        let (source, path) = (from.map(|from| from.join(&name)), to.join(&name));
        match source.as_ref().and_then(|source| judge.disk.kind(source)) {
            _ if excluded.iter().any(|glob| pattern::matches(glob, &name.to_string_lossy())) => {}
            None => judge.destroy(command, &path, false, Change::Gone),
            Some(Kind::Folder) if kind == Kind::Folder => {
                delete_extras(judge, command, source.as_deref(), &path, excluded)
            }
            Some(_) => {}
        }
    }
}

fn tar(judge: &mut Judge, command: &Command) {
    let mut words = command.args().to_vec();
    if let Some(first) = words.first_mut().filter(|word| !word.starts_with('-')) {
        first.insert(0, '-');
    }
    let args = Args::parse(&words, "f C T X file directory files-from exclude");
    if let Some(archive) = args.value("f file").filter(|word| args.has("c create") && *word != "-")
    {
        judge.write(command, archive, false, None);
        if args.has("remove-files") {
            move_into_archive(judge, command, &args.operands, archive);
        }
    }
    if args.has("x extract") && !args.has("k O keep-old-files skip-old-files to-stdout") {
        judge.overwrite_from_git(command, "archive", args.value("C directory").unwrap_or("."));
    }
    if let Some(folder) = args
        .value("C directory")
        .filter(|_| args.has("x extract"))
        .and_then(|word| judge.local(command, word, true))
    {
        // A name below the folder, since the folder itself is not replaced.
        judge.note_change(command, &folder.join("*"));
    }
}

fn zip(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "b P n t");
    if let Some((archive, files)) = args.operands.split_first().filter(|_| args.has("m move")) {
        judge.edit(command, archive);
        move_into_archive(judge, command, files, archive);
    }
}

/// The files are lost if the archive is.
fn move_into_archive(judge: &mut Judge, command: &Command, words: &[&str], archive: &str) {
    let Some(archive) = judge.local(command, archive, true) else { return };
    for word in words {
        if let Some(path) = judge.local(command, word, false) {
            let inside = archive.join(path.file_name().unwrap_or_default());
            judge.place(command, &path, &inside, true, true);
        }
    }
}

/// These put the new form of a file in the place of the old, as a move does.
fn compress(judge: &mut Judge, command: &Command) {
    let args = Args::parse(command.args(), "S T p");
    let ending = match command.program() {
        "bzip2" | "bunzip2" => ".bz2",
        "xz" | "unxz" => ".xz",
        _ => ".gz",
    };
    let unpacks = command.program().contains("un") || args.has("d decompress");
    let how = Transfer { moves: !args.has("k keep"), clobber: args.has("f force"), into: false };
    for word in args.operands.iter().filter(|_| !args.has("c stdout t test l list r")) {
        let target = match unpacks {
            true => word.strip_suffix(ending).map(str::to_owned),
            false => Some(format!("{word}{ending}")),
        };
        target.iter().for_each(|target| judge.transfer(command, word, target, how));
    }
}

/// `-O` saves under the name in the URL. The rest of curl is described as data.
fn curl(judge: &mut Judge, command: &Command) {
    let args = Args::parse(
        command.args(),
        "o H X d u A e F T b c m w x output header request data user output-dir",
    );
    for url in args.operands.iter().filter(|_| args.has("O remote-name")) {
        let name =
            url.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        judge.write(
            command,
            &format!("{}/{name}", args.value("output-dir").unwrap_or(".")),
            false,
            None,
        );
    }
}
