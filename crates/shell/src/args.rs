//! Sorts a command's arguments into flags and operands, as `getopt` does.

#[derive(Debug, Default)]
pub struct Args<'a> {
    /// Each flag without its dashes, with its value if it has one. `-rf` gives `r` and `f`.
    flags: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`, if there is one.
    pub before_dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Flags may stand anywhere. `valued` names those that take a value, such as `"o output"`.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        Self::read(words, valued, false).0
    }

    /// Reads flags up to the first operand, and returns the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        Self::read(words, valued, true)
    }

    fn read(mut words: &'a [String], valued: &str, stop_at_operand: bool) -> (Self, &'a [String]) {
        let mut args = Self::default();
        while let Some((word, rest)) = words.split_first() {
            let is_operand = !word.starts_with('-') || word == "-" || args.before_dashes.is_some();
            if is_operand && stop_at_operand {
                break;
            }
            words = rest;
            let mut next = || words.split_off_first().map(String::as_str);
            if is_operand {
                args.operands.push(word);
            } else if word == "--" {
                args.before_dashes = Some(args.operands.len());
            } else if let Some(long) = word.strip_prefix("--") {
                args.flags.push(match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, listed(valued, long).then(next).flatten()),
                });
            } else if word.len() > 2 && listed(valued, &word[1..]) {
                args.flags.push((&word[1..], next()));
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let (name, attached) = word[at..].split_at(letter.len_utf8());
                    if listed(valued, name) {
                        args.flags.push((
                            name,
                            if attached.is_empty() { next() } else { Some(attached) },
                        ));
                        break;
                    }
                    args.flags.push((name, None));
                }
            }
        }
        (args, words)
    }

    /// Whether any of these flags, given as `"f force"`, is there.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(name, _)| listed(names, name))
    }

    pub fn count(&self, names: &str) -> usize {
        self.flags.iter().filter(|(name, _)| listed(names, name)).count()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.flags
            .iter()
            .filter(move |(name, _)| listed(names, name))
            .filter_map(|(_, value)| *value)
    }
}

fn listed(names: &str, name: &str) -> bool {
    !name.is_empty() && names.split(' ').any(|listed| listed == name)
}
