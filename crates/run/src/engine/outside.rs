//! A run's two dealings with the machine around it: telling the user, and keeping it awake.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::model::Status;
use crate::process::{self, Watch};
use crate::state::State;
use crate::workshop::Workshop;

const NOTIFY_TIMEOUT: Duration = Duration::from_secs(30);

/// Runs the user's `notify` command. Whether it works changes nothing in the run.
pub struct Notifier<'a> {
    shop: &'a Workshop<'a>,
    command: Option<String>,
    told: HashSet<(String, String)>,
    telling: Vec<JoinHandle<()>>,
}

impl<'a> Notifier<'a> {
    pub fn new(shop: &'a Workshop<'a>, command: Option<String>, state: &State) -> Self {
        Self { shop, command, told: questions(state).collect(), telling: Vec::new() }
    }

    pub fn questions(&mut self, state: &State) {
        for (slice, text) in questions(state) {
            if self.told.insert((slice.clone(), text.clone())) {
                self.tell("question", &slice, &text);
            }
        }
    }

    pub fn ending(&mut self, state: &State) {
        if let Some(ending) = &state.ending {
            let event = match ending.status {
                Status::Delivered => "delivered",
                Status::Blocked => "blocked",
                Status::InProgress => "stopped",
            };
            self.tell(event, "", &ending.message);
            self.wait();
        }
    }

    pub fn wait(&mut self) {
        self.telling.drain(..).for_each(|thread| drop(thread.join()));
    }

    fn tell(&mut self, event: &str, slice: &str, message: &str) {
        let (Some(line), layout) = (&self.command, &self.shop.layout) else { return };
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", line])
            .current_dir(&layout.place.folder)
            .env_clear()
            .envs(layout.place.env.iter());
        command.envs([
            ("HAYWARD_RUN", &*layout.name),
            ("HAYWARD_EVENT", event),
            ("HAYWARD_SLICE", slice),
            ("HAYWARD_MESSAGE", message),
        ]);
        let input = tempfile::tempfile_in(layout.workshop())
            .and_then(|mut file| writeln!(file, "{message}").and(file.rewind()).map(|()| file));
        command.stdin(input.map_or(Stdio::null(), Stdio::from));
        let (owner, folder) = (
            format!("{}/notify-{}", layout.id, self.telling.len()),
            layout.workshop().join("notify"),
        );
        self.telling.push(thread::spawn(move || {
            let stop = &AtomicBool::new(false);
            let watch = Watch {
                owner: &owner,
                folder: &folder,
                timeout: NOTIFY_TIMEOUT,
                idle: None,
                stop,
                split: false,
            };
            let _ = process::run(command, &watch, |_, _| true);
        }));
    }
}

fn questions(state: &State) -> impl Iterator<Item = (String, String)> {
    state
        .with_closing()
        .filter_map(|slice| Some((slice.id.clone(), slice.question.as_ref()?.text.clone())))
}

/// Holds off sleep for as long as `cat` waits on a pipe that only this process holds open.
pub struct Awake(Option<Child>);

impl Awake {
    pub fn keep(shop: &Workshop) -> Self {
        let place = &shop.layout.place;
        let ways: [(&str, &[&str]); 2] = [
            ("caffeinate", &["-i", "cat"]),
            (
                "systemd-inhibit",
                &["--no-ask-password", "--what=idle:sleep", "--who=Hayward", "cat"],
            ),
        ];
        Self(ways.into_iter().find_map(|(program, args)| {
            let mut command = Command::new(place.env.which(program, &place.folder)?);
            command.args(args).env_clear().envs(place.env.iter()).process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        }))
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            drop(child.stdin.take());
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
