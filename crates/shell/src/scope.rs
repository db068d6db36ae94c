//! What one shell process remembers. A subshell gets a copy.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::syntax::Node;
use crate::{HOLE, Place};

/// Any more are not remembered, and so are unknown.
const VARIABLE_LIMIT: usize = 100_000;

#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: String,
    pub place: Place,
    /// What `cd -` returns to.
    pub earlier_folder: Option<String>,
    /// What `popd` returns to.
    pub pushed_folders: Vec<String>,
    /// A scalar is an array of one.
    pub variables: Rc<BTreeMap<String, Rc<[String]>>>,
    pub functions: Rc<BTreeMap<String, Arc<Node>>>,
    pub aliases: Rc<BTreeMap<String, String>>,
    /// `$0`, `$1` and so on; `None` where they are not known.
    pub arguments: Option<Rc<[String]>>,
    /// `set -e`.
    pub stops_on_error: bool,
    /// `shopt -s dotglob`.
    pub globs_hidden: bool,
    pub flow: Flow,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Running,
    /// `break` or `continue`. Both only end this round: later rounds may be followed for nothing.
    LeavingRound,
    Returning,
    Exited,
}

impl Scope {
    pub fn set(&mut self, name: &str, values: Vec<String>) {
        if self.variables.len() < VARIABLE_LIMIT || self.variables.contains_key(name) {
            Rc::make_mut(&mut self.variables).insert(name.to_owned(), values.into());
        }
    }

    /// What is known after one of two branches ran. A branch that has left counts for nothing.
    pub fn merge(mut self, other: Self) -> Self {
        if other.flow != Flow::Running && self.flow != Flow::Exited {
            return self;
        }
        if self.flow != Flow::Running {
            return other;
        }
        if self.cwd != other.cwd {
            self.cwd = HOLE.into();
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let variables = Rc::make_mut(&mut self.variables);
            for (name, values) in other.variables.iter() {
                let ours = variables.entry(name.clone()).or_insert_with(|| values.clone());
                if ours != values {
                    *ours = [HOLE.into()].into();
                }
            }
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            Rc::make_mut(&mut self.functions)
                .extend(other.functions.iter().map(|(name, body)| (name.clone(), body.clone())));
        }
        self
    }
}
