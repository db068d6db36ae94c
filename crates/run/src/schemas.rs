//! JSON Schemas of the files that other programs read and write, generated from the types.

use schemars::schema_for;
use serde_json::Value;

pub fn all() -> [(&'static str, Value); 4] {
    [
        ("dispatch", schema_for!(crate::agent::Dispatch).to_value()),
        ("report", schema_for!(crate::agent::report::Report).to_value()),
        ("journal", schema_for!(crate::journal::Record).to_value()),
        ("bundle", schema_for!(crate::bundle::Manifest).to_value()),
    ]
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn the_committed_schemas_are_current() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas");
        for (name, schema) in super::all() {
            let (path, text) = (folder.join(format!("{name}.json")), format!("{schema:#}\n"));
            if std::env::var_os("UPDATE_SCHEMAS").is_some() {
                hayward_store::files::write_atomically(&path, &text).unwrap();
            }
            assert!(
                std::fs::read_to_string(path).unwrap() == text,
                "run this test with UPDATE_SCHEMAS=1 to rewrite {name}.json"
            );
        }
    }
}
