use std::ffi::OsString;
use std::io::Read;

use hayward_consent::AllowList;
use hayward_guard::{Loss, Lost, Setting, Verdict};
use hayward_shell::{Line, SIZE_LIMIT};
use hayward_store::{AtPath, Result};

use crate::context::Context;
use crate::reply::{Reply, plain};

/// `--json` lists them all.
const SHOWN_LOSSES: usize = 20;

/// Say what a shell line would lose, without running it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hayward guard check 'rm -rf src'
  hayward guard check 'docker compose down -v' --json
  hayward guard check - < cleanup.sh")]
pub struct Args {
    /// The line, in quotes; `-` reads it from standard input
    line: OsString,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Reply> {
        let mut bytes = self.line.into_encoded_bytes();
        if bytes == b"-" {
            bytes.clear();
            std::io::stdin()
                .take(SIZE_LIMIT as u64 + 4)
                .read_to_end(&mut bytes)
                .at("standard input")?;
        }
        // A shell runs a line whatever its bytes, so bad ones are judged too, not refused.
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let setting = Setting { cwd: &context.cwd, env: &context.env, home: &context.home };
        let mut judgement = hayward_guard::judge(&Line::parse(&text), &setting);
        let found = judgement.losses.len();
        if found > 0 {
            AllowList::load(&context.home)?.waive(&context.project(), &mut judgement);
        }
        let allowed = found - judgement.losses.len();
        let verdict = judgement.verdict();
        let explanation = match verdict {
            Verdict::Safe if allowed > 0 => {
                "safe: what it would lose is on your allow list (`hayward allow list`)".to_owned()
            }
            _ => explain(verdict, &judgement.losses, context),
        };
        Ok(Reply::new(explanation.clone())
            .with("verdict", verdict)
            .with("losses", &judgement.losses)
            .with("explanation", explanation))
    }
}

fn explain(verdict: Verdict, losses: &[Loss], context: &Context) -> String {
    let mut lines = vec![match verdict {
        Verdict::Safe => "safe: nothing that the guard knows of would be lost".to_owned(),
        Verdict::Destructive => "destructive".to_owned(),
        Verdict::Unknown => "unknown, which is handled as destructive".to_owned(),
    }];
    let here = format!(" {}/", context.cwd.display());
    for losses in losses[..losses.len().min(SHOWN_LOSSES)].chunk_by(|a, b| a.command == b.command) {
        lines.push(match &*losses[0].command {
            "" => "The line may lose".to_owned(),
            command => format!("`{}` would lose", plain(command)),
        });
        for loss in losses {
            lines.push(plain(&format!("  - {loss}").replace(&here, " ")));
            if let Lost::Outside { backup, .. } = &loss.what {
                let advice = backup.as_ref().map(|backup| format!(" Backup: {backup}"));
                lines.push(format!("    Hayward cannot undo this.{}", advice.unwrap_or_default()));
            }
        }
    }
    if losses.len() > SHOWN_LOSSES {
        lines.push(format!("and {} more; --json lists them all", losses.len() - SHOWN_LOSSES));
    }
    lines.join("\n")
}
