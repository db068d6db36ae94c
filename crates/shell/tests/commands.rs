use hayward_shell::{Line, Unread};

/// The commands of a line, with `?` for a hole.
fn commands(text: &str) -> Vec<String> {
    let line = Line::parse(text);
    line.commands()
        .iter()
        .map(|command| command.words.join(" ").replace(hayward_shell::HOLE, "?"))
        .collect()
}

fn runs(text: &str, prefix: &[&str]) -> bool {
    Line::parse(text).commands().iter().any(|command| command.starts_with(prefix))
}

#[test]
fn a_command_is_found_however_it_is_reached() {
    let lines = [
        "cd x;gh issue list",
        "echo 1|gh issue create",
        "sleep 1 & gh issue",
        "/usr/bin/gh -R a/b \"issue\" list",
        "gh \\\n issue list",
        "g\\h is'sue'",
        "sudo -u me env A=1 timeout -k 1 5 gh issue",
        "bash -lc 'gh issue list'",
        "echo \"$(gh issue list)\"",
        "echo `gh issue list`",
        "cat <<EOF\n  $(gh issue list)\nEOF",
        "bash <<'EOF'\ngh issue list\nEOF",
        "sh <<-EOF\n\tgh issue list\n\tEOF",
        "echo 'gh issue list' | sh",
        "f() { gh \"$@\"; }; f issue list",
        "for kind in pr issue; do gh $kind list; done",
        "G=gh; $G issue",
        "A=(gh issue); \"${A[@]}\"",
        "eval gh issue",
        "echo 1 2 | xargs -n1 gh issue view",
        "find . -exec gh issue view \\{} \\;",
        "ssh -p 22 host gh issue list",
        "docker compose -f a.yml exec -T web gh issue",
        "test -f x && exit; gh issue",
        "if [[ -n $(gh issue list) && -d x ]]; then :; fi",
        "case $X in a) gh issue;; esac",
        "echo ${A:-$(gh issue list)}",
        "echo $(( $(gh issue list) + 1 ))",
        "diff <(gh issue list) x",
        "while read n; do gh issue view $n; done < list",
        "gh issue list\nif then (",
        "export N=$(gh issue list)",
        "trap 'gh issue close' EXIT",
    ];
    let missed: Vec<_> = lines.iter().filter(|line| !runs(line, &["gh", "issue"])).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn data_is_no_command() {
    for line in [
        "gh pr create --body 'see gh issue 12'",
        "ls # gh issue",
        "cat <<'EOF'\n$(gh issue list)\ngh issue\nEOF",
        "echo gh issue",
        "gh issues",
        "gh pr issue",
        "f() { gh issue; }",
        "command -v gh issue",
    ] {
        assert!(!runs(line, &["gh", "issue"]), "{line}");
    }
}

#[test]
fn words_expand_as_in_a_shell() {
    for (line, last) in [
        ("x a{b,c{d,e}}f {1..3} '{a,b}' {} \\{a,b}", "x abf acdf acef 1 2 3 {a,b} {} {a,b}"),
        ("f=a/b.tar.gz; x ${f%.*} ${f%%.*} ${f#*/} ${f##*.}", "x a/b.tar a/b b.tar.gz gz"),
        ("x $NOWHERE/a ${NOWHERE:-b} $(y)", "x ?/a b ?"),
        ("if y; then d=a; else d=b; fi; x $d", "x ?"),
        ("d=a; (d=b); d=c y; x $d", "x a"),
        (r#"x "a\"b\$c\n" $'d\te' a\ b \; \*"#, "x a\"b$c\\n d\te a b ; *"),
        (r#"x "$(echo "a\"b" c\ d)" `echo e\ f`"#, "x a\"b c d e f"),
        ("printf '%s\\n' a b | while read n; do x $n; done", "x b"),
        ("sh -c 'x \"$1\"' _ a", "x a"),
        ("x \"$(cat <<EOF\na \\$b\nEOF\n)\"", "x a $b"),
    ] {
        let all = commands(line);
        assert_eq!(
            all.iter().rfind(|command| command.starts_with('x')).map(String::as_str),
            Some(last),
            "{line}"
        );
    }
}

#[test]
fn output_is_shown_unless_it_is_taken() {
    let shown = |text: &str| {
        Line::parse(text)
            .commands()
            .iter()
            .any(|command| command.program() == "x" && command.output_shown)
    };
    for line in ["x", "y | x", "x 2>/dev/null", "x 2>&1", "bash -c x", "y && x"] {
        assert!(shown(line), "{line}");
    }
    for line in ["x | head", "x > file", "a=$(x)", "{ x; } >/dev/null", "sudo x > file", "x &>file"]
    {
        assert!(!shown(line), "{line}");
    }
}

#[test]
fn what_is_too_deep_or_too_long_is_marked() {
    let nested =
        |open: &str, close: &str| format!("{}x{}", open.repeat(5_000), close.repeat(5_000));
    let lines = [
        nested("( ", " )"),
        nested("echo $(", ")"),
        nested("echo \"$(", ")\""),
        nested("{ ", "; }"),
        nested("if a; then ", "; fi"),
        nested("sudo ", ""),
        nested("eval ", ""),
        format!("echo {}$(x){}", "${a:-".repeat(5_000), "}".repeat(5_000)),
        "f() { f; f; }; f".to_owned(),
        format!("a=aaaaaaaa; {}", "a=$a$a; ".repeat(60)),
    ];
    for text in lines {
        let line = Line::parse(&text);
        let is_marked = line.unread().iter().any(|why| *why != Unread::Syntax);
        assert!(
            is_marked || line.commands().iter().any(|command| command.program() == "x"),
            "{}",
            &text[..16]
        );
    }
}

#[test]
fn long_chains_are_read_to_the_end() {
    for link in [" && ", " | ", "; "] {
        assert!(runs(&(format!("a{link}").repeat(30_000) + "x"), &["x"]), "{link}");
    }
}
