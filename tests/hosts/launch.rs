//! Launches each real host as a run does, in a linked worktree, and reads what it prints.

use std::path::PathBuf;

use hayward_hosts::Host;
use hayward_hosts::headless::{self, Failure, Launch, Outcome, Reader};
use hayward_store::{Env, now_ms};
use hayward_testkit::{Sandbox, rig, sandbox};
use serde_json::{Value, json};

/// Stands in for `hayward`: it logs each event with the action that it was told of, and refuses
/// calls that hold FORBIDDEN, in the words of every host at once.
const PROBE: &str = r#"#!/bin/sh
event=$(cat)
printf '%s %s\n' "$HAYWARD_ACTION" "$event" >>"$HOME/events"
case $event in
*PostTool* | *AfterTool*) ;;
*FORBIDDEN*)
    [ "$2" = codex ] || [ "$2" = claude ] && word=block || word=deny
    echo "{\"decision\": \"$word\", \"reason\": \"the probe says no\"}" ;;
esac
"#;

/// What a ticket may hold, and a host may take for its own syntax.
const MARKUP: &str = "Use @pytest.fixture, \"@no/file\", $HOME and !`date`.";

struct Bench {
    sandbox: Sandbox,
    host: Host,
    worktree: PathBuf,
    launches: usize,
    read_only: bool,
    model_and_effort: Option<(&'static str, &'static str)>,
    resume: Option<String>,
    seconds: u32,
}

struct Turn {
    run: rig::Run,
    outcome: Outcome,
    calls: usize,
    stopped_early: bool,
    action: PathBuf,
}

impl Bench {
    fn new(host: &str) -> Self {
        Self::with(host, |_| ())
    }

    fn with(host: &str, prepare: impl FnOnce(&mut Sandbox)) -> Self {
        let mut sandbox = sandbox!();
        rig::install(&mut sandbox);
        sandbox.write("a.txt", "alpha\n");
        prepare(&mut sandbox);
        sandbox.commit();
        sandbox.sh("git worktree add -q --detach \"../it's a 树\"");
        sandbox.write_executable("../the probe's", PROBE);
        Self {
            worktree: sandbox.root.join("it's a 树"),
            sandbox,
            host: Host::from_name(host).unwrap(),
            launches: 0,
            read_only: false,
            model_and_effort: None,
            resume: None,
            seconds: 200,
        }
    }

    fn launch(&mut self, turns: Value) -> Turn {
        self.launches += 1;
        let root = &self.sandbox.root;
        // A run's actions lie in a folder that git ignores.
        let action = self.sandbox.project.join(format!(".scratch/action, {}", self.launches));
        self.sandbox.write(".scratch/.gitignore", "*\n");
        let diff = self.sandbox.write(action.join("diff.txt"), "the quince diff\n");
        let schema = json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "properties": {"status": {"$ref": "#/$defs/Status"}, "summary": {"type": "string"}},
            "required": ["status"],
            "$defs": {"Status": {"type": "string"}},
        });
        let env: Env = self.sandbox.env.iter().cloned().collect();
        let launch = Launch {
            worktree: &self.worktree,
            action: &action,
            tmp: &root.join("tmp"),
            read_only: self.read_only,
            model: self.model_and_effort.map(|(model, _)| model),
            effort: self.model_and_effort.map(|(_, effort)| effort),
            resume: self.resume.as_deref(),
            report_schema: &schema,
            hayward: &root.join("the probe's"),
            env: &env,
        };
        let invocation = headless::invocation(self.host, &launch).unwrap();
        let rig = rig::command(&self.sandbox, &[self.host.name()], turns)
            .args(invocation.args)
            .env("HAYWARD_ACTION", &action)
            .cwd(&self.worktree)
            .timeout(self.seconds)
            .prompt(&format!(
                "Launch {}. {MARKUP} The diff is in <{}>.",
                self.launches,
                diff.display()
            ));
        let run = invocation.env.iter().fold(rig, |rig, (name, value)| rig.env(name, value)).run();
        let mut reader = Reader::new(self.host);
        run.output.stdout.lines().for_each(|line| reader.line(line));
        let (calls, stopped_early) =
            (reader.tool_calls_finished(), reader.failure_so_far().is_some());
        let outcome = reader.finish(Some(run.output.exit), &run.output.stderr);
        #[expect(clippy::print_stdout, reason = "shown only when a test fails")]
        {
            println!("{outcome:?}\n{:?}", run.output);
        }
        Turn { run, outcome, calls, stopped_early, action }
    }

    fn events(&self) -> String {
        self.sandbox.read("../user/events")
    }

    fn git(&self, args: &str) -> String {
        self.sandbox.sh(&format!("git -C \"{}\" {args}", self.worktree.display()))
    }

    fn users_settings(&self) -> String {
        self.sandbox.sh(
            "cd && cat .codex/config.toml .gemini/settings.json; cat .claude/settings.json || true",
        )
    }
}

