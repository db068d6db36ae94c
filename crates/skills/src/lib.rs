//! Skills: reading them as the hosts do, scanning, installing and locking them, and promoting them
//! on evidence. It knows nothing of runs or of any host's JSON.

pub mod builtin;
mod front;
mod library;
pub mod lock;
mod lookup;
mod skill;
mod state;
mod tree;
mod trust;
mod walk;

pub use library::{Library, Listing, Root};
pub use lookup::Found;
pub use skill::{Problem, Scope, Skill, slug};
pub use state::{State, States};
pub use tree::content_hash;
pub use trust::Trust;
pub use walk::{Located, Place};
