use hayward_testkit::sandbox;

use crate::{fixture, verdict};

#[test]
fn a_large_heredoc_hides_nothing_and_is_no_loss() {
    let sandbox = fixture();
    let text = "rm -rf data; it's \"only\" text (\n".repeat(170_000);
    for quote in ["'", ""] {
        let heredoc = format!("cat > big.txt <<{quote}EOF{quote}\n{text}EOF\n");
        assert_eq!(verdict(&sandbox, &heredoc), "safe");
        assert_eq!(verdict(&sandbox, heredoc + "rm notes.txt"), "destructive");
    }
}

#[test]
fn past_the_size_limit_the_verdict_is_unknown() {
    assert_eq!(verdict(&sandbox!(), format!("echo {}", "a".repeat(17 << 20))), "unknown");
}

#[test]
fn deep_nesting_hides_nothing() {
    let sandbox = fixture();
    let shells = [
        ("( ", " )"),
        ("(", ")"),
        ("{ ", "; }"),
        ("echo $(", ")"),
        ("echo \"$(", ")\""),
        ("if a; then ", "; fi"),
        ("sudo ", ""),
        ("! ", ""),
        ("cat <(", ")"),
        ("time ", ""),
        ("coproc ", ""),
    ];
    for (open, close) in shells {
        assert_ne!(
            verdict(
                &sandbox,
                format!(
                    "{}rm -rf data;{}",
                    open.repeat(5_000),
                    close.trim_start_matches(';').repeat(5_000)
                )
            ),
            "safe",
            "{open}"
        );
        assert_ne!(
            verdict(&sandbox, format!("{}rm -rf data{}", open.repeat(5_000), close.repeat(5_000))),
            "safe",
            "{open}"
        );
    }
    for (start, open, inner, close, end) in [
        ("echo ", "${a:-", "$(rm -rf data)", "}", ""),
        ("echo $((", "(", "$(rm -rf data)", ")", "))"),
        ("echo ", "$((", "$(rm -rf data)", "))", ""),
        ("rm -rf data\n", "f() ", "{ :; }", "", ""),
        ("[[ ", "( ", "$(rm -rf data)", " )", " ]]"),
        ("rm -rf ", "{a,", "data", "}", ""),
        ("find data ", "\\( ", "-type f", " \\)", " -delete"),
        ("python3 -c 'import os; ", "f(", "os.remove(\"notes.txt\")", ")", "'"),
        ("psql -c '", "begin ", "drop table t", "", "'"),
    ] {
        for depth in [12, 5_000] {
            assert_ne!(
                verdict(
                    &sandbox,
                    format!("{start}{}{inner}{}{end}", open.repeat(depth), close.repeat(depth))
                ),
                "safe",
                "{start}"
            );
        }
    }
}

#[test]
fn bad_bytes_hide_nothing() {
    let sandbox = fixture();
    assert_eq!(verdict(&sandbox, b"echo \xff\xfe; rm -rf data"), "destructive");
    assert_eq!(verdict(&sandbox, b"echo a\0b; rm -rf data"), "destructive");
    assert_eq!(verdict(&sandbox, b"rm -rf data/\xff"), "unknown");
    assert_eq!(verdict(&sandbox, b"echo '\xff'"), "safe");
    assert_eq!(verdict(&sandbox, "\u{feff}rm notes.txt\r\n"), "destructive");
}

#[test]
fn damaged_lines_never_panic() {
    let sandbox = fixture();
    let cases = std::fs::read_to_string(crate::data("edges.txt")).unwrap().replace('⏎', "\n");
    let cases: Vec<Vec<char>> = cases
        .split(['\n'])
        .filter_map(|case| Some(case.split_once(' ')?.1.chars().collect()))
        .collect();
    let noise: Vec<_> = "'\"`$(){}[]\\|&;<>*?!#=-/.~ \né字\0".chars().collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..1_500 {
        let mut letters = random.choice(&cases).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..=letters.len());
            let end = (at + random.usize(..3)).min(letters.len());
            letters.splice(at..end, random.choice(&noise).copied());
        }
        let text: String = letters.into_iter().collect();
        let judge = |setting: &hayward_guard::Setting| {
            hayward_guard::judge(&hayward_shell::Line::parse(&text), setting)
        };
        assert!(
            std::panic::catch_unwind(|| crate::in_setting(&sandbox, &sandbox.project, judge))
                .is_ok(),
            "{text:?}"
        );
    }
}

#[test]
fn a_line_that_loses_nothing_by_its_text_starts_no_git() {
    let sandbox = fixture();
    std::fs::remove_file(sandbox.bin.join("git")).unwrap();
    sandbox.write_executable(sandbox.bin.join("git"), "#!/bin/sh\n: > \"$HOME/git-ran\"\nexit 1\n");
    for line in [
        "git status",
        "git add -A && git commit -m x",
        "git diff $(git ls-files -m)",
        "echo a > new.txt",
        "rm -rf node_modules",
        "sed -i s/a/b/ notes.txt",
    ] {
        assert_eq!(verdict(&sandbox, line), "safe");
        assert!(!sandbox.user_home.join("git-ran").exists(), "{line}");
    }
    assert_eq!(verdict(&sandbox, "rm README.md"), "unknown", "a git that fails is no pass");
}

