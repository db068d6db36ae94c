//! Tests on the real hosts, against a scripted model. `CONTRIBUTING.md` says how to run them.

mod gates;
mod guard;
mod runs;
mod skills;
