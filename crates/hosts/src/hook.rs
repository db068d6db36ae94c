//! Hook events and replies, in one shape for all hosts.
