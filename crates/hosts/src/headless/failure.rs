//! Tells from a status and a message whether to wait, to ask the user or to count a failure.

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Zoned};

use super::Failure;
use crate::Host;

const NO_SESSION: &str = "no conversation found|no rollout found|no previous sessions found|\
    invalid session identifier|session not found|thread not found";
/// These come with a status that otherwise means a limit or a bad request.
const NO_CREDIT: &str = "billing_error|credit balance|insufficient_quota|insufficient balance|\
    insufficient credits|out of credits|credits are depleted|quota exceeded. check your plan";
const BAD_LOGIN: &str = "authentication_failed|api key not valid|api key expired|api_key_invalid|\
    invalid api key|incorrect api key|api key is missing|missing environment variable|\
    unauthorized|not logged in|/login|sign in again|log in again|set an auth method|\
    providerautherror|gemini_api_key environment variable";
/// A model or a flag that this host does not have.
const BAD_CHOICE: &str = "modelnotfound|model not found|unknown option|unknown argument|\
    unexpected argument|allowed choices";
const LIMIT: &str = "rate limit|rate_limit|usage limit|hit your limit|too many requests|quota|\
    exhausted|overloaded|at capacity|high demand|stream disconnected|error sending request|\
    connection error|connection failed|unable to connect|cannot connect|fetch failed|timed out";

pub(crate) fn classify(status: Option<u64>, message: &str) -> Failure {
    let lower = message.to_lowercase();
    let says = |phrases: &str| phrases.split('|').any(|phrase| lower.contains(phrase));
    let message = message.trim().to_owned();
    let limit = |message| Failure::Limit { reset_at: reset_time(&lower, &Zoned::now()), message };
    match status.or_else(|| stated_status(&lower)) {
        _ if says(NO_SESSION) => Failure::NoSession,
        _ if says(NO_CREDIT) => Failure::Account(message),
        Some(401..=404) => Failure::Account(message),
        Some(408 | 429 | 500..=599) => limit(message),
        _ if says(BAD_LOGIN) || says(BAD_CHOICE) => Failure::Account(message),
        None if says(LIMIT) => limit(message),
        _ => Failure::Other(message),
    }
}

/// OpenCode reports some errors only as unknown, and logs their cause.
pub(super) fn logged_cause(stderr: &str) -> Option<&str> {
    let (_, cause) = stderr.rsplit_once(" error=\"")?;
    cause.split(['"', '\n']).next()?.split("\\n").next()
}

/// Why a host ended before it reported a result or an error.
pub(super) fn of_process(host: Host, exit: Option<i32>, stderr: &str) -> Failure {
    let is_cause = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("at ");
    let lines: Vec<_> = stderr.lines().filter(is_cause).collect();
    let last = lines[lines.len().saturating_sub(8)..].join("\n");
    match (exit, classify(None, &last)) {
        // What a host logged before it was stopped or crashed is not why it ended.
        (Some(_), known @ (Failure::NoSession | Failure::Account(_))) => known,
        (Some(code), _) => Failure::Other(format!("{} exited with {code}: {last}", host.title())),
        (None, _) => Failure::Other(format!("{} was ended by a signal", host.title())),
    }
}

/// Codex gives a status only inside its text: `unexpected status 401`, `last status: 429`.
fn stated_status(message: &str) -> Option<u64> {
    let (_, rest) = message.split_once("unexpected status ").or(message.split_once("status: "))?;
    rest.get(..3)?.parse().ok()
}

/// When a limit ends, in epoch milliseconds, from a message in lower case.
fn reset_time(message: &str, now: &Zoned) -> Option<u64> {
    let after = |lead: &str| {
        let (_, rest) = message.split_once(lead)?;
        let rest = rest.split(['\n', ']', ')']).next()?.split(". ").next()?;
        Some(rest.trim().trim_end_matches('.'))
    };
    let reset = match ["try again in ", "retry in ", "reset after "].into_iter().find_map(after) {
        Some(wait) => now.checked_add(wait.parse::<SignedDuration>().ok()?).ok()?,
        None => clock_time(after("try again at ")?, now)?,
    };
    reset.timestamp().as_millisecond().try_into().ok()
}

/// Codex writes `4:47 pm` for today, else `jan 3rd, 2027 4:47 pm`, in local time with no seconds.
fn clock_time(text: &str, now: &Zoned) -> Option<Zoned> {
    let local = match text.split_once(", ") {
        None => now.date().to_datetime(Time::strptime("%I:%M %p", text).ok()?),
        Some((day, rest)) => {
            let day = day.trim_end_matches(char::is_alphabetic);
            DateTime::strptime("%b %d %Y %I:%M %p", format!("{day} {rest}")).ok()?
        }
    };
    local.to_zoned(now.time_zone().clone()).ok()?.checked_add(SignedDuration::from_mins(1)).ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn reads_when_a_limit_ends() {
        let noon = jiff::civil::date(2027, 1, 2).at(12, 0, 0, 0);
        let now = noon.to_zoned(TimeZone::fixed(offset(8))).unwrap();
        let seconds = |message: &str| {
            let reset = reset_time(&message.to_lowercase(), &now)?;
            Some(reset as i64 / 1000 - now.timestamp().as_second())
        };
        assert_eq!(seconds("Buy credits or try again at 4:47 PM."), Some(4 * 3600 + 48 * 60));
        assert_eq!(seconds("Try again at Jan 3rd, 2027 12:05 AM."), Some(12 * 3600 + 6 * 60));
        assert_eq!(seconds("Please try again in 11.5s. Visit the docs."), Some(11));
        assert_eq!(seconds("[API Error: Your quota will reset after 2h3m4s.]"), Some(7384));
        assert_eq!(seconds("Please try again later."), None);
        assert_eq!(seconds("Try again in a while."), None);
    }

    #[test]
    fn the_status_outranks_words_that_a_message_only_mentions() {
        let free_tier =
            "You exceeded your current quota, please check your plan and billing details";
        assert!(matches!(classify(Some(429), free_tier), Failure::Limit { .. }));
        assert!(matches!(classify(Some(429), "Use /login to switch"), Failure::Limit { .. }));
        assert!(matches!(classify(Some(400), "The context is exhausted"), Failure::Other(_)));
    }

    #[test]
    fn a_stopped_host_is_not_judged_by_its_log() {
        let log = "MCP server docs: 401 Unauthorized";
        assert!(matches!(of_process(Host::Codex, None, log), Failure::Other(_)));
    }
}
