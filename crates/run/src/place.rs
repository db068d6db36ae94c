//! Where a project's runs live: in the project, in Hayward's home, and among git's refs.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hayward_store::{AtPath, Env, Error, Home, Project, Result, files};

use crate::config::{self, defaults, tiers};
use crate::repo::Git;
use crate::sha256;

const RECORDS: &str = ".scratch/afk-runs";

/// These would point git, in a worktree, back at the user's own checkout.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

#[derive(Clone)]
pub struct Place {
    pub project: Project,
    /// The folder that has the project's settings: the repository's top, or a folder below it.
    pub folder: PathBuf,
    /// That folder, from the repository's top.
    pub prefix: String,
    pub home: Home,
    pub env: Env,
}

impl Place {
    pub fn find(cwd: &Path, env: &Env, home: &Home) -> Result<Self> {
        let project = Project::discover(cwd);
        if project.git_common_dir.is_none() {
            return Err(Error::new(
                "NOT_A_REPOSITORY",
                format!("{} is not in a git repository", cwd.display()),
            )
            .hint("go to your project, or run `git init` and make a first commit"));
        }
        let has_settings = |folder: &&Path| {
            folder.join(config::FILE).exists()
                || folder.join(RECORDS).exists()
                || files::read_text(&folder.join(tiers::FILE))
                    .is_ok_and(|text| defaults::has_tier_table(&text))
        };
        let cwd = cwd.canonicalize().at(cwd)?;
        let mut below_top = cwd.ancestors().take_while(|folder| *folder != project.root);
        let folder = below_top.find(has_settings).unwrap_or(&project.root).to_owned();
        let prefix =
            folder.strip_prefix(&project.root).unwrap_or(&folder).to_string_lossy().into_owned();
        let is_kept = |(name, _): &(&OsStr, &OsStr)| {
            !REPOSITORY_VARIABLES.iter().any(|variable| name == variable)
        };
        Ok(Self {
            project,
            folder,
            prefix,
            home: home.clone(),
            env: env.iter().filter(is_kept).collect(),
        })
    }

    pub fn git(&self) -> Result<Git> {
        Git::new(&self.project.root, &self.env)
    }

    /// The project's runs, the most recently active first.
    pub fn runs(&self) -> Vec<String> {
        let entries = fs::read_dir(self.folder.join(RECORDS)).into_iter().flatten().flatten();
        let mut runs: Vec<_> = entries
            .filter_map(|entry| {
                let name = entry.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned();
                Some((entry.metadata().ok().filter(|file| file.len() > 0)?.modified().ok()?, name))
            })
            .collect();
        runs.sort_by(|a, b| b.cmp(a));
        runs.into_iter().map(|(_, name)| name).collect()
    }

    /// The run of that name, or with none the most recently active.
    pub fn existing_run(&self, name: Option<&str>) -> Result<Layout> {
        let runs = self.runs();
        match (runs.iter().find(|run| name.is_none_or(|name| name == *run)), name) {
            (Some(run), _) => self.run(run),
            (None, Some(name)) => {
                Err(Error::new("RUN_NOT_FOUND", format!("there is no run named `{name}`"))
                    .suggest(name, runs.iter().map(String::as_str))
                    .hint("`hayward status` shows the latest run; `hayward run PATH` starts one"))
            }
            (None, None) => Err(Error::new("RUN_NOT_FOUND", "this project has no run yet")
                .hint("start one with `hayward run PATH`")),
        }
    }

    pub fn run(&self, name: &str) -> Result<Layout> {
        if name != Self::usable_name(name) {
            return Err(Error::usage(format!("`{name}` cannot name a run and its branch"))
                .hint(format!("use `--name {}`", Self::usable_name(name))));
        }
        let records = self.folder.join(RECORDS);
        let id = sha256(records.join(name).as_os_str().as_bytes())[..12].to_owned();
        Ok(Layout { name: name.to_owned(), records, id, place: self.clone() })
    }

    /// The nearest name that git takes for a branch and that needs no quotes in a shell.
    pub fn usable_name(name: &str) -> String {
        let words = name
            .split(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
            .filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("-").replace("..", "-");
        let name = name[..name.floor_char_boundary(120)]
            .trim_matches(['.', '-'])
            .trim_end_matches(".lock");
        if name.is_empty() { "run".to_owned() } else { name.to_owned() }
    }
}

/// The files, folders and refs of one run.
#[derive(Clone)]
pub struct Layout {
    pub name: String,
    pub place: Place,
    /// Names the run on this machine: its folder in the home, and the mark on its processes.
    pub id: String,
    records: PathBuf,
}

impl Layout {
    pub fn journal(&self) -> PathBuf {
        self.records.join(format!("{}.jsonl", self.name))
    }

    pub fn brief(&self) -> PathBuf {
        self.records.join(format!("{}.brief.md", self.name))
    }

    /// The proof bundle: the manifest and every file that it names.
    pub fn evidence(&self) -> PathBuf {
        self.records.join(&self.name)
    }

    pub fn manifest(&self) -> PathBuf {
        self.evidence().join("manifest.json")
    }

    pub fn output(&self, hash: &str) -> PathBuf {
        self.evidence().join(format!("output/{hash}.log"))
    }

    /// What an action's agent was sent, printed or reported; `kind` is the file's ending.
    pub fn agent_file(&self, action: u32, kind: &str) -> PathBuf {
        self.evidence().join(format!("agents/{action}.{kind}"))
    }

    /// Worktrees, actions' folders and the inbox, which must outlive the project.
    pub fn workshop(&self) -> PathBuf {
        self.place.home.root().join("runs").join(&self.id)
    }

    /// What a detached run prints: its result, and its log. They outlive a start that fails.
    pub fn detached_files(&self) -> [PathBuf; 2] {
        ["result.json", "log"].map(|ending| self.workshop().with_extension(ending))
    }

    pub fn branch_ref(&self) -> String {
        format!("refs/heads/hayward/{}", self.name)
    }

    pub fn kept_ref(&self, what: impl std::fmt::Display) -> String {
        format!("refs/hayward-runs/{}/{what}", self.name)
    }

    /// Git leaves a lock behind when the machine stops. Only the journal's holder writes these refs.
    pub fn unlock_refs(&self) {
        let Some(git_dir) = &self.place.project.git_common_dir else { return };
        let kept = fs::read_dir(git_dir.join(self.kept_ref(""))).into_iter().flatten().flatten();
        let paths =
            kept.map(|entry| entry.path()).chain([git_dir.join(self.branch_ref() + ".lock")]);
        for lock in paths.filter(|path| path.extension() == Some("lock".as_ref())) {
            let _ = fs::remove_file(lock);
        }
    }

    /// Makes the folder of records, which keeps itself out of `git status`.
    pub fn create_records(&self) -> Result<()> {
        let ignore = self.records.join(".gitignore");
        if ignore.exists() { Ok(()) } else { files::write_atomically(&ignore, "*\n") }
    }

    /// Removes the run's records, and their folder with the last of them.
    pub fn remove_records(&self) -> Result<()> {
        crate::repo::remove_folder(&self.evidence())?;
        for file in [self.brief(), self.journal()].iter().filter(|file| file.exists()) {
            fs::remove_file(file).at(file)?;
        }
        if fs::read_dir(&self.records).is_ok_and(|entries| entries.count() == 1) {
            let _ = fs::remove_file(self.records.join(".gitignore"));
            self.records.ancestors().take(2).for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }
}
