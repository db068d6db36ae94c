//! A run as the description of a pull request.

use hayward_run::model::{Proof, Purpose, Row};
use hayward_run::view::{Excerpts, History, SliceView};
use hayward_run::{Language, Layout, tr};
use hayward_store::Result;
use hayward_store::mask::Masker;

use crate::Overview;
use crate::proofs::Dossier;
use crate::text::{one_line, short_commit, shorten};
use crate::words::{self, Tone};

/// GitHub takes 65,536 characters. These are the bytes for the questions, table and evidence.
const ROOM: [usize; 3] = [12_000, 20_000, 26_000];
const LONGEST_TEXT: usize = 1_000;

pub fn markdown(overview: &Overview, history: &History, layout: &Layout) -> Result<String> {
    let (language, run) = (overview.language, &overview.run);
    let writer = Writer { language, masker: Excerpts::new(overview.state, layout)?.masker };
    let (branch, commit) = (code(&run.branch), short_commit(&run.commit));
    let mut page = format!("## {}: {}\n\n", escape(&run.name), overview.verdict().1);
    page += &format!("{} · {branch} @ `{commit}`\n\n", escape(&overview.tally()));
    page +=
        &writer.within(2_000, run.notices.iter().map(|it| format!("> {}\n\n", writer.text(it))));

    let questions = overview.questions();
    if !questions.is_empty() {
        page += &tr!(language, "### Waiting for you\n\n", "### 等待你的答复\n\n");
        let blocks = questions.iter().map(|waiting| {
            let (ids, text) =
                (writer.text(&words::ids(&waiting.slices)), writer.text(waiting.text));
            format!("- **{ids}**: {text}\n\n  {}\n\n", code(&waiting.command))
        });
        page += &writer.within(ROOM[0], blocks);
    }
    page += &tr!(
        language,
        "| Slice | Title | State | Attempts | Time | Cost |\n",
        "| 切片 | 标题 | 状态 | 尝试 | 用时 | 费用 |\n"
    );
    page += "|---|---|---|--:|--:|--:|\n";
    page += &writer.within(ROOM[1], run.slices.iter().map(|slice| writer.table_row(slice)));
    page += &tr!(language, "\n### Evidence\n\n", "\n### 证据\n\n");
    page += &writer.within(ROOM[2], Dossier::all(history).iter().map(|it| writer.evidence(it)));
    for (command, purpose) in overview.next_commands() {
        page += &tr!(language, "{}: {purpose}.\n\n", "{}：{purpose}。\n\n", code(&command));
    }
    Ok(page)
}

struct Writer {
    language: Language,
    masker: Masker,
}

impl Writer {
    fn text(&self, text: &str) -> String {
        escape(&shorten(&self.masker.mask(text), LONGEST_TEXT))
    }

    fn command(&self, command: &str) -> String {
        code(&shorten(&self.masker.mask(command), LONGEST_TEXT))
    }

    /// The first blocks, as many as fit, and a count of the rest.
    fn within(&self, room: usize, mut blocks: impl Iterator<Item = String>) -> String {
        let mut text = String::new();
        while let Some(block) = blocks.next() {
            if text.len() + block.len() > room {
                let rest = 1 + blocks.by_ref().count();
                text += &tr!(
                    self.language,
                    "\n_{rest} more are in the HTML report._\n\n",
                    "\n_其余 {rest} 项见 HTML 报告。_\n\n"
                );
            } else {
                text += &block;
            }
        }
        text
    }

    fn table_row(&self, slice: &SliceView) -> String {
        let cells = [
            slice.id.clone(),
            shorten(&words::title(self.language, slice), 200),
            format!("{} {}", Tone::of(slice).mark(), words::standing(self.language, slice)),
            slice.attempts.to_string(),
            words::duration(slice.millis),
            words::cost(&slice.usage),
        ];
        format!("| {} |\n", cells.map(|cell| self.text(&cell)).join(" | "))
    }

