//! What the page says about each slice: its contract, change, reviews and rejected attempts.

use std::collections::HashMap;

use hayward_run::model::{self, Evidence, Proof, Purpose, Task};
use hayward_run::state::Slice;
use hayward_run::view::{self, Action, Excerpts, SliceView};
use hayward_run::{Language, tr};

use crate::Overview;
use crate::proofs::Dossier;
use crate::text::{many_lines, one_line, printed, short_commit, shorten};
use crate::words::{self, Tone};

/// Bytes for all diffs and for one, and the same for commands' output.
const DIFF_ROOM: (usize, usize) = (3_000_000, 240_000);
const OUTPUT_ROOM: (usize, usize) = (1_500_000, 6_000);
const LONGEST_PROSE: usize = 8_000;
const MOST_REJECTIONS: usize = 12;
const MOST_FINDINGS: usize = 40;
/// In a larger run, only slices that have failed start unfolded.
const MOST_UNFOLDED: usize = 8;

pub struct Section {
    /// Its place among the dossiers. It names the anchor, which a ticket's id could not safely do.
    pub at: usize,
    pub id: String,
    pub title: String,
    pub tone: Tone,
    pub standing: String,
    pub facts: String,
    pub is_open: bool,
    pub notes: Vec<(String, String)>,
    pub rows: Vec<Row>,
    pub gates: Vec<Shown>,
    pub change: Option<Diff>,
    pub reviews: Vec<Review>,
    pub rejections: Vec<Rejection>,
    pub earlier_rejections: usize,
}

pub struct Row {
    pub id: String,
    pub requirement: String,
    /// Empty if it only repeats the requirement.
    pub source: String,
    pub kind: String,
    pub proof: String,
    pub results: Vec<Shown>,
}

/// One result, with the output that shows it.
pub struct Shown {
    pub label: String,
    pub tone: Tone,
    pub result: String,
    pub facts: String,
    pub output: String,
}

pub struct Diff {
    pub tally: String,
    pub files: Vec<File>,
    pub footnote: String,
}

pub struct File {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    /// Each a class and a text.
    pub lines: Vec<(&'static str, String)>,
}

pub struct Review {
    pub name: String,
    pub is_clear: bool,
    pub summary: String,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    pub contract: String,
    pub problem: String,
    pub counterexample: String,
    /// Why it does not bind; empty if it does.
    pub dropped: String,
}

pub struct Rejection {
    pub name: String,
    pub reason: String,
    pub detail: String,
    pub change: Option<Diff>,
}

pub struct Builder<'a> {
    language: Language,
    excerpts: &'a Excerpts<'a>,
    views: HashMap<&'a str, &'a SliceView>,
    diff_room: usize,
    output_room: usize,
}

impl<'a> Builder<'a> {
    pub fn new(overview: &'a Overview, dossiers: &[Dossier], excerpts: &'a Excerpts) -> Self {
        let share = |(all, one): (usize, usize), count: fn(&Dossier) -> usize| {
            one.min(all / dossiers.iter().map(count).sum::<usize>().max(1))
        };
        Self {
            language: overview.language,
            excerpts,
            views: overview.run.slices.iter().map(|slice| (&*slice.id, slice)).collect(),
            diff_room: share(DIFF_ROOM, |it| 1 + it.rejections().count().min(MOST_REJECTIONS)),
            output_room: share(OUTPUT_ROOM, |it| {
                2 * it.slice.rows().len() + it.gates().len() + it.rejections().count()
            }),
        }
    }

    /// Text is masked before it is cut, since half a secret is no longer recognised.
    pub fn prose(&self, text: &str) -> String {
        many_lines(&shorten(&self.excerpts.masker.mask(text.trim()), LONGEST_PROSE))
    }

    pub fn line(&self, text: &str) -> String {
        one_line(&shorten(&self.excerpts.masker.mask(text), 400))
    }