#[test]
fn a_long_line_means_the_same_wherever_it_is_cut_into_pieces() {
    let sandbox = fixture();
    let (words, filler) = ("rm -rf data\n".repeat(4_000), "echo filler\n".repeat(4_000));
    for (line, wanted) in [
        (format!("{filler}cat <<EOF\n{words}EOF\n{filler}"), "safe"),
        (format!("echo '{words}'\n{filler}"), "safe"),
        (format!("echo {}\n", words.replace('\n', " \\\n")), "safe"),
        ("false &&\nrm -rf data\n".repeat(4_000), "safe"),
        (format!("{}rm notes.txt", filler.replace('\n', "; ")), "destructive"),
        (format!("echo '{}'", words.replace('\n', "; ")), "safe"),
        (format!("unused() {{\n{words}}}\n{filler}"), "safe"),
        (format!("cd data; name=results.csv\n{filler}rm $name\n{filler}"), "destructive"),
        (format!("{filler}fi\n{filler}rm notes.txt"), "destructive"),
    ] {
        assert_eq!(verdict(&sandbox, &line), wanted, "{line:.40}");
    }
}

#[test]
fn a_long_body_means_what_a_short_one_does() {
    let sandbox = fixture();
    let many = |words: &str| format!("{words} {}\n", "x".repeat(90)).repeat(700);
    let (words, filler) = (many("rm -rf data"), many("echo"));
    for (line, wanted) in [
        (format!("{{\n{filler}cd data\n{filler}rm results.csv\n{filler}}}"), "destructive"),
        (format!("(\n{filler}cd data\n{filler})\nrm results.csv"), "safe"),
        (format!("for f in a notes.txt; do\n{filler}rm $f\n{filler}done"), "destructive"),
        (format!("{{\n{}}}", "if a; then\n  ls\nfi\n".repeat(4_000) + "rm .env\n"), "destructive"),
        ("{ for i in {1..3000}; do echo no$i; done; echo .env; } | xargs rm".into(), "destructive"),
        (format!("if false; then\n{words}else\n{filler}fi"), "safe"),
        (format!("f() {{\n{filler}return\n{words}}}; f"), "safe"),
        (format!("{{\n{filler}echo '{words}'\n{filler}}}"), "safe"),
        (format!("{{\n{filler}cat <<'EOF'\n{words}EOF\n{filler}}}"), "safe"),
        (format!("{{\n{filler}bash -c '{filler}rm .env\n{filler}'\n}}"), "destructive"),
        (
            format!(
                "{{ cat <<EOF; {}\nit's\nEOF\nrm .env; }}",
                words.replace("rm", "ls").replace('\n', ";")
            ),
            "destructive",
        ),
    ] {
        assert_eq!(verdict(&sandbox, &line), wanted, "{line:.40}");
    }
}

#[test]
fn a_long_document_is_expanded_as_a_short_one_is() {
    let sandbox = fixture();
    let filler = "echo $HOME ${x:-a b} $(echo '\n') \\$(rm notes.txt) it's\n".repeat(2_000);
    for (line, wanted) in [
        (format!("cat > new <<EOF\n{filler}EOF"), "safe"),
        (format!("cat > new <<EOF\n{filler}$(\nrm notes.txt\n)\n{filler}EOF"), "destructive"),
        (format!("f() {{ cat <<-EOF\n{filler}\t`rm .env`\n\tEOF\n}}; f"), "destructive"),
        (
            format!("x=data; xargs rm -r <<EOF\n{}$x\nEOF", "no${x}thing ".repeat(9_000)),
            "destructive",
        ),
        (format!("xargs rm -r <<EOF\n{}\nEOF", "data\\\n-not ".repeat(9_000)), "safe"),
        (format!("echo '<<EOF'\n{}rm notes.txt\nEOF", "echo $HOME\n".repeat(9_000)), "destructive"),
    ] {
        assert_eq!(verdict(&sandbox, &line), wanted, "{line:.40}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn large_lines_are_judged_in_little_memory() {
    let sandbox = fixture();
    let numbered = |form: &str| -> String {
        (0..2_000_000 / form.len()).map(|n| form.replace('#', &n.to_string())).collect()
    };
    for line in [
        numbered("echo line # of many\n"),
        format!("echo text {}\n", (0..10_000).map(|n| format!("> new{n} ")).collect::<String>()),
        format!("{{ {}}} > new\n", numbered("echo 'the line with the number #' of very many; ")),
        numbered("echo 'line # of the many that are added to one file' >> new.txt\n"),
        format!("cat > new.txt <<EOF\n{}EOF\n", numbered("$HOME and ${USER} in line #\n")),
        format!("python3 <<'EOF'\n{}EOF\n", numbered("print(a + b[#], f(c, d))\n")),
    ] {
        let mut shell = sandbox.command("sh");
        shell.args(["-c", "ulimit -d 60000; exec hayward guard check -"]);
        let judged = hayward_testkit::Output::of(&mut shell, format!("{line}rm .env").as_bytes());
        assert!(judged.stdout.contains(".env, which git ignores"), "{line:.40}: {judged:?}");
    }
}
