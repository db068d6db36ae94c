//! On the real hosts: gates.