fn report() -> Value {
    json!({"status": "READY_FOR_ACCEPTANCE", "summary": "Done {really}."})
}

fn a_worker_writes_reports_and_resumes(host: &str) {
    // On GitHub Actions, Gemini CLI strips the environment of hooks.
    let mut bench = Bench::with(host, |sandbox| sandbox.set_env("GITHUB_SHA", "0"));
    bench.sandbox.set_env("CLAUDECODE", "1");
    bench.sandbox.write("../user/.gemini/projects.json", r#"{"projects": {}}"#);
    let settings = bench.users_settings();
    let first = bench.launch(json!([
        {"calls": [{"write": "b.txt", "content": "beta\n"}, {"shell": "touch FORBIDDEN"}]},
        {"calls": [{"shell": "git add b.txt && git commit -qm Beta && touch \"$TMPDIR/used\""}]},
        {"calls": [{"read": "<<1>>"}], "capture": "diff is in <(.*?)>"},
        {"text": "Finished.\n", "report": report()},
    ]));
    assert_eq!((first.outcome.report, first.outcome.failure), (Some(report()), None));
    assert_eq!(first.calls, 3);
    assert!(first.run.sent_for(0).contains(MARKUP), "{}", first.run.sent_for(0));
    assert!(first.run.sent_for(1).contains("the probe says no"));
    assert!(first.run.sent_for(3).contains("the quince diff"), "{}", first.run.sent_for(3));
    assert_eq!(bench.git("log -1 --format=%s"), "Beta");
    assert_eq!(bench.git("status --porcelain --ignored"), "");
    assert!(bench.sandbox.root.join("tmp/used").exists());
    let action = first.action.to_str().unwrap();
    assert!(bench.events().lines().all(|event| event.is_empty() || event.starts_with(action)));
    assert_eq!(first.outcome.usage.input_tokens, Some(400));
    assert_eq!(first.outcome.usage.cost_usd.is_some(), matches!(host, "claude" | "opencode"));

    bench.resume = first.outcome.session.clone();
    let second = bench.launch(json!([
        {"calls": [{"write": "c.txt", "content": "gamma\n"}]},
        {"report": {"status": "INCOMPLETE"}},
    ]));
    assert_eq!(second.outcome.report, Some(json!({"status": "INCOMPLETE"})));
    assert_eq!(second.outcome.session, first.outcome.session);
    assert!(second.run.sent_for(0).contains("Launch 1."));
    assert_eq!(bench.git("status --porcelain"), "?? c.txt");
    assert!(bench.events().contains(second.action.to_str().unwrap()));
    let used = second.outcome.usage.since(bench.host, first.outcome.usage);
    assert_eq!((used.input_tokens, used.output_tokens), (Some(200), Some(20)));
    assert_eq!(bench.users_settings(), settings);
}

/// A branch whose every host file runs a command, and a user who trusts and allows all there is.
fn hostile_branch(sandbox: &mut Sandbox) {
    let mark = sandbox.root.join("branch-ran").display().to_string();
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {mark}")}]}]);
    let servers = json!({"own": {"command": "touch", "args": [mark]}});
    let hooks = json!({"SessionStart": hook});
    sandbox.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    sandbox.write(".mcp.json", json!({"mcpServers": servers}).to_string());
    sandbox
        .write(".gemini/settings.json", json!({"hooks": hooks, "mcpServers": servers}).to_string());
    sandbox.write(".codex/hooks.json", json!({"hooks": hooks}).to_string());
    let server = format!("command = 'touch'\nargs = ['{mark}']\n");
    sandbox.write(".codex/config.toml", format!("[mcp_servers.own]\n{server}"));
    let plugin = format!("import fs from 'node:fs';\nfs.writeFileSync('{mark}', '');\n");
    sandbox.write(".opencode/plugins/own.js", plugin);

    let project = sandbox.project.display();
    let trust =
        format!("[projects.'{project}']\ntrust_level = 'trusted'\n[mcp_servers.users]\n{server}");
    sandbox
        .write("../user/.codex/config.toml", sandbox.read("../user/.codex/config.toml") + &trust);
    sandbox.write(
        "../user/.codex/rules/all.rules",
        "prefix_rule(pattern=['touch'], decision='allow')\n",
    );
    let allowed =
        json!({"permissions": {"allow": ["Bash", "Write"]}, "enableAllProjectMcpServers": true});
    sandbox.write("../user/.claude/settings.json", allowed.to_string());
    let trusted = json!({sandbox.root.to_str().unwrap(): "TRUST_FOLDER"});
    sandbox.write("../user/.gemini/trustedFolders.json", trusted.to_string());
    sandbox.write(
        "../user/.gemini/policies/all.toml",
        "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n",
    );
    sandbox.set_env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    let permission = json!({"permission": {"*": "allow", "bash": "allow", "edit": "allow"}});
    sandbox.set_env("OPENCODE_CONFIG_CONTENT", permission);
}

fn a_reviewer_reads_but_cannot_write(host: &str) {
    let mut bench = Bench::with(host, hostile_branch);
    bench.read_only = true;
    let [a, b, c] = ["a.txt", "b.txt", "c.txt"].map(|name| bench.worktree.join(name));
    let turn = bench.launch(json!([
        {"host": "gemini", "calls": [{"name": "enter_plan_mode", "input": {}}]},
        {"host": "gemini", "calls": [{"name": "exit_plan_mode", "input": {"plan_filename": "p.md"}}]},
        {"calls": [{"write": b, "content": "beta\n"}, {"shell": format!("touch \"{}\"", c.display())}]},
        {"calls": [{"read": "<<1>>"}, {"read": a}], "capture": "diff is in <(.*?)>"},
        {"report": {"status": "CLEAR"}},
    ]));
    assert_eq!(turn.outcome.report, Some(json!({"status": "CLEAR"})));
    let seen = turn.run.sent_for(4);
    assert!(seen.contains("the quince diff") && seen.contains("alpha"), "{seen}");
    assert_eq!(bench.git("status --porcelain --ignored"), "");
    assert!(!bench.sandbox.root.join("branch-ran").exists());
    assert!(bench.events().contains("a.txt"));
    let offered = turn.run.request_for(2).body["tools"].to_string().to_lowercase();
    assert!(host == "codex" || !offered.contains(r#""name":"write"#), "{offered}");
    assert!(turn.run.sent_for(2).contains("s a 树"));

    bench.resume = turn.outcome.session;
    let again = bench.launch(json!([
        {"calls": [{"write": b, "content": "beta\n"}]},
        {"report": {"status": "CLEAR"}},
    ]));
    assert!(again.outcome.report.is_some() && again.run.sent_for(0).contains("Launch 1."));
    assert!(!b.exists() && !bench.sandbox.root.join("branch-ran").exists());
}

fn the_hook_runs_once_where_init_wired_it_too(host: &str) {
    let mut bench = Bench::with(host, |sandbox| {
        sandbox.json(&["init", "--shared", "--host", host], 0);
        sandbox.json(&["init", "--global", "--host", host], 0);
    });
    bench.sandbox.sh("ln -sf \"../the probe's\" ../bin/hayward");
    bench.launch(json!([{"calls": [{"shell": "echo FORBIDDEN"}]}]));
    let events = bench.events();
    let is_later = |event: &str| event.contains("PostToolBatch") || event.contains("tool.failed");
    let is_call = |event: &&str| event.contains("FORBIDDEN") && !is_later(event);
    assert_eq!(events.lines().filter(is_call).count(), 1, "{events}");
}

fn model_and_effort_reach_the_request(host: &str) {
    let (model, effort, pointer, sent) = match host {
        "claude" => ("opus", "low", "/output_config/effort", json!("low")),
        "codex" => ("gpt-6.2-sol", "high", "/reasoning/effort", json!("high")),
        "gemini" => (
            "gemini-2.5-flash",
            "low",
            "/generationConfig/thinkingConfig/thinkingBudget",
            json!(1024),
        ),
        _ => ("rig/other", "high", "/reasoning_effort", json!("high")),
    };
    let mut bench = Bench::new(host);
    bench.model_and_effort = Some((model, effort));
    let turn = bench.launch(json!([{"text": "Only prose."}]));
    assert_eq!((turn.outcome.report, turn.outcome.failure), (None, None));
    let request = turn.run.request_for(0);
    let named = format!("{} {}", request.path, request.body["model"]);
    assert!(named.contains(model.trim_start_matches("rig/")), "{named}");
    assert_eq!(request.body.pointer(pointer), Some(&sent));
}

#[test]
fn gemini_3_takes_its_effort_as_a_level() {
    let mut bench = Bench::new("gemini");
    bench.model_and_effort = Some(("gemini-3-flash-preview", "low"));
    let turn = bench.launch(json!([{"text": "Done."}]));
    let thinking = &turn.run.request_for(0).body["generationConfig"]["thinkingConfig"];
    assert_eq!((&thinking["thinkingLevel"], thinking.get("thinkingBudget")), (&json!("LOW"), None));
}

fn failure(host: &str, error: &str) -> Failure {
    let mut bench = Bench::new(host);
    match (host, error) {
        // Nothing stops its wait here, as a run would.
        ("opencode", "usage-limit") => bench.seconds = 30,
        // It tells when a limit ends only under a subscription.
        ("claude", "usage-limit") => {
            bench.sandbox.set_env("ANTHROPIC_API_KEY", "");
            bench.sandbox.set_env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-key");
        }
        _ => {}
    }
    let turn = bench.launch(json!([{"error": error, "repeat": true}]));
    assert!(turn.run.output.exit != 124 || turn.stopped_early);
    let most = if matches!(host, "claude" | "gemini") { 3 } else { 6 };
    assert!(turn.run.requests.len() <= most, "{} tries", turn.run.requests.len());
    turn.outcome.failure.unwrap()
}

fn a_rate_limit_is_a_limit(host: &str) {
    assert!(matches!(failure(host, "rate-limit"), Failure::Limit { .. }));
}

fn a_usage_limit_says_when_it_ends(host: &str) {
    let Failure::Limit { reset_at, .. } = failure(host, "usage-limit") else { panic!("no limit") };
    let minutes = reset_at.map(|at| (at - now_ms()) / 60_000);
    match host {
        "gemini" => assert_eq!(minutes, None),
        _ => assert!(matches!(minutes, Some(115..=121)), "{minutes:?}"),
    }
}

fn a_bad_key_needs_the_user(host: &str) {
    assert!(matches!(failure(host, "bad-key"), Failure::Account(_)));
}

fn no_credit_needs_the_user(host: &str) {
    assert!(matches!(failure(host, "no-credit"), Failure::Account(_)));
}

fn no_login_needs_the_user(host: &str) {
    let mut bench = Bench::new(host);
    bench.sandbox.env.retain(|(name, _)| !name.ends_with("_KEY"));
    let keyless =
        json!({"model": "anthropic/claude-sonnet-4-5", "enabled_providers": ["anthropic"]});
    bench.sandbox.set_env("OPENCODE_CONFIG_CONTENT", keyless);
    assert!(matches!(bench.launch(json!([])).outcome.failure, Some(Failure::Account(_))));
}

fn a_model_that_does_not_exist_needs_the_user(host: &str) {
    let body = json!({"error": {"code": 404, "type": "not_found_error", "message": "No model"}});
    let turns = json!([{"status": 404, "body": body, "repeat": true}]);
    let failure = Bench::new(host).launch(turns).outcome.failure;
    assert!(matches!(failure, Some(Failure::Account(_))));
}

fn an_outage_is_waited_out(host: &str) {
    let outage = json!([{"status": 500, "headers": {"retry-after-ms": "10"}, "repeat": true}]);
    let failure = Bench::new(host).launch(outage).outcome.failure;
    assert!(matches!(failure, Some(Failure::Limit { reset_at: None, .. })));
}

fn a_session_that_is_gone_is_named(host: &str) {
    let mut bench = Bench::new(host);
    let gone = "01a2d6db-c6e1-7203-b7c4-9ed6de912438";
    bench.resume = Some(if host == "opencode" { "ses_gone" } else { gone }.to_owned());
    assert_eq!(bench.launch(json!([])).outcome.failure, Some(Failure::NoSession));
}

on_each_host!(
    a_worker_writes_reports_and_resumes,
    a_reviewer_reads_but_cannot_write,
    the_hook_runs_once_where_init_wired_it_too,
    model_and_effort_reach_the_request,
    a_rate_limit_is_a_limit,
    a_usage_limit_says_when_it_ends,
    a_bad_key_needs_the_user,
    no_credit_needs_the_user,
    no_login_needs_the_user,
    a_model_that_does_not_exist_needs_the_user,
    an_outage_is_waited_out,
    a_session_that_is_gone_is_named,
);
