//! What a review or an audit is worth: which findings bind, and whether it covers the contract.

use super::Sources;
use super::report::Report;
use crate::model::{Citation, Proof, Review, Row};
use crate::{Language, tr};

/// Sorts the findings. The report's own status does not decide.
pub fn weigh(report: &Report, rows: &[Row], sources: &Sources, language: Language) -> Review {
    let (mut findings, mut dropped) = (Vec::new(), Vec::new());
    for finding in &report.findings {
        let mut finding = finding.clone();
        let row = rows.iter().find(|row| names(&finding.contract, row));
        if row.is_none() && !sources.hold(&finding.contract) {
            dropped.push((
                finding,
                tr!(language, "it traces to no row and no source", "它无法追溯到任何契约行或来源"),
            ));
        } else if finding.counterexample.trim().is_empty() {
            dropped.push((finding, tr!(language, "it has no counterexample", "它没有反例")));
        } else {
            finding.contract = row.map_or(finding.contract, |row| row.id.clone());
            findings.push(finding);
        }
    }
    let observed = rows.iter().filter(|row| matches!(row.proof, Proof::Observe(_)));
    let citations = observed.filter_map(|row| {
        let own = report
            .citations
            .iter()
            .filter(|citation| names(&citation.contract, row))
            .map(|citation| &citation.seen);
        let seen = own.chain([&report.summary]).find(|text| points_somewhere(text))?;
        Some(Citation { contract: row.id.clone(), seen: seen.clone() })
    });
    Review { summary: report.summary.clone(), findings, dropped, citations: citations.collect() }
}

/// Why a review that finds nothing still cannot clear the candidate.
pub fn gap(report: &Report, review: &Review, rows: &[Row], language: Language) -> Option<String> {
    let ids = |lacks: &dyn Fn(&Row) -> bool| {
        rows.iter().filter(|row| lacks(row)).map(|row| &*row.id).collect::<Vec<_>>().join(", ")
    };
    let uncovered = ids(&|row| !report.covered.iter().any(|id| names(id, row)));
    let unseen = ids(&|row| {
        row.proof.command().is_none() && !review.citations.iter().any(|c| c.contract == row.id)
    });
    if !review.findings.is_empty() {
        None
    } else if !uncovered.is_empty() {
        Some(tr!(language, "`covered` leaves out {uncovered}", "`covered` 遗漏了 {uncovered}"))
    } else {
        (!unseen.is_empty()).then(|| {
            tr!(
                language,
                "no file, line or output is cited for {unseen}",
                "没有为 {unseen} 引用文件、行号或输出"
            )
        })
    }
}

/// Whether the text names the row: by its id, alone or among other words.
fn names(text: &str, row: &Row) -> bool {
    let is_inside_id = |c: char| c.is_alphanumeric() || c == '.';
    text.match_indices(&row.id).any(|(at, id)| {
        !text[..at].ends_with(is_inside_id)
            && !text[at + id.len()..].starts_with(char::is_alphanumeric)
    })
}

/// A path, a line number, or quoted output.
fn points_somewhere(text: &str) -> bool {
    let is_place = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        word.contains(['/', '.', ':']) && word.len() > 3
            || word.len() > 5 && word.chars().all(|c| c.is_ascii_uppercase())
    };
    let has_line_number = (text.contains("line") || text.contains('行'))
        && text.contains(|c: char| c.is_ascii_digit());
    text.split_whitespace().any(is_place) || has_line_number || text.contains(['`', '"', '“'])
}
