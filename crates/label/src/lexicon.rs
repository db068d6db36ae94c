//! The vocabulary in `words/`, compiled into a table of numbers while the crate is built.
//!
//! The prompt hook starts afresh for every prompt, so there is nothing to load and no pointer to
//! relocate.

/// A set of the classes below.
pub type Classes = u64;

macro_rules! classes {
    ($($(#[$doc:meta])* $name:ident = $bit:literal, $header:literal;)*) => {
        $($(#[$doc])* pub const $name: Classes = 1 << $bit;)*
        const fn class_named(header: &[u8]) -> Classes {
            match header {
                $($header => $name,)*
                _ => panic!("a file in words/ names an unknown class"),
            }
        }
    };
}

classes! {
    /// A verb that destroys whatever it is given, unless that is code.
    DESTROY = 0, b"destroy";
    /// A verb with everyday meanings, which destroys only data.
    REMOVE = 1, b"remove";
    /// A verb that destroys only together with an `OVER` phrase.
    REPLACE = 2, b"replace";
    OVER = 3, b"over";
    /// A verb that destroys only a `DISK`.
    FORMAT = 4, b"format";
    /// A command or idiom that needs no object.
    ACT = 5, b"act";
    /// A participle, which asks for something only after a `WISH`.
    PASSIVE = 6, b"passive";
    WISH = 7, b"wish";
    /// Where data is kept.
    STORE = 8, b"store";
    DISK = 9, b"disk";
    /// Data, though programs also handle such things as a matter of course.
    ITEM = 10, b"item";
    /// Source code, or a part of a program or its interface.
    CODE = 11, b"code";
    /// A sign that a real system is meant, once and for good.
    LIVE = 12, b"live";
    ALL = 13, b"all";
    PRONOUN = 14, b"pronoun";
    /// What may stand before the verb of a request.
    FILLER = 15, b"filler";
    RUN = 16, b"run";
    /// Starts a clause that shares the mood of the one before.
    JOIN = 17, b"join";
    /// Starts a clause with a mood of its own.
    THEN = 18, b"then";
    /// Ends a noun phrase.
    PREPOSITION = 19, b"preposition";
    /// A verb that asks for software or for words about it.
    BUILD = 20, b"build";
    /// What follows describes, and does not ask.
    EMBED = 21, b"embed";
    QUESTION = 22, b"question";
    NEGATION = 23, b"negation";
    /// The sentence says what a program does each time, or what is not really to be done.
    HABIT = 24, b"habit";
    /// A phrase that means less than its words.
    PLAIN = 25, b"plain";
    /// A preposition after which the means is named, and not the place.
    MEANS = 26, b"means";
    /// A verb and a noun that both have this class speak of a database: `drop`, `table`.
    SQL = 27, b"sql";
    /// A sign that a ticket is about something that its users will do.
    PRODUCT = 28, b"product";
    /// A verb that destroys only what follows an `ONTO`.
    COPY = 29, b"copy";
    ONTO = 30, b"onto";
    /// A source file: data when it is deleted, code when something in it is.
    SOURCE = 31, b"source";
    /// With this, `when` speaks of one event and not of a `HABIT`: `when the migration is done`.
    FINISHED = 36, b"finished";
    /// The speaker accepts a cost: `losing today's data is fine`.
    ACCEPTED = 37, b"accepted";
    /// A verb whose second word may follow its object: `throw the files away`.
    SPLIT = 38, b"split";
    /// Destruction as the means to an end: `free up space by deleting`.
    GERUND = 39, b"gerund";
    /// A verb that puts an earlier state in the place of today's.
    REWIND = 40, b"rewind";
    /// What is restored goes beside today's state, and not in its place.
    ELSEWHERE = 41, b"elsewhere";
    /// A preposition after which a kind is named, and not a place: `logs de erro`.
    KIND = 42, b"kind";
}

/// A longer entry begins with this one.
pub const PREFIX: Classes = 1 << 32;
pub const CHINESE: Classes = 1 << 33;
pub const COMMA: Classes = 1 << 34;
pub const COLON: Classes = 1 << 35;
pub const NOUN: Classes = STORE | DISK | ITEM | CODE;

const SLOTS: usize = 1 << 13;

struct Table {
    keys: [u32; SLOTS],
    classes: [Classes; SLOTS],
}

static TABLE: Table = {
    let mut table = Table { keys: [0; SLOTS], classes: [0; SLOTS] };
    table.load(include_bytes!("../words/en.txt"));
    table.load(include_bytes!("../words/pt.txt"));
    table.load(include_bytes!("../words/zh.txt"));
    table
};

/// The hash of a run of words, without case, accents or apostrophes.
#[derive(Clone, Copy)]
pub struct Key(u64);

impl Key {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    pub const fn then(self, word: &[u8]) -> Self {
        let (mut hash, mut at) = (self.0, 0);
        while at <= word.len() {
            let byte = match word.split_at(at).1 {
                [] => b' ',
                [b'\'', ..] => 0,
                [0xe2, 0x80, 0x99, ..] => {
                    at += 2;
                    0
                }
                [0xc3, accented, ..] => {
                    at += 1;
                    b"aaaaaaaceeeeiiiidnooooo*ouuuuyps"[(*accented & 0x1f) as usize]
                }
                [byte, ..] => byte.to_ascii_lowercase(),
            };
            if byte != 0 {
                hash = (hash ^ byte as u64).wrapping_mul(0x100_0000_01b3);
            }
            at += 1;
        }
        Self(hash)
    }

    pub fn classes(self) -> Classes {
        TABLE.classes[TABLE.slot(self)]
    }

    const fn check(self) -> u32 {
        (self.0 >> 32) as u32 | 1
    }
}

impl Table {
    const fn slot(&self, key: Key) -> usize {
        let mut slot = (key.0 >> 8) as usize % SLOTS;
        while self.keys[slot] != 0 && self.keys[slot] != key.check() {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    const fn add(&mut self, key: Key, classes: Classes) {
        let slot = self.slot(key);
        self.keys[slot] = key.check();
        self.classes[slot] |= classes;
    }

    const fn load(&mut self, mut text: &[u8]) {
        let (mut class, mut entry) = (0, None);
        while let [first, rest @ ..] = text {
            let length = match *first {
                b'#' => until(text, b"\n"),
                b'[' => {
                    class = class_named(rest.split_at(until(rest, b"]")).0);
                    until(text, b"\n")
                }
                b',' | b'\n' => {
                    if let Some(key) = entry.take() {
                        self.add(key, class);
                    }
                    1
                }
                b' ' | b'\r' => 1,
                _ => {
                    // Each Chinese character is a word.
                    let length = if *first >= 0xe3 { 3 } else { until(text, b" ,\r\n") };
                    if let Some(key) = entry {
                        self.add(key, PREFIX);
                    }
                    let before = if let Some(key) = entry { key } else { Key::EMPTY };
                    entry = Some(before.then(text.split_at(length).0));
                    length
                }
            };
            text = text.split_at(length).1;
        }
    }
}

const fn until(text: &[u8], ends: &[u8]) -> usize {
    let mut at = 0;
    while at < text.len() {
        let mut end = 0;
        while end < ends.len() {
            if text[at] == ends[end] {
                return at;
            }
            end += 1;
        }
        at += 1;
    }
    at
}
