//! The values of `Route`, `Scope`, `Rewrites`, `Check` and `Holds`.

use crate::blockers::means_nothing;

pub fn route(value: &str) -> Option<char> {
    let mut words = value.split(|letter: char| !letter.is_alphanumeric());
    let word = words.find(|word| !word.is_empty() && !word.eq_ignore_ascii_case("route"))?;
    match word {
        "a" if value
            .split(' ')
            .nth(1)
            .is_some_and(|next| next.starts_with(char::is_alphabetic)) =>
        {
            None
        }
        "A" | "a" | "Ａ" => Some('A'),
        "B" | "b" | "Ｂ" => Some('B'),
        "C" | "c" | "Ｃ" => Some('C'),
        _ => None,
    }
}

/// The code span that opens `text`, and what follows it.
pub fn code_span(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start_matches('`');
    let marks = text.len() - inside.len();
    if marks == 0 {
        return None;
    }
    let mut at = 0;
    loop {
        let start = at + inside[at..].find('`')?;
        at = inside.len() - inside[start..].trim_start_matches('`').len();
        if at - start == marks {
            return Some((inside[..start].trim(), &inside[at..]));
        }
    }
}

/// The commands of a `Check` or `Holds`: its code spans without the remark after them, or all of it.
pub fn commands(value: &str) -> Vec<String> {
    let opening = value.trim_start_matches(['*', '_']);
    let mut rest = opening.strip_prefix("run ").or(opening.strip_prefix("Run ")).unwrap_or(opening);
    let mut found = Vec::new();
    while let Some((command, after)) = code_span(rest) {
        // A backtick that touches more text belongs to the command: `test `cat a` = 1`.
        if after.starts_with(|next: char| next.is_ascii_alphanumeric()) && after.ends_with('`') {
            return vec![without_prompt(&rest[1..rest.len() - 1]).to_owned()];
        }
        found.push(without_prompt(command).to_owned());
        rest = after.trim_start_matches([' ', ',', ';', '&', '，', '、', '和']);
        rest = rest.strip_prefix("and ").unwrap_or(rest);
        rest = rest.strip_prefix("then ").unwrap_or(rest);
    }
    if found.is_empty() {
        let unpaired = value.matches('`').count() == 1;
        found.push(
            without_prompt(if unpaired { value.trim_matches('`') } else { value }).to_owned(),
        );
    }
    found.retain(|command| !command.is_empty());
    found
}

pub fn without_prompt(command: &str) -> &str {
    command.strip_prefix("$ ").unwrap_or(command)
}

/// The globs of a list, or `None` if it is prose, as many a `Scope` is.
pub fn globs(value: &str) -> Option<Vec<String>> {
    if means_nothing(value) && !value.contains(['/', '*']) {
        return Some(Vec::new());
    }
    let is_path = |word: &str| word.trim_end_matches('.').contains(['/', '.', '*']);
    let value = value.replace("```", "`").replace("``", "`");
    let is_comma = |letter| matches!(letter, ',' | ';' | '，' | '；' | '、');
    let mut found = Vec::new();
    for item in split_outside_brackets(&value, is_comma) {
        let item = item.strip_prefix("and ").unwrap_or(item);
        if item.starts_with('`') {
            let spans = item.split('`').skip(1).step_by(2);
            found.extend(spans.flat_map(|code| split_outside_brackets(code, is_comma)));
            continue;
        }
        let item = [" (", "（", " — ", " - ", " # "]
            .iter()
            .fold(item, |item, remark| item.split(remark).next().unwrap_or_default());
        let words: Vec<_> = split_outside_brackets(item, char::is_whitespace)
            .filter(|word| *word != "and")
            .collect();
        match words.as_slice() {
            [] => {}
            [word] if word.is_ascii() || is_path(word) => found.push(word),
            _ if words.iter().all(|word| is_path(word)) => found.extend(words),
            [first, .., last]
                if first.contains('/') && is_path(last) || item.starts_with(['"', '\'']) =>
            {
                found.push(item)
            }
            _ => return None,
        }
    }
    Some(found.into_iter().map(tidy_glob).filter(|glob| !glob.is_empty()).collect())
}

fn tidy_glob(glob: &str) -> String {
    let glob = glob.trim_matches(['"', '\'', '`', '“', '”', '。', ' ']);
    let glob = glob.strip_suffix('.').filter(|rest| !rest.is_empty()).unwrap_or(glob);
    let bold = glob.strip_prefix("**").and_then(|inside| inside.strip_suffix("**"));
    let glob = bold.filter(|inside| !inside.is_empty() && !inside.starts_with('/')).unwrap_or(glob);
    let glob = glob.replace("\\*", "*").replace("\\_", "_").replace('\\', "/");
    let glob = if glob.contains('{') { glob.replace(", ", ",") } else { glob };
    glob.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(&glob).to_owned()
}

fn split_outside_brackets(text: &str, splits: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut depth, mut in_code) = (0_usize, false);
    let parts = text.split(move |letter| {
        match letter {
            '{' | '(' | '（' | '[' => depth += 1,
            '}' | ')' | '）' | ']' => depth = depth.saturating_sub(1),
            '`' => in_code = !in_code,
            _ => {}
        }
        depth == 0 && !in_code && splits(letter)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}
