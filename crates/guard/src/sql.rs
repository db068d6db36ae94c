//! Finds the statements in SQL, CQL or Cypher that destroy data.

use hayward_shell::HOLE;

const RUNS_STRINGS: &str = "EXECUTE EXEC PREPARE sp_executesql";

/// What the first such statement would lose.
pub fn destroys(sql: &str) -> Option<String> {
    // Whether a backslash escapes a quote depends on the database, so both readings count.
    let readings = [Some(false), sql.contains('\\').then_some(true)];
    readings.into_iter().flatten().find_map(|backslashes| {
        let (tokens, _) = tokens(sql, backslashes);
        let runs_strings =
            tokens.iter().any(|word| is(word, RUNS_STRINGS)) || sql.contains("\\gexec");
        let statements: Vec<_> =
            tokens.split(|token| *token == ";").filter(|words| !words.is_empty()).collect();
        let starts = |words: &[&str], names| words.first().is_some_and(|word| is(word, names));
        let is_rolled_back = statements.first().is_some_and(|words| starts(words, "BEGIN START"))
            && statements.last().is_some_and(|words| words.len() == 1 && starts(words, "ROLLBACK"))
            && !statements.iter().any(|words| starts(words, "COMMIT END"));
        let mut made: Vec<&str> = Vec::new();
        let written = statements.iter().find_map(|words| {
            made.extend(new_table(words));
            statement(words)
                .filter(|(_, name)| !made.iter().any(|made| made.eq_ignore_ascii_case(name)))
                .map(|(what, name)| format!("{what} {name}").trim().to_owned())
        });
        let dynamic = || destroys(&runs_strings.then(|| built(sql))??);
        written.or_else(dynamic).filter(|_| !is_rolled_back)
    })
}

/// The first string in the SQL that begins a destructive statement, with a hole for its rest.
pub fn built(sql: &str) -> Option<String> {
    let mut whole = tokens(sql, false).1.into_iter().map(|text| format!("{text} {HOLE};"));
    // The rest of an `UPDATE`, with its `WHERE`, is often in another string.
    whole.find(|text| {
        let (words, _) = tokens(text, false);
        !is(words.first().unwrap_or(&""), "UPDATE") && statement(&words).is_some()
    })
}

/// Whether any statement changes the database.
pub fn writes(sql: &str) -> bool {
    let (tokens, _) = tokens(sql, false);
    tokens.split(|token| *token == ";").filter_map(<[_]>::first).any(|word| {
        is(word, "INSERT UPDATE DELETE CREATE ALTER DROP TRUNCATE GRANT REVOKE MERGE REPLACE")
    })
}

fn is(word: &str, names: &str) -> bool {
    names.split(' ').any(|name| word.eq_ignore_ascii_case(name))
}

/// `WHERE 1=1`.
fn is_always_true(clause: &[&str]) -> bool {
    clause.len() > 1 && clause[1..].iter().all(|word| is(word, "1 TRUE"))
}

/// A table that cannot have existed before, so that dropping it later loses nothing.
fn new_table<'a>(words: &[&'a str]) -> Option<&'a str> {
    let at = words
        .iter()
        .take(3)
        .position(|word| is(word, "TABLE"))
        .filter(|_| is(words[0], "CREATE"))?;
    words.get(at + 1).copied().filter(|name| {
        !is(name, "IF") && words[1..at].iter().any(|word| is(word, "TEMP TEMPORARY"))
    })
}

