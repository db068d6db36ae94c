//! On the real hosts: guard.
