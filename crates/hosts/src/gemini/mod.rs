pub mod headless;
pub mod hook;
pub(crate) mod transcript;
pub mod wiring;
