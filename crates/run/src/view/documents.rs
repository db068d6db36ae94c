//! Whether the documents that explain a run exist, and whether git keeps them.

use std::path::Path;

use hayward_store::Result;
use serde::Serialize;

use crate::place::Layout;
use crate::state::State;
use crate::tr;

#[derive(Debug, Serialize)]
pub struct Document {
    pub kind: String,
    pub path: Option<String>,
    pub exists: bool,
    /// By the run's branch, or by the user's.
    pub tracked: bool,
}

pub fn documents(state: &State, layout: &Layout) -> Result<Vec<Document>> {
    let (place, language) = (&layout.place, state.settings.language);
    let spec = state
        .spec
        .as_ref()
        .and_then(|spec| spec.path.as_ref())
        .map(|path| path.strip_prefix(&place.folder).unwrap_or(path));
    let kinds = [
        (tr!(language, "Spec", "规格"), spec.into_iter().collect::<Vec<_>>()),
        (
            tr!(language, "Decision records", "决策记录"),
            ["docs/adr", "docs/decisions", "doc/adr", "adr"].map(Path::new).to_vec(),
        ),
        (tr!(language, "Designs", "设计"), vec![Path::new("docs/design")]),
        (tr!(language, "Observations", "观察记录"), vec![Path::new("docs/observations")]),
    ];
    let paths = || kinds.iter().flat_map(|(_, paths)| paths);
    let ask = |path: &&Path| {
        [&*state.head, "HEAD"]
            .map(|commit| format!("{commit}:{}\n", Path::new(&place.prefix).join(path).display()))
    };
    let questions: String = paths().flat_map(ask).collect();
    let answers =
        place.git()?.output(&["cat-file", "--batch-check"], questions.as_bytes(), 0)?.stdout;
    let found: Vec<_> =
        String::from_utf8_lossy(&answers).lines().map(|line| !line.ends_with(" missing")).collect();
    let tracked: Vec<_> = paths()
        .zip(found.chunks(2))
        .filter(|(_, found)| found.contains(&true))
        .map(|(path, _)| *path)
        .collect();
    let document = |(kind, paths): &(String, Vec<&Path>)| {
        let found =
            paths.iter().find(|path| tracked.contains(path) || place.folder.join(path).exists());
        let path = found.or(paths.first()).map(|path| path.display().to_string());
        Document {
            kind: kind.clone(),
            path,
            exists: found.is_some(),
            tracked: found.is_some_and(|path| tracked.contains(path)),
        }
    };
    Ok(kinds.iter().map(document).collect())
}
