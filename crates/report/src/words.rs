//! The words and figures that every form of report shares, in both languages.

use hayward_run::model::{Evidence, Focus, Task, Usage};
use hayward_run::state::CLOSING;
use hayward_run::view::{Document, SliceStatus, SliceView};
use hayward_run::{Language, tr};

/// How something stands, which gives it its mark and colour. The most pressing comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Asking,
    Busy,
    Bad,
    Idle,
    Good,
}

impl Tone {
    pub fn of(slice: &SliceView) -> Self {
        match (slice.status, slice.phase) {
            (SliceStatus::Accepted, _) => Self::Good,
            (SliceStatus::ReadyForHuman, _) => Self::Asking,
            (_, "resting" | "budget") => Self::Bad,
            (_, "waiting" | "queued" | "paused") => Self::Idle,
            _ => Self::Busy,
        }
    }

    pub fn mark(self) -> &'static str {
        match self {
            Self::Asking => "?",
            Self::Busy => "●",
            Self::Bad => "✗",
            Self::Idle => "○",
            Self::Good => "✓",
        }
    }

    pub fn class(self) -> &'static str {
        match self {
            Self::Asking => "asking",
            Self::Busy => "busy",
            Self::Bad => "bad",
            Self::Idle => "idle",
            Self::Good => "good",
        }
    }
}

/// For a task's name, or another value of [`SliceView::phase`].
pub fn phase(language: Language, name: &str) -> String {
    match name {
        "snapshot" => tr!(language, "taking a snapshot", "创建快照"),
        "plan" => tr!(language, "planning", "规划中"),
        "design" => tr!(language, "designing", "设计中"),
        "commit-design" => tr!(language, "saving the design", "提交设计"),
        "implement" => tr!(language, "implementing", "实现中"),
        "prove" => tr!(language, "proving", "验证中"),
        "review" => tr!(language, "reviewing", "评审中"),
        "integrate" => tr!(language, "integrating", "集成中"),
        "diagnose" => tr!(language, "diagnosing", "诊断中"),
        "final-proof" => tr!(language, "final proof", "最终验证"),
        "audit" => tr!(language, "auditing", "审计中"),
        "accepted" => tr!(language, "accepted", "已接受"),
        "question" => tr!(language, "waits for you", "等待答复"),
        "waiting" => tr!(language, "waiting", "等待前置"),
        "resting" => tr!(language, "out of attempts", "尝试已用完"),
        "paused" => tr!(language, "usage limit", "用量受限"),
        "budget" => tr!(language, "over budget", "预算已用完"),
        "queued" => tr!(language, "queued", "排队中"),
        other => other.to_owned(),
    }
}

/// The slice's phase, which names what it waits for.
pub fn standing(language: Language, slice: &SliceView) -> String {
    match &slice.waits_for[..] {
        [one] if slice.phase == "waiting" => tr!(language, "after {one}", "等待 {one}"),
        [first, rest @ ..] if slice.phase == "waiting" => {
            tr!(language, "after {first} +{}", "等待 {first} +{}", rest.len())
        }
        _ => phase(language, slice.phase),
    }
}

pub fn title(language: Language, slice: &SliceView) -> String {
    if slice.id == CLOSING && slice.title.is_empty() {
        closing(language)
    } else {
        slice.title.clone()
    }
}

pub fn closing(language: Language) -> String {
    tr!(language, "Final proof and audit", "最终验证与审计")
}

pub fn task(language: Language, task: Task) -> String {
    match task {
        Task::Review(Focus::Contract) => tr!(language, "contract review", "契约评审"),
        Task::Review(Focus::FailureModes) => tr!(language, "failure-mode review", "失效模式评审"),
        Task::Review(Focus::Closure) => tr!(language, "closure review", "收尾评审"),
        Task::Audit => tr!(language, "audit", "审计"),
        _ => phase(language, task.name()).trim_end_matches('中').to_owned(),
    }
}

pub fn result(language: Language, evidence: &Evidence) -> String {
    match evidence.exit {
        _ if evidence.passed && evidence.flaky => {
            tr!(language, "passed on a second try", "重试后通过")
        }
        _ if evidence.passed => tr!(language, "passed", "通过"),
        _ if evidence.timed_out => tr!(language, "timed out", "超时"),
        _ if evidence.no_tests => tr!(language, "ran no test", "没有运行任何测试"),
        Some(exit) => tr!(language, "failed with exit {exit}", "失败，退出码 {exit}"),
        None => tr!(language, "ended by a signal", "被信号终止"),
    }
}

pub fn document(language: Language, document: &Document) -> String {
    match (document.exists, document.tracked) {
        (false, _) => tr!(language, "none", "无"),
        (true, false) => tr!(language, "exists, not tracked by git", "存在，未被 git 跟踪"),
        (true, true) => tr!(language, "exists, tracked by git", "存在，已被 git 跟踪"),
    }
}

pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        0 if millis < 100 => "<0.1s".to_owned(),
        0 => format!("0.{}s", millis / 100),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Empty where the host states none, which is not the same as free.
pub fn cost(usage: &Usage) -> String {
    match usage.cost_usd {
        Some(cost) if cost > 0.0 && cost < 0.005 => "<$0.01".to_owned(),
        Some(cost) => format!("${cost:.2}"),
        None => String::new(),
    }
}

pub fn tokens(count: Option<u64>) -> String {
    match count {
        None => String::new(),
        Some(count @ ..1_000) => count.to_string(),
        Some(count @ ..999_950) => format!("{:.1}k", count as f64 / 1e3),
        Some(count) => format!("{:.1}M", count as f64 / 1e6),
    }
}

/// The cost and the tokens, as far as the hosts stated them.
pub fn usage(language: Language, usage: &Usage) -> String {
    let (input, output) = (tokens(usage.input_tokens), tokens(usage.output_tokens));
    joined([
        cost(usage),
        some(!input.is_empty(), || tr!(language, "{input} tokens in", "输入 {input} token")),
        some(!output.is_empty(), || tr!(language, "{output} tokens out", "输出 {output} token")),
    ])
}

/// The text if it applies, and otherwise nothing.
pub fn some(applies: bool, text: impl FnOnce() -> String) -> String {
    if applies { text() } else { String::new() }
}

/// The parts that are not empty, on one line.
pub fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

/// The first few ids, and how many more there are.
pub fn ids(ids: &[&str]) -> String {
    let (first, rest) = ids.split_at(ids.len().min(4));
    first.join(", ") + &some(!rest.is_empty(), || format!(" +{}", rest.len()))
}
