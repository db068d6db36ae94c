//! The brief: where a run stands now, in a page that can be read with `cat`.

use super::{answer_command, run_command};
use crate::place::Layout;
use crate::state::{Slice, State};
use crate::tr;

pub fn brief(state: &State, layout: &Layout) -> String {
    let (language, name, path, branch, head) =
        (state.settings.language, &state.name, &state.path, state.branch(), &state.head);
    let mut page = tr!(
        language,
        "# Run {name}\n\nApproved: the ready tickets of {path}.\nAccepted so far: {head} on {branch}.\n",
        "# 运行 {name}\n\n已批准：{path} 中就绪的工单。\n目前已接受：{branch} 上的 {head}。\n"
    );
    for line in state.ending.iter().map(|ending| &ending.message).chain(&state.notices) {
        page += &format!("\n{line}\n");
    }
    let closing = Some(&state.closing).filter(|closing| closing.question.is_some());
    for slice in state.active().chain(closing) {
        page += &format!("\n## {}: {}\n\n", slice.id, slice.title);
        for line in lines(state, layout, slice) {
            page += &format!("- {line}\n");
        }
    }
    page
}

fn lines(state: &State, layout: &Layout, slice: &Slice) -> Vec<String> {
    let language = state.settings.language;
    let mut lines = Vec::new();
    if let Some(candidate) = &slice.candidate {
        let (commit, count, folder) = (&candidate.commit, slice.evidence.len(), layout.evidence());
        lines.push(tr!(
            language,
            "Candidate {commit}, with {count} results in {}.",
            "候选提交 {commit}，{count} 项结果位于 {}。",
            folder.display()
        ));
    }
    let Some(next) = slice.next_task().map(|task| task.name()) else {
        lines.push(tr!(language, "Accepted.", "已接受。"));
        return lines;
    };
    lines.extend(slice.rows().iter().map(|row| {
        tr!(language, "Open row {}: {}", "未完成的契约行 {}：{}", row.id, row.requirement)
    }));
    lines.extend(
        slice
            .failures
            .last()
            .map(|failure| tr!(language, "Last failure: {}", "最近一次失败：{}", failure.message)),
    );
    if let Some(work) = &slice.work {
        let (commit, name) = (work.whole.as_ref().unwrap_or(&work.commit), &state.name);
        lines.push(tr!(
            language,
            "Its files are kept. `git worktree add ../look {commit}` shows them; `hayward clean {name}` discards them.",
            "其文件已保留。`git worktree add ../look {commit}` 可查看；`hayward clean {name}` 可丢弃。"
        ));
    }
    if let Some(question) = &slice.question {
        let (text, command) = (&question.text, answer_command(&state.name, &slice.id, question));
        lines.push(tr!(
            language,
            "Waits for you: {text}\n  `{command}`, then `{}`",
            "等待你的答复：{text}\n  `{command}`，然后 `{}`",
            run_command(state)
        ));
    }
    lines.push(tr!(language, "Next step: {next}.", "下一步：{next}。"));
    lines
}
