//! Text for a terminal. It holds styles, which whoever prints it drops where they are not wanted.

mod board;
mod news;
mod summary;
mod table;

use anstyle::{AnsiColor, Style};
pub use board::board;
pub use news::{Line, News};
pub use summary::{Ending, final_report, status};

use crate::Overview;
use crate::overview::Waiting;
use crate::text::{clip, one_line, wrap};
use crate::words::{self, Tone};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const COMMAND: Style = AnsiColor::Cyan.on_default();

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Asking => AnsiColor::Yellow.on_default().bold(),
        Tone::Busy => AnsiColor::Blue.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
        Tone::Idle => DIM,
        Tone::Good => AnsiColor::Green.on_default(),
    }
}

fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// The run's name, verdict and tally. On a narrow line the tally goes first, then the name.
fn headline(overview: &Overview, columns: usize) -> String {
    use unicode_width::UnicodeWidthStr;
    let (tone, verdict) = overview.verdict();
    let verdict = clip(&verdict, columns);
    let name = clip(&format!("{}  ", overview.run.name), (columns - verdict.width()).min(40));
    let tally = clip(&format!("  {}", overview.tally()), columns - verdict.width() - name.width());
    paint(BOLD, name) + &paint(style(tone).bold(), verdict) + &tally
}

/// A question under the slices that ask it, without its command.
fn question(waiting: &Waiting, columns: usize) -> Vec<String> {
    let title = words::some(waiting.slices.len() == 1, || format!("  {}", waiting.title));
    let heading = clip(&format!("? {}{title}", words::ids(&waiting.slices)), columns);
    let text = wrap(waiting.text, columns.saturating_sub(2));
    let text = text.iter().map(|line| format!("  {line}"));
    [paint(style(Tone::Asking), heading)].into_iter().chain(text).collect()
}

fn command(text: &str) -> String {
    paint(COMMAND, one_line(text))
}
