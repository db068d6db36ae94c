//! `hayward tickets`, the writing back of statuses, and the destructive label.

mod formats;
