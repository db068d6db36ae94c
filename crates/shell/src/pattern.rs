//! Shell patterns: `*`, `?`, `[a-z]`, groups such as `!(a|b)`, and backslash escapes.

/// The text before a pattern's first group, the group's mark, its choices, and the text after it.
fn group(pattern: &str) -> Option<(&str, char, &str, &str)> {
    let (before, rest) = pattern.split_once('(')?;
    let (choices, after) = rest.split_once(')')?;
    let start = before.strip_suffix(['!', '@', '?', '+', '*'])?;
    Some((start, before.chars().last()?, choices, after))
}

/// Where a group is not followed exactly, it matches more than it would, never less.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((before, mark, choices, after)) = group(pattern) else {
        return matches_plain(pattern, text);
    };
    let with = |middle| matches_plain(&format!("{before}{middle}{after}"), text);
    let is_chosen = || choices.split('|').any(with);
    match mark {
        _ if choices.contains('(') || after.contains('(') => {
            matches_plain(&format!("{before}*"), text)
        }
        '@' => is_chosen(),
        '?' => is_chosen() || with(""),
        '!' => with("*") && !is_chosen(),
        _ => with("*"),
    }
}

fn matches_plain(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    // Only the latest star ever needs to take more, which keeps the cost at most quadratic.
    let mut retry: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            retry = Some((rest, text));
            continue;
        }
        let Some(letter) = text.chars().next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, letter) {
            (pattern, text) = (rest, &text[letter.len_utf8()..]);
            continue;
        }
        let Some((after_star, taken)) = retry else { return false };
        let mut taken = taken.chars();
        taken.next();
        (pattern, text) = (after_star, taken.as_str());
        retry = Some((pattern, text));
    }
}

/// What is left of the pattern once it has matched this one letter.
fn step(pattern: &str, letter: char) -> Option<&str> {
    let mut rest = pattern.chars();
    let matched = match rest.next()? {
        '?' => true,
        '\\' => rest.next().unwrap_or('\\') == letter,
        '[' => match class(rest.as_str(), letter) {
            Some((matched, after)) => return matched.then_some(after),
            None => letter == '[',
        },
        literal => literal == letter,
    };
    matched.then_some(rest.as_str())
}

fn class(text: &str, letter: char) -> Option<(bool, &str)> {
    let body = text.strip_prefix(['!', '^']).unwrap_or(text);
    let negated = body.len() < text.len();
    if let Some((name, after)) = body.strip_prefix("[:").and_then(|named| named.split_once(":]]")) {
        let inside = match name {
            "digit" => letter.is_ascii_digit(),
            "alpha" => letter.is_alphabetic(),
            "alnum" => letter.is_alphanumeric(),
            "upper" => letter.is_uppercase(),
            "lower" => letter.is_lowercase(),
            "space" => letter.is_whitespace(),
            _ => !negated,
        };
        return Some((inside != negated, after));
    }
    let (end, _) = body.char_indices().skip(1).find(|(_, letter)| *letter == ']')?;
    let members: Vec<char> = body[..end].chars().collect();
    let (mut inside, mut members) = (false, members.as_slice());
    while let [low, rest @ ..] = members {
        (inside, members) = match rest {
            ['-', high, rest @ ..] => (inside || (*low..=*high).contains(&letter), rest),
            _ => (inside || *low == letter, rest),
        };
    }
    Some((inside != negated, &body[end + 1..]))
}

/// A pattern that matches only this text.
pub fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for letter in text.chars() {
        if matches!(letter, '*' | '?' | '[' | '(' | '\\') {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
    pattern
}

/// The one text that the pattern matches, if it has no wildcard.
pub fn literal(pattern: &str) -> Option<String> {
    if group(pattern).is_some() {
        return None;
    }
    let (mut text, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '*' | '?' => return None,
            '[' if letters.as_str().contains(']') => return None,
            '\\' => text.extend(letters.next()),
            _ => text.push(letter),
        }
    }
    Some(text)
}
