//! The guard for an agent inside a run, where nobody is there to ask.

use hayward_guard::RunRuling;
use hayward_hosts::hook::{Call, Reply};
use hayward_snapshots::Origin;
use hayward_store::Result;
use hayward_store::action::{Action, Refusal};
use hayward_store::ledger::{Kind, Record};
use hayward_store::mask::Masker;
use serde_json::json;

use super::{guard, judge, label, refuse, setting};
use crate::hook::Hook;

pub fn before_tool(hook: &Hook, action: &Action, call: &Call) -> Result<Option<Reply>> {
    let Some(label) = label(call) else { return Ok(None) };
    // Without its scope an agent owns nothing, and so may destroy nothing.
    let scope = action.scope().inspect_err(|failure| hook.report(failure)).ok();
    let own = scope.as_ref().map_or(&[][..], |scope| &scope.own);
    let ruling = match hook.line() {
        Some(line) => hayward_guard::in_run(line, &setting(hook), own),
        None => judge(hook, call).in_run(own),
    };
    let reason = match ruling {
        RunRuling::Free => return Ok(None),
        RunRuling::Refused(reason) => {
            return Ok(Some(refuse(hook, format!("HAYWARD_REFUSED_IN_RUN: {reason}"))));
        }
        RunRuling::NeedsPerson(reason) => reason,
    };
    let masker = Masker::new(&hook.env);
    let (masked, reason) = (masker.mask(label.trim()), masker.mask(&reason).into_owned());
    let confirmed = |line: &String| [label.trim(), &masked].contains(&line.trim());
    if scope.is_some_and(|scope| scope.confirmed.iter().any(confirmed)) {
        let saved = guard(hook).save(&judge(hook, call), &Origin::now(&label)).transpose();
        // The user confirmed a loss that can be undone.
        let saved = match saved {
            Ok(saved) => saved,
            Err(cause) => {
                let reason = format!("HAYWARD_REFUSED_IN_RUN: its snapshot failed ({cause})");
                return Ok(Some(refuse(hook, reason)));
            }
        };
        let data = json!({"by": "answer", "snapshot": saved.map(|snapshot| snapshot.id)});
        hook.record(Record { data: Some(data), ..Record::new(Kind::Approved) });
        return Ok(None);
    }
    let refusal = Refusal { call: masked.into_owned(), reason };
    if let Err(failure) = action.add_refusal(&refusal) {
        hook.report(&failure);
    }
    let reason = format!(
        "HAYWARD_PERSON_REQUIRED: the call was not run: {}. Only the user can allow it. Do not \
         reach the same end another way. Do without it if you can; if not, report \
         READY_FOR_HUMAN with a question.",
        refusal.reason
    );
    Ok(Some(refuse(hook, reason)))
}
