//! `Name: value` in all the ways that people type it, and the names that mean something.

use super::lines::list_item;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Title,
    Status,
    Labels,
    Blockers,
    /// Like `Blockers`, but it may list libraries instead, so prose under it blocks nothing.
    Dependencies,
    Criteria,
    DefinitionOfDone,
    Comments,
    Route,
    Scope,
    Rewrites,
    Check,
    Holds,
    Observe,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    pub key: Key,
    pub value: &'a str,
    /// The name and the value.
    pub whole: &'a str,
}

const LONGEST_NAME: usize = 64;
const MARKS: [char; 3] = ['*', '_', '`'];

impl Key {
    /// Ignores case, emphasis, numbering, emoji and a gloss in brackets.
    pub fn named(name: &str) -> Self {
        if name.len() > LONGEST_NAME {
            return Self::Other;
        }
        let name = name.split(['(', '（', '/']).next().unwrap_or_default();
        let mut letters = String::with_capacity(name.len());
        for letter in name.chars().filter(|letter| letter.is_alphabetic()) {
            match letter.is_ascii() {
                true => letters.push(letter.to_ascii_lowercase()),
                false => letters.extend(letter.to_lowercase()),
            }
        }
        match letters.as_str() {
            "title" | "标题" => Self::Title,
            "status" | "state" | "triage" | "状态" | "狀態" | "状態" | "ステータス" | "상태"
            | "статус" => Self::Status,
            "label" | "labels" | "tags" | "triagelabel" | "标签" | "標籤" => Self::Labels,
            "blockedby" | "blockedon" | "blocker" | "blockers" | "阻塞于" | "阻塞於"
            | "被谁阻塞" | "前置依赖" | "前置依賴" | "被阻塞" | "被阻塞于" | "阻塞项"
            | "前置任务" => Self::Blockers,
            "dependson" | "depends" | "dependencies" | "依赖" | "依赖于" => Self::Dependencies,
            "acceptancecriteria"
            | "acceptancecriterion"
            | "acceptance"
            | "criteria"
            | "donewhen"
            | "验收标准"
            | "验收条件"
            | "验收"
            | "驗收標準"
            | "驗收條件"
            | "完成标准"
            | "受け入れ条件"
            | "验收标准acceptancecriteria"
            | "критерииприёмки"
            | "critériosdeaceitação" => Self::Criteria,
            "definitionofdone" => Self::DefinitionOfDone,
            "comments" | "comment" | "answer" | "finalsummary" | "评论" | "留言" | "回答" => {
                Self::Comments
            }
            "route" | "路线" | "路由" => Self::Route,
            "scope" | "范围" => Self::Scope,
            "rewrites" | "rewrite" | "重写" | "改写" => Self::Rewrites,
            "check" | "checks" | "检查" => Self::Check,
            "holds" | "hold" | "保持" => Self::Holds,
            "observe" | "观察" => Self::Observe,
            _ => Self::Other,
        }
    }

    pub fn is_proof(self) -> bool {
        matches!(self, Self::Check | Self::Holds | Self::Observe)
    }
}

/// One field at the start of `text`.
pub fn field(text: &str) -> Option<Field<'_>> {
    let whole = text.trim();
    let bare = whole.trim_start_matches(MARKS);
    let opening = &whole[..whole.len() - bare.len()];
    let mut head = bare.char_indices().take_while(|(at, _)| *at <= LONGEST_NAME);
    let (name, value) = match head.find(|(_, letter)| matches!(letter, ':' | '：')) {
        Some((at, colon)) => (&bare[..at], &bare[at + colon.len_utf8()..]),
        None => return without_colon(whole, opening),
    };
    let key = Key::named(name);
    if let Some(field) = (key == Key::Other).then(|| without_colon(whole, opening)).flatten() {
        return Some(field);
    }
    let value = if name.contains(opening) {
        value
    } else {
        value.trim_start().strip_prefix(opening).or(value.strip_suffix(opening)).unwrap_or(value)
    };
    Some(Field { key, value: value.trim(), whole })
}

/// `**Status** done`, a name alone on its line, or `Blocked by #4`, but no sentence.
fn without_colon<'a>(whole: &'a str, opening: &str) -> Option<Field<'a>> {
    let bold =
        opening.starts_with("**").then(|| whole[opening.len()..].split_once(opening)).flatten();
    let (name, value) = bold
        .or_else(|| {
            whole.split_at_checked(10).filter(|(name, _)| name.eq_ignore_ascii_case("blocked by"))
        })
        .unwrap_or((whole, &whole[whole.len()..]));
    let (key, value) = (Key::named(name), value.trim());
    let only_numbers = || {
        let mut words = value.split_whitespace();
        words.all(|word| word == "and" || word.contains(|digit: char| digit.is_ascii_digit()))
    };
    let is_field = match key {
        Key::Other => bold.is_some() && value.is_empty(),
        Key::Blockers | Key::Dependencies => only_numbers(),
        Key::Criteria => value.is_empty(),
        _ => bold.is_some(),
    };
    is_field.then_some(Field { key, value, whole })
}

/// The fields of a line, which may be quoted, bulleted, a table row, or hold several.
pub fn fields(line: &str) -> Vec<Field<'_>> {
    let line = line.trim_start_matches(['>', ' ']);
    let line = match list_item(line) {
        Some(item) if item.tick.is_some() => return Vec::new(),
        Some(item) => item.text,
        None => line,
    };
    if line.starts_with('|') {
        return row(line);
    }
    let Some(first) = field(line) else { return Vec::new() };
    if first.key.is_proof() {
        return vec![first];
    }
    let (mut found, mut start) = (Vec::new(), 0);
    for (at, separator) in line.match_indices(['·', '|', '｜', ',', ';', '，', '；']) {
        let strong = matches!(separator, "·" | "|" | "｜");
        let next = at + separator.len();
        let window = &line[next..line.floor_char_boundary(next + LONGEST_NAME)];
        let name = window.split_once([':', '：']).map(|(name, _)| name);
        let splits = name.is_some_and(|name| match Key::named(name) {
            _ if name.contains(['·', '|', '｜', ',', ';', '，', '；']) => false,
            Key::Other => strong && !name.contains(|digit: char| digit.is_ascii_digit()),
            _ => strong || first.key != Key::Other,
        });
        if splits {
            found.extend(field(&line[start..at]));
            start = next;
        }
    }
    found.extend(field(&line[start..]));
    found
}

pub fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim_matches('|').split('|').map(str::trim)
}

fn row(line: &str) -> Vec<Field<'_>> {
    let (mut cells, mut found) = (cells(line), Vec::new());
    while let Some(cell) = cells.next() {
        match field(cell).filter(|field| !field.value.is_empty()) {
            Some(field) => found.push(field),
            None => {
                let value = cells.next();
                found.extend(value.map(|value| Field {
                    key: Key::named(cell),
                    value,
                    whole: value,
                }));
            }
        }
    }
    found
}
