//! A program's output as evidence: masked, and bounded however much is printed.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hayward_store::mask::Masker;
use hayward_store::{AtPath, Result};

/// The start and the end are kept; what lies between is counted.
const HEAD: usize = 2 << 20;
const TAIL: usize = 512 << 10;

pub struct Log<'a> {
    path: PathBuf,
    file: BufWriter<File>,
    masker: &'a Masker,
    written: usize,
    tail: VecDeque<u8>,
    skipped: usize,
    in_private_key: bool,
    failed: Option<io::Error>,
}

impl<'a> Log<'a> {
    pub fn append_to(path: &Path, masker: &'a Masker) -> Result<Self> {
        let file = BufWriter::new(File::options().create(true).append(true).open(path).at(path)?);
        let (path, tail) = (path.to_owned(), VecDeque::new());
        Ok(Self {
            path,
            file,
            masker,
            written: 0,
            tail,
            skipped: 0,
            in_private_key: false,
            failed: None,
        })
    }

    pub fn line(&mut self, line: &str) {
        if self.tail.is_empty() && self.written + line.len() < HEAD {
            return self.write(line);
        }
        self.tail.extend(line.as_bytes());
        self.tail.push_back(b'\n');
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.skipped += excess;
    }

    /// Makes what is written so far visible to someone who follows the file.
    pub fn flush(&mut self) {
        self.failed = self.failed.take().or(self.file.flush().err());
    }

    fn write(&mut self, line: &str) {
        // A key spans lines, and the masker sees one at a time.
        let hidden = self.in_private_key && line.len() < 200 && !line.contains("-----END ");
        self.in_private_key =
            hidden || line.trim_end().ends_with("PRIVATE KEY-----") && line.contains("-----BEGIN ");
        if !hidden {
            self.written += line.len() + 1;
            self.failed =
                self.failed.take().or(writeln!(self.file, "{}", self.masker.mask(line)).err());
        }
    }

    pub fn close(mut self) -> Result<()> {
        let tail = String::from_utf8_lossy(&Vec::from(std::mem::take(&mut self.tail))).into_owned();
        if self.skipped > 0 {
            self.write(&format!("[{} bytes left out]", self.skipped));
        }
        // The cut may have gone through a secret, so the first word after it goes too.
        let whole = if self.skipped > 0 {
            tail.trim_start_matches(|c: char| !c.is_whitespace())
        } else {
            &tail
        };
        whole.lines().for_each(|line| self.write(line));
        self.flush();
        self.failed.map_or(Ok(()), Err).at(&self.path)
    }
}

/// The end of an output, short enough for a message or a prompt.
pub fn last_lines(text: &str) -> &str {
    let text = text.trim_end();
    let by_lines = text.rmatch_indices('\n').nth(60).map_or(0, |(at, _)| at + 1);
    &text[by_lines.max(text.ceil_char_boundary(text.len().saturating_sub(4_000)))..]
}