    /// `None` for the final proof and audit until they have begun.
    pub fn section(&self, at: usize, dossier: &Dossier) -> Option<Section> {
        let (language, slice) = (self.language, dossier.slice);
        let (title, tone, standing) = match self.views.get(&*slice.id) {
            Some(view) => {
                (words::title(language, view), Tone::of(view), words::standing(language, view))
            }
            None if dossier.actions.is_empty() => return None,
            None if slice.is_accepted() => {
                (words::closing(language), Tone::Good, tr!(language, "passed", "通过"))
            }
            None => (words::closing(language), Tone::Idle, words::phase(language, "queued")),
        };
        let rejections: Vec<_> = dossier.rejections().collect();
        let (earlier, rejections) =
            rejections.split_at(rejections.len().saturating_sub(MOST_REJECTIONS));
        let gate = |evidence: &Evidence| {
            let command = self.line(&evidence.command);
            let label = match evidence.purpose {
                Purpose::OldTests => {
                    tr!(language, "{command}, with the old tests", "{command}（使用旧测试）")
                }
                _ => command,
            };
            self.shown(label, evidence)
        };
        Some(Section {
            at,
            id: self.line(&slice.id),
            title: self.line(&title),
            tone,
            standing: one_line(&standing),
            facts: words::joined([
                words::some(slice.attempts() > 1, || {
                    tr!(language, "{} attempts", "{} 次尝试", slice.attempts())
                }),
                words::some(slice.millis > 0, || words::duration(slice.millis)),
                words::cost(&slice.usage),
            ]),
            is_open: tone == Tone::Bad || tone != Tone::Idle && self.views.len() <= MOST_UNFOLDED,
            notes: self.notes(slice),
            rows: slice.rows().iter().map(|row| self.row(dossier, row)).collect(),
            gates: dossier.gates().into_iter().map(gate).collect(),
            change: dossier.change().and_then(|(from, to)| self.diff(from, to)),
            reviews: dossier
                .reviews()
                .map(|(action, review)| self.review(action, review))
                .collect(),
            rejections: rejections.iter().filter_map(|it| self.rejection(it, dossier)).collect(),
            earlier_rejections: earlier.len(),
        })
    }

    fn notes(&self, slice: &Slice) -> Vec<(String, String)> {
        let (language, plan) = (self.language, slice.plan.as_ref());
        let worker = words::joined([
            slice.worker.as_ref().map(|seat| seat.label()).unwrap_or_default(),
            slice
                .route()
                .map(|route| tr!(language, "route {route:?}", "路线 {route:?}"))
                .unwrap_or_default(),
            slice
                .skill
                .as_ref()
                .map(|skill| tr!(language, "skill {}", "技能 {}", skill.name))
                .unwrap_or_default(),
        ]);
        let notes = [
            (tr!(language, "Worker", "执行者"), Some(worker)),
            (tr!(language, "Scope", "范围"), plan.map(|plan| plan.scope.join(", "))),
            (tr!(language, "Mechanism", "机制"), plan.and_then(|plan| plan.mechanism.clone())),
            (
                tr!(language, "Design", "设计"),
                slice.design.as_ref().map(|it| shorten(&it.design, 1_200)),
            ),
            (tr!(language, "Diagnosis", "诊断"), slice.guidance.last().cloned()),
            (tr!(language, "Rollback", "回滚"), slice.rollback.clone()),
            (tr!(language, "Snapshot", "快照"), slice.snapshot.clone()),
        ];
        let answers = slice.answers.iter().map(|answer| {
            let text = format!("{}\n→ {}", answer.question.text, answer.text);
            (tr!(language, "You answered", "你的答复"), Some(text))
        });
        let notes = notes.into_iter().chain(answers);
        let given = notes.filter_map(|(name, text)| Some((name, self.prose(&text?))));
        given.filter(|(_, text)| !text.is_empty()).collect()
    }

    fn row(&self, dossier: &Dossier, row: &model::Row) -> Row {
        let language = self.language;
        let (kind, proof) = match &row.proof {
            Proof::Check(command) => (tr!(language, "check", "检查"), command),
            Proof::Holds(command) => (tr!(language, "holds", "保持"), command),
            Proof::Observe(what) => (tr!(language, "observe", "观察"), what),
        };
        let stages = [
            (Purpose::Before, tr!(language, "Without the change", "改动前")),
            (Purpose::Row, tr!(language, "With the change", "改动后")),
        ];
        let ran = stages
            .into_iter()
            .filter_map(|(purpose, label)| Some(self.shown(label, dossier.result(row, purpose)?)));
        let seen =
            dossier.sighting(row).filter(|_| row.proof.command().is_none()).map(|seen| Shown {
                label: tr!(language, "A reviewer", "评审者"),
                tone: Tone::Good,
                result: tr!(language, "saw it", "已确认"),
                facts: String::new(),
                output: self.prose(seen),
            });
        let is_repeated = model::squash(&row.source) == model::squash(&row.requirement);
        Row {
            id: self.line(&row.id),
            requirement: self.prose(&row.requirement),
            source: words::some(!is_repeated, || self.prose(&row.source)),
            kind,
            proof: self.prose(proof),
            results: ran.chain(seen).collect(),
        }
    }

