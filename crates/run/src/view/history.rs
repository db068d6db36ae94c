//! Every action of a run in order, which the state forgets, and a way to follow a live journal.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use hayward_store::{AtPath, Result};

use crate::journal::{self, FORMAT, Record};
use crate::model::{Event, Failure, Finished, Outcome, Task};
use crate::place::Layout;
use crate::state::{Slice, State};

#[derive(Debug)]
pub struct Action {
    pub id: u32,
    /// As it was named then: a plan may since have cut it into several.
    pub slice: String,
    pub ticket: String,
    pub task: Task,
    pub agent: Option<String>,
    pub attempt: u32,
    /// On the run's own clock; see [`History::clock`].
    pub began: u64,
    pub finished: Option<Box<Finished>>,
    /// Set when it ended the attempt.
    pub failure: Option<Failure>,
    /// The base and the commit of the slice's files when it ended.
    pub files: Option<(String, String)>,
}

#[derive(Default)]
pub struct History {
    pub state: State,
    pub actions: Vec<Action>,
    /// When the latest `hayward run` began, and when it last wrote.
    sitting: (u64, u64),
    earlier_sittings: u64,
    bytes_read: u64,
}

impl History {
    pub fn read(layout: &Layout) -> Result<Self> {
        let mut history = Self::default();
        history.catch_up(layout, |_, _| {})?;
        Ok(history)
    }

    /// Reads only what was appended since the last call.
    pub fn catch_up(
        &mut self,
        layout: &Layout,
        mut visit: impl FnMut(&State, &Event),
    ) -> Result<()> {
        let path = layout.journal();
        let mut reader = BufReader::new(File::open(&path).at(&path)?);
        reader.seek(SeekFrom::Start(self.bytes_read)).at(&path)?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line).at(&path)? > 0 {
            match serde_json::from_slice::<Record>(&line) {
                Ok(record) if record.format <= FORMAT => {
                    self.apply(&record);
                    visit(&self.state, &record.event);
                }
                // The end of a record that was read just before its newline was written.
                _ if line == b"\n" => {}
                _ if !line.ends_with(b"\n") => break,
                // The journal's own reader tells a torn end from damage, and names the line.
                _ => return journal::each_record(layout, drop),
            }
            self.bytes_read += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    /// Milliseconds for which the run has been live. Give the time if it still is.
    pub fn clock(&self, now: Option<u64>) -> u64 {
        self.earlier_sittings + now.unwrap_or(self.sitting.1).saturating_sub(self.sitting.0)
    }

    /// The slice that the action's work belongs to today.
    pub fn owner(&self, action: &Action) -> Option<&Slice> {
        let mut of_ticket = self.state.slices_of(&action.ticket).chain([&self.state.closing]);
        let itself = of_ticket.find(|slice| slice.id == action.slice);
        itself.or_else(|| self.state.slices_of(&action.ticket).next())
    }

    fn apply(&mut self, Record { at, event, .. }: &Record) {
        self.state.apply(*at, event);
        match event {
            Event::Opened(_) => {
                (self.earlier_sittings, self.sitting) = (self.clock(None), (*at, *at))
            }
            Event::Started { action, slice: id, task, agent, .. } => {
                self.sitting.1 = *at;
                let slice = self.state.slice(id);
                self.actions.push(Action {
                    id: *action,
                    slice: id.clone(),
                    ticket: slice.map(|slice| slice.ticket.clone()).unwrap_or_default(),
                    task: *task,
                    agent: agent.as_ref().map(|seat| seat.label()),
                    attempt: slice.map_or(1, Slice::attempt),
                    began: self.clock(None),
                    finished: None,
                    failure: None,
                    files: None,
                });
            }
            Event::Finished(finished) => self.finish(*at, finished),
            Event::Closed(_) => self.sitting.1 = *at,
            // An answer may come hours after the run has ended.
            _ => {}
        }
    }

    fn finish(&mut self, at: u64, finished: &Finished) {
        // What a killed run left is recorded by the next one, and with no time.
        if finished.millis > 0 {
            self.sitting.1 = at;
        }
        let Some(action) = self.actions.iter_mut().rfind(|action| action.id == finished.action)
        else {
            return;
        };
        action.finished = Some(finished.clone().into());
        if let Some(slice) = self.state.slice(&finished.slice) {
            action.failure = fresh_failure(slice, &finished.outcome).cloned();
            action.files = slice.work.as_ref().map(|work| (work.base.clone(), work.commit.clone()));
        }
    }
}

/// Just after one of the slice's actions has finished: why that ended the attempt, if it did.
pub fn fresh_failure<'a>(slice: &'a Slice, outcome: &Outcome) -> Option<&'a Failure> {
    slice.failures.last().filter(|_| !slice.attempting && !outcome.is_no_attempt())
}
