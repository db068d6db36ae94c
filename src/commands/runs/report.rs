use std::fs;
use std::path::{Component, Path, PathBuf};

use hayward_report::terminal::Ending;
use hayward_run::{Layout, tr};
use hayward_store::{AtPath, Error, Result};

use super::summary;
use crate::context::Context;
use crate::reply::{Reply, plain};

/// Report what a run did, with its evidence
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward report calc
  hayward report calc --html report.html
  hayward report calc --markdown | gh pr create --head hayward/calc --title Calc --body-file -")]
pub struct Args {
    /// [default: the latest run]
    name: Option<String>,
    /// Write one self-contained page: questions, evidence, diffs, reviews and cost; `-` for stdout
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the description of a pull request
    #[arg(long, conflicts_with = "html")]
    markdown: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let layout = super::existing_run(context, self.name.as_deref())?;
        let (history, live) = summary::read(&layout)?;
        let overview = summary::overview(&history, &layout, live);
        let page =
            || hayward_report::html(&overview, &history, &layout, jiff::tz::TimeZone::system());
        let printed = |key: &str, text: String| Reply::new(&text).with(key, text);
        let reply = match &self.html {
            Some(file) if file == Path::new("-") => printed("page", page()?),
            Some(file) => {
                let path = outside_records(&context.cwd.join(file), &layout)?;
                path.parent().map(fs::create_dir_all).transpose().at(file)?;
                fs::write(file, page()?).at(file)?;
                let shown = plain(&path.display().to_string());
                Reply::new(tr!(overview.language, "Wrote {shown}", "已写入 {shown}"))
                    .with("html", path)
            }
            None if self.markdown => {
                printed("markdown", hayward_report::markdown(&overview, &history, &layout)?)
            }
            None => return summary::report(&overview, &layout, Ending::InReport),
        };
        Ok(reply.with("run", &overview.run))
    }
}

/// Where the path really leads. A page among the records would spoil the proof or replace a journal.
fn outside_records(path: &Path, layout: &Layout) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(part),
        }
        real = real.canonicalize().unwrap_or(real);
    }
    let records = layout.journal().parent().and_then(|folder| folder.canonicalize().ok());
    if records.is_some_and(|records| real.starts_with(records)) {
        return Err(Error::usage(format!("{} is among the runs' own records", real.display()))
            .hint("write the page elsewhere, such as `--html report.html`"));
    }
    Ok(real)
}