    fn shown(&self, label: String, evidence: &Evidence) -> Shown {
        let language = self.language;
        let output = match self.excerpts.output(&evidence.output, self.output_room) {
            None => tr!(language, "(its output is no longer kept)", "（其输出已不存在）"),
            Some((end, false)) => printed(end.trim_end()),
            Some((end, true)) => tr!(
                language,
                "(the start is in the bundle's output/{}.log)\n{}",
                "（开头部分见证明包中的 output/{}.log）\n{}",
                evidence.output,
                printed(end.trim_end())
            ),
        };
        Shown {
            label,
            tone: if evidence.passed { Tone::Good } else { Tone::Bad },
            result: words::result(language, evidence),
            facts: words::joined([
                short_commit(&evidence.commit).to_owned(),
                words::duration(evidence.millis),
                self.line(evidence.note.as_deref().unwrap_or_default()),
            ]),
            output,
        }
    }

    fn diff(&self, from: &str, to: &str) -> Option<Diff> {
        let (language, range) =
            (self.language, format!("{} {}", short_commit(from), short_commit(to)));
        let Some(diff) = self.excerpts.diff(from, to, self.diff_room) else {
            let footnote = tr!(
                language,
                "Git no longer has these commits: {range}",
                "git 中已没有这些提交：{range}"
            );
            return Some(Diff { tally: String::new(), files: Vec::new(), footnote });
        };
        let view::Diff { files, changed, added, removed } = diff;
        let is_cut = files.len() < changed || files.iter().any(|file| file.lines_left_out > 0);
        (changed > 0).then(|| Diff {
            tally: match changed {
                1 => tr!(language, "1 file, +{added} −{removed}", "1 个文件，+{added} −{removed}"),
                _ => tr!(
                    language,
                    "{changed} files, +{added} −{removed}",
                    "{changed} 个文件，+{added} −{removed}"
                ),
            },
            files: files.iter().map(|file| self.file(file)).collect(),
            footnote: words::some(is_cut, || {
                tr!(
                    language,
                    "Shortened. For all of it: git diff {range}",
                    "已截短。完整内容：git diff {range}"
                )
            }),
        })
    }

    fn file(&self, file: &view::FileDiff) -> File {
        let line = |line: &str| {
            let class = match line.bytes().next() {
                Some(b'+') => "add",
                Some(b'-') => "del",
                Some(b' ') => "same",
                _ => "hunk",
            };
            (class, many_lines(line))
        };
        let rest = Some(file.lines_left_out).filter(|rest| *rest > 0);
        let rest = rest
            .map(|rest| ("hunk", tr!(self.language, "… {rest} more lines", "… 还有 {rest} 行")));
        let lines = file.text.lines().map(line).chain(rest).collect();
        File { path: self.line(&file.path), added: file.added, removed: file.removed, lines }
    }

    fn review(&self, action: &Action, review: &model::Review) -> Review {
        let binding = review.findings.iter().map(|finding| (finding, ""));
        let dropped = review.dropped.iter().map(|(finding, why)| (finding, &**why));
        let finding = |(finding, why): (&model::Finding, &str)| Finding {
            contract: self.line(&finding.contract),
            problem: self.prose(&finding.problem),
            counterexample: self.prose(&finding.counterexample),
            dropped: self.line(why),
        };
        Review {
            name: self.name(action),
            is_clear: review.findings.is_empty(),
            summary: self.prose(&review.summary),
            findings: binding.chain(dropped).take(MOST_FINDINGS).map(finding).collect(),
        }
    }

    fn rejection(&self, action: &Action, dossier: &Dossier) -> Option<Rejection> {
        let failure = action.failure.as_ref()?;
        let judged_files = !matches!(action.task, Task::Plan | Task::Design | Task::Diagnose);
        // The files of an unaccepted slice's last attempt are shown already, as its change.
        let files = action.files.as_ref().map(|(from, to)| (&**from, &**to));
        let files = files.filter(|_| judged_files && files != dossier.change());
        let detail = self.excerpts.masker.mask(failure.detail.trim_end());
        let start = detail.ceil_char_boundary(detail.len().saturating_sub(self.output_room));
        Some(Rejection {
            name: self.name(action),
            reason: self.prose(&failure.message),
            detail: printed(&detail[start..]),
            change: files.and_then(|(from, to)| self.diff(from, to)),
        })
    }

    fn name(&self, action: &Action) -> String {
        self.line(&words::joined([
            tr!(self.language, "Attempt {}", "第 {} 次尝试", action.attempt),
            words::task(self.language, action.task),
            action.agent.clone().unwrap_or_default(),
        ]))
    }
}
