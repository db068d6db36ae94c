//! Which names of variables, keys and flags say that their value is a secret.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Such as `key`, which in code is seldom a secret.
    Likely,
    Sure,
}

const BEFORE_SECRET_KEY: &str = "api access private";
const BEFORE_OTHER_KEY: &str = "public config cache sort partition foreign";
/// A name that ends in one of these tells about a secret, and holds none.
const ABOUT: &str = "file path dir sock type name header method mode provider algorithm enabled \
    ttl length size count limit host domain user username";
const STAND_INS: &str = "enabled disabled default required optional include same-origin string \
    bearer undefined localhost production development staging testing example changeme password \
    secret postgres";

fn among(list: &str, word: &str) -> bool {
    let same = |known: &[u8]| known.eq_ignore_ascii_case(word.as_bytes());
    list.as_bytes().split(|byte| *byte == b' ').any(same)
}

/// The words of `API_KEY`, `--api-key` or `apiKey`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
        let goes_on =
            |pair: &&[u8]| pair[1].is_ascii_lowercase() || pair.iter().all(u8::is_ascii_uppercase);
        let length = 1 + rest.as_bytes().windows(2).take_while(goes_on).count();
        let word;
        (word, rest) = rest.split_at_checked(length)?;
        Some(word)
    })
}

pub fn secrecy(name: &str) -> Option<Secrecy> {
    let (mut found, mut last) = (None, "");
    for word in words(name) {
        found = found.max(of_word(word, last));
        last = word;
    }
    found.filter(|_| !among(ABOUT, last))
}

/// The hook asks this of each word of each variable's name, so it searches no list.
fn of_word(word: &str, before: &str) -> Option<Secrecy> {
    let mut lower = [0; 16];
    let end = word.as_bytes().rchunks(lower.len()).next()?;
    let lower = &mut lower[..end.len()];
    lower.copy_from_slice(end);
    lower.make_ascii_lowercase();
    // These also count at the end of a word, as in `PGPASSWORD`.
    let endings = ["password", "passwd", "passphrase", "secret", "token", "apikey"];
    match &*lower {
        word if endings.iter().any(|ending| word.ends_with(ending.as_bytes())) => {
            Some(Secrecy::Sure)
        }
        b"pass" | b"pwd" | b"credential" | b"credentials" | b"authorization" => Some(Secrecy::Sure),
        b"key" if among(BEFORE_SECRET_KEY, before) => Some(Secrecy::Sure),
        b"key" if among(BEFORE_OTHER_KEY, before) => None,
        b"key" | b"auth" | b"pat" | b"dsn" | b"cookie" | b"webhook" => Some(Secrecy::Likely),
        _ => None,
    }
}

/// A word such as `changeme`, or `redis` as `REDIS_PASSWORD`. It guards nothing, and masking it
/// would spoil ordinary text.
pub fn is_stand_in(value: &str, name: &str) -> bool {
    among(STAND_INS, value) || words(name).any(|word| word.eq_ignore_ascii_case(value))
}
