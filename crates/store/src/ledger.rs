//! The append-only log of what the hook refused, delivered and routed.
