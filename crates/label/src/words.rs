//! Cuts text into sentences, and sentences into the classes of their words and phrases.

use crate::lexicon::*;

const LONGEST_QUOTE: usize = 200;
const LONGEST_OBJECT: usize = 7;
const SOURCE_ENDINGS: &str =
    "rs py js jsx ts tsx go java kt rb php c h cpp cs swift vue css scss html md sh";

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut at = 0;
        while let Some(letter) = rest[at..].chars().next() {
            at += quote(&rest[at..]).unwrap_or(letter.len_utf8());
            let before_space =
                || rest[at..].chars().next().is_none_or(|next| next.is_whitespace() || next == '*');
            if matches!(letter, '。' | '！' | '？' | '；')
                || matches!(letter, '.' | '!' | '?' | ';') && before_space()
            {
                break;
            }
        }
        let sentence;
        (sentence, rest) = rest.split_at(at);
        (at > 0).then(|| sentence.trim())
    })
}

/// The length of the quotation that opens `text`. Quoted words are mentioned, not meant.
fn quote(text: &str) -> Option<usize> {
    let open = text.chars().next()?;
    let close = match open {
        '"' => '"',
        '“' => '”',
        '「' => '」',
        '«' => '»',
        _ => return None,
    };
    let inside = &text[open.len_utf8()..text.floor_char_boundary(LONGEST_QUOTE)];
    Some(open.len_utf8() + inside.find(close)? + close.len_utf8())
}

fn is_chinese(letter: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&letter)
}

/// The next word, Chinese character, quotation or mark, and the text after it.
fn unit(text: &str) -> Option<(&str, &str)> {
    let in_word = |letter: char| {
        letter.is_alphanumeric() && !is_chinese(letter) || "_-./~'’:&".contains(letter)
    };
    let text = text.trim_start_matches(|letter: char| {
        !(letter.is_alphanumeric() || "_-./~&,:，：—–\"“「«".contains(letter))
    });
    let first = text.chars().next()?;
    let length = match quote(text) {
        Some(length) => length,
        None if in_word(first) && first != ':' => {
            let word = &text[..text.find(|letter| !in_word(letter)).unwrap_or(text.len())];
            let bare = word.trim_end_matches(['.', ':', '\'', '’']);
            if bare.is_empty() { word.len() } else { bare.len() }
        }
        None => first.len_utf8(),
    };
    Some(text.split_at(length))
}

/// One entry for each word, or for the longest known phrase that starts with it.
pub fn classify(sentence: &str) -> Vec<Classes> {
    let (mut found, mut rest) = (Vec::new(), sentence);
    while let Some((word, mut after)) = unit(rest) {
        let mut key = Key::EMPTY.then(word.as_bytes());
        let mut entry = key.classes();
        let (mut classes, mut over) = (entry & !PREFIX, 0);
        rest = after;
        while entry & PREFIX != 0
            && let Some((next, further)) = unit(after)
        {
            (key, after) = (key.then(next.as_bytes()), further);
            entry = key.classes();
            // `OVER` marks a phrase and leaves its words their own classes.
            over |= entry & OVER;
            if entry & !(PREFIX | OVER) != 0 {
                (classes, rest) = (entry & !PREFIX, after);
            }
        }
        if classes & SPLIT != 0 {
            classes = with_later_particle(word, rest).unwrap_or(classes) & !SPLIT;
        }
        match word {
            "," | "，" | "—" | "–" | "-" | "--" => found.push(COMMA),
            ":" | "：" => found.push(COLON),
            _ if word.bytes().all(|byte| byte == b'.') => {}
            _ if word.starts_with(is_chinese) => found.push(classes | over | CHINESE),
            _ if classes == 0 => found.push(by_shape(word) | over),
            _ => found.push(classes | over),
        }
    }
    found
}

/// The classes of `throw away`, for `throw` and `the files away`.
fn with_later_particle(verb: &str, mut rest: &str) -> Option<Classes> {
    for _ in 0..LONGEST_OBJECT {
        let word;
        (word, rest) = unit(rest)?;
        let joined = Key::EMPTY.then(verb.as_bytes()).then(word.as_bytes()).classes() & !PREFIX;
        let classes = |word: &str| Key::EMPTY.then(word.as_bytes()).classes();
        // In `start the server over HTTPS` it is a preposition.
        let has_object = unit(rest)
            .is_some_and(|(next, _)| next.starts_with(char::is_alphabetic) && classes(next) == 0);
        if joined & (DESTROY | REMOVE | REPLACE) != 0 {
            return (!has_object).then_some(joined);
        }
        if classes(word) & (JOIN | THEN | MEANS) != 0 || matches!(word, "," | "if") {
            break;
        }
    }
    None
}

/// What can be told of a word that is not listed.
fn by_shape(word: &str) -> Classes {
    let listed = |word: &str| Key::EMPTY.then(word.as_bytes()).classes() & !PREFIX;
    let singular = |word: &str| {
        word.strip_suffix(['s', 'S']).map_or(0, listed) & (NOUN | PASSIVE | ALL | SQL | PRODUCT)
    };
    // The pronoun of `exclua-os`.
    if let Some((verb, "o" | "a" | "os" | "as")) = word.rsplit_once('-') {
        return listed(verb);
    }
    let ending = word.rsplit_once('.').map(|(_, ending)| ending);
    let is_camel_case = word
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    match ending {
        Some(ending) if SOURCE_ENDINGS.split(' ').any(|known| known == ending) => SOURCE,
        Some("yml" | "yaml" | "toml") => SOURCE | ITEM,
        Some(ending) if ending.starts_with(char::is_alphabetic) && !is_camel_case => ITEM,
        _ if word.starts_with("/dev/") && word != "/dev/null" => DISK,
        _ if word.contains('/') => ITEM,
        _ if singular(word) != 0 => singular(word),
        _ if is_camel_case => CODE,
        // A name such as `orders_v1` stands for what was just spoken of.
        _ if word.contains('_') => PRONOUN,
        _ => 0,
    }
}
