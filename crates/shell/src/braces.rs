//! Brace expansion: `a{b,c}` and `{1..3}`.

use crate::syntax::{Part, Word};

/// A word with more forms than this is unknown from its first brace on.
const FORM_LIMIT: usize = 2_000;
const LENGTH_LIMIT: usize = 8_000;

#[derive(Clone, Copy)]
enum Item<'a> {
    Letter(char),
    Part(&'a Part),
}

/// The words that this one stands for, or `None` if it has no live braces.
pub fn expand(word: &Word) -> Option<Vec<Word>> {
    word.iter().find(|part| matches!(part, Part::Bare(text) if text.contains('{')))?;
    let mut items = Vec::new();
    for part in word {
        match part {
            Part::Bare(text) => items.extend(text.chars().map(Item::Letter)),
            other => items.push(Item::Part(other)),
        }
    }
    let (mut pending, mut done) = (vec![items.clone()], Vec::new());
    while let Some(form) = pending.pop() {
        if items.len() > LENGTH_LIMIT || done.len() + pending.len() > FORM_LIMIT {
            let open = items.iter().position(|item| matches!(item, Item::Letter('{')))?;
            let mut known = to_word(&items[..open]);
            known.push(Part::Unknown(to_word(&items[open..])));
            return Some(vec![known]);
        }
        match first_list(&form) {
            Some((open, close, choices)) => {
                pending.extend(
                    choices
                        .iter()
                        .rev()
                        .map(|choice| [&form[..open], choice, &form[close + 1..]].concat()),
                );
            }
            None => done.push(to_word(&form)),
        }
    }
    Some(done)
}

/// The outermost of the first braces that hold a list or a range: where they are, and the choices.
fn first_list<'a>(items: &[Item<'a>]) -> Option<(usize, usize, Vec<Vec<Item<'a>>>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut found = None;
    for (at, item) in items.iter().enumerate() {
        match item {
            Item::Letter('{') => open.push(vec![at]),
            Item::Letter(',') => open.last_mut().into_iter().for_each(|cuts| cuts.push(at)),
            Item::Letter('}') => {
                let Some(mut cuts) = open.pop() else { continue };
                cuts.push(at);
                if cuts.len() > 2 || range(&items[cuts[0] + 1..at]).is_some() {
                    found = Some(cuts);
                    if open.is_empty() {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    let cuts = found?;
    let choices = match cuts[..] {
        [open, close] => range(&items[open + 1..close])?
            .map(|text| text.chars().map(Item::Letter).collect())
            .collect(),
        _ => cuts.windows(2).map(|pair| items[pair[0] + 1..pair[1]].to_vec()).collect(),
    };
    Some((cuts[0], cuts[cuts.len() - 1], choices))
}

fn range(items: &[Item]) -> Option<impl Iterator<Item = String> + use<>> {
    let letter = |item: &Item| if let Item::Letter(letter) = item { Some(*letter) } else { None };
    let text: String = items.iter().take(40).map(letter).collect::<Option<_>>()?;
    let (from, to) = text.split_once("..")?;
    let width = if from.len() > 1 && from.starts_with('0') { from.len() } else { 0 };
    let (from, to, letters) =
        match (from.parse::<i64>(), to.parse::<i64>(), from.as_bytes(), to.as_bytes()) {
            (Ok(from), Ok(to), ..) => (from, to, false),
            (_, _, &[from], &[to]) => (from.into(), to.into(), true),
            _ => return None,
        };
    let form = move |value: i64| {
        if letters { char::from(value as u8).to_string() } else { format!("{value:0width$}") }
    };
    Some((from.min(to)..=from.max(to)).take(FORM_LIMIT + 1).map(form))
}

fn to_word(items: &[Item]) -> Word {
    let mut word = Vec::new();
    for item in items {
        match (item, word.last_mut()) {
            (Item::Letter(letter), Some(Part::Bare(text))) => text.push(*letter),
            (Item::Letter(letter), _) => word.push(Part::Bare(letter.to_string())),
            (Item::Part(part), _) => word.push((*part).clone()),
        }
    }
    word
}
