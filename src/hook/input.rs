//! Reads the host's event, however long it is.

use std::io::Read;

use super::guard::looks_destructive;

const STRETCH: u64 = 1 << 20;
/// Each stretch begins with the end of the one before, so that no command is cut in two.
const OVERLAP: usize = 256;

/// Of what lies past the limit, the first stretch that looks destructive is kept.
pub fn read(mut input: impl Read, limit: u64) -> String {
    let mut bytes = Vec::with_capacity(16 << 10);
    // Whatever did arrive is judged: a cut event cannot be decoded.
    let _ = input.by_ref().take(limit + 1).read_to_end(&mut bytes);
    if bytes.len() as u64 > limit {
        let stretch = bytes[bytes.len().saturating_sub(OVERLAP)..].to_vec();
        bytes.extend(destructive_stretch(&mut input, stretch).into_iter().flatten());
        // A host may take a closed pipe for a failure of the hook.
        let _ = std::io::copy(&mut input, &mut std::io::sink());
    }
    String::from_utf8(bytes)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

#[cold]
fn destructive_stretch(input: &mut impl Read, mut stretch: Vec<u8>) -> Option<Vec<u8>> {
    while input.take(STRETCH).read_to_end(&mut stretch).ok()? > 0 {
        if looks_destructive(&String::from_utf8_lossy(&stretch)) {
            return Some(stretch);
        }
        stretch.drain(..stretch.len().saturating_sub(OVERLAP));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_past_the_limit_is_not_hidden() {
        let filler = "only text ".repeat(250_000);
        for (end, is_seen) in [("rm .env", true), ("ls", false)] {
            let event = read(format!("{filler}{end}").as_bytes(), 1_000);
            assert_eq!(looks_destructive(&event), is_seen);
            assert!(event.len() < 2 << 20);
        }
    }
}
