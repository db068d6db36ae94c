//! Splits a Rust source file into its tests and the rest, so that each can come from another commit.

use rustc_lexer::TokenKind;

#[derive(Debug, Default, PartialEq)]
pub struct Split {
    pub code: String,
    pub tests: Vec<Tests>,
}

/// One item that exists only for tests.
#[derive(Debug, Clone, PartialEq)]
pub struct Tests {
    /// The inline modules around it, outermost first.
    modules: Vec<String>,
    text: String,
}

struct Token<'a> {
    kind: TokenKind,
    text: &'a str,
    start: usize,
}

fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut end = 0;
    let all = rustc_lexer::tokenize(source).map(|token| {
        end += token.len;
        Token { kind: token.kind, text: &source[end - token.len..end], start: end - token.len }
    });
    let is_code = |token: &Token| {
        !matches!(
            token.kind,
            TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment { .. }
        )
    };
    all.filter(is_code).collect()
}

/// The position just after the bracket that closes the one at `open`.
fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i64::from(matches!(token.text, "(" | "[" | "{"))
            - i64::from(matches!(token.text, ")" | "]" | "}"));
        depth <= 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |at| open + at + 1)
}

/// `#[test]`, `#[tokio::test]`, `#[cfg(test)]` and `#[cfg(all(test, ..))]`.
fn marks_tests(attribute: &[Token]) -> bool {
    let text: String = attribute.iter().map(|token| token.text).collect();
    let path = text.trim_start_matches("#[").split(['(', ']']).next().unwrap_or_default();
    matches!(path.rsplit("::").next(), Some("test" | "rstest"))
        || text == "#[cfg(test)]"
        || text.starts_with("#[cfg(all(")
            && (text.contains("all(test,") || text.ends_with(",test))]"))
}

/// Calls `visit` for each item with its modules, its bytes, and whether it is for tests; then for
/// the end of each inline module, with an empty range.
fn walk(source: &str, mut visit: impl FnMut(&[String], std::ops::Range<usize>, bool)) {
    let tokens = tokens(source);
    let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
    let (mut at, mut modules, mut done) = (0, Vec::new(), 0);
    while at < tokens.len() {
        if text(at) == "}" || text(at) == "#" && text(at + 1) == "!" {
            if text(at) == "}" {
                visit(&modules, tokens[at].start..tokens[at].start, false);
                modules.pop();
            }
            at = if text(at) == "}" || at + 2 >= tokens.len() {
                at + 1
            } else {
                after_group(&tokens, at + 2)
            };
            done = tokens[at - 1].start + 1;
            continue;
        }
        let mut is_tests = false;
        while text(at) == "#" && text(at + 1) == "[" {
            let end = after_group(&tokens, at + 1);
            is_tests |= marks_tests(&tokens[at..end]);
            at = end;
        }
        while at < tokens.len() && !matches!(text(at), ";" | "{" | "}") {
            at = if matches!(text(at), "(" | "[") { after_group(&tokens, at) } else { at + 1 };
        }
        if text(at) == "{" && !is_tests && at >= 2 && text(at - 2) == "mod" {
            modules.push(text(at - 1).to_owned());
            at += 1;
        } else if text(at) == "{" {
            at = after_group(&tokens, at);
            at += usize::from(text(at) == ";");
        } else {
            at += usize::from(text(at) == ";");
        }
        let end = tokens[at - 1].start + tokens[at - 1].text.len();
        // From the end of the item before, so that its comments go with it.
        visit(&modules, done..end, is_tests);
        done = end;
    }
    visit(&[], source.len()..source.len(), false);
}

pub fn split(source: &str) -> Split {
    // Tokens take many times the room of their text, and the largest sources are generated ones.
    if !source.contains("test") {
        return Split { code: source.to_owned(), tests: Vec::new() };
    }
    let (mut split, mut done) = (Split::default(), 0);
    walk(source, |modules, bytes, is_tests| {
        if is_tests {
            split.code += &source[done..bytes.start];
            split.tests.push(Tests {
                modules: modules.to_vec(),
                text: source[bytes.clone()].trim().to_owned(),
            });
            done = bytes.end;
        }
    });
    split.code += &source[done..];
    split
}

/// Puts each test at the end of its module. One whose module is missing goes at the end of the
/// file, where it fails to build just as it should.
pub fn join(code: &str, tests: &[Tests]) -> String {
    let (mut joined, mut done, mut left) = (String::new(), 0, tests.to_vec());
    walk(code, |modules, bytes, _| {
        if bytes.is_empty() {
            joined += &code[done..bytes.start];
            done = bytes.start;
            for tests in
                left.extract_if(.., |tests| tests.modules == modules || bytes.start == code.len())
            {
                joined += &format!("\n{}\n", tests.text);
            }
        }
    });
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r##"#![allow(unused)]
fn brace() -> char { '}' }
const TEXT: &str = r#"#[cfg(test)] mod no { "#;
mod inner {
    pub fn one() -> [u8; 1] { [1] }
    /// Why.
    #[allow(x)]
    #[test]
    fn inside() {}
}
#[cfg(not(test))]
fn real() {}
#[cfg(test)]
use std::{fmt, io};
#[cfg(test)]
mod tests { /* } */ #[test] fn a() { assert!(true) } }
fn last() {}
"##;

    #[test]
    fn splits_and_joins_wherever_tests_stand() {
        let Split { code, tests } = split(SOURCE);
        assert_eq!(tests.iter().map(|tests| tests.modules.len()).collect::<Vec<_>>(), [1, 0, 0]);
        assert!(tests[0].text.starts_with("/// Why.") && tests[1].text.ends_with("io};"));
        assert!(
            code.contains("fn real()") && code.contains("fn last()") && !code.contains("assert!")
        );
        assert_eq!(split(&join(&code, &tests)).tests, tests);
    }

    #[test]
    fn mangled_source_never_panics_or_loses_code() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces: Vec<_> = SOURCE.split_inclusive([' ', '#', '[', '{', '!']).collect();
        for _ in 0..2_000 {
            let source: String = pieces.iter().filter(|_| random.u8(..4) > 0).copied().collect();
            let Split { code, tests } = split(&source);
            let size = |text: &str| text.split_whitespace().map(str::len).sum::<usize>();
            assert_eq!(size(&join(&code, &tests)), size(&source), "{source}");
        }
    }
}
