//! Which parts of this machine are the project, the user's, Hayward's own, or only scratch.

use std::path::{Path, PathBuf};

use hayward_store::Project;

use crate::Setting;
use crate::disk::resolve;
use crate::regenerable::is_home_cache;

const SYSTEM_SCRATCH: &str = "/tmp /var/tmp /dev/shm /private/tmp /private/var/tmp /private/var/folders /var/folders \
    /var/cache /var/lib/apt/lists";

pub struct Places {
    pub project: Project,
    pub user_home: Option<PathBuf>,
    pub hayward_home: PathBuf,
    temporary: Option<PathBuf>,
}

impl Places {
    pub fn of(setting: &Setting) -> Self {
        let folder = |name| {
            setting
                .env
                .path(name)
                .filter(|path| path.is_absolute())
                .map(|path| resolve(&path, true))
        };
        Self {
            project: Project::discover(setting.cwd),
            user_home: folder("HOME"),
            hayward_home: resolve(setting.home.root(), true),
            temporary: folder("TMPDIR"),
        }
    }

    /// The folders that matter even if they lie in a temporary one.
    pub fn kept(&self) -> impl Iterator<Item = &Path> {
        [&self.project.root, &self.project.main, &self.hayward_home]
            .into_iter()
            .chain(&self.user_home)
            .map(PathBuf::as_path)
    }

    /// Whether the path is in a temporary folder or a cache. The nearest known folder above decides.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let is_scratch = |folder: &Path| {
            SYSTEM_SCRATCH.split(' ').any(|known| folder.as_os_str() == known)
                || self
                    .temporary
                    .as_deref()
                    .is_some_and(|known| known == folder && known != self.project.root)
                || self
                    .user_home
                    .as_ref()
                    .and_then(|home| folder.strip_prefix(home).ok())
                    .is_some_and(|inner| {
                        is_home_cache(inner) && !inner.parent().is_some_and(is_home_cache)
                    })
        };
        path.ancestors()
            .find(|above| is_scratch(above) || self.kept().any(|kept| kept == *above))
            .is_some_and(is_scratch)
    }
}

/// For another machine, of which only the path is known.
pub fn is_system_scratch(path: &Path) -> bool {
    SYSTEM_SCRATCH.split(' ').any(|folder| path.starts_with(folder))
}

/// A disk or a partition, which holds data, as against `/dev/null` or a terminal.
pub fn is_disk(path: &str) -> bool {
    const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ zvol/ vg";
    path.strip_prefix("/dev/")
        .is_some_and(|name| DISKS.split(' ').any(|disk| name.starts_with(disk)))
}

/// Whether writing here stores nothing in a file.
pub fn is_device(path: &str) -> bool {
    ["/dev/", "/proc/", "/sys/"].iter().any(|folder| path.starts_with(folder))
        && !path.starts_with("/dev/shm")
        && !path.contains("..")
}
