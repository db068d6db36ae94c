//! Runs commands on clean checkouts, and keeps what they did as evidence.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use hayward_guard::{RunRuling, Setting};
use hayward_store::{AtPath, action};

use super::tally::{Tally, lacks_code};
use crate::model::{Evidence, Failure, Fault, Outcome, Purpose, Question, Row, Wants};
use crate::place::Place;
use crate::process::{self, End, Log, Watch, last_lines};
use crate::repo::{Commit, Kind, Lease, Worktree, submodules};
use crate::state::State;
use crate::workshop::{Attempt, Workshop};
use crate::{Language, locked, sha256, tr};

/// Gates that take less than this are over before a second worktree would be ready for them.
const CHECKOUT_MILLIS: u64 = 20;

pub struct Prover<'a> {
    pub(super) shop: &'a Workshop<'a>,
    pub(super) action: u32,
    pub wrap: &'a [String],
    /// Row commands that the user has allowed though the guard would not.
    pub confirmed: Vec<String>,
    /// The gates that a candidate must pass.
    pub gates: &'a [String],
    pub evidence: Vec<Evidence>,
    lease: Option<Lease<'a>>,
    /// The tree that the leased worktree was last given.
    at: Option<String>,
}

impl<'a> Prover<'a> {
    pub fn new(shop: &'a Workshop<'a>, action: u32) -> Self {
        Self {
            shop,
            action,
            wrap: &shop.settings.wrap,
            confirmed: Vec::new(),
            gates: &shop.settings.gates,
            evidence: Vec::new(),
            lease: None,
            at: None,
        }
    }

    pub(super) fn language(&self) -> Language {
        self.shop.settings.language
    }