fn statement<'a>(words: &[&'a str]) -> Option<(String, &'a str)> {
    let (first, rest) = words.split_first()?;
    let has = |names| rest.iter().any(|word| is(word, names));
    let name = |words: &[&'a str]| {
        words
            .iter()
            .find(|word| !is(word, "IF EXISTS TABLE FROM ONLY BY"))
            .copied()
            .unwrap_or_default()
    };
    let from = |names| rest.iter().position(|word| is(word, names)).map(|at| &rest[at..]);
    match first.to_ascii_uppercase().as_str() {
        "DROP" => {
            let (kind, rest) = rest.split_first()?;
            let holds_data = is(
                kind,
                "TABLE DATABASE SCHEMA KEYSPACE OWNED TABLESPACE COLLECTION MEASUREMENT SERIES USER ROLE",
            ) || has("CASCADE");
            holds_data.then(|| (format!("the {}", kind.to_lowercase()), name(rest)))
        }
        "TRUNCATE" => Some(("all rows of".to_owned(), name(rest))),
        "DELETE" if has("FROM WHERE") || rest.len() == 1 => {
            Some((if has("WHERE") { "rows of" } else { "all rows of" }.to_owned(), name(rest)))
        }
        "UPDATE" if has("SET") && from("WHERE").is_none_or(is_always_true) => {
            Some(("values in every row of".to_owned(), name(rest)))
        }
        "ALTER" if is(rest.first()?, "TABLE") => {
            let drops = |pair: &[&str]| {
                is(pair[0], "DROP TRUNCATE")
                    && !is(
                        pair[1],
                        "CONSTRAINT INDEX KEY DEFAULT NOT FOREIGN PRIMARY CHECK IDENTITY EXPRESSION",
                    )
            };
            let deletes = rest.windows(2).any(|pair| is(pair[0], "DELETE") && is(pair[1], "WHERE"));
            (deletes || rest.windows(2).any(drops)).then(|| ("data in".to_owned(), name(rest)))
        }
        "CREATE"
            if rest.len() > 3 && is(rest[1], "REPLACE") && is(rest[2], "TABLE DATABASE SCHEMA") =>
        {
            Some(("the old".to_owned(), name(&rest[3..])))
        }
        "MATCH" if has("DELETE") => Some(("nodes and relationships".to_owned(), "")),
        "EXPLAIN" if !has("ANALYZE ANALYSE") => None,
        "EXPLAIN" | "WITH" | "BEGIN" | "DO" | "IF" | "FOR" | "ELSE" | "LOOP" => {
            statement(from("DELETE DROP TRUNCATE").filter(|words| words.get(1) != Some(&"("))?)
        }
        _ => None,
    }
}

/// Words, `(` and `;`, without comments or a client's own commands, and apart from them the strings.
fn tokens(sql: &str, backslashes: bool) -> (Vec<&str>, Vec<&str>) {
    let (mut tokens, mut strings, mut rest) = (Vec::<&str>::new(), Vec::new(), sql);
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.' | HOLE);
    while let Some(letter) = rest.chars().next() {
        let until = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let length = match letter {
            '-' if rest.starts_with("--") => until("\n"),
            '/' if rest.starts_with("/*") => until("*/"),
            // The body of a function that is being defined does not run.
            '$' if tokens
                .iter()
                .rev()
                .take(200)
                .take_while(|token| **token != ";")
                .any(|token| is(token, "FUNCTION PROCEDURE")) =>
            {
                let (tag, body) = rest.split_at(until("$"));
                if tag.len() > 32 {
                    1
                } else {
                    tag.len() + body.find(tag).map_or(0, |end| end + tag.len())
                }
            }
            '#' if rest.starts_with("# ") => until("\n"),
            '\\' | '.' if tokens.last().is_none_or(|last| *last == ";") => until("\n"),
            '\'' => {
                let mut escaped = false;
                let ends = |letter| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = backslashes && letter == '\\';
                        letter == '\''
                    }
                };
                let end = rest[1..].find(ends).map_or(rest.len(), |at| at + 1);
                strings.push(&rest[1..end]);
                rest.len().min(end + 1)
            }
            '"' | '`' => {
                let length = until(&rest[..1]);
                tokens.push(&rest[..length]);
                length
            }
            ';' | '(' => {
                tokens.push(&rest[..1]);
                1
            }
            _ if is_word(letter) => {
                let length = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len());
                tokens.push(if is(&rest[..length], "GO") { ";" } else { &rest[..length] });
                length
            }
            _ => letter.len_utf8(),
        };
        rest = &rest[length..];
    }
    (tokens, strings)
}
