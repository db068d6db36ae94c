//! A small shell project with tickets and a scripted agent.

use std::ops::{Deref, DerefMut};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use hayward_testkit::{Sandbox, sandbox};
use serde_json::{Value, json};

pub const RUN: [&str; 2] = ["run", ".scratch/calc"];

/// Writes `lib/ID` and a test for it: an honest delivery of [`Project::ticket`].
pub const HONEST: &str = r#"echo done > lib/$ID; echo "grep -q done lib/$ID" > tests/$ID.sh"#;

pub struct Project(Sandbox);

impl Project {
    /// With one ticket for each id, and an agent that delivers them honestly.
    pub fn new(ids: &[&str]) -> Self {
        let project = Self(sandbox!());
        project.write("lib/add.sh", "add() { echo $(($1 + $2)); }\n");
        project.write("tests/add.sh", ". lib/add.sh; test \"$(add 2 3)\" = 5\n");
        project.write(
            "test.sh",
            "for test in tests/*.sh; do sh $test || { echo \"FAILED $test\"; exit 1; }; done\n",
        );
        project.write("README.md", "A calculator.\n");
        project.write(".gitignore", "*.local\n");
        project.tiers("| t0 | scripted | small | low | |\n| t1 | scripted | middle | | |\n| t2 | scripted | large | high | |");
        project.configure("");
        ids.iter().for_each(|id| project.ticket(id, ""));
        project.commit();
        project.script(json!({}));
        project
    }

    pub fn tiers(&self, rows: &str) {
        self.write(
            "AGENTS.md",
            format!(
                "# Agents\n\n| Tier | Agent | Model | Effort | Fallback |\n|-|-|-|-|-|\n{rows}\n"
            ),
        );
    }

