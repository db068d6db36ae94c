//! Lays a launch's settings over the user's, in memory.

use serde_json::{Value, json};

/// The value at this path of keys, with objects made on the way.
pub(crate) fn slot<'a>(settings: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    keys.iter().fold(settings, |parent, key| {
        if !parent.is_object() {
            *parent = json!({});
        }
        &mut parent[*key]
    })
}

pub(crate) fn append(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}
