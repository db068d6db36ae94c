//! Paths that may be links, or may not exist.

use std::fs;
use std::path::{Component, Path, PathBuf};

use hayward_store::{AtPath, Result};

/// True of a link to nothing as well.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether joining the path to a folder names something below that folder.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

/// Removes a folder, a file or a link itself, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path).at(path),
        Ok(_) => fs::remove_file(path).at(path),
        Err(_) => Ok(()),
    }
}

/// The path with its links resolved, even where it or a link's target does not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| {
            let mut real = PathBuf::new();
            for part in path.components() {
                match part {
                    Component::ParentDir => _ = real.pop(),
                    _ => real.push(part),
                }
                if let Some(target) = real.read_link().ok().filter(|_| *links_left > 0) {
                    *links_left -= 1;
                    real = follow(&real.with_file_name("").join(target), links_left);
                }
            }
            real
        })
    }
    follow(path, &mut 40)
}
