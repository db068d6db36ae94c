//! Secrets that their own form gives away.

use std::ops::Range;

use super::{has, is_mixed, is_opaque, words};

/// Vendors' token prefixes, each with the least length of a whole token.
const TOKENS: &str = "AKIA:20 ASIA:20 AIza:39 GOCSPX-:30 ghp_:36 gho_:36 ghu_:36 ghs_:36 ghr_:36 \
    github_pat_:40 glpat-:26 hf_:34 npm_:36 pypi-:60 sk-:32 sk_live_:24 rk_live_:24 whsec_:32 \
    xoxb-:24 xoxp-:24 xapp-:24 dckr_pat_:32 dop_v1_:64 shpat_:36 lin_api_:40 gsk_:48 xai-:48";

pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    words(text).filter(|at| at.len() >= 20 && is_token(&text[at.clone()]))
}

fn is_token(word: &str) -> bool {
    let body = TOKENS.split(' ').find_map(|entry| {
        let (prefix, least) = entry.split_once(':')?;
        word.strip_prefix(prefix).filter(|_| least.parse().is_ok_and(|least| word.len() >= least))
    });
    // Unlike `ASIA_PACIFIC_REGION_NAME`, it has a stretch that is no word.
    let is_random = |part: &str| {
        let (upper, lower) = (has(part, u8::is_ascii_uppercase), has(part, u8::is_ascii_lowercase));
        let digit = has(part, u8::is_ascii_digit);
        part.len() >= 8 && (digit || upper && lower) || part.len() >= 16 && upper
    };
    body.is_some_and(|body| body.split(['-', '_']).any(is_random))
}

/// JSON Web Tokens: two objects in base64, and a signature.
pub fn web_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    words(text).filter_map(|header| {
        let rest = text[header.end..].strip_prefix(".eyJ")?;
        let signature = words(rest).nth(1).filter(|at| rest[..at.start].ends_with('.'))?;
        let end = text.len() - rest.len() + signature.end;
        text[header.clone()].starts_with("eyJ").then_some(header.start..end)
    })
}

pub fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    const OPENING: &str = "-----BEGIN ";
    let mut done = 0;
    std::iter::from_fn(move || {
        while text[done..].contains(OPENING) {
            let start = done + text[done..].find(OPENING)?;
            done = start + OPENING.len();
            let rest = &text[done..];
            if rest[..rest.find("-----")?].contains("PRIVATE KEY") {
                done += rest.find("-----END ").unwrap_or(rest.len());
                return Some(start..done);
            }
        }
        None
    })
}

/// The password in a URL, or a token that stands there in the place of a user.
pub fn in_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let found = text.contains('@').then(|| text.match_indices("://")).into_iter().flatten();
    found.filter_map(|(at, sign)| {
        let rest = &text[at + sign.len()..];
        let authority = rest.split(|c: char| c.is_whitespace() || "/\"'`\\".contains(c)).next()?;
        let (login, _) = authority.rsplit_once('@')?;
        let secret = match login.split_once(':') {
            Some((_, password)) if !password.is_empty() => password,
            _ => Some(login).filter(|user| is_opaque(user) && is_mixed(user))?,
        };
        let end = text.len() - rest.len() + login.len();
        (!secret.starts_with(['$', '{', '<', '['])).then(|| end - secret.len()..end)
    })
}
