//! The end of a run: the clean-up, the proof bundle and the last record.

use hayward_skills::evidence::{self, By};
use hayward_store::Result;

use super::Engine;
use crate::model::{Ending, Event, Status};
use crate::state::Hold;
use crate::{bundle, tr};

impl Engine<'_> {
    pub(super) fn close(&mut self, worked: Result<()>) -> Result<()> {
        self.notifier.wait();
        self.shop.end_processes();
        // After an error a worktree may hold work that is not saved; the next run salvages it.
        let cleared =
            worked.and_then(|()| self.journal.sync()).and_then(|()| self.shop.clear_away());
        let restored = self.move_branch();
        cleared.and(restored)?;

        let (state, layout) = (self.state(), &self.shop.layout);
        let is_delivered = state.is_finished() && state.active().next().is_some();
        let status = if is_delivered { Status::Delivered } else { state.status() };
        let manifest =
            is_delivered.then(|| bundle::write(state, layout, &self.shop.git)).transpose()?;
        let given_up = state.pauses.values().filter(|pause| pause.given_up);
        let reset_at = given_up.filter_map(|pause| pause.reset_at).min();
        let ending = Ending {
            status,
            message: self.last_words(status, reset_at),
            commit: state.head.clone(),
            reset_at,
            manifest,
        };
        self.record(Event::Closed(ending))?;
        self.journal.sync()?;
        self.write_brief()?;
        self.credit_skills();
        self.notifier.ending(&self.journal.state);
        Ok(())
    }

    fn last_words(&self, status: Status, reset_at: Option<u64>) -> String {
        let state = self.state();
        let (language, branch, commit) = (state.settings.language, state.branch(), &state.head);
        let (accepted, all) =
            (state.active().filter(|slice| slice.is_accepted()).count(), state.active().count());
        let holds: Vec<_> = state
            .with_closing()
            .filter_map(|slice| state.hold(slice, hayward_store::now_ms()))
            .collect();
        let why = match status {
            Status::Delivered => {
                let bundle = self.shop.layout.manifest();
                let bundle = bundle
                    .strip_prefix(&self.shop.layout.place.folder)
                    .unwrap_or(&bundle)
                    .display();
                return tr!(
                    language,
                    "The result is delivered and nothing remains. The final commit is {commit} on {branch}, the evidence is in {bundle}, and every worktree and process is cleaned up.",
                    "结果已交付，没有剩余工作。最终提交是 {branch} 上的 {commit}，证据位于 {bundle}，所有工作树和进程均已清理。"
                );
            }
            Status::Blocked => {
                tr!(language, "All that is left waits for you.", "剩余的工作都在等待你的答复。")
            }
            _ if self.is_stopping() => tr!(language, "The run was stopped.", "运行已被停止。"),
            _ if holds.contains(&Hold::Limit(None)) => {
                let said = state
                    .pauses
                    .values()
                    .map(|pause| &*pause.message)
                    .collect::<Vec<_>>()
                    .join("; ");
                let reset =
                    reset_at.and_then(|at| jiff::Timestamp::from_millisecond(at as i64).ok());
                let reset = reset.map_or_else(
                    || tr!(language, "not stated", "未给出"),
                    |at| at.strftime("%F %R UTC").to_string(),
                );
                tr!(
                    language,
                    "A usage limit outlasts max_wait ({said}). Reset time: {reset}.",
                    "用量限制超过了 max_wait（{said}）。重置时间：{reset}。"
                )
            }
            _ if holds.contains(&Hold::Budget) => {
                tr!(language, "The budget is spent.", "预算已用完。")
            }
            _ if all == 0 => tr!(language, "No ticket is ready.", "没有就绪的工单。"),
            _ => {
                tr!(language, "The attempts for this round are used up.", "本轮的尝试次数已用完。")
            }
        };
        tr!(
            language,
            "Not delivered: {accepted} of {all} slices are accepted on {branch}. {why} Unfinished work is kept.",
            "尚未交付：{all} 个切片中有 {accepted} 个已在 {branch} 上被接受。{why}未完成的工作均已保留。"
        )
    }

    /// Tells the ledger what came of each skill. The run's result stands even if that fails.
    fn credit_skills(&self) {
        let (state, layout) = (self.state(), &self.shop.layout);
        for slice in state.active() {
            let good = slice.is_accepted() && state.status() == Status::Delivered;
            let is_resting = slice.spent >= state.settings.max_attempts && !slice.is_accepted();
            if let Some(skill) = slice.skill.as_ref().filter(|_| good || is_resting) {
                let (proof, note) =
                    (layout.manifest(), format!("run {}, slice {}", state.name, slice.id));
                let outcome = evidence::Outcome {
                    skill: &skill.name,
                    hash: &skill.hash,
                    good,
                    proof: good.then_some(&*proof),
                    by: By::Run,
                    note: &note,
                };
                let _ = evidence::record(&layout.place.home, &layout.place.project, &outcome);
            }
        }
    }
}
