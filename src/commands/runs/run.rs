use std::io::{BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use hayward_run::config::Span;
use hayward_run::model::Status;
use hayward_run::{Place, Prepared, Request, control, journal, tr};
use hayward_store::{AtPath, Error, Result, files};

use super::progress::Progress;
use super::{detach, summary};
use crate::context::Context;
use crate::reply::{Reply, note, plain};

/// Work through tickets unattended, accepting only what is proved; the same command resumes
#[derive(clap::Args)]
#[command(after_help = "Exit codes:
  0  delivered    4  all that is left waits for you    5  stopped with work left

Examples:
  hayward run .scratch/calc
  hayward run prd.json --name checkout --jobs 2 --detach
  gh issue list --state all --json number,title,body,state,labels | hayward run - --name backlog")]
pub struct Args {
    /// A folder or file of tickets, `-` for stdin, or `github:[OWNER/REPO]`
    path: PathBuf,
    /// Name the run and its branch [default: the feature's folder]
    #[arg(long)]
    name: Option<String>,
    /// Slices in flight at once [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Attempts per slice before it rests [default: 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_attempts: Option<u32>,
    /// Start no more agents once the run has cost this many US dollars
    #[arg(long, value_name = "USD")]
    budget: Option<f64>,
    /// Ask workers to hand back what they have after this long, such as 45m
    #[arg(long, value_name = "TIME")]
    checkpoint: Option<Span>,
    /// Go on in the background, outliving the terminal
    #[arg(long)]
    detach: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        context.refuse_inside_run("start a run")?;
        let place = super::place(context)?;
        let is_detached = detach::leave_terminal(context);
        let piped = (self.path == Path::new("-"))
            .then(|| files::text_from(std::io::stdin(), Path::new("stdin")))
            .transpose()?;
        let tickets = match &piped {
            Some(text) => hayward_tickets::read_text(text)?,
            None => hayward_tickets::read(&self.path, &context.cwd, &context.env)?,
        };
        let Self { path, name, jobs, max_attempts, budget, checkpoint, detach } = self;
        let hayward = std::env::current_exe().at("this program")?;
        let request = Request {
            path: from_project(&path, &place),
            tickets,
            name,
            jobs,
            max_attempts,
            budget,
            checkpoint,
            hayward,
        };
        let prepared = Prepared::new(&place, request)?;
        if !is_detached {
            prepared.notes.iter().for_each(|line| note(plain(line)));
            confirm_on_a_terminal(&prepared)?;
        }
        let layout = prepared.layout.clone();
        let state = if detach && !is_detached {
            match detach::start(&layout, piped.as_deref())? {
                Some(goes_on) => return Ok(goes_on),
                None => journal::fold(&layout)?,
            }
        } else {
            let (stop, mut progress) = (super::stop_flag()?, Progress::new(&layout, context));
            prepared.run(&stop, &mut |state, event| progress.show(state, event))?
        };
        let reply = summary::final_report(&state, &layout)?;
        let (again, language) = (hayward_run::view::run_command(&state), state.settings.language);
        let why = state.ending.as_ref().map_or("", |ending| &ending.message);
        Ok(match state.status() {
            Status::Delivered => reply,
            Status::Blocked => reply.failing(Error::new("RUN_BLOCKED", why).hint(tr!(
                language,
                "answer the questions, then `{again}`",
                "请先回答问题，然后运行 `{again}`"
            ))),
            Status::InProgress => reply.failing(
                Error::new("RUN_INCOMPLETE", why)
                    .hint(tr!(language, "`{again}` goes on from here", "运行 `{again}` 即可继续"))
                    .retryable(),
            ),
        })
    }
}

/// The path as it would be typed in the project's folder.
fn from_project(path: &Path, place: &Place) -> String {
    let Ok(real) = path.canonicalize() else { return path.display().to_string() };
    match real.strip_prefix(&place.folder).unwrap_or(&real).display().to_string() {
        folder_itself if folder_itself.is_empty() => ".".to_owned(),
        path => path,
    }
}

/// Asks about destructive tickets now, while the user is still there.
fn confirm_on_a_terminal(prepared: &Prepared) -> Result<()> {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok(());
    }
    for (slice, request) in prepared.unconfirmed() {
        let (id, request) = (plain(&slice.id), plain(request));
        note(tr!(
            prepared.preview.settings.language,
            "Ticket {id} is destructive: \"{request}\"\nTo confirm it, type when and how to roll back. An empty line leaves it waiting.",
            "工单 {id} 具有破坏性：“{request}”\n如要确认，请输入何时以及如何回滚。留空则继续等待。"
        ));
        let rollback =
            std::io::stdin().lock().lines().next().transpose().at("stdin")?.unwrap_or_default();
        if !["", "n", "no", "否", "不"].contains(&&*rollback.trim().to_lowercase()) {
            control::confirm(&prepared.layout, &slice.id, rollback.trim())?;
        }
    }
    Ok(())
}
