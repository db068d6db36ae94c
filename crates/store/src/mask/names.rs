//! Which names of variables, keys and flags say that their value is a secret.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Secrecy {
    /// Such as `key`, which in code is seldom a secret.
    Likely,
    Sure,
}

/// These also count at the end of a word, as in `PGPASSWORD`.
const ENDINGS: &str = "password passwd passphrase secret token apikey";
const SURE: &str = "pass pwd credential credentials authorization";
const LIKELY: &str = "key auth pat dsn cookie webhook";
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
        let ends_with = |ending: &[u8]| {
            let end = word.as_bytes().rchunks(ending.len()).next();
            end.is_some_and(|end| end.eq_ignore_ascii_case(ending))
        };
        let is_key = word.eq_ignore_ascii_case("key");
        if ENDINGS.as_bytes().split(|byte| *byte == b' ').any(ends_with)
            || among(SURE, word)
            || is_key && among(BEFORE_SECRET_KEY, last)
        {
            found = Some(Secrecy::Sure);
        } else if among(LIKELY, word) && !(is_key && among(BEFORE_OTHER_KEY, last)) {
            found = found.or(Some(Secrecy::Likely));
        }
        last = word;
    }
    found.filter(|_| !among(ABOUT, last))
}

/// A word such as `changeme`, or `redis` as `REDIS_PASSWORD`. It guards nothing, and masking it
/// would spoil ordinary text.
pub fn is_stand_in(value: &str, name: &str) -> bool {
    among(STAND_INS, value) || words(name).any(|word| word.eq_ignore_ascii_case(value))
}
