use std::process::Stdio;

use serde_json::{Value, json};

use crate::{HOSTS, everything, with_hosts};

const HOOK_FILES: [&str; 7] = [
    ".claude/settings.local.json",
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    "../user/.claude/settings.json",
    "../user/.codex/hooks.json",
    "../user/.gemini/settings.json",
];
const CODEX_CONFIG: &str = "../user/.codex/config.toml";

const SETTINGS: [&str; 9] = [
    "",
    "{}",
    "{\"hooks\":{}}\n",
    "{\"model\":\"x\",\"n\":1.50,\"hooks\":{\"PreToolUse\":[]}}",
    "// mine\n",
    "{\n\t// 我的\n\t\"a\": [1, 2], /* too */\n\t\"b\": \"\\u00e9\",\n}\n\n",
    "{\n  \"hooks\": { // mine\n    \"SessionStart\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"x\"}]}]\n  }\n}\n",
    "{ \"a\": 1 // last\n}",
    "{\"hooks\":{\"PreToolUse\":[{\"matcher\":\"Bash\",\"hooks\":[{\"command\":\"echo hayward hook claude\"}]}]}}",
];
const CONFIGS: [&str; 5] = [
    "",
    "model = 'x' # mine",
    "hooks = { state = {} }\n",
    "[hooks.state.\"/other:stop:0:0\"]\ntrusted_hash = 'x'\n\n[features]\napps = false\n",
    "hooks.state.other.enabled = false\n[[hooks.Stop]]\nhooks = []\n",
];

fn saved(text: &str, rng: &mut fastrand::Rng) -> Vec<u8> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    match rng.u8(..5) {
        0 => text.replace('\n', "\r\n").into(),
        1 => windows.into(),
        2 => windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.into(),
    }
}

#[test]
fn init_is_repeatable_and_uninit_gives_back_every_byte() {
    for seed in 0..24 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let sandbox = with_hosts(&HOSTS);
        let others = [(CODEX_CONFIG, &CONFIGS[..]), ("AGENTS.md", &["", "# Mine", "# Mine\n"])];
        for (file, texts) in HOOK_FILES.map(|file| (file, &SETTINGS[..])).into_iter().chain(others)
        {
            if let Some(text) = texts.get(rng.usize(..texts.len() + 2)) {
                sandbox.write(file, saved(text, rng));
            }
        }
        if rng.bool() {
            sandbox.write(".git/info/exclude", "/.gemini/settings.json");
        }
        let flags: &[&str] = [&[][..], &["--shared"], &["--global"]][seed as usize % 3];
        let before = everything(&sandbox);
        sandbox.json(&[&["init"], flags].concat(), 0);
        let wired = everything(&sandbox);
        assert_eq!(sandbox.json(&[&["init"], flags].concat(), 0)["changes"], json!([]));
        assert_eq!(everything(&sandbox), wired, "seed {seed}");
        let report = sandbox.hayward(&["doctor", "--json"]).json();
        assert!(report["hosts"].as_array().unwrap().iter().all(|host| host["wired"] == true));
        sandbox.json(&[&["uninit"], flags].concat(), 0);
        assert_eq!(everything(&sandbox), before, "seed {seed}");
    }
}

#[test]
fn comments_and_settings_stay_while_wired_and_with_no_receipt() {
    let parse = |text: &str| {
        let value: Option<Value> =
            jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap();
        value.unwrap_or(json!({}))
    };
    for text in &SETTINGS[4..] {
        let sandbox = with_hosts(&["gemini"]);
        sandbox.write(".gemini/settings.json", text);
        sandbox.json(&["init"], 0);
        let wired = sandbox.read(".gemini/settings.json");
        sandbox.sh("rm -r ../state/wiring");
        sandbox.json(&["uninit"], 0);
        let after = sandbox.read(".gemini/settings.json");
        assert_eq!(parse(&after), parse(text));
        for comment in ["// mine", "// 我的", "/* too */", "// last"] {
            let kept = [&wired, &after].map(|text| text.contains(comment));
            assert_eq!(kept, [text.contains(comment); 2], "{comment} in {wired} and {after}");
        }
    }
}

#[test]
fn uninit_keeps_what_was_added_since() {
    let sandbox = with_hosts(&["claude", "codex"]);
    sandbox.json(&["init"], 0);
    let mine = json!({"hooks": [{"type": "command", "command": "mine"}]});
    for file in [".claude/settings.local.json", ".codex/hooks.json"] {
        let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(mine.clone());
        sandbox.write(file, format!("{settings:#}"));
    }
    sandbox.write(CODEX_CONFIG, format!("model = 'x'\n{}", sandbox.read(CODEX_CONFIG)));
    sandbox.json(&["uninit"], 0);
    let left = |file| serde_json::from_str::<Value>(&sandbox.read(file)).unwrap();
    assert_eq!(left(".claude/settings.local.json"), json!({"hooks": {"PreToolUse": [mine]}}));
    // Codex trusts a hook by its position.
    assert_eq!(left(".codex/hooks.json"), json!({"hooks": {"PreToolUse": [{"hooks": []}, mine]}}));
    assert_eq!(sandbox.read(CODEX_CONFIG), "model = 'x'\n");
}

