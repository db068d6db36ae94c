//! Runs that are worth reporting.

use serde_json::json;

use crate::project::{HONEST, Project, rejection};

pub const HOSTILE: &str = "</pre></svg><img src=x id=injected> \x1b[2J\x07 @team [a](b)";
pub const SECRET: &str = "opaque0value1of2a3copied4file";

/// Ticket 01 leaks a secret in a huge diff, fails a review, and is then accepted. Ticket 02 asks.
pub fn eventful() -> Project {
    let project = Project::new(&["01", "02", "03"]);
    project.ticket("01", "Route: B");
    project.ticket("03", "Blocked by: 02");
    project.configure("copy = ['env.local']");
    project.write("env.local", format!("DB={SECRET}\n"));
    project.commit();
    let leak = format!("{HONEST}; echo {SECRET} > lib/leak; seq 200000 > lib/many");
    let mended = format!("rm lib/leak; {HONEST}; printf 'at \\033[31mwork\\007\\n'");
    let dropped = json!({"contract": "taste", "problem": HOSTILE, "counterexample": ""});
    project.script(json!({
        "implement 01": [{"sh": leak}, {"sh": mended}, {"sh": "echo more >> lib/01"}],
        "review": [rejection("01:R1"), {"report": {"findings": [dropped]}}],
        "implement 02": [{"report": {"status": "READY_FOR_HUMAN", "question": HOSTILE}}],
    }));
    project
}
