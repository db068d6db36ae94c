//! What a run shows on stderr while it works.

use hayward_run::Layout;
use hayward_run::model::{Event, Outcome};
use hayward_run::state::State;

use crate::context::Context;
use crate::reply::{note, plain};

pub struct Progress;

impl Progress {
    pub fn new(_layout: &Layout, _context: &Context) -> Self {
        Self
    }

    pub fn show(&mut self, _state: &State, event: Option<&Event>) {
        match event {
            Some(Event::Started { slice, task, .. }) => {
                note(format_args!("{}: {}", plain(slice), task.name()))
            }
            Some(Event::Asked { slice, question }) => {
                note(plain(&format!("{slice}: {}", question.text)))
            }
            Some(Event::Finished(finished)) => match &finished.outcome {
                Outcome::Failed { failure } => {
                    note(plain(&format!("{}: {}", finished.slice, failure.message)))
                }
                Outcome::Integrated { .. } => {
                    note(format_args!("{}: accepted", plain(&finished.slice)))
                }
                _ => {}
            },
            _ => {}
        }
    }
}
