//! What a run shows on stderr while it works: a live board on a terminal, and elsewhere plain lines.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

use hayward_report::Overview;
use hayward_report::terminal::{Line, News, board};
use hayward_run::model::Event;
use hayward_run::state::State;
use hayward_run::view::History;
use hayward_run::{Layout, journal};
use hayward_store::now_ms;
use rustix::termios::{tcgetpgrp, tcgetwinsize};

use crate::context::Context;
use crate::reply::note;

const FRAME: Duration = Duration::from_millis(200);
/// The cursor rests above the board, so this erases it however a resize has rewrapped it.
/// It steps right first, since tmux keeps a copy of a screen that is erased from its corner.
const ERASE: &str = "\r \x1b[J\r";

pub struct Progress {
    layout: Layout,
    news: News,
    can_draw: bool,
    has_colour: bool,
    /// How long the run had been live when this began, and when that was.
    clock: (u64, Instant),
    /// The board that is on the screen, and the screen's size then.
    drawn: (Vec<String>, (usize, usize)),
    next_frame: Instant,
}

impl Progress {
    pub fn new(layout: &Layout, context: &Context) -> Self {
        let can_draw = stderr().is_terminal() && context.env.get("TERM") != Some("dumb");
        let so_far = |history: History| history.clock(journal::is_live(layout).then(now_ms));
        let earlier = can_draw.then(|| History::read(layout).ok()).flatten().map_or(0, so_far);
        Self {
            layout: layout.clone(),
            news: News::default(),
            can_draw,
            has_colour: anstream::AutoStream::choice(&stderr()) != anstream::ColorChoice::Never,
            clock: (earlier, Instant::now()),
            drawn: Default::default(),
            next_frame: Instant::now(),
        }
    }

    /// For a run that is already under way.
    pub fn join(&mut self, state: &State) {
        let lines = self.news.so_far(state);
        self.tell(state, &lines);
    }

    /// Call after each event, and with none as time passes.
    pub fn show(&mut self, state: &State, event: Option<&Event>) {
        let lines = event.map(|event| self.news.of(state, event)).unwrap_or_default();
        self.tell(state, &lines);
    }

    fn tell(&mut self, state: &State, lines: &[Line]) {
        if !self.has_screen() {
            self.drawn.0.clear();
            for line in lines {
                let at = jiff::Timestamp::from_millisecond(state.updated_at as i64);
                let at = at.unwrap_or_default().to_zoned(jiff::tz::TimeZone::system());
                note(format!("{} {}", at.strftime("%T"), line.text));
            }
            return;
        }
        let kept = lines.iter().filter(|line| !line.is_on_board);
        let above: String = kept.map(|line| self.styled(&line.text) + "\n").collect();
        if !above.is_empty() || Instant::now() >= self.next_frame {
            self.draw(state, &above);
        }
    }

    /// A job in the background must not draw over the shell's prompt.
    fn has_screen(&self) -> bool {
        self.can_draw && !tcgetpgrp(stderr()).is_ok_and(|front| front != rustix::process::getpgrp())
    }

    fn draw(&mut self, state: &State, above: &str) {
        let began = Instant::now();
        let size = tcgetwinsize(stderr()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        let size: (usize, usize) =
            size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()));
        let clock = self.clock.0 + self.clock.1.elapsed().as_millis() as u64;
        let overview = Overview::new(state, &self.layout, true, clock);
        let lines = board(&overview, size.0 - 1, size.1.saturating_sub(2).max(1));
        // However large the run, drawing it takes no more than a fiftieth of the engine's time.
        self.next_frame = began + FRAME.max(began.elapsed() * 50);
        if above.is_empty() && (&lines, size) == (&self.drawn.0, self.drawn.1) {
            return;
        }
        let frame: String = lines.iter().map(|line| format!("\n{}", self.styled(line))).collect();
        // One synchronised update, with wrapping off in case the terminal measures a glyph wider.
        let up = lines.len();
        write(&format!("\x1b[?2026h{ERASE}{above}\x1b[?7l{frame}\x1b[?7h\x1b[{up}A\r\x1b[?2026l"));
        self.drawn = (lines, size);
    }

    fn styled(&self, text: &str) -> String {
        if self.has_colour {
            text.to_owned()
        } else {
            anstream::adapter::strip_str(text).to_string()
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if !self.drawn.0.is_empty() && self.has_screen() {
            write(&format!("{ERASE}\n"));
        }
    }
}

fn write(text: &str) {
    // A closed terminal must not stop the run.
    let _ = stderr().write_all(text.as_bytes());
}
