//! Links the binary so that it starts fast, since the hook runs before every tool call.
//!
//! On Linux with glibc it becomes a static position-independent executable: no dynamic loader runs,
//! and its addresses are still randomised. `-C target-feature=+crt-static` would do the same, but
//! `cargo install --git` reads no configuration from the package. The functions that the hook runs
//! are put side by side, since Linux maps 64 KB of the file around each one that is reached. Each
//! choice is first tried on a small program, and one that does not link or run here is left out.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Uses what would break first: relocated data, threads, unwinding and the maths library.
const PROBE: &str = r#"
static WORDS: [&str; 2] = ["a", "b"];
fn main() {
    let at = std::hint::black_box(1);
    assert_eq!(std::hint::black_box(&WORDS)[at], "b");
    assert!((at as f64).exp() > 2.0);
    assert!(std::thread::spawn(|| panic!()).join().is_err());
}"#;

/// The standard library asks for these by name. Each becomes a script that names the archive.
const STAND_INS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -l:libgcc_eh.a -l:libgcc.a)"),
    ("libgcc_s.so", "GROUP(-l:libgcc_eh.a -l:libgcc.a)"),
    ("libm.so", "GROUP(-l:libm.a)"),
];

/// Written by `bench/layout.py`. A name that no longer fits any function does no harm.
const HOOK_FUNCTIONS: &str = include_str!("src/hook/functions.txt");

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=HAYWARD_LINK_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    if !is_native_glibc || env::var_os("HAYWARD_LINK_DYNAMIC").is_some() {
        return Ok(());
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    fs::write(out.join("probe.rs"), PROBE)?;
    for (name, script) in STAND_INS {
        fs::write(out.join(name), script)?;
    }

    // The standard library refers to this weakly, so a static link would leave it out. Without it,
    // a child that starts in another folder costs a whole `fork`.
    let quick_spawn = "-Wl,-u,posix_spawn_file_actions_addchdir_np".to_owned();
    let static_pie = vec!["-static-pie".to_owned(), format!("-L{}", out.display()), quick_spawn];
    let packed_relocations = vec!["-Wl,-z,pack-relative-relocs".to_owned()];
    let mut choices = vec![static_pie, packed_relocations];
    if variable("PROFILE") == "release" {
        choices.extend(hook_layout(&out)?);
    }
    let mut chosen = Vec::new();
    for choice in choices {
        if works(&[&chosen[..], &choice].concat(), &out) {
            chosen.extend(choice);
        }
    }
    chosen.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    Ok(())
}

/// Rust's names hold a hash, so they take a script with wildcards. The C library's functions have no
/// sections of their own for a script to name.
fn hook_layout(out: &Path) -> std::io::Result<[Vec<String>; 2]> {
    let (rust, c): (Vec<_>, Vec<_>) = HOOK_FUNCTIONS.lines().partition(|name| name.contains('*'));
    let sections = rust.iter().map(|name| format!("*(.text.{name} .text.unlikely.{name})\n"));
    let sections: String = sections.collect();
    let (script, order) = (out.join("hook.ld"), out.join("hook.order"));
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hook : {{\n{sections}}} }} INSERT BEFORE .text;"),
    )?;
    fs::write(&order, c.join("\n"))?;
    let order = format!("--symbol-ordering-file={}", order.display());
    Ok([
        vec!["-T".into(), script.display().to_string()],
        vec!["-Xlinker".into(), order, "-Wl,--no-warn-symbol-ordering".into()],
    ])
}

fn works(link_arguments: &[String], out: &Path) -> bool {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let user_flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    rustc
        .args(["probe.rs", "--edition=2021", "--cap-lints=allow"])
        .args(user_flags.split('\x1f').filter(|flag| !flag.is_empty()))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(link_arguments.iter().map(|argument| format!("-Clink-arg={argument}")))
        .current_dir(out);
    let succeeds = |command: &mut Command| command.output().is_ok_and(|done| done.status.success());
    succeeds(&mut rustc) && succeeds(&mut Command::new(out.join("probe")))
}
