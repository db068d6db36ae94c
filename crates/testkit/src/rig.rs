//! Runs the real hosts offline, against a scripted model. `tests/rig/README.md` describes turns.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{Output, Sandbox};

pub const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

/// Every run has a network namespace of its own, so one port serves them all.
const PORT: &str = "18080";
const KEY: &str = "dummy-key";

/// Puts the four hosts on the sandbox's `PATH`, set up to call the scripted model.
pub fn install(sandbox: &mut Sandbox) {
    for (name, pattern) in [
        ("claude", "@anthropic-ai/claude-code-linux-*/claude"),
        ("codex", "@openai/codex-linux-*/vendor/*/bin/codex"),
        ("gemini", "@google/gemini-cli/bundle/gemini.js"),
        ("opencode", "opencode-linux-*/bin/opencode"),
        ("rg", "@openai/codex-linux-*/vendor/*/codex-path/rg"),
    ] {
        symlink(packaged(pattern), sandbox.bin.join(name)).unwrap();
    }
    ["node", "unshare"].into_iter().for_each(|tool| sandbox.allow_tool(tool));

    let url = format!("http://127.0.0.1:{PORT}");
    let codex = format!(
        "model = \"gpt-5.5\"\nmodel_provider = \"rig\"\ncheck_for_update_on_startup = false\n\
         allow_login_shell = false\n\n[analytics]\nenabled = false\n\n\
         [features]\nplugins = false\napps = false\n\n\
         [model_providers.rig]\nname = \"rig\"\nbase_url = \"{url}/v1\"\nenv_key = \"RIG_KEY\"\n"
    );
    sandbox.write(sandbox.user_home.join(".codex/config.toml"), codex);
    let gemini = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
    });
    sandbox.write(sandbox.user_home.join(".gemini/settings.json"), format!("{gemini:#}\n"));
    let model = json!({
        "limit": {"context": 200_000, "output": 8000},
        "cost": {"input": 1, "output": 5},
        "variants": {"high": {"reasoningEffort": "high"}},
    });
    let opencode = json!({
        "model": "rig/scripted",
        "share": "disabled",
        "enabled_providers": ["rig"],
        "provider": {"rig": {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"scripted": model, "other": model},
            "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
        }},
    });
    sandbox.write(sandbox.user_home.join(".config/opencode/opencode.json"), opencode.to_string());

    for (name, value) in [
        ("ANTHROPIC_BASE_URL", url.as_str()),
        ("ANTHROPIC_API_KEY", KEY),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("RIG_KEY", KEY),
        ("GOOGLE_GEMINI_BASE_URL", &url),
        ("GEMINI_API_KEY", KEY),
        ("GEMINI_MODEL", "gemini-2.5-pro"),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
        ("npm_config_offline", "true"),
    ] {
        sandbox.set_env(name, value);
    }
}

/// The first file under `$HOST_PKGS/node_modules` that fits; a `*` may end each part of the path.
fn packaged(pattern: &str) -> PathBuf {
    let packages = std::env::var_os("HOST_PKGS")
        .expect("set HOST_PKGS to a folder made by tests/rig/install-hosts");
    let mut path = std::path::absolute(packages).unwrap().join("node_modules");
    for part in pattern.split('/') {
        let fits =
            |name: &str| part.strip_suffix('*').map_or(name == part, |p| name.starts_with(p));
        let names = fs::read_dir(&path).into_iter().flatten().flatten();
        let name = names.filter_map(|entry| entry.file_name().into_string().ok());
        let found = name.filter(|name| fits(name)).min();
        path.push(found.unwrap_or_else(|| panic!("no {part} in {}", path.display())));
    }
    path
}

/// A host that may edit and run commands, and that trusts the project and its hooks.
pub fn host<'a>(sandbox: &'a Sandbox, name: &str, turns: Value) -> Rig<'a> {
    let mut rig = command(sandbox, &[name], turns).prompt("Do the task.");
    rig.defaults = match name {
        "claude" => {
            "-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash"
        }
        "codex" => "exec --json --sandbox workspace-write --trust --dangerously-bypass-hook-trust",
        "gemini" => "--output-format stream-json --approval-mode yolo",
        "opencode" => "run --format json",
        _ => panic!("{name} is not a host"),
    };
    rig.env("GEMINI_CLI_TRUST_WORKSPACE", "true")
}

