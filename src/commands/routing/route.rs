//! `route`.

use hayward_router::{Level, Router};
use hayward_store::{Error, Result};

use crate::context::Context;
use crate::reply::Reply;

/// Show which skill a prompt would get, and how much work it is. Nothing is recorded
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward route 'why is this query so slow?'
  hayward route - < ticket.md")]
pub struct Args {
    #[command(flatten)]
    prompt: super::Text,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let prompt = self.prompt.read()?;
        if prompt.trim().is_empty() {
            return Err(Error::usage("the prompt is empty"));
        }
        let library = super::library(context);
        let router = Router::open(&context.home, &context.project(), &library)?;
        let (route, level) = (router.route(&prompt), Level::of(&prompt));
        let destructive = hayward_label::prompt_is_destructive(&prompt);
        let loads_unasked =
            !destructive && router.choice(&route)?.is_some_and(|it| it.loads_unasked);
        let primary = route.primary.as_ref().map(|pick| &pick.name);
        let specialists: Vec<_> = route.specialists.iter().map(|pick| &*pick.name).collect();

        let mut lines = vec![match primary {
            Some(name) if route.named => format!("Primary: {name} (named in the prompt)"),
            Some(name) if loads_unasked => format!("Primary: {name} (promoted: loaded unasked)"),
            Some(name) => format!("Primary: {name}"),
            None if route.ranking.is_empty() => {
                "Primary: none; add skills with `hayward skills add`".into()
            }
            None => "Primary: none; no skill is a clear match".into(),
        }];
        if !specialists.is_empty() {
            lines.push(format!("Specialists: {}", specialists.join(", ")));
        }
        lines.push(match level {
            Level::M => "Level: M (one agent)".into(),
            Level::L => "Level: L (serial steps)".into(),
            Level::XL => "Level: XL (parallel subtasks; consider `hayward run`)".into(),
        });
        if destructive {
            lines.push(
                "Destructive: it needs confirmation, a snapshot and a rollback condition".into(),
            );
        }
        lines.extend(
            route.ranking.iter().take(5).map(|pick| format!("{:7.2}  {}", pick.score, pick.name)),
        );
        Ok(Reply::new(lines.join("\n"))
            .with("primary", primary)
            .with("specialists", specialists)
            .with("ranking", &route.ranking)
            .with("level", level)
            .with("destructive", destructive)
            .with("named", route.named)
            .with("loadsUnasked", loads_unasked))
    }
}
