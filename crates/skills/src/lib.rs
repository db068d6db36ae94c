//! Skills: reading them as the hosts do, scanning, installing and locking them, and promoting them
//! on evidence. It knows nothing of runs or of any host's JSON.

pub mod audit;
pub mod builtin;
pub mod cache;
mod change;
mod content;
mod diff;
pub mod evidence;
mod front;
pub mod install;
pub mod inventory;
mod library;
pub mod lock;
mod lookup;
pub mod manage;
pub mod parallel;
mod paths;
pub mod promotion;
pub mod scan;
mod skill;
mod source;
mod state;
mod tree;
pub mod trust;
mod vault;
mod visibility;
mod walk;

pub use library::{Library, Listing, Root};
pub use lookup::Found;
pub use skill::{Problem, Scope, Skill, slug};
pub use source::Source;
pub use state::{State, States};
pub use tree::content_hash;
pub use trust::Trust;
pub use walk::{Located, Place, Rank};
