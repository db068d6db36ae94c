//! The shell reader, and the guard's verdict on what it reads. No line is ever run.
#![no_main]

use std::path::Path;

use hayward_guard::{Setting, judge};
use hayward_store::{Env, Home};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = hayward_shell::Line::parse(text);
    line.commands();
    // With no PATH, the guard cannot start git either.
    let (env, home) = (Env::default(), Home::at("/nonexistent/home"));
    judge(&line, &Setting { cwd: Path::new("/nonexistent/project"), env: &env, home: &home });
});
