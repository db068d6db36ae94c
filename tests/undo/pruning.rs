//! The store's size and age limits.

use hayward_testkit::{Sandbox, sandbox};
use serde_json::json;

use crate::agent::{Agent, noise, snapshots, stored_bytes};

fn checkpoint_of_a_megabyte(sandbox: &Sandbox, seed: u64) -> String {
    sandbox.write("data.bin", noise(seed, 1 << 20));
    sandbox.json(&["snapshots", "checkpoint"], 0)["id"].as_str().unwrap().to_owned()
}

#[test]
fn the_store_keeps_itself_under_its_size_limit() {
    let mut sandbox = sandbox!();
    sandbox.set_env("HAYWARD_STORE_MAX_MB", 4);
    sandbox.write("shared.txt", "in every snapshot");
    let ids: Vec<_> = (0..8).map(|seed| checkpoint_of_a_megabyte(&sandbox, seed)).collect();
    assert!(stored_bytes(&sandbox) <= 4 << 20);
    let kept: Vec<_> = snapshots(&sandbox).iter().map(|snapshot| snapshot["id"].clone()).collect();
    assert_eq!(json!(kept), json!([ids[7], ids[6], ids[5]]));
    sandbox.sh("rm shared.txt");
    sandbox.json(&["undo", &ids[5]], 0);
    assert_eq!(std::fs::read(sandbox.project.join("data.bin")).unwrap(), noise(5, 1 << 20));
    assert_eq!(sandbox.read("shared.txt"), "in every snapshot");
}

#[test]
fn pruning_is_braked_and_spares_the_newest_of_each_project() {
    let (sandbox, mut other) = (sandbox!(), sandbox!());
    other.set_env("HAYWARD_HOME", sandbox.home.display());
    let of_other = checkpoint_of_a_megabyte(&other, 0);
    let [old, new] = [1, 2].map(|seed| checkpoint_of_a_megabyte(&sandbox, seed));
    Agent::new(&sandbox, "claude").writes("data.bin", "an edit is no stand-in for a checkpoint");
    let prune = ["snapshots", "prune", "--max-days", "0", "--max-mb", "0", "--execute"];
    assert_eq!(sandbox.json(&prune[..6], 3)["error"]["plan"]["removed"], json!([old]));
    assert_eq!(snapshots(&sandbox).len(), 3);
    assert!(sandbox.json(&prune, 0)["freedBytes"].as_u64().unwrap() >= 1 << 20);
    sandbox.json(&["undo", &old], 1);
    for id in [new, of_other] {
        sandbox.json(&["undo", &id], 0);
    }
}

#[test]
fn old_snapshots_go_by_themselves() {
    let mut sandbox = sandbox!();
    checkpoint_of_a_megabyte(&sandbox, 0);
    sandbox.set_env("HAYWARD_STORE_MAX_DAYS", 0);
    let new = checkpoint_of_a_megabyte(&sandbox, 1);
    assert_eq!(
        sandbox.json(&["snapshots", "list", "--fields", "id"], 0)["items"],
        json!([{"id": new}])
    );
}
