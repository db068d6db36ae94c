//! Runs the real binary in a scratch folder, with a cleared environment and a throwaway home.

#[cfg(target_os = "linux")]
pub mod faults;
pub mod rig;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// A [`Sandbox`] for the binary under test.
#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_hayward"))
    };
}

/// The only programs on a sandbox's `PATH`, so that no test can reach an installed agent.
const TOOLS: &str = "awk basename bash cat chmod cmp cp cut date dd diff dirname echo env false find git grep \
    head ln ls mkdir mktemp mv printf ps python3 readlink rm rmdir sed seq sh sleep sort tail tar tee test \
    touch tr true uname wc xargs";

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    /// `HOME`.
    pub user_home: PathBuf,
    /// `HAYWARD_HOME`.
    pub home: PathBuf,
    /// The folder in which commands run. It is no repository until [`Sandbox::commit`].
    pub project: PathBuf,
    /// The whole of `PATH`.
    pub bin: PathBuf,
    pub env: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new(hayward: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("hayward-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [user_home, project, bin, tmp] = ["user", "project", "bin", "tmp"].map(|name| {
            fs::create_dir(root.join(name)).unwrap();
            root.join(name)
        });
        let home = root.join("state");
        let paths =
            [("HOME", &user_home), ("HAYWARD_HOME", &home), ("PATH", &bin), ("TMPDIR", &tmp)];
        let mut env: Vec<_> =
            paths.map(|(name, path)| (name.to_owned(), path.display().to_string())).into();
        let fixed =
            [("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1"), ("PYTHONDONTWRITEBYTECODE", "1")];
        env.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let identity =
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(user_home.join(".gitconfig"), identity).unwrap();
        symlink(hayward, bin.join("hayward")).unwrap();
        let sandbox = Self { _folder: folder, root, user_home, home, project, bin, env };
        TOOLS.split_whitespace().for_each(|tool| sandbox.allow_tool(tool));
        sandbox
    }

    /// Puts one of this machine's programs on the sandbox's `PATH`.
    pub fn allow_tool(&self, name: &str) {
        let link = self.bin.join(name);
        if !link.exists() {
            symlink(find_tool(name), link).unwrap();
        }
    }

    pub fn set_env(&mut self, name: &str, value: impl ToString) {
        self.env.push((name.to_owned(), value.to_string()));
    }

    /// A program on the sandbox's `PATH`, set to run in the project.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.bin.join(program));
        command
            .env_clear()
            .envs(self.env.iter().cloned())
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
    }

    pub fn hayward(&self, args: &[impl AsRef<OsStr>]) -> Output {
        Output::of(self.command("hayward").args(args), b"")
    }

    pub fn hayward_with_stdin(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        Output::of(self.command("hayward").args(args), stdin.as_ref())
    }

    /// Runs with `--json`, asserts the exit code and returns the envelope.
    #[track_caller]
    pub fn json(&self, args: &[&str], exit: i32) -> Value {
        self.hayward(&[&["--json"], args].concat()).expect_exit(exit).json()
    }

    /// Runs a shell script in the project, asserts success and returns its trimmed stdout.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Output::of(self.command("sh").args(["-ec", script]), b"")
            .expect_exit(0)
            .stdout
            .trim()
            .to_owned()
    }

    /// Writes a file, and its folders, relative to the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_executable(&self, path: impl AsRef<Path>, content: &str) -> PathBuf {
        let path = self.write(path, content);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.project.join(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
    }

    /// Commits everything in the project, making it a repository first.
    #[track_caller]
    pub fn commit(&self) {
        self.sh("git init -q && git add -A && git commit -q --allow-empty -m Work");
    }
}

/// Where this machine keeps a program. System folders come first: a version manager's shim needs
/// the environment that a sandbox clears.
pub fn find_tool(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from).into_iter();
    let mut found = folders.chain(std::env::split_paths(&path)).map(|folder| folder.join(name));
    found.find(|path| path.is_file()).unwrap_or_else(|| panic!("the tests need `{name}` on PATH"))
}

#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The child may exit without reading its input.
            scope.spawn(move || drop(pipe.write_all(stdin)));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            exit: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn expect_exit(self, exit: i32) -> Self {
        assert_eq!(self.exit, exit, "\nstdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}
