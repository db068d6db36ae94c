//! Chooses one primary skill for a prompt, replays past prompts under a proposed change, and finds
//! the notes of workspace memory that bear on a text. It calls no model and knows no host.

mod card;
mod catalog;
mod conflicts;
pub mod history;
mod index;
mod learned;
mod level;
mod lexicon;
pub mod memory;
mod named;
pub mod replay;
mod route;
mod table;
mod words;

pub use conflicts::Conflict;
pub use history::route_slice;
pub use learned::Learned;
pub use level::Level;
pub use route::{Choice, Pick, Route, Router};
