//! The only module that knows the parser. It is given no more text at once than memory and the
//! stack can bear.

use std::panic::catch_unwind;
use std::sync::Mutex;

use shuck_parser::parser::{Parser, ShellDialect};

use self::statements::Source;
use crate::syntax::{Node, Part, Script};
use crate::{SIZE_LIMIT, Unread, rough};

mod bodies;
pub mod documents;
mod statements;
mod words;

/// As many prefixes as fit on the stack.
const PREFIX_LIMIT: usize = 150;
const FEW_EXPANSIONS: usize = 100;

/// The parser's tree is many times the size of its text, so a longer text is read in pieces.
const PIECE: usize = 32 << 10;
/// Put after a piece. It is a statement of its own only if the piece ends between two.
const PROBE: &str = ":";

/// Takes some statements from the start of the text.
pub fn piece(rest: &mut &str) -> Option<Script> {
    let text = Some(std::mem::take(rest)).filter(|text| !text.is_empty())?;
    if let Some(end) = next_cut(text, PIECE).filter(|_| text.len() <= SIZE_LIMIT)
        && let Some(script) = whole_statements(&text[..end])
    {
        *rest = &text[end..];
        return Some(script);
    }
    Some(script(text))
}

fn whole_statements(piece: &str) -> Option<Script> {
    guarded(&[piece, PROBE].concat(), true).ok()
}

/// Where a statement may end, once `least` bytes have passed and before the text's own end.
fn next_cut(text: &str, least: usize) -> Option<usize> {
    let after = text.trim_end().as_bytes().get(least..)?;
    let near = &after[..after.len().min(PIECE)];
    // A line is cut only where no here-document can be waiting for its body.
    let may_cut_line = |end: &usize| !text[..least + end].contains("<<");
    let end = memchr::memchr(b'\n', near)
        .or_else(|| memchr::memchr(b';', near).filter(may_cut_line))
        .or_else(|| memchr::memchr(b'\n', after))
        .or_else(|| memchr::memchr(b';', after))?;
    let end = least + end + 1;
    let document = documents::find(text, end).find(|found| found.end >= end);
    let closed = document.filter(|found| found.body.start <= end && found.body.end < found.end);
    Some(closed.map_or(end, |found| found.end)).filter(|end| *end < text.len())
}

fn script(text: &str) -> Script {
    if text.len() > SIZE_LIMIT {
        return vec![Node::Unread(Unread::TooLarge)];
    }
    if let Some(script) = (text.len() > 2 * PIECE).then(|| bodies::script(text)).flatten() {
        return script;
    }
    guarded(text, false).unwrap_or_else(|why| {
        std::iter::once(Node::Unread(why)).chain(rough::script(text)).collect()
    })
}

fn guarded(text: &str, is_probed: bool) -> Result<Script, Unread> {
    let Some((shorter, bodies)) =
        (text.len() > PIECE).then(|| documents::set_aside(text)).flatten()
    else {
        return on_a_fitting_stack(text, is_probed, &[]);
    };
    let bodies: Vec<_> = bodies.into_iter().map(|body| Mutex::new(Some(body))).collect();
    let script = on_a_fitting_stack(&shorter, is_probed, &bodies);
    // One that is left only looked like a here-document, as inside quotation marks.
    match script {
        Ok(_) if bodies.iter().all(is_taken) => script,
        Err(_) if is_probed => script,
        _ => on_a_fitting_stack(text, is_probed, &[]),
    }
}

fn on_a_fitting_stack(text: &str, is_probed: bool, bodies: &[Body]) -> Result<Script, Unread> {
    let strict = |text| strict(text, is_probed, bodies);
    // The parser's lexer recurses on each expansion inside another, so many get a stack to match.
    let expansions = text.matches("$(").count() + text.matches("${").count();
    let parsed = if expansions <= FEW_EXPANSIONS {
        catch_unwind(|| strict(text)).ok()
    } else {
        let thread = std::thread::Builder::new().stack_size((8 << 20) + expansions * (8 << 10));
        std::thread::scope(|scope| thread.spawn_scoped(scope, || strict(text)).ok()?.join().ok())
    };
    parsed.unwrap_or(Err(Unread::TooDeep))
}

/// `time time ...` and `f() g() ...` are the nestings that the parser does not bound by itself.
fn stacks_prefixes(text: &str) -> bool {
    let (mut prefixes, mut others) = (0, 0);
    let mut words = text.split_ascii_whitespace();
    text.len() > 3 * PREFIX_LIMIT
        && words.any(|word| {
            let is_plain =
                word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_()".contains(&byte));
            match word {
                "time" | "coproc" | ")" => (prefixes, others) = (prefixes + 1, 0),
                _ if word.ends_with("()") && is_plain => {
                    (prefixes, others) = (prefixes + word.matches("()").count(), 0)
                }
                "!" | "-p" | "(" | "function" => {}
                _ if others == 0 && is_plain && !word.ends_with(')') => others = 1,
                _ => prefixes = 0,
            }
            prefixes > PREFIX_LIMIT
        })
}

fn strict(text: &str, is_probed: bool, bodies: &[Body]) -> Result<Script, Unread> {
    if stacks_prefixes(text) {
        return Err(Unread::TooDeep);
    }
    // The parser rejects this spelling of find's placeholder, which means the same to the shell.
    let text = &*if text.contains(" \\{}") {
        text.replace(" \\{}", " {}").into()
    } else {
        std::borrow::Cow::from(text)
    };
    let mut parsed = Parser::with_fuel(text, 100_000 + text.len()).parse();
    if parsed.is_err() {
        let cause = parsed.strict_error().to_string();
        if cause.contains("too deep") || cause.contains("fuel exhausted") {
            return Err(Unread::TooDeep);
        }
        drop(parsed);
        parsed = Parser::with_dialect(text, ShellDialect::Zsh).parse();
    }
    if parsed.is_err() {
        return Err(Unread::Syntax);
    }
    let last_start = parsed.file.body.iter().last().map(|last| last.span.start.offset());
    if is_probed && last_start != Some(text.len() - PROBE.len()) {
        return Err(Unread::Syntax);
    }
    let mut script = Source(text, bodies).sequence(&parsed.file.body);
    script.truncate(script.len() - usize::from(is_probed));
    Ok(script)
}

/// Text that was set aside, until the parser comes to its mark.
type Body = Mutex<Option<Part>>;

fn is_taken(body: &Body) -> bool {
    body.lock().is_ok_and(|body| body.is_none())
}
