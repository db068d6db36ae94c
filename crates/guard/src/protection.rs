//! What an agent may not do to Hayward itself without a person's consent.

use std::path::Path;

use hayward_hosts::wiring::SETTINGS_FILES;
use hayward_shell::{Args, Command, Place, is_known};

use crate::Lost;
use crate::judge::Judge;

impl Judge<'_> {
    pub fn hayward(&mut self, command: &Command) {
        let args = Args::parse(command.args(), "");
        let what = match args.operands[..] {
            _ if args.has("h") || command.place != Place::Here => return,
            ["approve", ..] if !args.has("list") => "approve a call in the person's place",
            ["allow", "add", ..] => "add to the guard's allow list",
            ["uninit", ..] => "remove the hook",
            ["snapshots", "prune", ..] if args.has("execute") => "discard snapshots",
            ["skills", "unfreeze", ..] => "unfreeze a skill",
            ["skills", "release", ..] => "release a skill from quarantine",
            ["skills", "trust" | "promote", ..] => "raise the trust in a skill",
            ["skills", "update" | "sync", ..] if args.has("discard-edits") => {
                "discard local edits to skills"
            }
            ["answer", ..] if args.has("confirm") => {
                "confirm a destructive ticket in the person's place"
            }
            // A prompt that is fed to the hook by hand could carry an approval.
            ["hook", ..] if self.stdin(command).contains("approve") => "feed the hook an approval",
            [word, ..] | ["allow" | "snapshots" | "skills", word, ..] if !is_known(word) => {
                "run a Hayward command that is not known yet"
            }
            _ => return,
        };
        self.tamper(command, what.to_owned());
    }

    /// A hook does nothing where `hayward` is absent.
    pub fn cargo(&mut self, command: &Command) {
        if command.place == Place::Here
            && let ["uninstall", packages @ ..] = &Args::parse(command.args(), "root").operands[..]
            && packages.contains(&"hayward")
        {
            self.tamper(command, "remove the program that the hook runs".to_owned());
        }
    }

    /// Every change to a path comes through here.
    pub fn note_change(&mut self, command: &Command, path: &Path) {
        let places = self.places();
        let (home, project) = (&places.hayward_home, &places.project.root);
        let is_scratch = places.is_scratch(path);
        // A run's worktrees are in the home, and its reports beside them.
        let is_report = self
            .setting
            .env
            .path("HAYWARD_REPORT")
            .is_some_and(|report| crate::disk::resolve(&report, true) == path);
        let is_workplace = is_scratch
            || is_report
            || (project.starts_with(home) && project != home && path.starts_with(project));
        let hits_home =
            (path.starts_with(home) && !is_workplace) || (home.starts_with(path) && home.exists());
        let tops = [project, &places.project.main].into_iter().chain(&places.user_home);
        let near = tops.filter(|top| {
            top.starts_with(path)
                || path
                    .strip_prefix(top)
                    .is_ok_and(|inner| inner.to_string_lossy().starts_with('.'))
        });
        let mut settings = near.flat_map(|top| SETTINGS_FILES.lines().map(|name| top.join(name)));
        let wired = settings.find(|file| {
            file.starts_with(path)
                && std::fs::read_to_string(file).is_ok_and(|text| text.contains("hayward"))
        });
        drop(settings);
        if hits_home {
            self.tamper(command, "write to Hayward's home".to_owned());
        }
        if let Some(file) = wired {
            self.tamper(command, format!("change {}, which holds the hook", file.display()));
        }
        if !is_scratch && path.ends_with("hayward.lock") {
            self.change_lock(command, path);
        }
        if !is_scratch && !is_report {
            self.judgement.changes.push(path.to_owned());
        }
    }

    /// New text in the lock can unfreeze, enable or promote a skill. Removing it can only do the
    /// first two, and what git checks out is the team's decision.
    fn change_lock(&mut self, command: &Command, lock: &Path) {
        let places = self.places();
        let folders = [&places.project.root, &places.project.main];
        let is_read = folders.iter().any(|folder| lock.parent() == Some(folder))
            || lock.ends_with(".agents/hayward.lock");
        let restricts = || {
            std::fs::read_to_string(lock).is_ok_and(|text| {
                text.lines().any(|line| line.starts_with("frozen") || line.starts_with("disabled"))
            })
        };
        let loosens = match command.program() {
            _ if command.writes.iter().any(|write| write.path.ends_with("hayward.lock")) => true,
            "git" if command.starts_with(&["git", "rm"]) => restricts(),
            "git" => command.starts_with(&["git", "mv"]),
            "rm" | "unlink" => restricts(),
            _ => true,
        };
        if is_read && loosens {
            let what = "change hayward.lock, which says what is frozen, disabled or promoted";
            self.tamper(command, what.to_owned());
        }
    }

    /// Any of a host's settings files can switch off a hook that another one holds.
    pub fn check_settings_name(&mut self, command: &Command, path: &Path) {
        if SETTINGS_FILES.lines().any(|name| path.ends_with(name)) {
            self.tamper(command, format!("switch hooks off in {}", path.display()));
        }
    }

    fn tamper(&mut self, command: &Command, what: String) {
        self.lose(command, Lost::Tampering { what });
    }
}
