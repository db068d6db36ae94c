//! Cuts a line of blockers into items, and finds the reference that opens each.

/// One stretch of a line between separators.
pub struct Segment<'a> {
    pub text: &'a str,
    /// It follows a semicolon, which ends a reason more surely than a comma.
    pub after_semicolon: bool,
}

pub struct Reference<'a> {
    /// An id, a number, a range, a file name, a path or a URL.
    pub target: &'a str,
    /// Written with `#`, `issue`, a link or emphasis, so it is no quantity.
    pub marked: bool,
    pub tail: &'a str,
}

const MARKS: [char; 8] = ['*', '_', '`', '~', '"', '\'', '<', ' '];
const LEAD_INS: [&str; 14] = [
    "blocked by",
    "depends on",
    "and",
    "after",
    "issues",
    "issue",
    "tickets",
    "ticket",
    "tasks",
    "task",
    "slice",
    "工单",
    "任务",
    "议题",
];

/// Whether the text says that there are no blockers. A remark may follow.
pub fn means_nothing(text: &str) -> bool {
    let opens_with_dash = text.trim_start_matches(MARKS).starts_with(['—', '–']);
    let text = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    let head = text[..text.floor_char_boundary(24)].to_lowercase();
    let words = [
        "none",
        "nothing",
        "n/a",
        "nil",
        "null",
        "no blocker",
        "no blockers",
        "no dependencies",
        "not blocked",
        "can start immediately",
        "暂无",
        "没有",
        "無",
        "なし",
        "없음",
        "нет",
        "nenhum",
    ];
    let opens = |word| {
        head.strip_prefix(word).is_some_and(|rest: &str| !rest.starts_with(char::is_alphanumeric))
    };
    // Chinese needs no space after the word, but `无法` and its like open a real blocker.
    let is_chinese_none =
        head.strip_prefix('无').is_some_and(|rest| !rest.starts_with(['法', '线', '障', '效']));
    text.is_empty()
        || is_chinese_none
        || matches!(head.trim_end_matches('.'), "no" | "na")
        || words.into_iter().any(opens)
        || opens_with_dash && !text.starts_with(|digit: char| digit.is_ascii_digit())
}

pub fn segments(line: &str) -> Vec<Segment<'_>> {
    let (mut found, mut start, mut depth, mut after_semicolon) = (Vec::new(), 0, 0_usize, false);
    for (at, letter) in line.char_indices() {
        let width = match letter {
            '(' | '（' | '[' | '【' | '“' | '「' => {
                depth += 1;
                continue;
            }
            ')' | '）' | ']' | '】' | '”' | '」' => {
                depth = depth.saturating_sub(1);
                continue;
            }
            _ if depth > 0 || at < start => continue,
            ',' | ';' | '，' | '；' | '、' | '&' | '+' | '和' | '与' | '及' => {
                letter.len_utf8()
            }
            ' ' if line[at..].starts_with(" and ") => 4,
            ' ' if line[at..].starts_with(" / ") => 2,
            '<' if line[at..].starts_with("<br>") => 4,
            _ => continue,
        };
        found.push(Segment { text: line[start..at].trim(), after_semicolon });
        (start, after_semicolon) = (at + width, matches!(letter, ';' | '；' | '<'));
    }
    found.push(Segment { text: line[start..].trim(), after_semicolon });
    found.retain(|segment| segment.text.contains(char::is_alphanumeric));
    found
}

pub fn opening(item: &str) -> Option<Reference<'_>> {
    let mut text = item.trim_start_matches(MARKS);
    for lead_in in LEAD_INS {
        if let Some((head, rest)) = text.split_at_checked(lead_in.len())
            && head.eq_ignore_ascii_case(lead_in)
            && rest.starts_with(|next: char| " :#".contains(next) || next.is_ascii_digit())
        {
            text = rest.trim_start_matches(':').trim_start_matches(MARKS);
        }
    }
    if let Some((label, rest)) = text.strip_prefix('[').and_then(|link| link.split_once(']')) {
        let link = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let (target, tail) = link.unwrap_or((label.trim_start_matches('['), rest));
        let target = match link {
            Some(_) => target.split(['#', '"']).next().unwrap_or_default(),
            None => target.trim_start_matches('#').split(' ').next().unwrap_or_default(),
        };
        return Some(Reference {
            target: target.trim_matches([' ', '<', '>']),
            marked: true,
            tail,
        });
    }
    let text = text.trim_start_matches(['#', '＃']);
    let target = text[..target_length(text)].trim_end_matches(['.', '-', '_', '~', '–', '/', '#']);
    let tail = text[target.len()..].trim_start_matches(['*', '_', '`', '~', '"', '\'', '>']);
    (!target.is_empty()).then_some(Reference { target, marked: text.len() < item.len(), tail })
}

fn target_length(text: &str) -> usize {
    let is_url = text.starts_with("http");
    // Other scripts belong to a file name such as `01-记账`, but not to `01完成后`.
    let mut in_name = !text.starts_with(|first: char| first.is_ascii());
    let ends = |letter: char| {
        in_name |= matches!(letter, '-' | '_' | '/');
        !(letter.is_ascii_alphanumeric()
            || "-_./\\#~–～%".contains(letter)
            || letter == ':' && is_url
            || letter.is_alphanumeric() && in_name)
    };
    let length = text.find(ends).unwrap_or(text.len());
    // A spaced range is one target.
    for joint in [" to ", " through ", " – ", " ~ ", "至", "到"] {
        if let Some(rest) = text[length..].strip_prefix(joint) {
            let last = rest.split([' ', '(', '（']).next().unwrap_or_default();
            let whole = length + joint.len() + last.len();
            let is_quantity = text[whole..].trim_start().starts_with(char::is_alphabetic);
            if range(&text[..whole]).is_some() && !is_quantity {
                return whole;
            }
        }
    }
    length
}

/// The two ends of `16–18` or `T1..T3`, as numbers.
pub fn range(target: &str) -> Option<(u64, u64)> {
    let end = |text: &str| {
        text.trim_end_matches('.').trim_start_matches(['#', 'T', 't']).parse::<u64>().ok()
    };
    let joints = [" to ", " through ", " – ", " ~ ", "..", "-", "–", "~", "～", "至", "到"];
    joints.iter().find_map(|joint| {
        let (first, last) = target.split_once(joint)?;
        Some((end(first)?, end(last)?)).filter(|(first, last)| first < last && last - first < 1000)
    })
}

/// `7a` for `07a`, `T7a` or `task-7a`; `12.1` for `BACK-12.01`.
pub fn number(id: &str) -> Option<String> {
    let digits =
        id.trim_start_matches(|letter: char| letter.is_alphabetic() || "-_#".contains(letter));
    let suffix = digits.trim_start_matches(|digit: char| digit.is_ascii_digit() || digit == '.');
    if suffix.len() > 1 || !suffix.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return None;
    }
    let parts = digits[..digits.len() - suffix.len()].split('.');
    let parts: Option<Vec<_>> =
        parts.map(|part| Some(part.parse::<u64>().ok()?.to_string())).collect();
    Some(parts?.join(".") + &suffix.to_lowercase())
}
