//! A run as people read it: on a terminal, as a web page, and as Markdown for a pull request.
//!
//! Nothing here prints or changes a run. What tickets and agents wrote is only ever shown as text.

mod markdown;
mod overview;
mod page;
mod proofs;
pub mod terminal;
pub mod text;
pub mod words;

pub use markdown::markdown;
pub use overview::Overview;
pub use page::html;