    /// Does two independent parts of a proof: side by side, each in its own worktree, where
    /// worktrees are cheap, and else in turn. Evidence and failures come in the same order either way.
    pub fn both<T: Send>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Attempt<()>,
        second: impl FnOnce(&mut Self) -> Attempt<T> + Send,
    ) -> Attempt<T> {
        if !self.shop.spreads_proofs || self.shop.turns.is_one_at_a_time() {
            return first(self).and_then(|()| second(self));
        }
        let mut other = Self {
            wrap: self.wrap,
            confirmed: self.confirmed.clone(),
            gates: self.gates,
            ..Self::new(self.shop, self.action)
        };
        let (first, second) = std::thread::scope(|scope| {
            let second = scope.spawn(|| second(&mut other));
            (first(self), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        self.evidence.append(&mut other.evidence);
        first.and(second)
    }

    /// Runs the rows' commands and the gates, and ends the action if one fails.
    pub fn require(&mut self, commit: &Commit, rows: &[Row], gates: &[String]) -> Attempt<()> {
        let pass = |prover: &mut Self, purpose, row: Option<&str>, command: &str| {
            let evidence = prover.run(commit, purpose, row, command)?;
            if evidence.passed { Ok(()) } else { Err(prover.failure(&evidence).into()) }
        };
        let mut commands = rows.iter().filter_map(|row| Some((&*row.id, row.proof.command()?)));
        let mut rows = |prover: &mut Self| {
            commands.try_for_each(|(row, command)| pass(prover, Purpose::Row, Some(row), command))
        };
        let gates = |prover: &mut Self| {
            gates.iter().try_for_each(|gate| pass(prover, Purpose::Gate, None, gate))
        };
        if self.shop.gate_millis < CHECKOUT_MILLIS {
            return rows(self).and_then(|()| gates(self));
        }
        self.both(rows, gates)
    }

    pub fn failure(&self, evidence: &Evidence) -> Failure {
        let (language, command) = (self.language(), &evidence.command);
        let message = match evidence.exit {
            _ if evidence.timed_out => {
                tr!(language, "`{command}` did not end in time", "`{command}` 超时未结束")
            }
            Some(0) => tr!(language, "`{command}` ran no test", "`{command}` 没有运行任何测试"),
            Some(code) => tr!(
                language,
                "`{command}` failed with exit {code}",
                "`{command}` 失败，退出码 {code}"
            ),
            None => tr!(language, "`{command}` was ended by a signal", "`{command}` 被信号终止"),
        };
        Failure::new(Fault::CommandFailed, message)
            .with_detail(last_lines(&self.shop.output(&evidence.output)))
    }

    /// The command's result on that tree, run only if it is not known yet.
    pub fn run(
        &mut self,
        commit: &Commit,
        purpose: Purpose,
        row: Option<&str>,
        command: &str,
    ) -> Attempt<Evidence> {
        let key = (commit.tree.clone(), command.to_owned());
        let cell = Arc::clone(locked(&self.shop.proved).entry(key).or_default());
        // Held while it runs, so that whoever wants the same result waits for it.
        let mut known = locked(&cell);
        let evidence = match &*known {
            Some(known) => known.clone(),
            None => known.insert(self.run_until_sure(commit, purpose, command)?).clone(),
        };
        let evidence = Evidence {
            purpose,
            row: row.map(str::to_owned),
            commit: commit.id.clone(),
            note: None,
            ..evidence
        };
        self.evidence.push(evidence.clone());
        Ok(evidence)
    }

    fn run_until_sure(
        &mut self,
        commit: &Commit,
        purpose: Purpose,
        command: &str,
    ) -> Attempt<Evidence> {
        let (shop, is_before) = (self.shop, purpose == Purpose::Before);
        // A check that fails without the change is evidence only if nothing else made it fail. So
        // it runs alone, except while such checks are seen to stop at code that is not there.
        let alone = is_before && !shop.checks_lack_code.load(Relaxed);
        let (first, had_company) = self.run_once(commit, purpose, command, alone)?;
        let is_doubtful = if is_before {
            let lacks_code = lacks_code(&shop.output(&first.output));
            shop.checks_lack_code.store(lacks_code, Relaxed);
            had_company && !alone && !lacks_code
        } else {
            had_company || shop.settings.gates.iter().any(|gate| gate == command)
        };
        if first.passed || first.timed_out || first.no_tests || !is_doubtful {
            return Ok(first);
        }
        self.at = None;
        let (second, _) = self.run_once(commit, purpose, command, true)?;
        if second.passed && had_company {
            self.shop.turns.one_at_a_time_from_now();
        }
        Ok(Evidence {
            flaky: second.passed,
            needs_solitude: second.passed && had_company,
            ..second
        })
    }

    fn run_once(
        &mut self,
        commit: &Commit,
        purpose: Purpose,
        command: &str,
        alone: bool,
    ) -> Attempt<(Evidence, bool)> {
        let mut lease =
            self.lease.take().unwrap_or_else(|| self.shop.pool.lease(Kind::Proof, None));
        if self.at.as_ref() != Some(&commit.tree) {
            if let Some(failed) = self.prepare(&mut lease, commit)? {
                self.evidence.push(failed.clone());
                return Err(self.failure(&failed).into());
            }
            self.at = Some(commit.tree.clone());
        }
        let is_users_own = self
            .shop
            .settings
            .gates
            .iter()
            .chain(&self.confirmed)
            .any(|allowed| allowed == command);
        let own = [lease.root.clone(), lease.tmp.clone()];
        if !is_users_own
            && let Some(question) =
                vet(&self.shop.layout.place, &lease.folder, &own, command, self.language())
        {
            return Err(Outcome::Question { question }.into());
        }
        let patience = Duration::from_millis(State::patience_for(self.shop.gate_millis));
        let (evidence, had_company) = self
            .shop
            .turns
            .take(alone, patience, || self.execute(&lease, commit, purpose, command));
        self.lease = Some(lease);
        Ok((evidence?, had_company))
    }

    /// Brings a worktree to the commit, with its copies and set-up. Returns the set-up that failed, if any.
    pub fn prepare(&self, worktree: &mut Worktree, commit: &Commit) -> Attempt<Option<Evidence>> {
        let shop = self.shop;
        let checkout = &shop.layout.place.project.root;
        worktree.check_out(&shop.git, &commit.id)?;
        submodules::fill(&worktree.git(&shop.git), checkout)?;
        if worktree.kind == Kind::Read {
            return Ok(None);
        }
        let mut stale = false;
        if !shop.settings.setup.is_empty() {
            stale = worktree.set_up_for != Some(shop.dependencies(worktree)?);
            if stale && worktree.forget_set_up() {
                worktree.check_out(&shop.git, &commit.id)?;
            }
        }
        for path in &shop.copies {
            let (from, to) = (checkout.join(path), worktree.root.join(path));
            // A candidate may have put a link there, which must not be written through.
            let _ = fs::remove_file(&to);
            fs::create_dir_all(to.parent().unwrap_or(&to))
                .and_then(|()| fs::copy(&from, &to))
                .at(&from)?;
        }
        if worktree.kept.is_empty() {
            worktree.kept.clone_from(&shop.copies);
        }
        if !stale {
            return Ok(None);
        }
        for command in &shop.settings.setup {
            let evidence = self.execute(worktree, commit, Purpose::Setup, command)?;
            if evidence.exit != Some(0) {
                return Ok(Some(evidence));
            }
        }
        worktree.keep_what_set_up_made(&shop.git)?;
        worktree.set_up_for = Some(shop.dependencies(worktree)?);
        Ok(None)
    }

    fn execute(
        &self,
        worktree: &Worktree,
        commit: &Commit,
        purpose: Purpose,
        line: &str,
    ) -> Attempt<Evidence> {
        let shop = self.shop;
        let argv = ["/bin/sh", "-c", line].map(OsString::from).to_vec();
        let mut command = shop.command(worktree, self.wrap, self.action, argv);
        let folder = shop.action_folder(self.action);
        command.env("CI", "1").env(action::VARIABLE, &folder);
        let unnamed = shop.outputs.join(format!("slot-{}.part", worktree.slot));
        fs::create_dir_all(&shop.outputs)
            .and(fs::create_dir_all(&folder))
            .and(fs::write(&unnamed, ""))
            .at(&unnamed)?;
        let (mut log, mut tally) = (Log::append_to(&unnamed, &shop.masker)?, Tally::of(line));
        let timeout = Duration::from_millis(shop.settings.action_timeout_ms);
        let watch = Watch {
            owner: &shop.owner(worktree),
            folder: &worktree.root,
            timeout,
            idle: None,
            stop: shop.stop,
            split: false,
        };
        let (began, program) = (Instant::now(), command.get_program().to_owned());
        let end = process::run(command, &watch, |_, line| {
            log.line(line);
            tally.line(line);
            true
        });
        log.close()?;
        let output = sha256(fs::read(&unnamed).at(&unnamed)?);
        fs::rename(&unnamed, shop.outputs.join(format!("{output}.log"))).at(&unnamed)?;
        let end = end.at(program)?;
        if end == End::Stopped {
            return Err(Outcome::Interrupted.into());
        }
        Ok(Evidence {
            purpose,
            row: None,
            command: line.to_owned(),
            commit: commit.id.clone(),
            tree: commit.tree.clone(),
            exit: end.code(),
            passed: end.code() == Some(0) && !tally.no_test_ran(),
            output,
            millis: began.elapsed().as_millis() as u64,
            tests: tally.ran(),
            no_tests: tally.no_test_ran(),
            timed_out: end == End::TimedOut,
            flaky: false,
            needs_solitude: false,
            note: None,
        })
    }
}

/// Puts a row's command to the test that an agent's own calls must pass.
pub fn vet(
    place: &Place,
    cwd: &Path,
    own: &[PathBuf],
    command: &str,
    language: Language,
) -> Option<Question> {
    let setting = Setting { cwd, env: &place.env, home: &place.home };
    let (RunRuling::Refused(why) | RunRuling::NeedsPerson(why)) =
        hayward_guard::in_run(&hayward_shell::Line::parse(command), &setting, own)
    else {
        return None;
    };
    let text = tr!(
        language,
        "Hayward will not run `{command}` unasked: {why}. Change the ticket, or confirm the command and say how to roll back.",
        "未经许可，Hayward 不会运行 `{command}`：{why}。请修改工单，或确认该命令并说明如何回滚。"
    );
    Some(Question { wants: Wants::Confirmation, text, calls: vec![command.to_owned()] })
}
