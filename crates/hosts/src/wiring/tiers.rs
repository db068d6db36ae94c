//! The tier table that `init` writes.

use crate::Host;

/// A first tier table. With two hosts the second takes t2, so that one vendor's work is reviewed
/// by another's model.
pub fn tier_table(hosts: &[Host]) -> String {
    let row = |[tier, agent, model, effort, fallback]: [&str; 5]| {
        format!("| {tier:4} | {agent:8} | {model:6} | {effort:6} | {fallback:8} |\n")
    };
    let mut table = row(["Tier", "Agent", "Model", "Effort", "Fallback"]);
    table += "|------|----------|--------|--------|----------|\n";
    let seats = [hosts.first(), hosts.first(), hosts.get(1).or(hosts.first())];
    for (level, host) in seats.into_iter().flatten().enumerate() {
        let (model, effort) = tier_defaults(*host)[level];
        let fallback = if level == 1 { "" } else { "t1" };
        table += &row([&format!("t{level}"), host.name(), model, effort, fallback]);
    }
    table
}

/// The model and effort that suit tiers t0, t1 and t2. An empty one leaves it to the host.
fn tier_defaults(host: Host) -> [(&'static str, &'static str); 3] {
    match host {
        Host::Claude => [("haiku", "low"), ("sonnet", "medium"), ("opus", "high")],
        Host::Codex => [("", "low"), ("", "medium"), ("", "high")],
        Host::Gemini => [("flash", ""), ("pro", ""), ("pro", "high")],
        Host::OpenCode => [("", ""); 3],
    }
}
