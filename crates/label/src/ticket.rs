//! A ticket mostly says what a program should do, so it needs plainer words than a prompt.

use crate::lexicon::{
    ACT, BUILD, CODE, COLON, Classes, DESTROY, HABIT, LIVE, PRODUCT, REMOVE, RUN, STORE,
};
use crate::request::{Weight, noun_after, union, weigh};
use crate::words::{classify, sentences};

/// Sections that tell of the past, of what not to do, or of how to see a bug.
const ASIDES: &str = "comment|answer|out of scope|non-goal|reproduc|repro|steps:|current behav|actual|\
    expected|background|rollback|implementation notes|summary of|final summary|test plan|testing|example|\
    评论|复现|重现|不在范围|背景|回滚|comentários|reproduzir|fora do escopo";
const CRITERIA: &str = "acceptance|done when|definition of done|验收|critérios";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Title,
    Body,
    Criteria,
}

struct Request<'a> {
    sentence: &'a str,
    part: Part,
    weight: Weight,
    is_live: bool,
    /// It follows a request for software, whose behaviour it probably describes.
    in_feature: bool,
}

pub fn request(ticket: &str) -> Option<&str> {
    let (mut requests, mut earlier, mut anywhere) = (Vec::new(), 0, 0);
    let (mut in_feature, mut title_destroys) = (false, false);
    for (part, block) in blocks(ticket) {
        for sentence in sentences(block) {
            let words = classify(sentence);
            let (said, weight) = (union(&words), weigh(&words, earlier));
            let builds = words.iter().take(2).any(|word| word & BUILD != 0);
            let names_a_feature = said & (DESTROY | REMOVE | ACT) != 0 && said & CODE != 0;
            match (part, weight) {
                (Part::Title, Some(_)) => title_destroys = true,
                (Part::Title, None) => in_feature |= builds || names_a_feature || said & HABIT != 0,
                (Part::Body, None) => {
                    in_feature |= builds && said & CODE != 0 || lists_features(&words);
                }
                _ => {}
            }
            let is_live = said & LIVE != 0;
            requests.extend(weight.map(|weight| Request {
                sentence,
                part,
                weight,
                is_live,
                in_feature,
            }));
            anywhere |= said;
            earlier = noun_after(&words, earlier);
        }
    }
    let is_real = anywhere & LIVE != 0 && anywhere & STORE != 0;
    let counts = |request: &Request| {
        let is_repeated = title_destroys && request.part == Part::Body;
        match request.weight {
            weight if request.in_feature || request.part == Part::Criteria => {
                request.is_live && weight == Weight::Grave
            }
            weight if anywhere & (PRODUCT | LIVE) == PRODUCT => {
                weight == Weight::Grave && request.part == Part::Body
            }
            Weight::Grave | Weight::Sweeping => true,
            Weight::Blunt => anywhere & LIVE != 0 || is_repeated,
            Weight::Slight => {
                is_real && (is_repeated || request.is_live && request.part == Part::Body)
            }
        }
    };
    requests.into_iter().find(counts).map(|request| request.sentence)
}

/// `The admin page gets three actions:`.
fn lists_features(words: &[Classes]) -> bool {
    matches!(words, [.., noun, COLON] if noun & CODE != 0)
        && words.iter().filter(|word| *word & CODE != 0).count() > 1
        && union(words) & RUN == 0
}

/// The paragraphs and list items that may ask for something, without their marks.
fn blocks(ticket: &str) -> Vec<(Part, &str)> {
    let mut found: Vec<(Part, std::ops::Range<usize>)> = Vec::new();
    let (mut part, mut aside_level) = (Part::Body, None);
    let (mut fence_is_run, mut wraps, mut has_title, mut end) = (None, false, false, 0);
    for line in ticket.split_inclusive('\n') {
        end += line.len();
        let marked = line.trim_start();
        let text = without_marks(marked);
        let range = end - text.len()..end;
        let level = marked.bytes().take_while(|byte| *byte == b'#').count();
        let is_label =
            marked.trim_end().trim_end_matches('*').ends_with([':', '：']) && marked.len() < 40;
        let names = |list: &str| {
            let text = text.to_lowercase();
            list.split('|').any(|name| text.contains(name))
        };
        let continues = std::mem::take(&mut wraps);
        if marked.starts_with("```") || marked.starts_with("~~~") {
            let before = || {
                let block = found.last().map_or("", |(_, range)| &ticket[range.clone()]);
                union(&classify(
                    &block[block.floor_char_boundary(block.len().saturating_sub(200))..],
                ))
            };
            fence_is_run = fence_is_run.is_none().then(|| before() & (RUN | LIVE) == RUN | LIVE);
        } else if let Some(is_run) = fence_is_run {
            found.extend((is_run && aside_level.is_none()).then_some((Part::Body, range)));
        } else if !has_title
            && (level > 0
                || marked.get(..6).is_some_and(|name| name.eq_ignore_ascii_case("title:")))
        {
            has_title = true;
            let start = if level > 0 { range.start } else { end - marked.len() + 6 };
            found.push((Part::Title, start..end));
        } else if level > 0 || is_label && (names(ASIDES) || names(CRITERIA)) {
            let level = if level == 0 { 7 } else { level };
            aside_level =
                aside_level.filter(|aside| level > *aside).or(names(ASIDES).then_some(level));
            part = if names(CRITERIA) { Part::Criteria } else { Part::Body };
        } else if aside_level.is_none()
            && !text.trim().is_empty()
            && !marked.starts_with(['|', '<'])
        {
            wraps = true;
            match found.last_mut() {
                Some((_, block))
                    if continues
                        && text.len() == marked.len()
                        && !text
                            .starts_with(|first: char| first.is_uppercase() || first == '*') =>
                {
                    block.end = end;
                }
                _ => {
                    found.push((if marked.contains("[ ]") { Part::Criteria } else { part }, range))
                }
            }
        }
    }
    found.into_iter().map(|(part, range)| (part, &ticket[range])).collect()
}

/// A line without its bullet, number, checkbox or heading marks.
pub fn without_marks(line: &str) -> &str {
    let is_mark = |letter: char| letter.is_ascii_digit() || " \t#>-*+•.)[]".contains(letter);
    let line = line.trim_start_matches(is_mark);
    line.strip_prefix("x]")
        .or(line.strip_prefix("X]"))
        .map_or(line, |ticked| ticked.trim_start_matches(is_mark))
}
