//! On the real hosts: skills.
