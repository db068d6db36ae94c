pub mod headless;
pub mod hook;
pub mod wiring;
