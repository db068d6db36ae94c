//! On the real hosts: runs.
