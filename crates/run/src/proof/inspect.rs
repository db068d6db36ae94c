//! Step 1: a candidate changes something, only inside its scope, and adds no marker or secret.

use std::io::{BufRead, BufReader, Read};
use std::path::Component;
use std::process::Stdio;

use hayward_store::{AtPath, Result};

use crate::model::{Failure, Fault, Scope};
use crate::repo::Change;
use crate::tr;
use crate::workshop::Workshop;

pub fn inspect(
    shop: &Workshop,
    base: &str,
    commit: &str,
    changes: &[Change],
    scope: &Scope,
) -> Result<Option<Failure>> {
    let language = shop.settings.language;
    if changes.is_empty() {
        return Ok(Some(Failure::new(
            Fault::NoChange,
            tr!(language, "nothing was changed", "没有任何改动"),
        )));
    }
    let outside = changes.iter().filter(|change| !scope.allows(&change.path, changes));
    let outside: Vec<_> =
        outside.take(20).map(|change| change.path.display().to_string()).collect();
    if !outside.is_empty() {
        let files = outside.join(", ");
        let failure = Failure::new(
            Fault::OutOfScope,
            tr!(language, "changed outside the scope: {files}", "改动超出范围：{files}"),
        );
        return Ok(Some(failure.with_detail(format!(
            "Put these files back as they are in {base}, or report a boundary."
        ))));
    }
    for change in changes {
        if let Some(target) = link_to_what_is_not_committed(shop, change)? {
            let file = change.path.display();
            let message = tr!(
                language,
                "{file} links to {target}, which is not in the commit",
                "{file} 链接到 {target}，而它不在提交中"
            );
            return Ok(Some(Failure::new(Fault::OutOfScope, message)));
        }
    }
    let args = [
        "-c",
        "core.quotePath=false",
        "diff-tree",
        "-r",
        "-p",
        "-U0",
        "-M",
        "--text",
        "--no-prefix",
        base,
        commit,
    ];
    let mut git =
        shop.git.command(&args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().at("git")?;
    let found = git
        .stdout
        .take()
        .map(|patch| scan(shop, BufReader::new(patch)))
        .transpose()
        .at("git diff-tree")?
        .flatten();
    if !git.wait().at("git")?.success() && found.is_none() {
        return Err(hayward_store::Error::new(
            "GIT_FAILED",
            format!("git cannot compare {base} with {commit}"),
        ));
    }
    Ok(found)
}

/// Through a link into a worktree or the user's checkout, files that are in no commit could help.
fn link_to_what_is_not_committed(shop: &Workshop, change: &Change) -> Result<Option<String>> {
    let Some(link) = change.new.as_ref().filter(|entry| entry.mode == "120000") else {
        return Ok(None);
    };
    let target = shop.git.blob(&link.id)?;
    let path = change.path.with_file_name(&target);
    let depth = path.components().try_fold(0_usize, |depth, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        _ => Some(depth),
    });
    let is_on_this_machine =
        [shop.pool.folder(), &shop.layout.place.project.root].iter().any(|it| path.starts_with(it));
    Ok((depth.is_none() || is_on_this_machine).then_some(target))
}

fn scan(shop: &Workshop, mut patch: impl BufRead) -> std::io::Result<Option<Failure>> {
    let language = shop.settings.language;
    let (mut bytes, mut file, mut in_header, mut key_began) =
        (Vec::new(), String::new(), false, false);
    while patch.by_ref().take(1 << 20).read_until(b'\n', &mut bytes)? > 0 {
        let line = String::from_utf8_lossy(&bytes);
        in_header = line.starts_with("diff ") || in_header && !line.starts_with("@@");
        if in_header {
            file = line.strip_prefix("+++ ").map_or(file, |name| name.trim_end().to_owned());
        } else if let Some(added) = line.strip_prefix('+').map(str::trim_end) {
            if ["<<<<<<<", ">>>>>>>", "|||||||"]
                .contains(&added.split(' ').next().unwrap_or_default())
            {
                let message =
                    tr!(language, "conflict markers were left in {file}", "{file} 中留有冲突标记");
                return Ok(Some(Failure::new(Fault::ConflictMarkers, message)));
            }
            // A key's header alone is what code that reads keys holds; its body makes it a secret.
            let is_header_alone = added.contains("PRIVATE KEY-----") && added.len() < 120;
            let secret = if key_began
                && !added.trim().contains(' ')
                && added.trim().len() >= 16
                && !added.contains(['(', ';', '-'])
            {
                Some("a private key")
            } else {
                shop.masker.certain_secret(added).filter(|_| !is_header_alone)
            };
            key_began = is_header_alone && added.trim_start().starts_with("-----BEGIN ");
            if let Some(kind) = secret {
                let message =
                    tr!(language, "{file} gains a secret: {kind}", "{file} 中加入了机密：{kind}");
                return Ok(Some(Failure::new(Fault::Secret, message)));
            }
        }
        bytes.clear();
    }
    Ok(None)
}
