//! Tests on the real hosts, against a scripted model. `tests/rig/README.md` says how to run them.

/// Makes one test per host of each function that takes a host's name.
macro_rules! on_each_host {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn claude() {
                super::$test("claude");
            }
            #[test]
            fn codex() {
                super::$test("codex");
            }
            #[test]
            fn gemini() {
                super::$test("gemini");
            }
            #[test]
            fn opencode() {
                super::$test("opencode");
            }
        }
    )+};
}

mod gates;
mod guard;
mod journey;
mod launch;
mod rig;
mod runs;
mod setup;
mod skills;
