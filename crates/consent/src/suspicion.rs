//! The last resort, for an event that cannot be read or judged: a search for destructive words.

const WORDS: &str = "rm rmdir rmtree rmsync rimraf unlink shred truncate dd mkfs wipefs delete \
    destroy drop dropdb dropdatabase purge prune reset flush flushall flushdb terminate uninit";
/// Harmless words that are destructive after the first one.
const PAIRS: &str = "git clean,git checkout,git restore,git branch,git stash,git force,git f,\
    compose down,hayward approve,hayward allow";
/// The values of these keys are not part of the call.
const NOT_THE_CALL: [&str; 4] =
    ["\"cwd\"", "\"transcript_path\"", "\"directory\"", "\"description\""];

pub fn looks_destructive(payload: &str) -> bool {
    let mut text = payload.to_lowercase().replace("\\n", " ").replace("\\t", " ");
    for key in NOT_THE_CALL {
        if let Some(start) = text.find(key).map(|at| at + key.len()) {
            let end = text[start..].match_indices('"').nth(1).map_or(0, |(at, _)| at);
            text.replace_range(start..start + end, " ");
        }
    }
    let words: std::collections::HashSet<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    WORDS.split(' ').any(|word| words.contains(word))
        || PAIRS.split(',').any(|pair| pair.split(' ').all(|word| words.contains(word)))
}

#[cfg(test)]
mod tests {
    use super::looks_destructive;

    #[test]
    fn goes_by_the_words_of_the_call() {
        for cut in [
            r#"{"command":"cd x\nrm -rf da"#,
            r#"{"tool_name":"mcp__db__drop_table","#,
            "git clean -fd",
        ] {
            assert!(looks_destructive(cut), "{cut}");
        }
        for cut in [r#"{"cwd":"/src/drop","command":"ls"#, "", "git status", "format the firmware"]
        {
            assert!(!looks_destructive(cut), "{cut}");
        }
    }
}