#[test]
fn only_shared_wiring_shows_in_git_and_it_names_no_path() {
    let sandbox = with_hosts(&HOSTS);
    sandbox.json(&["init"], 0);
    assert_eq!(sandbox.sh("git status --porcelain"), "?? AGENTS.md\n?? hayward.toml");
    sandbox.json(&["init", "--shared"], 0);
    sandbox.commit();
    let tracked = sandbox.sh("git ls-files");
    for file in
        [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", "hayward.js"]
    {
        assert!(tracked.contains(file), "{tracked}");
    }
    assert!(!sandbox.project.join(".claude/settings.local.json").exists());
    sandbox.sh(&format!("! git grep -e {} -e /target/", sandbox.root.display()));
    assert_eq!(sandbox.json(&["init"], 0)["changes"], json!([]));
}

#[test]
fn a_project_is_not_wired_again_under_global_wiring() {
    let sandbox = with_hosts(&["claude"]);
    sandbox.json(&["init", "--global"], 0);
    assert_eq!(sandbox.sh("ls -A"), ".git");
    assert_eq!(sandbox.json(&["init"], 0)["hosts"][0]["scope"], "global");
    assert_eq!(sandbox.sh("ls -A"), ".git\nAGENTS.md\nhayward.toml");
}

#[test]
fn the_command_is_silent_and_succeeds_where_hayward_is_absent() {
    let sandbox = with_hosts(&["claude"]);
    sandbox.json(&["init"], 0);
    let settings: Value = serde_json::from_str(&sandbox.read(HOOK_FILES[0])).unwrap();
    sandbox.sh("rm ../bin/hayward");
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(sandbox.sh(&format!("exec 2>&1; {command}")), "");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_nothing_changes() {
    for (file, text) in [
        (".gemini/settings.json", "{\"a\": "),
        (".gemini/settings.json", "[]"),
        (".gemini/settings.json", "{\"hooks\": []}"),
        (".gemini/settings.json", "{\"hooks\": {}, \"hooks\": {}}"),
        (".codex/hooks.json", "{\"hooks\": {\"PreToolUse\": {}}}"),
        (CODEX_CONFIG, "model = "),
        (".opencode/plugins/hayward.js", "export const Mine = 1;"),
    ] {
        let sandbox = with_hosts(&HOSTS);
        sandbox.write(file, text);
        let before = everything(&sandbox);
        let error = &sandbox.json(&["init"], 1)["error"];
        assert!(
            error["message"].as_str().unwrap().contains(file.trim_start_matches("..")),
            "{error}"
        );
        assert_eq!(everything(&sandbox), before, "{file}: {text}");
    }
}

#[test]
fn uninit_is_not_held_up_by_a_broken_file_that_it_never_wrote() {
    let sandbox = with_hosts(&["claude"]);
    sandbox.write(".claude/settings.json", "{");
    let before = everything(&sandbox);
    sandbox.json(&["init"], 0);
    sandbox.json(&["uninit"], 0);
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn a_linked_file_keeps_its_link_and_its_mode() {
    let sandbox = with_hosts(&["claude"]);
    sandbox.write("../dotfiles.json", "{}");
    sandbox.sh("cd && chmod 600 ../dotfiles.json && mkdir .claude && ln -s ../../dotfiles.json .claude/settings.json");
    sandbox.json(&["init", "--global"], 0);
    assert!(sandbox.read("../dotfiles.json").contains("hayward hook claude"));
    assert!(sandbox.sh("ls -l ../dotfiles.json").starts_with("-rw-------"));
    sandbox.json(&["uninit", "--global"], 0);
    assert_eq!(sandbox.sh("test -L ~/.claude/settings.json && cat ../dotfiles.json"), "{}");
}

#[test]
fn follows_the_variables_that_move_a_hosts_settings() {
    let mut sandbox = with_hosts(&HOSTS);
    for name in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"] {
        sandbox.set_env(name, sandbox.root.join("moved 'here'").display());
    }
    sandbox.json(&["init", "--global"], 0);
    sandbox
        .sh("cd ../moved* && ls settings.json hooks.json .gemini/settings.json opencode/plugins");
}

#[test]
fn one_host_can_be_unwired_alone() {
    let sandbox = with_hosts(&HOSTS);
    let before = everything(&sandbox);
    sandbox.json(&["init"], 0);
    sandbox.json(&["uninit", "--host", "codex"], 0);
    sandbox.sh("test ! -e .codex && ls .gemini .agents/skills/afk-orchestrator AGENTS.md");
    sandbox.json(&["uninit", "--host", "claude,Gemini", "--host", "opencode"], 0);
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn several_at_once_wire_it_once() {
    let sandbox = with_hosts(&HOSTS);
    let before = everything(&sandbox);
    let start = |_| sandbox.command("hayward").arg("init").stdout(Stdio::null()).spawn().unwrap();
    for mut init in (0..8).map(start).collect::<Vec<_>>() {
        assert!(init.wait().unwrap().success());
    }
    sandbox.json(&["uninit"], 0);
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn refuses_with_no_host_and_inside_a_run() {
    let mut sandbox = with_hosts(&[]);
    assert_eq!(sandbox.json(&["init"], 1)["error"]["code"], "NO_HOST");
    sandbox.json(&["init", "--host", "cursor"], 2);
    sandbox.set_env("HAYWARD_ACTION", "somewhere");
    for command in ["init", "uninit"] {
        assert_eq!(sandbox.json(&[command, "--host", "claude"], 1)["error"]["code"], "INSIDE_RUN");
    }
    assert_eq!(sandbox.sh("ls -A"), ".git");
}
