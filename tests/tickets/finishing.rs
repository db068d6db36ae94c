//! `mark_done` changes the status and nothing else.

use std::path::Path;

use hayward_store::Env;
use hayward_testkit::{Sandbox, sandbox};
use hayward_tickets::{State, TicketSet, mark_done, read};

use crate::{ISSUES, samples, write_ticket};

fn tickets(sandbox: &Sandbox) -> TicketSet {
    read(Path::new("."), &sandbox.project, &Env::default()).unwrap()
}

#[test]
fn a_ticket_keeps_its_spelling_encoding_and_line_ends() {
    let sandbox = sandbox!();
    write_ticket(&sandbox, "01-a", "Status: Resolved");
    let text = "\u{feff}# 记账\r\n\nmixed\r\n**状态：** `ready-for-agent`（已确认） · Type: AFK\r\n- [ ] a";
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        write_ticket(&sandbox, "02-b", encode(text));
        let written = mark_done(&tickets(&sandbox), &["01", "02"]).unwrap();
        assert_eq!(written, [sandbox.project.join(ISSUES).join("02-b.md")]);
        assert_eq!(
            std::fs::read(&written[0]).unwrap(),
            encode(&text.replace("ready-for-agent", "Resolved"))
        );
    }
}

#[test]
fn every_local_format_is_marked_without_changing_a_requirement() {
    for sample in samples().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let sandbox = sandbox!();
        assert!(
            sandbox
                .command("cp")
                .arg("-R")
                .arg(sample.join("."))
                .arg(".")
                .status()
                .unwrap()
                .success()
        );
        let mut expected = tickets(&sandbox);
        let is_local = !sample.ends_with("04-github-json");
        let ticket =
            expected.tickets.iter_mut().rfind(|ticket| ticket.state == State::Ready).unwrap();
        let written = mark_done(&tickets(&sandbox), &[&ticket.id]).unwrap();
        assert_eq!(written.len(), usize::from(is_local));
        ticket.state = if is_local { State::Finished } else { State::Ready };
        let summary = |set: TicketSet| -> Vec<_> {
            set.tickets
                .into_iter()
                .map(|ticket| (ticket.id, ticket.state, ticket.fingerprint))
                .collect()
        };
        assert_eq!(summary(tickets(&sandbox)), summary(expected));
    }
}

#[test]
fn a_missing_passes_is_added_in_the_layout_of_the_file() {
    let sandbox = sandbox!();
    sandbox
        .write("prd.json", "{\"userStories\": [{\r\n\t\"id\": \"A\",\r\n\t\"title\": \"é\"\r\n}]}");
    mark_done(&tickets(&sandbox), &["A"]).unwrap();
    let expected = "{\"userStories\": [{\r\n\t\"id\": \"A\",\r\n\t\"passes\": true,\r\n\t\"title\": \"é\"\r\n}]}";
    assert_eq!(sandbox.read("prd.json"), expected);
}