    /// `settings` are lines under `[run]`.
    pub fn configure(&self, settings: &str) {
        let gates = if settings.contains("gates") { "" } else { "gates = [\"sh test.sh\"]" };
        let (agent, folder) =
            (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runs/agent.py"), self.root.display());
        self.write("hayward.toml", format!("[agents.scripted]\ncommand = ['python3', '-S', '{agent}', '{folder}']\n\n[run]\n{gates}\n{settings}\n"));
    }

    /// A ticket that needs no planner. `fields` replace the defaults of the same name.
    pub fn ticket(&self, id: &str, fields: &str) {
        let defaults = ["Status: ready-for-agent", "Route: A", "Scope: lib/**, tests/**"];
        let kept =
            defaults.into_iter().filter(|line| !fields.contains(line.split(' ').next().unwrap()));
        let head = kept.chain([fields]).collect::<Vec<_>>().join("\n");
        self.raw_ticket(id, &format!("{head}\n\n## Acceptance criteria\n- [ ] Feature {id} works\n  Check: `sh tests/{id}.sh`\n"));
    }

    /// A ticket with no commands in it.
    pub fn prose_ticket(&self, id: &str) {
        self.raw_ticket(id, &format!("Status: ready-for-agent\n\nPeople need it.\n\n## Acceptance criteria\n- [ ] Feature {id} works\n"));
    }

    pub fn raw_ticket(&self, id: &str, body: &str) {
        self.write(
            format!(".scratch/calc/issues/{id}-feature.md"),
            format!("# Feature {id}\n\n{body}"),
        );
    }

    /// See `agent.py`. Unless the script says otherwise, workers are honest.
    pub fn script(&self, mut script: Value) {
        script.as_object_mut().unwrap().entry("implement").or_insert(json!([{"sh": HONEST}]));
        self.write(self.root.join("script.json"), script.to_string());
    }

    /// Runs the tickets, asserts the exit code, and returns `run`.
    #[track_caller]
    pub fn run(&self, flags: &[&str], exit: i32) -> Value {
        let run = self.json(&[&RUN, flags].concat(), exit)["run"].take();
        assert_eq!(
            self.sh("git worktree list").matches("/trees/").count(),
            0,
            "a worktree is left"
        );
        assert_eq!(self.sh("git rev-parse hayward/calc"), run["commit"]);
        run
    }

    pub fn start(&self) -> Child {
        self.command("hayward")
            .args(RUN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }

    pub fn status(&self) -> Value {
        self.json(&["status", "calc"], 0)["run"].take()
    }

    /// The agent's calls whose key begins so, such as `implement 01`.
    pub fn calls(&self, key: &str) -> Vec<Value> {
        let log = std::fs::read_to_string(self.root.join("calls.jsonl")).unwrap_or_default();
        let calls = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        calls.filter(|call| call["key"].as_str().unwrap().starts_with(key)).collect()
    }

    /// The role, and focus if any, of each call in order.
    pub fn roles(&self) -> String {
        let name = |call: &Value| {
            text(call["dispatch"].get("focus").unwrap_or(&call["dispatch"]["role"])).to_owned()
        };
        self.calls("").iter().map(name).collect::<Vec<_>>().join(" ")
    }

    /// A file on the run's branch.
    #[track_caller]
    pub fn delivered(&self, path: &str) -> String {
        self.sh(&format!("git show 'hayward/calc:{path}'"))
    }

    pub fn journal(&self) -> String {
        self.read(".scratch/afk-runs/calc.jsonl")
    }

    /// Asserts that the only slice was refused for this reason, and that its work is kept.
    #[track_caller]
    pub fn expect_refusal(&self, reason: &str) -> Value {
        let slice = self.run(&["--max-attempts", "1"], 5)["slices"][0].take();
        assert_eq!(slice["status"], "INCOMPLETE");
        assert_has(&slice["failure"], reason);
        assert_eq!(self.sh("git rev-parse hayward/calc"), self.sh("git rev-parse HEAD"));
        assert_ne!(self.sh(&format!("git for-each-ref --contains {}", text(&slice["work"]))), "");
        slice
    }

    /// Waits for an agent's script to make this file in `$SHARED`, and returns its text.
    #[track_caller]
    pub fn wait_for_file(&self, name: &str) -> String {
        let read = || std::fs::read_to_string(self.root.join(name)).unwrap_or_default();
        wait_until(|| read().ends_with('\n'));
        read().trim().to_owned()
    }

    pub fn is_alive(&self, pid: &str) -> bool {
        self.sh(&format!("ps -o state= -p {pid} || true")).starts_with(|state| state != 'Z')
    }
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Project {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

/// Shell code that waits until `count` agents have reached it.
pub fn barrier(count: usize) -> String {
    format!(
        "touch $SHARED/at-$ID; for _ in $(seq 600); do [ $(ls $SHARED/at-* | wc -l) -ge {count} ] && break; sleep 0.05; done"
    )
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[track_caller]
pub fn assert_has(value: &Value, part: &str) {
    assert!(text(value).contains(part), "no `{part}` in: {}", text(value));
}

/// One key of every slice.
pub fn each(run: &Value, key: &str) -> Value {
    run["slices"].as_array().unwrap().iter().map(|slice| slice[key].clone()).collect()
}

/// A planner's turn with one slice for a prose ticket.
pub fn plan(id: &str, route: &str) -> Value {
    json!({"report": {"slices": [planned(id, route)]}})
}

pub fn planned(id: &str, route: &str) -> Value {
    let row = json!({"source": format!("Feature {id} works"), "requirement": "It works", "check": format!("sh tests/{id}.sh")});
    json!({"title": format!("Build {id}"), "route": route, "scope": ["lib/**", "tests/**"], "contract": [row]})
}

/// A reviewer's turn that rejects the candidate.
pub fn rejection(contract: &str) -> Value {
    let finding = json!({"contract": contract, "problem": "Empty input crashes", "counterexample": "calc ''"});
    json!({"report": {"status": "CHANGES_REQUIRED", "findings": [finding]}})
}
