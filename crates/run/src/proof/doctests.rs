//! Tests in documentation, Rust's and Python's. Both run wherever in their file they stand.

use std::path::Path;

/// `code` with those doctests of `other` that it lacks, or `None` if it lacks none.
pub fn with_those_of(path: &Path, code: &str, other: &str) -> Option<String> {
    match path.extension()?.to_str()? {
        "rs" => append(code, other, in_rust, |n, doc| {
            format!("\n{doc}#[cfg(doctest)]\npub struct Doctest{n};\n")
        }),
        "py" => {
            append(code, other, in_python, |n, doc| format!("\n\ndef _doctest_{n}():\n    {doc}\n"))
        }
        _ => None,
    }
}

/// `hold` makes an item for a doctest to stand on.
fn append(
    code: &str,
    other: &str,
    find: fn(&str) -> Vec<String>,
    hold: fn(usize, &str) -> String,
) -> Option<String> {
    let own = find(code);
    let lacking = find(other).into_iter().filter(|doc| !own.contains(doc));
    let added: String = lacking.enumerate().map(|(n, doc)| hold(n, &doc)).collect();
    (!added.is_empty()).then(|| format!("{code}{added}"))
}

/// The fenced blocks in doc comments, each as a comment of its own.
fn in_rust(source: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None::<String>);
    for line in source.lines().map(str::trim) {
        let Some(text) = line.strip_prefix("///").or(line.strip_prefix("//!")) else {
            open = None;
            continue;
        };
        let is_fence = text.trim_start().starts_with("```");
        match open.take() {
            Some(block) if is_fence => blocks.push(format!("{block}///{text}\n")),
            Some(block) => open = Some(format!("{block}///{text}\n")),
            None => open = is_fence.then(|| format!("///{text}\n")),
        }
    }
    blocks
}

/// Docstrings with examples, whole, since the examples of one share their variables.
fn in_python(source: &str) -> Vec<String> {
    let mut docstrings = Vec::new();
    for quotes in ["\"\"\"", "'''"] {
        let parts: Vec<_> = source.split(quotes).collect();
        for pair in parts.chunks_exact(2).filter(|pair| pair[1].contains(">>> ")) {
            let prefix = pair[0].rsplit('\n').next().unwrap_or_default().trim();
            docstrings.extend(
                ["", "r"].contains(&prefix).then(|| format!("{prefix}{quotes}{}{quotes}", pair[1])),
            );
        }
    }
    docstrings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_changed_example_is_carried_over() {
        let rust = |prose: &str, sum: u8| {
            format!("//! {prose}\n//! ```\n//! assert_eq!(2 + 3, {sum});\n//! ```\nfn f() {{}}\n")
        };
        let path = Path::new("lib.rs");
        assert_eq!(with_those_of(path, &rust("New.", 5), &rust("Old.", 5)), None);
        let mixed = with_those_of(path, &rust("", 6), &rust("", 5)).unwrap();
        assert!(mixed.ends_with("5);\n/// ```\n#[cfg(doctest)]\npub struct Doctest0;\n"));
        assert_eq!(with_those_of(Path::new("a.py"), "", "text = '''\n>>> no test\n'''"), None);
    }
}