    fn evidence(&self, dossier: &Dossier) -> String {
        let (language, slice) = (self.language, dossier.slice);
        let mut items: Vec<_> = slice.rows().iter().map(|row| self.row(dossier, row)).collect();
        for gate in dossier.gates().iter().filter(|gate| gate.purpose == Purpose::Gate) {
            let (command, result) = (self.command(&gate.command), words::result(language, gate));
            items.push(tr!(language, "Gate {command}: {result}", "关卡 {command}：{result}"));
        }
        for (action, review) in dossier.reviews().filter(|(_, review)| review.findings.is_empty()) {
            let (name, summary) = (words::task(language, action.task), self.text(&review.summary));
            items.push(tr!(language, "The {name} is clear: {summary}", "{name}通过：{summary}"));
        }
        for action in dossier.rejections() {
            let why = action.failure.as_ref().map(|failure| self.text(&failure.message));
            let (attempt, why) = (action.attempt, why.unwrap_or_default());
            items.push(tr!(
                language,
                "Attempt {attempt} was rejected: {why}",
                "第 {attempt} 次尝试被拒绝：{why}"
            ));
        }
        let heading = if slice.title.is_empty() && slice.plan.is_none() {
            words::closing(language)
        } else {
            self.text(&format!("{} {}", slice.id, slice.title))
        };
        let list = self.within(ROOM[2] / 4, items.iter().map(|item| format!("- {item}\n")));
        words::some(!items.is_empty(), || format!("#### {heading}\n\n{list}\n"))
    }

    fn row(&self, dossier: &Dossier, row: &Row) -> String {
        let (language, requirement) = (self.language, self.text(&row.requirement));
        let not_yet = || tr!(language, "not proved yet", "尚未证明");
        let result = |purpose| dossier.result(row, purpose).map(|it| words::result(language, it));
        let proof = match &row.proof {
            Proof::Observe(_) => dossier.sighting(row).map_or_else(not_yet, |seen| {
                tr!(language, "seen by a reviewer: {}", "评审者所见：{}", self.text(seen))
            }),
            Proof::Check(command) | Proof::Holds(command) => {
                let results = match (result(Purpose::Before), result(Purpose::Row)) {
                    (Some(before), Some(after)) => tr!(
                        language,
                        "{before} without the change, and {after} with it",
                        "改动前{before}；改动后{after}"
                    ),
                    (_, after) => after.unwrap_or_else(not_yet),
                };
                format!("{} {results}", self.command(command))
            }
        };
        format!("{requirement}\n  - {proof}")
    }
}

/// One line that no reader takes for markup, a link, a mention or a reference to an issue.
fn escape(text: &str) -> String {
    let line = one_line(text);
    let (line, mut escaped) = (line.trim(), String::new());
    // At the start of a line, these begin a list or a heading.
    let first_mark = line.find(|c: char| !c.is_ascii_digit());
    for (at, c) in line.char_indices() {
        let is_link = line[at..].starts_with("://") || c == '.' && line[..at].ends_with("www");
        if "\\`*_[]<>|~&#$".contains(c) || is_link || first_mark == Some(at) && "-+=.)".contains(c)
        {
            escaped.push('\\');
        }
        escaped.push(c);
        // GitHub finds these after Markdown is read, so only a word joiner stops them.
        if is_link || c == '@' || c == '#' {
            escaped.push('\u{2060}');
        }
    }
    escaped
}

fn code(text: &str) -> String {
    let line = one_line(text);
    let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", line.trim())
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    #[test]
    fn any_text_reads_back_as_itself() {
        let mut random = fastrand::Rng::with_seed(3);
        let parts: Vec<_> =
            "a 1 . ) - + = # > < b> ` `` * _ ~ [ ] ( ! | \\ &amp; $ : :// @ 汉 \n \t"
                .split(' ')
                .chain([" "])
                .collect();
        for _ in 0..5_000 {
            let text: String =
                (0..random.usize(1..8)).map(|_| parts[random.usize(..parts.len())]).collect();
            let text = text + "z";
            for written in [escape(&text), code(&text)] {
                let (mut read, mut tags) = (String::new(), 0);
                for event in Parser::new_ext(
                    &format!("- {written}"),
                    Options::all() - Options::ENABLE_SMART_PUNCTUATION,
                ) {
                    match event {
                        Event::Text(text) | Event::Code(text) => read += &text,
                        _ => tags += 1,
                    }
                }
                let read = read.replace('\u{2060}', "");
                assert_eq!((&*read, tags), (one_line(&text).trim(), 4), "{written}");
            }
        }
    }
}