/// Any program on the sandbox's `PATH`. The hosts that it starts reach the scripted model.
pub fn command<'a>(sandbox: &'a Sandbox, words: &[&str], turns: Value) -> Rig<'a> {
    Rig {
        sandbox,
        turns,
        program: sandbox.bin.join(words[0]),
        defaults: "",
        args: words[1..].iter().map(OsString::from).collect(),
        env: Vec::new(),
        cwd: sandbox.project.clone(),
        prompt: String::new(),
        seconds: 300,
    }
}

#[must_use]
pub struct Rig<'a> {
    sandbox: &'a Sandbox,
    turns: Value,
    program: PathBuf,
    defaults: &'static str,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    cwd: PathBuf,
    prompt: String,
    seconds: u32,
}

impl Rig<'_> {
    /// What goes to stdin.
    pub fn prompt(mut self, prompt: &str) -> Self {
        self.prompt = prompt.to_owned();
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Drops the default arguments of [`host`].
    pub fn raw(mut self) -> Self {
        self.defaults = "";
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.cwd = self.cwd.join(folder);
        self
    }

    /// After this long the command is ended, with exit 124.
    pub fn timeout(mut self, seconds: u32) -> Self {
        self.seconds = seconds;
        self
    }

    pub fn run(self) -> Run {
        let scratch = tempfile::tempdir_in(&self.sandbox.root).unwrap();
        let [turns, log] = ["turns.json", "requests.jsonl"].map(|name| scratch.path().join(name));
        fs::write(&turns, self.turns.to_string()).unwrap();
        let is_root = turns.metadata().unwrap().uid() == 0;
        let mut command = self.sandbox.command("unshare");
        command
            .args((!is_root).then_some("--map-root-user"))
            .args(["--net", "--pid", "--mount-proc", "--kill-child", "python3"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/rig/serve.py"))
            .arg(PORT)
            .args([&turns, &log])
            .arg(self.seconds.to_string())
            .arg(self.program)
            .args(self.defaults.split_whitespace())
            .args(self.args)
            .env("PWD", &self.cwd)
            .envs(self.env)
            .current_dir(self.cwd);
        let output = Output::of(&mut command, self.prompt.as_bytes());
        let log = fs::read_to_string(log).unwrap_or_else(|_| panic!("no rig: {}", output.stderr));
        let request = |line| {
            let mut entry: Value = serde_json::from_str(line).unwrap();
            let turn = entry["turn"].as_u64().map(|turn| turn as usize);
            let path = entry["path"].as_str().unwrap().to_owned();
            Request { turn, path, body: entry["body"].take() }
        };
        Run { requests: log.lines().map(request).collect(), output }
    }
}

pub struct Run {
    pub output: Output,
    pub requests: Vec<Request>,
}

pub struct Request {
    /// The index of the turn that answered it.
    pub turn: Option<usize>,
    pub path: String,
    pub body: Value,
}

impl Request {
    /// Every string in the request, unescaped, one after another.
    pub fn text(&self) -> String {
        fn strings(value: &Value) -> Vec<&str> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.iter().flat_map(strings).collect(),
                Value::Object(fields) => fields.values().flat_map(strings).collect(),
                _ => Vec::new(),
            }
        }
        strings(&self.body).join("\n")
    }
}

impl Run {
    #[track_caller]
    pub fn expect_exit(self, exit: i32) -> Self {
        Self { output: self.output.expect_exit(exit), ..self }
    }

    /// The first request that this turn answered.
    #[track_caller]
    pub fn request_for(&self, turn: usize) -> &Request {
        let request = self.requests.iter().find(|request| request.turn == Some(turn));
        request.unwrap_or_else(|| panic!("turn {turn} was never used: {:?}", self.output))
    }

    /// What the model had been sent when it gave this turn.
    #[track_caller]
    pub fn sent_for(&self, turn: usize) -> String {
        self.request_for(turn).text()
    }

    #[track_caller]
    pub fn last_sent(&self) -> String {
        self.requests.last().unwrap_or_else(|| panic!("no request: {:?}", self.output)).text()
    }

    /// The id of the session, from a host's output.
    #[track_caller]
    pub fn session(&self) -> String {
        let mut events = self.output.stdout.lines().flat_map(serde_json::from_str::<Value>);
        let keys = ["session_id", "thread_id", "sessionID"];
        let id =
            events.find_map(|event| keys.iter().find_map(|k| event[k].as_str()).map(Into::into));
        id.unwrap_or_else(|| panic!("no session: {:?}", self.output))
    }
}
